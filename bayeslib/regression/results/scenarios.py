"""The fitted rows with one predictor changed, and the scale on which to read what follows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..design import Design, Rows, listing
from ..design.columns import find_column
from ..design.labels import as_labels
from ..model import Model
from ..model.families import LOGIT, NORMAL
from .predict import Predictor

FEW_VALUES = 8


def outcome_name(model: Model) -> str:
    """Say what `outcome` gives."""
    design, family = model.design, model.family
    if family.has_trials:
        return f"probability of {design.response} per trial"
    if family.link is LOGIT:
        yes = design.response_labels[1] if design.response_labels else True
        is_flag = isinstance(yes, bool | np.bool_)
        return f"probability of {design.response}" + ("" if is_flag else f" = {yes}")
    if design.transform and not family.is_discrete:
        return f"{'mean' if family is NORMAL else 'median'} {design.transform.column}"
    return f"mean {design.response}"


def outcome(predictor: Predictor, eta: np.ndarray) -> np.ndarray:
    """Take the linear predictor to a probability, or to a mean in the original column's units."""
    family, transform = predictor.model.family, predictor.model.design.transform
    if not transform or family.is_discrete:
        return family.link.inverse(eta)
    if family is NORMAL:
        return predictor.mean(eta, np.ones(len(eta)), original=True)
    # With heavy tails the original response has no mean, and this is its median.
    return transform.inverse(eta)


def find_predictor(design: Design, name: str) -> str:
    """Return the predictor column of this name."""
    return _find(name, design.predictors, "predictors")


def levels_of(design: Design, name: str) -> list | None:
    """Return the levels of a category or of a 0/1 column, the reference first, or else None."""
    if name in design.categorical:
        return design.categorical[name].tolist()
    return [0, 1] if design.table[name].isin([0, 1]).all() else None


def split(design: Design, by: str | None, most: int) -> tuple[np.ndarray, pd.Index]:
    """Number the rows by the levels of a column, or by its thirds if it has many numbers."""
    if by is None:
        return np.zeros(len(design.y), int), pd.Index([""])
    by = _find(by, tuple(design.table), "columns")
    column, is_group = design.table[by], any(by in each.columns for each in design.groupings)
    if not (is_group or by in design.categorical or column.nunique() <= FEW_VALUES):
        thirds = column.rank(pct=True).to_numpy() * 3
        ranges = column.groupby(np.ceil(thirds))
        ends = zip(ranges.min(), ranges.max(), strict=True)
        return ranges.ngroup().to_numpy(), pd.Index([span(*pair) for pair in ends], name=by)
    labels = as_labels(column)
    if len(labels.categories) > most:
        raise ValueError(
            f"by={by!r} has {len(labels.categories):,} levels, and the limit is {most}. "
            "For many groups, use fit.group_effects()."
        )
    return labels.codes.astype(int), labels.categories.rename(by)


def span(low: Any, high: Any) -> str:
    """Write a range of numbers or dates."""
    ends = (f"{end:.6g}" if isinstance(end, float) else str(end) for end in (low, high))
    return " to ".join(end.removesuffix(" 00:00:00") for end in ends)


def rows_with(design: Design, name: str, values: Any, positions: Any = slice(None)) -> Rows:
    """Encode fitted rows with other values in one column. Each stays in its own groups."""
    frame = design.table.iloc[positions].reset_index(drop=True)
    frame[name] = pd.Series(values, frame.index).astype(frame[name].dtype)
    Z = tuple(grouping.encoder.encode(frame) for grouping in design.groupings)
    codes = tuple(codes[positions] for codes in design.rows.codes)
    return replace(design.encode(frame, with_groups=False), Z=Z, codes=codes)


def _find(name: str, among: tuple[str, ...], what: str) -> str:
    try:
        return find_column(pd.DataFrame(columns=among), name)
    except ValueError:
        known = f"which are {listing(among, 50)}" if among else "of which it has none"
        raise ValueError(f"{name!r} is not among the model's {what}, {known}.") from None
