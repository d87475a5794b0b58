"""Draw the mean response against one predictor."""

from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...plots import COLORS, as_typed
from ..model import Model
from .effects import has_slope
from .faults import is_yes_or_no
from .predict import Predictor, describe
from .scenarios import find_predictor, levels_of, outcome, outcome_name, rows_with, split

GRID, MOST_ROWS, MOST_DOTS, MOST_CURVES = 40, 300, 2000, 100
NUMBERS, LEAST_DRAWS = 2_000_000, 400
PALETTE = [*COLORS.values(), "#56B4E9", "#000000"]
LINES, MARKERS = ["-", "--", "-.", ":"], "osD^vP<>"


def draw_effect(
    predictor: Predictor, name: str, by: str | None, tails: tuple[float, float], ax: Axes | None
) -> Axes:
    """Draw a curve with its band, or for categories points with bars, for each level of `by`."""
    model, design = predictor.model, predictor.model.design
    name, (parts, labels) = find_predictor(design, name), split(design, by, MOST_CURVES)
    few, column = predictor.thinned(NUMBERS, LEAST_DRAWS), design.table[name]
    levels = levels_of(design, name)
    is_smooth = not levels and has_slope(design, name)
    x = column.astype(object).map(levels.index).to_numpy(float) if levels else column.to_numpy()
    is_crowd = len(labels) > len(PALETTE)
    ax = ax or plt.subplots(layout="constrained")[1]
    for part, label in enumerate(labels):
        rows, style = np.flatnonzero(parts == part), 0 if is_crowd else part
        color, label = PALETTE[style], None if by is None or is_crowd else wrapped(label, 25)
        grid: Any = levels or column.iloc[rows].drop_duplicates().sort_values().array
        if is_smooth:
            grid = np.linspace(grid[0], grid[-1], GRID)
        elif not levels:
            grid = grid[spaced(len(grid), 5 * GRID)]
        mean, _, low, high = describe(_curve(few, name, grid, rows), tails).T
        shift = 0.6 * ((part + 0.5) / len(labels) - 0.5)
        if levels:
            places = np.arange(len(levels)) + shift
            ax.vlines(places, low, high, color=color, linewidth=2, zorder=3)
            ax.plot(places, mean, MARKERS[style], color=color, label=label, zorder=3)
        else:
            ax.plot(grid, mean, LINES[style % 4], color=color, label=label, lw=1 if is_crowd else 2)
            if not is_crowd:
                ax.fill_between(grid, low, high, color=color, alpha=0.25, linewidth=0)
        across, up = _dots(model, x, rows, bool(levels), MOST_DOTS // len(labels))
        if levels:
            jitter = np.random.default_rng(0).uniform(-0.1, 0.1, len(up)) / len(labels)
            across = across + shift + (0.15 / len(labels) if is_yes_or_no(model) else jitter)
        shade = COLORS["data"] if label is None else color
        alpha = 0.9 if is_yes_or_no(model) else 0.3
        ax.plot(across, up, ".", color=shade, alpha=alpha, markeredgewidth=0, zorder=1)
    if levels:
        is_tight = len(levels) > 6
        ticks = [wrapped(level, 25 if is_tight else 50 // len(levels)) for level in levels]
        ax.set_xticks(range(len(levels)), ticks, rotation=90 * is_tight)
        ax.set_xlim(-0.5, len(levels) - 0.5)
    ax.set(xlabel=wrapped(name, 50), ylabel=wrapped(outcome_name(model), 28))
    if by is not None and not is_crowd:
        ax.legend(title=wrapped(labels.name, 25), loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def wrapped(label: object, width: int) -> str:
    """Break a long label into lines, so that all of it is drawn."""
    return as_typed(fill(str(label), width, break_long_words=len(str(label)) > 2 * width))


def spaced(count: int, most: int) -> np.ndarray:
    """Pick up to `most` positions, from the middles of equal stretches."""
    kept = min(count, most)
    return ((np.arange(kept) + 0.5) * count / kept).astype(int)


def _curve(predictor: Predictor, name: str, grid: Any, rows: np.ndarray) -> np.ndarray:
    """Return draws of the rows' average prediction, if all had each value of the grid in turn."""
    design = predictor.model.design
    if len(rows) > MOST_ROWS:
        # Rows that are evenly spaced in the order of their predictions stand well for all.
        typical = np.empty(len(rows))
        for block, eta in predictor.linear(rows_with(design, name, grid[len(grid) // 2], rows)):
            typical[block] = eta.mean(axis=1)
        rows = rows[np.argsort(typical)[spaced(len(rows), MOST_ROWS)]]
    values = pd.Series(grid).repeat(len(rows)).array
    total = np.zeros((len(grid), len(predictor.beta)))
    for block, eta in predictor.linear(rows_with(design, name, values, np.tile(rows, len(grid)))):
        total += (block // len(rows) == np.arange(len(grid))[:, None]) @ outcome(predictor, eta)
    return total / len(rows)


def _dots(model: Model, x: np.ndarray, rows: np.ndarray, has_levels: bool, most: int) -> Any:
    """Return the data on the curve's scale. Yeses and noes become shares of stretches of x."""
    design = model.design
    if is_yes_or_no(model):
        dots = pd.DataFrame({"x": x[rows], "y": design.y[rows]})
        bins = np.clip(len(rows) // 10, 2, 10)
        means = dots.groupby(
            x[rows] if has_levels else np.ceil(dots.x.rank(pct=True) * bins)
        ).mean()
        return means.x.to_numpy(), means.y.to_numpy()
    rows = rows[design.rows.trials[rows] > 0]
    rows = np.random.default_rng(0).permutation(rows)[:most]
    y = design.y[rows] / design.rows.trials[rows]
    is_undone = design.transform and not model.family.is_discrete
    return x[rows], design.transform.inverse(y) if design.transform and is_undone else y
