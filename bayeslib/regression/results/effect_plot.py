"""Draw the mean response against one predictor."""

from textwrap import fill
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from scipy import sparse

from ...plots import COLORS, as_typed
from ..model import Model
from ..model.families import LOG
from .effects import has_slope
from .faults import is_yes_or_no
from .predict import Predictor, describe
from .scenarios import find_predictor, levels_of, outcome, outcome_name, rows_with, split

GRID, MOST_ROWS, MOST_DOTS, MOST_CURVES = 40, 300, 2000, 100
NUMBERS, LEAST_DRAWS, MOST_DRAWS = 4_000_000, 400, 2000
PALETTE = [*COLORS.values(), "#56B4E9", "#000000"]
LINES, MARKERS = ["-", "--", "-.", ":"], "osD^vP<>"


def draw_effect(
    predictor: Predictor, name: str, by: str | None, tails: tuple[float, float], ax: Axes | None
) -> Axes:
    """Draw a curve with its band, or for categories points with bars, for each level of `by`."""
    model, design = predictor.model, predictor.model.design
    name, (parts, labels) = find_predictor(design, name), split(design, by, MOST_CURVES)
    few = predictor.thinned(min(NUMBERS, MOST_DRAWS * len(design.y)), LEAST_DRAWS)
    column, levels = design.table[name], levels_of(design, name)
    is_smooth, is_crowd = not levels and has_slope(design, name), len(labels) > len(PALETTE)
    x = column.astype(object).map(levels.index).to_numpy(float) if levels else column.to_numpy()
    ax = ax or plt.subplots(layout="constrained")[1]
    for part, label in enumerate(labels):
        rows, style = np.flatnonzero(parts == part), 0 if is_crowd else part
        color, label = PALETTE[style], None if by is None or is_crowd else wrapped(label, 25)
        grid = levels or _grid(column.iloc[rows], is_smooth)
        mean, _, low, high = describe(_curve(few, name, grid, rows), tails).T
        if levels:
            shift = 0.6 * ((part + 0.5) / len(labels) - 0.5)
            places = np.arange(len(levels)) + shift
            ax.vlines(places, low, high, color=color, linewidth=2, zorder=3)
            ax.plot(places, mean, MARKERS[style], color=color, label=label, zorder=3)
        else:
            ax.plot(grid, mean, LINES[style % 4], color=color, label=label, lw=1 if is_crowd else 2)
            if not is_crowd:
                ax.fill_between(grid, low, high, color=color, alpha=0.25, linewidth=0)
        across, up = _dots(model, x, rows, bool(levels), MOST_DOTS // len(labels))
        if levels:
            jitter = np.random.default_rng(0).uniform(-0.1, 0.1, len(up))
            across = across + shift + (0.1 if _is_averaged(model) else jitter) / len(labels)
        shade, alpha = color if label else COLORS["data"], 0.9 if _is_averaged(model) else 0.3
        ax.plot(across, up, ".", color=shade, alpha=alpha, markeredgewidth=0, zorder=1)
    if levels:
        _name_the_ticks(ax, levels)
    elif column.dtype.kind == "M":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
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
    weights = sparse.eye_array(len(grid), format="csc")[:, np.arange(len(values)) // len(rows)]
    total = np.zeros((len(grid), len(predictor.beta)))
    for block, eta in predictor.linear(rows_with(design, name, values, np.tile(rows, len(grid)))):
        total += weights[:, block] @ outcome(predictor, eta)
    return total / len(rows)


def _grid(column: pd.Series, is_smooth: bool) -> Any:
    """Span the column. One that acts in steps may have a meaning only at its own values."""
    if is_smooth:
        return np.linspace(column.min(), column.max(), GRID)
    values = column.drop_duplicates().sort_values().array
    return values[spaced(len(values), 5 * GRID)]


def _is_averaged(model: Model) -> bool:
    """Tell whether single rows would hide the effect, as yeses and noes or skewed counts do."""
    return is_yes_or_no(model) or model.family.link is LOG


def _dots(model: Model, x: np.ndarray, rows: np.ndarray, has_levels: bool, most: int) -> Any:
    """Return the data on the curve's scale: single rows, or the averages of stretches of x."""
    design = model.design
    rows = rows[design.rows.trials[rows] > 0]
    dots = pd.DataFrame({"x": x[rows], "y": design.y[rows] / design.rows.trials[rows]})
    if _is_averaged(model):
        stretches = np.ceil(dots["x"].rank(pct=True) * np.clip(len(rows) // 10, 2, 10))
        dots = dots.groupby(x[rows] if has_levels else stretches.to_numpy()).mean()
    else:
        dots = dots.sample(min(most, len(dots)), random_state=0)
    if design.transform and not model.family.is_discrete:
        return dots["x"].to_numpy(), design.transform.inverse(dots["y"].to_numpy())
    return dots["x"].to_numpy(), dots["y"].to_numpy()


def _name_the_ticks(ax: Axes, levels: list) -> None:
    room = 50 // len(levels)
    is_tight = max(len(word) for level in levels for word in [*str(level).split(), ""]) > room
    ticks = [wrapped(level, 25 if is_tight else max(room, 1)) for level in levels]
    ax.set_xticks(range(len(levels)), ticks, rotation=90 * is_tight)
    ax.set_xlim(-0.5, len(levels) - 0.5)
