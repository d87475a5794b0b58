"""From a formula and a table to the arrays of a regression, and the same for new rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from .columns import as_fitted, complete_rows, find_column, require_table
from .encoding import Encoder, learn
from .factors import MAX_COEFFICIENTS, Categories, Factor, Numbers
from .formula import Formula, factors_in, parse
from .groups import Grouping, build_grouping, require_distinct, shared_terms
from .labels import as_labels, check_not_numbers, check_spelling, describe_text, is_labels
from .messages import ELSEWHERE, listing, warn
from .response import Transform, log_jacobian, read_response, transform_of
from .totals import summary_rows

MAX_GROUPINGS = 5
MAX_COEFFICIENTS_TIMES_GROUPS = 200_000


@dataclass(frozen=True, eq=False)
class Rows:
    """Encoded rows, fitted or new.

    In grouping k, row i is in the group ``codes[k][i]``, whose effects multiply ``Z[k][i]``. Codes
    beyond the fitted labels stand for new groups. A row that is not `complete` holds zeros.
    """

    X: np.ndarray
    offset: np.ndarray
    trials: np.ndarray
    Z: tuple[np.ndarray, ...]
    codes: tuple[np.ndarray, ...]
    complete: np.ndarray

    def take(self, positions: np.ndarray | slice) -> "Rows":
        """Return some of the rows."""
        return Rows(
            self.X[positions],
            self.offset[positions],
            self.trials[positions],
            tuple(Z[positions] for Z in self.Z),
            tuple(codes[positions] for codes in self.codes),
            self.complete[positions],
        )


@dataclass(frozen=True, eq=False)
class Design:
    """A formula applied to a table.

    `terms` gives each term's columns of X. `table` holds the columns and rows that were used, which
    stand at `positions` in the caller's table; `left_out` tells of the other rows.
    """

    formula: str
    y: np.ndarray
    response_labels: tuple | None
    names: tuple[str, ...]
    terms: dict[str, list[int]]
    rows: Rows
    groupings: tuple[Grouping, ...]
    positions: np.ndarray
    table: pd.DataFrame
    trials: str | None
    left_out: tuple[str, ...]
    parts: Formula = field(repr=False)
    encoder: Encoder = field(repr=False)

    @property
    def response(self) -> str:
        return self.parts.response.name

    @property
    def response_columns(self) -> tuple[str, ...]:
        return self.parts.response.columns

    @property
    def transform(self) -> Transform | None:
        return transform_of(self.parts.response)

    @cached_property
    def log_jacobian(self) -> np.ndarray | None:
        """The log of |d response / d column| in each row, or None if there is no such slope."""
        return log_jacobian(self.parts.response, self.table.reset_index(drop=True))

    @property
    def has_intercept(self) -> bool:
        return () in self.parts.fixed

    @property
    def has_offset(self) -> bool:
        return bool(self.parts.offsets)

    @property
    def index(self) -> pd.Index:
        return self.table.index

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that fixed or varying terms read."""
        return _columns(_predicting(self.parts))

    @cached_property
    def categorical(self) -> dict[str, pd.Index]:
        """The predictors that enter as categories, with their levels: the reference first."""
        levels = {
            name: as_labels(self.table[name]).categories
            for name in self.predictors
            if is_labels(self.table[name]) or self.table[name].dtype == bool
        }
        for factor in _predicting(self.parts):
            if factor.declares_categories and isinstance(
                c := factor.compute(self.table), Categories
            ):
                known = c.values.categories
                is_other = [level != getattr(c.contrasts, "base", None) for level in known]
                levels[factor.columns[0]] = known[np.argsort(is_other, kind="stable")]
        return {name: levels[name] for name in self.predictors if name in levels}

    def shared_terms(self, k: int) -> np.ndarray:
        """Return S, such that grouping k's own coefficients are ``S @ beta + deviations``."""
        return shared_terms(self.groupings[k], self.rows.Z[k], self.rows.X)

    def encode(self, new: pd.DataFrame, with_groups: bool = True) -> Rows:
        """Encode new rows with the categories, means and knots of the fitted ones."""
        require_table("new", new)
        groupings = self.groupings if with_groups else ()
        factors = self.encoder.factors + [f for g in groupings for f in g.encoder.factors]
        trials = [] if self.trials is None else [self.trials]
        values = dict.fromkeys([*_columns(factors + self.parts.offsets), *trials], "")
        hint = "Give each row's group in a column of that name, or ask for population=True."
        hints = {name: hint for grouping in groupings for name in grouping.columns} | values
        rows = new.reset_index(drop=True)
        columns = {name: rows[find_column(new, name, hints[name])].rename(name) for name in hints}
        frame, blanks = complete_rows(columns, "are predicted as NaN")
        if blanks:
            warn(blanks)
        frame = frame if columns else rows[[]]
        for name in values if len(frame) else ():
            if is_labels(frame[name]) or frame[name].dtype != self.table[name].dtype:
                frame[name] = as_fitted(frame[name], self.table[name].dtype)
        complete = np.zeros(len(new), dtype=bool)
        complete[frame.index] = True

        def in_place(array: np.ndarray) -> np.ndarray:
            if len(frame) == len(new):
                return array
            padded = np.zeros((len(new), *array.shape[1:]), array.dtype)
            padded[complete] = array
            return padded

        return Rows(
            in_place(self.encoder.encode(frame)),
            *map(in_place, _offset_and_trials(self.parts.offsets, self.trials, frame)),
            tuple(in_place(grouping.encoder.encode(frame)) for grouping in groupings),
            tuple(in_place(grouping.codes(frame)) for grouping in groupings),
            complete,
        )


