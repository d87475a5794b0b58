"""The book's colours and its two recurring figures."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from .arguments import Distribution, distribution_or_draws, tails
from .conjugate import Update

#: The colour of each role, from the palette of Okabe and Ito, safe for colour-blind readers.
COLORS = {
    "posterior": "#0072B2",
    "prior": "#E69F00",
    "likelihood": "#009E73",
    "reference": "#D55E00",
    "predictive": "#CC79A7",
    "data": "#666666",
}
_LINE_STYLES = {"prior": "--", "likelihood": ":", "predictive": "-."}


def plot_density(
    source: Any,
    *,
    level: float | None = None,
    shade: tuple[float, float] | None = None,
    role: str = "posterior",
    label: str | None = None,
    xlabel: str | None = None,
    xlim: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a density, and shade a credible interval or a hypothesis under it.

    Parameters
    ----------
    source
        A frozen SciPy distribution or an array of draws.
    level
        Shade the equal-tailed interval that holds this probability, such as 0.95.
    shade
        Or shade between these two values; either may be infinite.
    role
        A key of `COLORS`. It sets the colour and the line style.
    label
        The curve's entry in the legend. Like `xlabel`, it is drawn as typed, never as TeX.
    xlabel, xlim
        The label and the range of the horizontal axis.
    ax
        The axes to draw on; by default, the current ones.

    Examples
    --------
    >>> from scipy import stats
    >>> ax = plot_density(stats.beta(24, 192), level=0.95, xlabel="π", ax=plt.Figure().gca())
    >>> ax.get_legend().get_texts()[0].get_text()
    '95% equal-tailed interval'
    """
    source = distribution_or_draws("source", source)
    if role not in COLORS:
        raise ValueError(f"role must be one of {list(COLORS)}, not {role!r}")
    if level is not None and shade is not None:
        raise ValueError("give level or shade, not both")
    for name, pair in {"shade": shade, "xlim": xlim}.items():
        if pair is not None and not pair[0] < pair[1]:
            raise ValueError(f"{name} must be (lower, upper), not {pair}")
    shade_label = None
    if level is not None:
        lower, upper = _quantiles(source, tails(level))
        shade, shade_label = (lower, upper), f"{level * 100:g}% equal-tailed interval"

    ax = ax or plt.gca()
    x, density = _curve(source, xlim)
    label = None if label is None else as_typed(label)
    color = COLORS[role]
    ax.plot(x, density, color=color, linestyle=_LINE_STYLES.get(role, "-"), label=label)
    if shade is not None:
        inside = np.unique(x.clip(*shade).clip(x[0], x[-1]))
        height = np.interp(inside, x, density)
        ax.fill_between(inside, height, color=color, alpha=0.3, linewidth=0, label=shade_label)
    # The axis starts at zero, yet still grows to fit a taller curve drawn later.
    ax.update_datalim([(x[0], 0)])
    ax.lines[-1].sticky_edges.y.append(0)
    ax.set_ylabel("density")
    if xlabel is not None:
        ax.set_xlabel(as_typed(xlabel))
    if xlim is not None:
        ax.set_xlim(xlim)
    if label or shade_label:
        ax.legend()
    return ax


def plot_update(
    update: Update,
    *,
    xlabel: str | None = None,
    xlim: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the prior, the likelihood (scaled to an area of 1) and the posterior of an update.

    The options are those of `plot_density`.

    Examples
    --------
    >>> from bayeslib import beta_binomial
    >>> ax = plot_update(beta_binomial(a=4, b=12, y=20, n=200), ax=plt.Figure().gca())
    >>> [line.get_label() for line in ax.lines]
    ['prior', 'likelihood (scaled)', 'posterior']
    """
    if not isinstance(update, Update):
        raise TypeError(f"update must come from a conjugate model, not be {type(update).__name__}")
    ax = ax or plt.gca()
    labels = {"prior": "prior", "likelihood": "likelihood (scaled)", "posterior": "posterior"}
    for role, label in labels.items():
        if (curve := getattr(update, role)) is not None:
            plot_density(curve, role=role, label=label, xlim=xlim, ax=ax)
    ax.set_xlabel(as_typed(update.symbol if xlabel is None else xlabel))
    # Where the two coincide, the likelihood's dots still show on the posterior's line.
    ax.lines[-1].set_zorder(1.9)
    return ax


def as_typed(label: object) -> str:
    """Return the text that Matplotlib draws as `label`, on an axis, a tick or in a legend.

    Left alone, it reads ``$…$`` as mathematics, and keeps ``_name`` out of a legend.
    """
    text = str(label)
    if plt.rcParams["text.parse_math"]:
        text = text.replace("$", r"\$")
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text


def _quantiles(source: Distribution | np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    return np.quantile(source, shares) if isinstance(source, np.ndarray) else source.ppf(shares)


def _curve(
    source: Distribution | np.ndarray, xlim: tuple[float, float] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return points along the density, over `xlim` or else wherever it is visible."""
    if isinstance(source, np.ndarray):
        from arviz_stats.base import array_stats  # Slow to import, and only draws need it.

        # The range follows the bulk of the draws. The few far ones change with every seed,
        # and would stretch the axis and blur the estimate.
        first, low, high, last = _quantiles(source, (0.001, 0.025, 0.975, 0.999))
        centre, width = (low + high) / 2, (high - low) or np.ptp(source)
        kept = source[np.abs(source - centre) <= 2 * width]
        grid, density, _ = array_stats.kde(kept, bw="scott")
        x = np.linspace(max(first, centre - 0.78 * width), min(last, centre + 0.78 * width), 400)
        return x, np.interp(x, grid, density) * kept.size / source.size
    with np.errstate(all="ignore"):
        low, high = source.ppf([1e-4, 1 - 1e-4])
    start, stop = xlim or (low, high)
    if not np.isfinite(stop - start):
        raise ValueError("this distribution is too wide to draw whole; give xlim")
    # A second grid keeps a narrow peak smooth on a wide axis.
    low, high = np.clip([low, high], start, stop)
    x = np.union1d(np.linspace(start, stop, 400), np.linspace(low, high, 200))
    x = x[np.diff(x, prepend=-np.inf) > (stop - start) * 1e-9]
    density = source.pdf(x)
    return x[np.isfinite(density)], density[np.isfinite(density)]
