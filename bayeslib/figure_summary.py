"""Describe a figure by what it draws, so that a test can tell when it has changed.

Pixels can't serve: a new Matplotlib release moves them more than a wrong digit in a title does.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection, PathCollection, QuadMesh
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import AutoLocator, LogLocator


def summarize_figure(figure: Figure) -> dict[str, Any]:
    """Return a drawn figure's text, limits and marks, in a form that JSON can hold."""
    return {
        "size": [f"{side:.2f} in" for side in figure.get_size_inches()],
        "text": [text.get_text() for text in figure.texts],
        "legends": [_legend(legend) for legend in figure.legends],
        "axes": [_axes(ax) for ax in figure.axes if ax.get_visible()],
    }


def _axes(ax: Axes) -> dict[str, Any]:
    # Marks that look alike are pooled: a reader can't tell them apart either.
    pooled = defaultdict(list)
    for artist in [*ax.lines, *ax.collections, *ax.patches, *ax.texts, *ax.images]:
        # An explorer's readout may be sampled, so it is checked with the frames, as numbers.
        if artist.get_visible() and artist.get_gid() != "readout":
            for look, points in _marks(artist):
                pooled[look].append(np.ma.filled(points, np.nan).reshape(-1, 2))
    marks = {}
    for look, parts in pooled.items():
        with np.errstate(all="ignore"):
            points = ax.transScale.transform(np.concatenate(parts))
        if len(points := points[np.isfinite(points).all(axis=1)]):
            marks[look] = summarize_points(points)
    legend = ax.get_legend()
    return {
        "title": " ".join(ax.get_title(side) for side in ("left", "center", "right")).strip(),
        "x": _axis(ax.xaxis),
        "y": _axis(ax.yaxis),
        "legend": _legend(legend) if legend else [],
        "marks": marks,
    }


def _axis(axis: Axis) -> dict[str, Any]:
    # Ticks that Matplotlib places follow from the limits; ticks that an author placed are text.
    automatic = isinstance(axis.get_major_locator(), AutoLocator | LogLocator)
    return {
        "label": axis.get_label_text(),
        "scale": axis.get_scale(),
        "ticks": [] if automatic else [tick.get_text() for tick in axis.get_ticklabels()],
        "format": type(axis.get_major_formatter()).__name__,
        "limits": _rounded(axis.get_transform().transform(axis.get_view_interval())),
    }


def _legend(legend: Legend) -> list[str]:
    entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
    return [legend.get_title().get_text()] + [
        f"{text.get_text()}: {' '.join(dict(_marks(handle)))}" for text, handle in entries
    ]


def _marks(artist: Any) -> Iterator[tuple[str, np.ndarray]]:
    """Yield how each part of an artist looks, and its coordinates."""
    if isinstance(artist, Line2D):
        style = f"{artist.get_linestyle()} {artist.get_marker()} {artist.get_drawstyle()}"
        color = _color(artist.get_color(), artist.get_alpha())
        yield f"line {color} {style}", np.asarray(artist.get_xydata())
    elif isinstance(artist, Patch):
        corners = artist.get_patch_transform().transform(artist.get_path().vertices)
        colors = f"{_color(artist.get_facecolor())} {_color(artist.get_edgecolor())}"
        yield f"patch {colors} {artist.get_hatch()}", corners
    elif isinstance(artist, Text):
        place = np.array(artist.get_unitless_position())
        yield f"text {_color(artist.get_color())} {artist.get_text()}", place
    elif isinstance(artist, Collection) and not isinstance(artist, QuadMesh):
        yield from _collection_marks(artist)
    elif hasattr(artist, "get_array"):  # An image or a mesh: each cell's place and its shade.
        shades = np.ravel(artist.norm(artist.get_array()))
        yield f"cells {artist.get_cmap().name}", np.c_[np.linspace(0, 1, shades.size), shades]


def _collection_marks(artist: Any) -> Iterator[tuple[str, np.ndarray]]:
    paths = artist.get_paths()
    if isinstance(artist, PathCollection):
        # A marker is known by the number of corners in its outline.
        kind, parts = f"points/{len(paths[0])}", list(np.asarray(artist.get_offsets()))
    else:
        kind, parts = "shape", [path.vertices for path in paths]
    colors = artist.get_facecolor() if len(artist.get_facecolor()) else artist.get_edgecolor()
    yield from zip(cycle([f"{kind} {_color(each)}" for each in colors]), parts)


def _color(color: Any, alpha: float | None = None) -> str:
    return to_hex(to_rgba_array(color, alpha)[0], keep_alpha=True)


def summarize_points(points: np.ndarray) -> dict[str, list[float]]:
    """Boil points down to a few numbers that any change to them moves, but noise moves little."""
    x, y = points.T
    # The height seen through four smooth windows tells a rising curve from a falling one.
    along = np.clip(0.5 + (x - x.mean()) / (4 * x.std() + 1e-6 * abs(x.mean()) + 1e-300), 0, 1)
    windows = [along**power * (1 - along) ** (3 - power) for power in range(4)]
    heights = [np.average(y, weights=window) for window in windows]
    return {"x": _rounded([x.mean(), x.std()]), "y": _rounded([y.mean(), y.std(), *heights])}


def _rounded(values: Any) -> list[float]:
    return [float(f"{value:.9g}") for value in values]
