"""Draw a figure at every setting of some sliders, for the book's site to switch between."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, LogFormatter, ScalarFormatter

from .outlines import SIDE, outlines, take_marks

MOST_FRAMES = 500


def explore(
    draw: Callable[..., Mapping[str, Any]],
    sliders: Mapping[str, Iterable[Any]],
    presets: Mapping[str, Iterable[Any]],
    *,
    panels: int = 1,
) -> None:
    """Show a figure at a few settings, and store every other setting for the site's sliders.

    Parameters
    ----------
    draw
        Takes Matplotlib axes and one value from each slider. It draws lines, points, bars or
        areas, and returns the numbers to show beside them, by title. All frames share axes that
        cover them.
    sliders
        Each slider's title, and its values: a list, or a dict from labels to values.
    presets
        Settings by name, each with one value for each slider; a list gains any that it lacks.
        The notebook and the PDF show these, and the site opens at the first.
    panels
        With more than one, `draw` gets a list of axes.

    Examples
    --------
    >>> def draw(ax, slope):
    ...     ax.plot([0, 10], [0, 10 * slope])
    ...     return {"Rise": 10 * slope}
    >>> explore(draw, {"Slope": [1, 2, 3]}, {"Gentle": [0.5]})
    Figure(...)
    """
    settings = {name: tuple(setting) for name, setting in presets.items()}
    if not settings or any(len(setting) != len(sliders) for setting in settings.values()):
        raise ValueError(f"give at least one preset, each with a value for each of {list(sliders)}")
    stops = {
        title: _stops(title, values, [setting[i] for setting in settings.values()])
        for i, (title, values) in enumerate(sliders.items())
    }
    values = [list(each.values()) for each in stops.values()]
    if (count := math.prod(map(len, values))) > MOST_FRAMES:
        raise ValueError(f"the sliders have {count:,} settings; the most is {MOST_FRAMES}")

    def draw_on(axes: list[Axes], setting: tuple[Any, ...]) -> dict[str, str]:
        readout = draw(axes if panels > 1 else axes[0], *setting)
        if not isinstance(readout, Mapping):
            raise TypeError("draw must return a dict of the numbers to show, by title")
        return {title: _readable(value) for title, value in readout.items()}

    axes = list(Figure().subplots(1, panels, squeeze=False)[0])
    explorer = _frames(draw_on, list(product(*values)), axes)
    explorer["sliders"] = {title: list(each) for title, each in stops.items()}
    explorer["presets"] = {
        name: [each.index(value) for each, value in zip(values, setting, strict=True)]
        for name, setting in settings.items()
    }
    figure = _printed(draw_on, settings, explorer, axes)
    # One line of JSON keeps the notebook file short.
    stored = json.dumps(explorer, ensure_ascii=False, separators=(",", ":"))
    display(figure, metadata={"explorer": stored})


def _stops(title: str, values: Iterable[Any], needed: list[Any]) -> dict[str, Any]:
    """Return a slider's values by their labels."""
    if isinstance(values, Mapping):
        if absent := [value for value in needed if value not in list(values.values())]:
            raise ValueError(f"a preset needs {absent[0]!r}, which the slider {title!r} lacks")
        return {str(label): value for label, value in values.items()}
    # Of two values that read the same, the preset's is kept.
    stops = {_readable(value): value for value in [*values, *needed]}
    if all(isinstance(value, Real) for value in stops.values()):
        return dict(sorted(stops.items(), key=lambda stop: stop[1]))
    return stops


def _frames(draw_on: Callable[..., Any], settings: list[Any], axes: list[Axes]) -> dict[str, Any]:
    """Draw every setting, widen the axes to cover them all, and return the outlines."""
    drawn, views = [], []
    for setting in settings:
        readout = draw_on(axes, setting)
        views.append([(ax.get_xlim(), ax.get_ylim()) for ax in axes])
        drawn.append((readout, [take_marks(ax) for ax in axes]))
    for panel, ax in enumerate(axes):
        x_views, y_views = zip(*(view[panel] for view in views), strict=True)
        ax.set_xlim(_covering(x_views, ax.dataLim.intervalx))
        ax.set_ylim(_covering(y_views, ax.dataLim.intervaly))

    shapes: dict[str, int] = {}  # Frames share many of their shapes, so each is stored once.
    frames = []
    for readout, marks in drawn:
        found = [
            json.dumps({"panel": panel, **shape})
            for panel, ax in enumerate(axes)
            for shape in outlines(marks[panel], ax)
        ]
        places = [shapes.setdefault(shape, len(shapes)) for shape in found]
        frames.append({"readout": readout, "shapes": places})
    return {
        "side": SIDE,
        "labels": [[ax.get_xlabel(), ax.get_ylabel()] for ax in axes],
        "ticks": [[_ticks(ax.xaxis), _ticks(ax.yaxis)] for ax in axes],
        "shapes": [json.loads(shape) for shape in shapes],
        "frames": frames,
    }


