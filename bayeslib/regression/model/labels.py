"""The names that a model has in ArviZ and in PyMC. Users' text goes in coordinates only."""

import re
from typing import Any

import numpy as np

from .model import Model

OUR_NAMES = re.compile(
    r"(chain|draw|sample|row|term|pair|beta|cor|whitened|(coefficient|sd|partial|group|effect"
    r"|group_effect|deviation|root)(_\d+)*|.*__)"
)


def response_name(model: Model) -> str:
    """Name the response as the formula does, or ``y`` where ArviZ or PyMC would trip on that."""
    name = model.design.response
    is_free = name.isidentifier() and not OUR_NAMES.fullmatch(name)
    return name if is_free and name not in model.family.typical(1) else "y"


def suffixes(model: Model) -> list[str]:
    """Tell the variables and dimensions of several grouping terms apart, by number."""
    return [f"_{k + 1}" if len(model.groups) > 1 else "" for k in range(len(model.groups))]


def coordinates(model: Model) -> dict[str, Any]:
    """Label the dimensions. A row's label is its position in the caller's data."""
    coords: dict[str, Any] = {"term": list(model.design.names), "row": model.design.positions}
    effects, pairs = [], []
    for group, suffix in zip(model.groups, suffixes(model), strict=True):
        grouping = group.grouping
        names, of_group = grouping.names, f"|{grouping.name}" if suffix else ""
        labels = np.asarray(grouping.labels)
        is_number = labels.dtype.kind in "iuf"
        coords[f"group{suffix}"] = labels if is_number else [str(x) for x in grouping.labels]
        coords[f"effect{suffix}"] = list(names)
        effects += [name + of_group for name in names]
        pairs += [f"{names[a]},{names[b]}{of_group}" for a, b in group.pairs]
    return coords | {dim: names for dim, names in [("effect", effects), ("pair", pairs)] if names}
