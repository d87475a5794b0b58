"""Turn what Matplotlib has drawn into outlines, which the site's sliders can show."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_hex, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

SIDE = 2000  # Outlines have whole-number coordinates on a square of this side.


def take_marks(ax: Axes) -> dict[Any, str]:
    """Clear the axes, and return each mark that was on them with its label in the legend."""
    labels = {
        handle[0] if isinstance(handle, tuple) else handle: label
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    marks = [*ax.patches, *ax.collections, *ax.lines, *ax.texts, *ax.images]
    for mark in marks:
        mark.remove()
    ax.containers.clear()
    ax.set_prop_cycle(None)
    return {mark: labels.get(mark, "") for mark in sorted(marks, key=lambda mark: mark.zorder)}


def outlines(marks: dict[Any, str], ax: Axes) -> list[dict[str, Any]]:
    """Return the marks as shapes within the axes' present limits. Those that look alike join."""
    ax.get_xlim(), ax.get_ylim()  # Settles any scaling that Matplotlib has put off.
    to_square = ax.transAxes.inverted() + Affine2D().scale(SIDE, -SIDE).translate(0, SIDE)
    parts = defaultdict(list)
    labels: dict[Any, str] = {}
    for mark, label in marks.items():
        for (kind, color, width, dashes), path in _pieces(mark):
            path = to_square.transform_path(path)
            corners = [np.asarray(path.vertices)] if kind == "dots" else _simplified(path)
            look = kind, to_hex(color, keep_alpha=True), round(float(width), 1), dashes
            for each in corners:
                if len(each := each[np.isfinite(each).all(axis=1)]):
                    parts[look].append(np.rint(each).astype(int).ravel().tolist())
            labels[look] = labels.get(look) or label
    keys = ["kind", "color", "width", "dashes"]
    return [
        {"label": labels[look], **dict(zip(keys, look, strict=True)), "parts": parts[look]}
        for look in parts
    ]


def _pieces(mark: Any) -> Iterator[tuple[tuple[str, Any, float, str], Path]]:
    """Yield how each piece of a mark looks, and its path on the canvas."""
    place = mark.get_transform().transform_path
    color: Any
    if isinstance(mark, Line2D):
        color, path = to_rgba(mark.get_color(), mark.get_alpha()), place(mark.get_path())
        if mark.get_linestyle() != "None":
            yield ("line", color, mark.get_linewidth(), str(mark.get_linestyle())), path
        if mark.get_marker() not in ("None", ""):
            yield ("dots", color, mark.get_markersize(), "-"), path
    elif isinstance(mark, Patch) and mark.get_fill():
        yield ("area", mark.get_facecolor(), 0, "-"), place(mark.get_path())
    elif isinstance(mark, Patch):
        yield ("line", mark.get_edgecolor(), mark.get_linewidth(), "-"), place(mark.get_path())
    elif isinstance(mark, PathCollection):
        points = mark.get_offset_transform().transform(np.asarray(mark.get_offsets()))
        for point, color, area in zip(points, cycle(mark.get_facecolor()), cycle(mark.get_sizes())):
            yield ("dots", color, area**0.5, "-"), Path([point])
    elif isinstance(mark, PolyCollection):
        for path, color in zip(mark.get_paths(), cycle(mark.get_facecolor())):
            yield ("area", color, 0, "-"), place(path)
    elif isinstance(mark, LineCollection):
        for path, color in zip(mark.get_paths(), cycle(mark.get_edgecolor())):
            yield ("line", color, np.max(mark.get_linewidth()), "-"), place(path)
    else:
        raise TypeError(
            f"an explorer draws lines, points, bars and areas, not a {type(mark).__name__}; "
            "put words in a label or in the returned numbers"
        )


def _simplified(path: Path) -> Iterator[np.ndarray]:
    """Yield each unbroken stretch of a path, without the points that a straight line passes."""
    for corners in path.to_polygons(closed_only=False):
        stretch = Path(corners)
        stretch.should_simplify, stretch.simplify_threshold = True, 0.5
        yield np.asarray(stretch.cleaned(simplify=True).vertices)[:-1]