def _covering(views: Any, extent: np.ndarray) -> tuple[float, float]:
    """Return limits that hold every frame's limits and all that was drawn, the same way round."""
    ends = np.r_[np.ravel(views), extent[np.isfinite(extent)]]
    start, end = views[0]
    return (ends.min(), ends.max()) if start < end else (ends.max(), ends.min())


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    """Return each tick's share of the way along an axis, and its label."""
    if axis.axes.axison is False:
        return []
    axis.axes.set_position((0, 0, 0.55, 0.5))  # A small panel gets few enough ticks for a phone.
    places, formatter = axis.get_majorticklocs(), axis.get_major_formatter()
    is_plain = isinstance(formatter, ScalarFormatter | LogFormatter)
    labels = map(_readable, places.round(12)) if is_plain else formatter.format_ticks(list(places))
    start, end = axis.get_transform().transform(axis.get_view_interval())
    shares = ((axis.get_transform().transform(places) - start) / (end - start)).round(4)
    return [pair for pair in zip(shares.tolist(), labels, strict=True) if 0 <= pair[0] <= 1]


def _printed(
    draw_on: Callable[..., Any],
    settings: dict[str, Any],
    explorer: dict[str, Any],
    like: list[Axes],
) -> Figure:
    """Return a figure with a row for each preset, and its settings and numbers alongside."""
    figure = Figure(figsize=(7.2, 0.6 + 1.9 * len(settings)), layout="constrained")
    widths = [1.5 / len(like)] * len(like) + [1]
    grid = figure.subplots(len(settings), len(widths), squeeze=False, width_ratios=widths)
    key: dict[str, Any] = {}
    for (*axes, margin), (name, setting) in zip(grid, settings.items(), strict=True):
        readout = draw_on(axes, setting)
        for ax, model in zip(axes, like, strict=True):
            ax.set(xlim=model.get_xlim(), ylim=model.get_ylim())
            if isinstance(locator := ax.xaxis.get_major_locator(), AutoLocator):
                # More labels would touch in so narrow a panel.
                locator.set_params(nbins=5 if len(axes) == 1 else 3)
            handles, labels = ax.get_legend_handles_labels()
            key |= dict(zip(labels, handles, strict=True))
            if legend := ax.get_legend():
                legend.remove()
        axes[0].set_title(name, loc="left", fontweight="bold")
        chosen = zip(explorer["sliders"].items(), explorer["presets"][name], strict=True)
        lines = [f"{title}: {labels[at]}" for (title, labels), at in chosen]
        lines += ["", *(f"{title}: {value}" for title, value in readout.items())]
        margin.text(0, 1, "\n".join(lines), va="top", fontsize=9, gid="readout", parse_math=False)
        margin.set_axis_off()
    if key:
        figure.legend(list(key.values()), list(key), loc="outside upper center", ncols=3)
    return figure


def _readable(value: Any) -> str:
    """Write a number to four digits as a book would, and anything else as it is."""
    if not isinstance(value, Real) or isinstance(value, bool) or not math.isfinite(value):
        return str(value)
    number = float(value)
    if number and not 1e-5 <= abs(number) < 1e9:
        digits, power = f"{number:.2e}".split("e")
        raised = str(int(power)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
        return f"{digits} × 10{raised}".replace("-", "−")
    if abs(number) >= 1000:
        return f"{float(f'{number:.6g}'):,.0f}".replace("-", "−")
    return np.format_float_positional(number + 0.0, 4, fractional=False, trim="-").replace("-", "−")
