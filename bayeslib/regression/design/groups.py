"""Grouping terms: which group each row is in, and which fixed coefficients a group varies."""

import datetime
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from .encoding import Encoder, learn
from .formula import GroupTerm, term_name
from .labels import MAX_GROUPS, as_labels, plain, positions_in
from .messages import ELSEWHERE, listing

MAX_GROUP_EFFECTS = 3
TIMES = (datetime.date, datetime.time, datetime.timedelta, pd.Period)


@dataclass(frozen=True, eq=False)
class Grouping:
    """One grouping term: its groups' `labels`, and the `names` of the effects that each has.

    `columns` define the groups. Each has its `levels`, and `cells` holds every group's position
    among those of each column.
    """

    name: str
    labels: pd.Index
    names: tuple[str, ...]
    correlated: bool
    columns: tuple[str, ...]
    encoder: Encoder = field(repr=False)
    levels: tuple[pd.Index, ...] = field(repr=False)
    cells: np.ndarray = field(repr=False)

    def codes(self, frame: pd.DataFrame) -> np.ndarray:
        """Give known groups their codes, by value, and number the new ones after them."""
        given = map(_match, (frame[column] for column in self.columns), self.levels)
        cells = np.hstack([self.cells, list(given)])
        return pd.factorize(_combine(cells))[0][len(self.labels) :]


def build_grouping(term: GroupTerm, frame: pd.DataFrame) -> tuple[Grouping, np.ndarray, np.ndarray]:
    """Return a grouping, the matrix that its effects multiply, and the group of each row."""
    name, columns = term_name(term.by), tuple(factor.columns[0] for factor in term.by)
    coded = [as_labels(frame[column]) for column in columns]
    positions = np.array([labels.codes for labels in coded], dtype=np.intp)
    codes = _combine(positions)
    count = codes.max() + 1
    if count == 1:
        raise ValueError(
            f"{name!r} has one group only, so the spread between groups cannot be estimated. "
            "Drop the grouping term."
        )
    if count > MAX_GROUPS:
        raise ValueError(
            f"{name!r} has {count:,} groups. The limit is {MAX_GROUPS:,}. Fit a random sample of "
            "the groups, or use PyMC."
        )
    cells = np.empty((len(columns), count), dtype=np.intp)
    cells[:, codes] = positions
    levels = tuple(labels.categories for labels in coded)
    labels = levels[0]
    if len(columns) > 1:
        parts = list(zip(*(known[c] for known, c in zip(levels, cells, strict=True)), strict=True))
        labels = pd.Index([":".join(map(str, part)) for part in parts])
        labels = labels if labels.is_unique else pd.Index([":".join(map(repr, p)) for p in parts])
    too_many = f"The limit is {MAX_GROUP_EFFECTS} effects for each group. {ELSEWHERE}"
    encoder, Z, names, _ = learn(term.varying, frame, MAX_GROUP_EFFECTS, too_many)
    labels = labels.rename(name)
    return Grouping(name, labels, names, term.correlated, columns, encoder, levels, cells), Z, codes


def require_distinct(groupings: tuple[Grouping, ...], codes: tuple[np.ndarray, ...]) -> None:
    """Refuse two grouping terms that split the rows alike, under whatever names."""
    for (first, a), (second, b) in combinations(zip(groupings, codes, strict=True), 2):
        if _combine(np.array([a, b])).max() + 1 == len(first.labels) == len(second.labels):
            raise ValueError(
                f"The same grouping stands twice: {first.name!r} and {second.name!r} split the "
                f"rows alike. Write one term, such as (1 + x | {first.name}), or "
                f"(1 + x || {first.name}) for uncorrelated effects."
            )


def _combine(positions: np.ndarray) -> np.ndarray:
    """Number the distinct columns of `positions` in sorted order."""
    codes = positions[0]
    for more in positions[1:]:
        codes = pd.factorize(codes * (more.max(initial=0) + 1) + more, sort=True)[0]
    return codes


def _match(column: pd.Series, known: pd.Index) -> np.ndarray:
    """Find labels among the known ones, and refuse a new one that may be known in another form."""
    given = as_labels(column)
    positions = positions_in(known, given.categories)
    if known.dtype == given.categories.dtype == float:
        # Either side may have been rounded to a float32.
        short = [labels.astype(np.float32) for labels in (known, given.categories)]
        rounded = positions_in(short[0], given.categories), positions_in(known, short[1])
        positions = np.where(positions < 0, np.maximum(*rounded), positions)
    is_new = positions < 0
    forms = {form: label for label in known for form in _forms(label)} if is_new.any() else {}
    for label in given.categories[is_new]:
        spelling, value = _forms(label)
        twin = forms.get(spelling, forms.get(value))
        # A date can be written in too many ways to compare, but each has four digits.
        dated = isinstance(label, TIMES) or isinstance(known[0], TIMES)
        if twin is None and dated and sum(map(str.isdigit, str(label))) >= 4:
            twin = known[0]
        if spelling in forms or (twin is not None and _type(label) != _type(twin)):
            raise ValueError(
                f"The group {listing([label])} in {column.name!r} differs from the fitted "
                f"{listing([twin])} in its spelling or type: {_type(label)} against {_type(twin)}. "
                "Give a known group as it was fitted, and a new one a label unlike any other."
            )
    positions[is_new] = len(known) + np.arange(is_new.sum())
    return positions[given.codes]


def _forms(label: Any) -> tuple[str, float | str]:
    """Return a label's plain spelling, and the number that it reads as, if any."""
    try:
        return plain(label), float(label)
    except (TypeError, ValueError):
        return plain(label), plain(label)


def _type(label: Any) -> str:
    zone = getattr(label, "tzinfo", None)
    return type(label).__name__ + (f" in {zone}" if zone else "")


def shared_terms(grouping: Grouping, Z: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return the matrix that takes the fixed coefficients to the average group's own.

    A column of X that is a mix of the columns of Z adds to their effects in those shares.
    """
    q = Z.shape[1]
    # R has the lengths and angles of the columns, in far fewer rows.
    R = np.linalg.qr(np.column_stack([np.ones(len(X)), Z, X]), mode="r")
    one, own, fixed = R[:, :1], R[:, 1 : q + 1], R[:, q + 1 :]
    # A centred column is its plain twin and a constant, even if the groups share that constant.
    basis = own if _express(one, own)[1].all() else np.hstack([own, one])
    shares, is_twin = _express(fixed, basis)
    scattered = _express(own, fixed)[1] & ~_express(own, fixed[:, is_twin])[1]
    if scattered.any():
        raise ValueError(
            f"A group of {grouping.name!r} has no {listing(np.array(grouping.names)[scattered])} "
            "of its own, because the fixed terms spread that effect over several coefficients, as "
            "a spline or a category does. Ask for deviations=True, or predict for each group."
        )
    return shares[:q] * is_twin


def _express(targets: np.ndarray, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Regress columns of R on others, and tell which of them are met but for rounding."""
    lengths = np.hypot.reduce(basis, axis=0)
    lengths[lengths == 0] = 1
    shares = np.linalg.lstsq(basis / lengths, targets)[0]
    left = np.hypot.reduce(targets - (basis / lengths) @ shares, axis=0)
    # The first row of R holds the means, and the others the spread around them.
    spread = np.hypot.reduce(targets[1:], axis=0, initial=0)
    return shares / lengths[:, None], left <= 1e-7 * spread + 1e-12 * np.abs(shares).sum(axis=0)
