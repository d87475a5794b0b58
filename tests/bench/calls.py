"""Each public function beside the direct library calls that do the same job."""

import io

import arviz as az
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

import bayeslib as bl
from bayeslib.datasets import DATA_DIR

PRIOR = stats.beta(4, 12)


def pairs():
    """Yield (name, our call, the direct call)."""
    yield "`load_bikes`", bl.load_bikes, lambda: pd.read_csv(DATA_DIR / "bikes.csv")
    for n in (200, 10**8):
        yield from _exact(n)
    for size in (4000, 10**7):
        yield from _draws(size)
    for rows in (10, 100_000):
        table = pd.DataFrame(
            stats.expon.rvs(size=(rows, 4), random_state=1), columns=[*"abc", "sd"]
        )
        yield (
            f"`round_table`, {rows:,} rows",
            lambda table=table: bl.round_table(table),
            lambda table=table: table.map("{:.2f}".format),
        )


def _exact(n):
    y, size = n // 10, f"n = {n:,}"
    posterior = stats.beta(4 + y, 12 + n - y)
    yield (
        f"The three conjugate summaries, {size}",
        lambda: [
            bl.beta_binomial(4, 12, y, n).summary(),
            bl.normal_normal(0, 9, 1, 2, n).summary(),
            bl.gamma_poisson(3, 1, y, n).summary(),
        ],
        lambda: [
            pd.DataFrame([family(3, 1).stats(), family(y, n).stats()])
            for family in (stats.beta, stats.norm, stats.gamma)
        ],
    )
    yield (
        f"The three tests, {size}",
        lambda: _tests(posterior),
        lambda: [
            (d.logsf([0.05, 0.11]), d.logcdf(0.11), d.logpdf(0.11)) for d in (PRIOR, posterior)
        ],
    )

    def three_curves(ax):
        x = np.linspace(0, 1, 600)
        for curve in (PRIOR, stats.beta(y + 1, n - y + 1), posterior):
            ax.plot(x, curve.pdf(x), label="curve")
        ax.legend()

    update = bl.beta_binomial(4, 12, y, n)
    yield (
        f"`plot_update`, {size}",
        _drawn(lambda ax: bl.plot_update(update, ax=ax)),
        _drawn(three_curves),
    )


def _draws(size):
    draws, count = stats.beta(24, 192).rvs(size, random_state=1), f"{size:,} draws"
    yield (
        f"`one_sided_test`, {count}",
        lambda: bl.one_sided_test(draws, 0.11, prior=PRIOR),
        lambda: (np.mean(draws > 0.11), PRIOR.sf(0.11)),
    )
    yield (
        f"`rope_test`, {count}",
        lambda: bl.rope_test(draws, 0.05, 0.11, prior=PRIOR),
        lambda: (np.mean((draws > 0.05) & (draws < 0.11)), np.quantile(draws, [0.025, 0.975])),
    )
    yield (
        f"`point_null_test`, {count}",
        lambda: bl.point_null_test(draws, 0.11, prior=PRIOR),
        lambda: stats.gaussian_kde(draws)(0.11) / PRIOR.pdf(0.11),
    )

    def shaded(ax):
        x, density, _ = az.kde(draws)
        low, high = np.quantile(draws, [0.025, 0.975])
        ax.plot(x, density)
        ax.fill_between(x, density, where=(x > low) & (x < high), label="interval")
        ax.legend()

    ours = _drawn(lambda ax: bl.plot_density(draws, level=0.95, ax=ax))
    yield f"`plot_density`, {count}", ours, _drawn(shaded)


def _tests(posterior):
    bl.one_sided_test(posterior, 0.11, prior=PRIOR)
    bl.rope_test(posterior, 0.05, 0.11, prior=PRIOR)
    bl.point_null_test(posterior, 0.11, prior=PRIOR)


def _drawn(draw):
    def call():
        figure = Figure()
        draw(figure.gca())
        figure.savefig(io.BytesIO(), format="png")

    return call