def build_design(formula: str, data: pd.DataFrame, trials: str | None = None) -> Design:
    """Check a formula against a table, and build the arrays of its regression.

    Examples
    --------
    >>> from bayeslib import load_pigs
    >>> design = build_design("weight ~ week + (1 + week | id)", load_pigs())
    >>> design.names, design.rows.X.shape, len(design.groupings[0].labels)
    (('Intercept', 'week'), (432, 2), 48)
    """
    require_table("data", data)
    if trials is not None:
        if not isinstance(trials, str):
            raise TypeError(f"trials must be the name of a column, not {type(trials).__name__}")
        trials = find_column(data, trials)
    parts = parse(formula, data, trials)
    if len(parts.groups) > MAX_GROUPINGS:
        raise ValueError(
            f"There are {len(parts.groups)} grouping terms. The limit is {MAX_GROUPINGS}. {ELSEWHERE}"
        )
    frame, left_out = _read(parts, data, trials)
    y, response_labels = read_response(parts.response, frame)
    built = [build_grouping(term, frame) for term in parts.groups]
    groupings, Z, codes = zip(*built, strict=True) if built else ((), (), ())
    require_distinct(groupings, codes)

    groups = sum(len(grouping.labels) for grouping in groupings)
    limit = min(MAX_COEFFICIENTS, MAX_COEFFICIENTS_TIMES_GROUPS // max(groups, 1))
    beside = f" with {groups:,} groups" if limit < MAX_COEFFICIENTS else ""
    advice = "Use fewer terms. Many labels suit a grouping term, (1 | g)."
    encoder, X = learn(parts.fixed, frame, limit, f"The limit{beside} is {limit}. {advice}")

    offset, counts = _offset_and_trials(parts.offsets, trials, frame)
    positions = frame.index.to_numpy()
    return Design(
        formula=formula,
        y=y,
        response_labels=response_labels,
        names=encoder.names,
        terms=encoder.terms,
        rows=Rows(X, offset, counts, Z, codes, np.ones(len(y), dtype=bool)),
        groupings=groupings,
        positions=positions,
        table=frame.set_axis(data.index[positions] if left_out else data.index),
        trials=trials,
        left_out=left_out,
        parts=parts,
        encoder=encoder,
    )


def _predicting(parts: Formula) -> list[Factor]:
    return factors_in(parts.fixed + [term for group in parts.groups for term in group.varying])


def _columns(factors: Iterable[Factor]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column for factor in factors for column in factor.columns))


def _read(
    parts: Formula, data: pd.DataFrame, trials: str | None
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return the rows of data in the columns in use, by position, and sentences on the others."""
    factors = [parts.response, *_predicting(parts), *parts.offsets]
    values = [*_columns(factors), *([] if trials is None else [trials])]
    labels = _columns(factors_in(group.by for group in parts.groups))
    rows = data.reset_index(drop=True)
    columns = {name: rows[name] for name in (*values, *labels)}
    left_out = []
    if totals := summary_rows(data, [columns[name] for name in dict.fromkeys(values)]):
        columns = {name: column.drop(list(totals)) for name, column in columns.items()}
        left_out.append(
            f"Rows that hold totals or other summaries of the rest were left out: "
            f"{listing(totals.values())}, at {listing(totals)} (counting from 0)."
        )
    frame, blanks = complete_rows(columns, "were dropped")
    left_out += [blanks] if blanks else []
    for sentence in left_out:
        warn(sentence)
    if frame.empty:
        raise ValueError(f"Too few rows: none has a value in each of {listing(columns)}.")

    # Text is questioned where it stands bare or enters arithmetic, and not in C(x) or x == 'a'.
    for name, column in frame.items():
        if is_labels(column):
            deliberate = is_labels(columns[name])
            if any(factor.takes_as_number(name) for factor in factors) and not (
                parts.response.columns == (name,) and len(column.cat.categories) == 2
            ):
                written = name if str(name).isidentifier() else f"`{name}`"
                remedy = f"If its values are categories, write C({written})."
                check_not_numbers(
                    column, deliberate, "" if name in parts.response.columns else remedy
                )
            check_spelling(column, deliberate)
    return frame, tuple(left_out)


def _offset_and_trials(
    offsets: list[Factor], trials: str | None, frame: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    def numbers(factor: Factor) -> np.ndarray:
        values = factor.evaluate(frame) if len(frame) else Numbers({"": np.empty(0)})
        if isinstance(values, Categories):
            raise ValueError(describe_text(pd.Series(values.values, frame.index, name=factor.name)))
        if list(values.columns) != [""]:
            raise ValueError(f"{factor.name} must be one number a row.")
        return values.columns[""].astype(float)

    zeros, ones = np.broadcast_to(0.0, len(frame)), np.broadcast_to(1.0, len(frame))
    counts = ones if trials is None else numbers(Factor(trials, "I(_0)", (trials,)))
    return sum(map(numbers, offsets), zeros), counts
