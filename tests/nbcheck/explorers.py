"""Compare two explorers, frame by frame, by the very outlines that the site draws."""

from itertools import product

import numpy as np

from .figures import STATISTICS, apart, figure_tolerance, unequal
from .readings import is_sampled

# A share of an axis's range. Outlines are rounded, and drop the points that a straight line passes.
EXACT_TOLERANCE = 0.001
_LOOK = ["panel", "label", "kind", "color", "width", "dashes"]


def readout_text(explorer):
    """Every frame's numbers, to be checked like printed lines."""
    return "\n".join(
        f"{title} at {setting}: {value}"
        for setting, frame in zip(_settings(explorer), explorer["frames"], strict=True)
        for title, value in frame["readout"].items()
    )


def compare_frames(old, new, metadata):
    """Return every difference between two explorers' controls and drawings, as sentences."""
    # Where the limits depend on draws, so do the ticks. The cell's figure has the same limits.
    same = ["sliders", "presets", "labels", *([] if is_sampled(metadata) else ["ticks"])]
    if problems := unequal(old, new, same, "explorer"):
        return problems
    allowed = max(EXACT_TOLERANCE, figure_tolerance(metadata))
    pairs = {}
    for setting, before, after in zip(_settings(old), old["frames"], new["frames"], strict=True):
        if len(before["shapes"]) != len(after["shapes"]):
            return [f"explorer at {setting}: the frame has other shapes"]
        pairs |= dict.fromkeys(zip(before["shapes"], after["shapes"], strict=True), setting)
    for (i, j), setting in pairs.items():
        before, after = old["shapes"][i], new["shapes"][j]
        place = f"explorer at {setting}, {before['label'] or before['kind']}"
        if before != after:
            problems += unequal(before, after, _LOOK, place)
            summaries = _summary(before, old["side"]), _summary(after, new["side"])
            for axis in "xy":
                values = (summary[axis] for summary in summaries)
                problems += apart(*values, STATISTICS, allowed, f"{place}, {axis}")
    return problems


def _settings(explorer):
    return [" / ".join(labels) for labels in product(*explorer["sliders"].values())]


def _summary(shape, side):
    from bayeslib.figure_summary import summarize_points  # Matplotlib is slow to import.

    parts = [np.reshape(part, (-1, 2)) / side for part in shape["parts"]]
    points = parts if shape["kind"] == "dots" else [_evenly_spaced(part) for part in parts]
    return summarize_points(np.concatenate(points))


def _evenly_spaced(corners):
    """Points along an outline that do not depend on which of its corners were kept."""
    along = np.r_[0, np.hypot(*np.diff(corners, axis=0).T).cumsum()]
    stops = np.linspace(0, along[-1], 2000)
    return np.column_stack([np.interp(stops, along, each) for each in corners.T])
