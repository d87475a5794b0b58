"""From a formula and a table to the arrays of a regression, and the same for new rows."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .columns import as_fitted, complete_rows, find_column, require_table
from .encoding import Encoder, learn
from .factors import MAX_COEFFICIENTS, Factor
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
        return self.apply(lambda array: array[positions])

    def apply(self, change: Callable[[np.ndarray], np.ndarray]) -> "Rows":
        """Make the same change to every array."""
        X, offset, trials, complete = map(change, (self.X, self.offset, self.trials, self.complete))
        Z, codes = tuple(map(change, self.Z)), tuple(map(change, self.codes))
        return Rows(X, offset, trials, Z, codes, complete)


@dataclass(frozen=True, eq=False)
class Design:
    """A formula applied to a table.

    `terms` gives each term's columns of X. `table` holds the columns and rows that were used, which
    stand at `positions` in the caller's table; `left_out` tells of the other rows.
    """

    formula: str
    response: str
    response_columns: tuple[str, ...]
    response_labels: tuple | None
    is_plain_response: bool
    transform: Transform | None
    y: np.ndarray
    names: tuple[str, ...]
    has_intercept: bool
    terms: dict[str, list[int]]
    rows: Rows
    groupings: tuple[Grouping, ...]
    positions: np.ndarray
    index: pd.Index
    table: pd.DataFrame
    predictors: tuple[str, ...]
    trials: str | None
    has_offset: bool
    left_out: tuple[str, ...]
    parts: Formula = field(repr=False)
    encoder: Encoder = field(repr=False)

    @cached_property
    def log_jacobian(self) -> np.ndarray | None:
        """The log of |d response / d column| in each row, or None if there is no such slope."""
        return log_jacobian(self.parts.response, self.table)

    @cached_property
    def categorical(self) -> dict[str, pd.Index]:
        """The predictors that enter as categories, with their levels: the reference first."""
        coded = (name for name in self.predictors if self.table[name].dtype in ("category", bool))
        levels = {name: as_labels(self.table[name]).categories for name in coded}
        for encoder in (*(grouping.encoder for grouping in self.groupings), self.encoder):
            for factor, known in encoder.levels.items():
                if factor.is_c_of_column:
                    reference = getattr(factor.memory[0]["contrasts"], "base", None)
                    order = np.argsort([level != reference for level in known], kind="stable")
                    levels[factor.columns[0]] = known[order]
        return levels

    def shared_terms(self, k: int) -> np.ndarray:
        """Return S, such that grouping k's own coefficients are ``S @ beta + deviations``."""
        return shared_terms(self.groupings[k], self.rows.Z[k], self.rows.X)

    def encode(self, new: pd.DataFrame, with_groups: bool = True) -> Rows:
        """Encode new rows with the categories, means and knots of the fitted ones."""
        require_table("new", new)
        groupings = self.groupings if with_groups else ()
        factors = self.parts.predictors if with_groups else factors_in(self.parts.fixed)
        values = _columns([*factors, *self.parts.offsets], self.trials)
        hint = "Give each row's group in a column of that name, or ask for population=True."
        hints = {name: hint for g in groupings for name in g.columns} | dict.fromkeys(values, "")
        table = new.reset_index(drop=True)
        columns = {name: table[find_column(new, name, hints[name])].rename(name) for name in hints}
        frame, _ = complete_rows(columns, table.index, "are predicted as NaN")
        if len(frame):
            for name in values:
                if is_labels(frame[name]) or frame[name].dtype != self.table[name].dtype:
                    frame[name] = as_fitted(frame[name], self.table[name].dtype)
            X = self.encoder.encode(frame)
            Z = tuple(grouping.encoder.encode(frame) for grouping in groupings)
            codes = tuple(grouping.codes(frame) for grouping in groupings)
            rows = _rows(X, Z, codes, self.parts.offsets, self.trials, frame)
        else:
            rows = self.rows.take(slice(0))
        if len(frame) == len(new) > 0:
            return rows

        def padded(array: np.ndarray) -> np.ndarray:
            whole = np.zeros((len(new), *array.shape[1:]), array.dtype)
            whole[frame.index] = array
            return whole

        rows = rows.apply(padded)
        return rows if with_groups else replace(rows, Z=(), codes=())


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
    if not isinstance(trials, str | None):
        raise TypeError(f"trials must be the name of a column, not {type(trials).__name__}")
    trials = None if trials is None else find_column(data, trials)
    parts = parse(formula, data, trials)
    if len(parts.groups) > MAX_GROUPINGS:
        raise ValueError(f"The limit is {MAX_GROUPINGS} grouping terms. {ELSEWHERE}")
    frame, left_out = _read(parts, data, trials)
    y, response_labels = read_response(parts.response, frame)
    built = [build_grouping(term, frame) for term in parts.groups]
    groupings, Z, codes = zip(*built, strict=True) if built else ((), (), ())
    require_distinct(groupings, codes)

    groups = sum(len(grouping.labels) for grouping in groupings)
    limit = min(MAX_COEFFICIENTS, MAX_COEFFICIENTS_TIMES_GROUPS // max(groups, 1))
    beside = f" with {groups:,} groups" if limit < MAX_COEFFICIENTS else ""
    too_many = f"The limit{beside} is {limit}. Drop terms, or put many labels in a group: (1 | g)."
    encoder, X, names, terms = learn(parts.fixed, frame, limit, too_many)
    index = data.index[frame.index] if left_out else data.index
    return Design(
        formula=formula,
        response=parts.response.name,
        response_columns=parts.response.columns,
        response_labels=response_labels,
        is_plain_response=parts.response.code == "_0",
        transform=transform_of(parts.response),
        y=y,
        names=names,
        has_intercept=() in parts.fixed,
        terms=terms,
        rows=_rows(X, Z, codes, parts.offsets, trials, frame),
        groupings=groupings,
        positions=frame.index.to_numpy(),
        index=index,
        table=frame.set_axis(index),
        predictors=_columns(parts.predictors),
        trials=trials,
        has_offset=bool(parts.offsets),
        left_out=left_out,
        parts=parts,
        encoder=encoder,
    )


def _columns(factors: Iterable[Factor], trials: str | None = None) -> tuple[str, ...]:
    columns = [column for factor in factors for column in factor.columns]
    return tuple(dict.fromkeys(columns if trials is None else [*columns, trials]))


def _read(parts: Formula, data: pd.DataFrame, trials: str | None) -> tuple[pd.DataFrame, tuple]:
    """Return the rows of data in the columns in use, by position, and sentences on the others."""
    factors = [parts.response, *parts.predictors, *parts.offsets]
    values, labels = _columns(factors, trials), _columns(factors_in(g.by for g in parts.groups))
    table = data.reset_index(drop=True)
    columns = {name: table[find_column(data, name)] for name in (*values, *labels)}
    summaries = ""
    if totals := summary_rows(data, [columns[name] for name in values]):
        columns = {name: column.drop(list(totals)) for name, column in columns.items()}
        for name in values:
            # A label such as "Total" under a column of numbers has made text of them all.
            if table[name].iloc[list(totals)].isin(totals.values()).any():
                with suppress(ValueError, TypeError):
                    columns[name] = pd.to_numeric(columns[name])
        summaries = (
            "Rows that hold totals or other summaries of the rest were left out: "
            f"{listing(totals.values())}, at {listing(totals)} (counting from 0)."
        )
        warn(summaries)
    frame, blanks = complete_rows(columns, table.index.drop(list(totals)), "were dropped")
    if not len(frame):
        raise ValueError(f"Too few rows: none has a value in each of {listing(columns)}.")
    # Text is questioned where it stands bare or enters arithmetic, and not in C(x) or x == 'a'.
    questioned = {
        name
        for factor in factors
        for i, name in enumerate(factor.columns)
        if factor.code == "_0" or f"_number(_{i})" in factor.code
    }
    for name in (name for name in columns if is_labels(frame[name])):
        if name in questioned:
            check_not_numbers(frame[name], is_labels(columns[name]), name in parts.response.columns)
        check_spelling(frame[name], is_labels(columns[name]))
    return frame, tuple(filter(None, (summaries, blanks)))


def _rows(
    X: np.ndarray, Z: tuple, codes: tuple, offsets: list, trials: str | None, frame: pd.DataFrame
) -> Rows:
    """Complete encoded rows with their offset and trials."""

    def numbers(factor: Factor) -> np.ndarray:
        values, *others = factor.evaluate(frame).values()
        if is_labels(values):
            raise ValueError(describe_text(pd.Series(values, frame.index, name=factor.name)))
        if others:
            raise ValueError(f"{factor.name} must be one number a row.")
        return values.astype(float)

    zeros, ones = np.broadcast_to(0.0, len(frame)), np.broadcast_to(1.0, len(frame))
    counts = ones if trials is None else numbers(Factor(trials, "I(_0)", (trials,)))
    return Rows(X, sum(map(numbers, offsets), zeros), counts, Z, codes, np.ones(len(frame), bool))
