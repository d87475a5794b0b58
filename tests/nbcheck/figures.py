"""Compare two figures by the summaries that ``bl.setup_notebook()`` stores with them."""

import base64
import hashlib
import json

from .readings import is_sampled

# Shares of an axis's range.
EXACT_TOLERANCE = 1e-5
SAMPLED_TOLERANCE = 0.05
# Automatic limits follow the most extreme draws, which vary more than the bulk does.
LIMITS_FACTOR = 3

STATISTICS = ["mean", "sd"] + [
    f"height {place}" for place in ("at left", "left of centre", "right of centre", "at right")
]


def figure_tolerance(metadata):
    if not is_sampled(metadata):
        return EXACT_TOLERANCE
    return metadata.get("figure_tolerance", SAMPLED_TOLERANCE)


def compare_figure(stored, fresh, metadata):
    """Return every difference between two picture outputs, as sentences."""
    if "summary" not in stored["figure"] or "summary" not in fresh["figure"]:
        return ["figure: it has no summary; call bl.setup_notebook() in the first cell"]
    digest = hashlib.sha256(base64.b64decode(stored["image/png"])).hexdigest()
    if digest != stored["figure"].get("sha256"):
        return ["figure: the stored picture is not the one that its summary describes"]
    old, new = (json.loads(each["figure"]["summary"]) for each in (stored, fresh))
    problems = unequal(old, new, ["size", "text", "legends"], "figure")
    if len(old["axes"]) != len(new["axes"]):
        return [f"figure: stored {len(old['axes'])} panels, new {len(new['axes'])}"]
    for number, pair in enumerate(zip(old["axes"], new["axes"], strict=True), start=1):
        problems += _compare_axes(*pair, figure_tolerance(metadata), f"figure, panel {number}")
    return problems


def _compare_axes(old, new, share, place):
    problems = unequal(old, new, ["title", "legend"], place)
    if set(old["marks"]) != set(new["marks"]):
        problems.append(f"{place}: stored {sorted(old['marks'])}, new {sorted(new['marks'])}")
    for axis in "xy":
        where = f"{place}, {axis} axis"
        problems += unequal(old[axis], new[axis], ["label", "scale", "ticks", "format"], where)
        limits = old[axis]["limits"], new[axis]["limits"]
        allowed = share * abs(limits[0][1] - limits[0][0])
        problems += apart(*limits, ["start", "end"], LIMITS_FACTOR * allowed, where)
        for look in sorted(old["marks"].keys() & new["marks"].keys()):
            values = old["marks"][look][axis], new["marks"][look][axis]
            problems += apart(*values, STATISTICS, allowed, f"{place}, {look}, {axis}")
    return problems


def unequal(old, new, keys, place):
    return [
        f"{place}, {key}: stored {old[key]!r}, new {new[key]!r}"
        for key in keys
        if old[key] != new[key]
    ]


def apart(old, new, names, allowed, place):
    gap, name, before, after = max(
        (abs(a - b), name, a, b) for name, a, b in zip(names, old, new, strict=False)
    )
    if gap <= allowed:
        return []
    return [
        f"{place} {name}: stored {before:.7g}, new {after:.7g} (must agree within {allowed:.2g})"
    ]
