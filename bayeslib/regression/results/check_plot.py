"""Draw the data against the model's replicates."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...plots import COLORS
from .checks import Replicates
from .effect_plot import MOST_DOTS, spaced, wrapped
from .faults import curved_columns, is_yes_or_no
from .scenarios import outcome_name

MOST_PREDICTORS, BINS = 5, 25
BAND: dict[str, Any] = {"color": COLORS["predictive"], "alpha": 0.5, "label": "95% of replicates"}


def draw_checks(replicates: Replicates, checks: pd.DataFrame) -> list[Axes]:
    """Draw the response, then the residuals by prediction, by row and by each numeric predictor."""
    model = replicates.predictor.model
    design, family = model.design, model.family
    predicted = family.link.inverse(replicates.typical_eta)
    name = f"mean {design.response}" if design.transform else outcome_name(model)
    across = [(f"predicted {name}", predicted)] if np.ptp(predicted) else []
    across.append(("row of the table", design.positions))
    flagged = checks.index[checks["flagged"]]
    columns = curved_columns(design)
    shown = sorted(columns, key=lambda each: f"curve in {each}" not in flagged)[:MOST_PREDICTORS]
    across += [(each, design.table[each].to_numpy()) for each in columns if each in shown]

    lines = len(across) // 2 + 1
    figure = plt.figure(figsize=(6.4, 0.4 + 2.4 * lines), layout="constrained")
    axes = [figure.add_subplot(lines, 2, k + 1) for k in range(len(across) + 1)]
    if is_yes_or_no(model):
        _binned(axes[0], predicted, design.y[None], replicates.y)
        axes[0].set(xlabel=wrapped(f"predicted {name}", 30), ylabel="observed share")
    elif np.ptp(design.rows.trials):
        trials = np.maximum(design.rows.trials, 1)
        _histogram(axes[0], design.y / trials, replicates.y / trials, is_discrete=False)
        axes[0].set(xlabel=wrapped(f"{design.response} per trial", 30), ylabel="number of rows")
    else:
        _histogram(axes[0], design.y, replicates.y, family.is_discrete)
        axes[0].set(xlabel=wrapped(design.response, 30), ylabel="number of rows")
    real, made_up = (each.standard for each in replicates.residuals())
    dots = spaced(len(design.y), MOST_DOTS)
    for ax, (label, x) in zip(axes[1:], across, strict=True):
        if not is_yes_or_no(model):
            style: dict[str, Any] = {"color": COLORS["data"], "alpha": 0.25, "markeredgewidth": 0}
            ax.plot(x[dots], real[:, dots].mean(axis=0), ".", label="one row", zorder=0, **style)
        _binned(ax, x, real, made_up)
        ax.set(xlabel=wrapped(label, 30), ylabel="standardised residual")
        ax.locator_params(axis="x", nbins=4)
    figure.legend(*axes[1].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return axes


def _binned(ax: Axes, x: np.ndarray, real: np.ndarray, made_up: np.ndarray) -> None:
    """Draw the data's average in each stretch of x, and where the replicates' averages fall."""
    column = pd.Series(x)
    stretches = np.ceil(column.rank(pct=True) * np.clip(len(x) // 15, 3, 12))
    members = pd.get_dummies(stretches).to_numpy(float)
    members = members / members.sum(axis=0)
    centres = column.groupby(stretches).median()
    low, high = np.quantile(made_up @ members, [0.025, 0.975], axis=0)
    ax.vlines(centres, low, high, linewidth=6, **BAND)
    average = real.mean(axis=0) @ members
    ax.plot(centres, average, ".-", color="black", linewidth=1, label="data, averaged")


def _histogram(ax: Axes, y: np.ndarray, replicates: np.ndarray, is_discrete: bool) -> None:
    low, high = np.quantile(replicates[:, spaced(len(y), MOST_DOTS)], [0.002, 0.998])
    # The replicates may widen the axis, but not so far that the data are lost in a corner.
    margin = np.ptp(y) / 4
    low, high = np.clip(low, y.min() - margin, y.min()), np.clip(high, y.max(), y.max() + margin)
    edges = np.linspace(low, high, min(BINS, 5 + len(y) // 8) + 1)
    if is_discrete:
        width = np.ceil((high - low + 1) / BINS)
        edges = np.arange(np.floor(low) - 0.5, high + width, width)
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    counts = [np.histogram(each, edges)[0] for each in replicates[spaced(len(replicates), 1000)]]
    least, most = np.quantile(counts, [0.025, 0.975], axis=0)
    ax.stairs(most, edges, baseline=least, fill=True, **BAND)
    ax.stairs(np.histogram(y, edges)[0], edges, color="black", linewidth=1.5)
