"""From a formula and a table to the checked arrays of a regression, and the same for new rows."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from . import misreads
from .columns import as_labels, complete_rows, is_labels, listing, tidy
from .encoding import Encoder, evaluate, learn
from .formula import (
    ELSEWHERE,
    Parts,
    backtick_hint,
    columns_in,
    factors_in,
    parse,
)
from .rank import check_rank, factorise, fits_within_groups

MAX_COEFFICIENTS = 150
MAX_GROUPS = 20_000
MAX_COEFFICIENTS_TIMES_GROUPS = 200_000
MAX_GROUP_EFFECTS = 3
NOT_NORMAL = "For a response that is a category, use PyMC or Bambi."
RESERVED = ("Intercept", "Intercept_centered", "sigma")


@dataclass(frozen=True, eq=False)
class Groups:
    """The grouping term: row i is in group ``labels[codes[i]]``, whose effects scale ``Z[i]``."""

    name: str
    labels: pd.Index
    codes: np.ndarray
    Z: np.ndarray
    names: tuple[str, ...]
    encoder: Encoder = field(repr=False)


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to predict, one for each row given.

    Codes from J up stand for new groups. Where `complete` is False, a row had a blank, and holds
    zeros.
    """

    X: np.ndarray
    Z: np.ndarray | None
    codes: np.ndarray | None
    complete: np.ndarray


@dataclass(frozen=True, eq=False)
class Design:
    """The arrays of a regression.

    `rows` gives the positions in the caller's table that were used. `means` and `R` are the column
    means and the triangular QR factor of ``[X, y]``, which is centred if there is an intercept.
    """

    formula: str
    response: str
    y: np.ndarray
    X: np.ndarray
    names: tuple[str, ...]
    has_intercept: bool
    rows: np.ndarray
    groups: Groups | None
    means: np.ndarray
    R: np.ndarray
    encoder: Encoder = field(repr=False)
    dtypes: dict[str, object] = field(repr=False)

    def encode(self, new: pd.DataFrame, with_groups: bool = True) -> NewRows:
        """Encode new rows with the categories, means and knots of the fitted ones."""
        _require_table("new", new)
        groups = self.groups if with_groups else None
        factors = factors_in(self.encoder.spec.formula, groups and groups.encoder.spec.formula)
        predictors = list(dict.fromkeys(name for f in factors for name in columns_in(f)))
        names = predictors + ([groups.name] if groups else [])
        misreads.require_columns(new, predictors)
        hint = "Give each row's group in a column of that name, or ask for population=True."
        misreads.require_columns(new, names, hint)
        labels = [n for n in names if n not in predictors or self.dtypes[n] == "category"]
        frame = complete_rows(new, names, labels, "are predicted as NaN")
        complete = np.zeros(len(new), dtype=bool)
        complete[frame.index] = True
        for name in predictors:
            if name not in labels and is_labels(frame[name]) and len(frame):
                frame[name] = _as_fitted(name, frame[name], self.dtypes[name])

        def in_place(values: np.ndarray) -> np.ndarray:
            if complete.all():
                return values
            padded = np.zeros((len(new), *values.shape[1:]), values.dtype)
            padded[complete] = values
            return padded

        X = in_place(self.encoder.encode(frame))
        if groups is None:
            return NewRows(X, None, None, complete)
        codes = _match_groups(groups, as_labels(frame[groups.name]))
        return NewRows(X, in_place(groups.encoder.encode(frame)), in_place(codes), complete)


def build_design(formula: str, data: pd.DataFrame) -> Design:
    """Check a formula against a table, and build the arrays of its regression.

    Examples
    --------
    >>> from bayeslib import load_pigs
    >>> design = build_design("weight ~ week + (1 + week | id)", load_pigs())
    >>> design.names, design.X.shape, len(design.groups.labels)
    (('Intercept', 'week'), (432, 2), 48)
    """
    _require_table("data", data)
    header = [name for name in data.columns if isinstance(name, str)]
    parts = parse(formula, header)
    if not len(parts.fixed):
        raise ValueError("The formula has no fixed terms. Keep the intercept, as in 'y ~ 1'.")
    frame = _read(parts, data, backtick_hint(formula, header))
    response = parts.response.expr
    y = evaluate(parts.response, frame, {})
    if isinstance(y, pd.Categorical) or y.size != len(frame):
        raise ValueError(f"The response {response} must be one number a row. {ELSEWHERE}")
    y = y.astype(float).ravel()
    groups = _build_groups(parts, frame)
    limit, beside = MAX_COEFFICIENTS, ""
    if groups and limit * len(groups.labels) > MAX_COEFFICIENTS_TIMES_GROUPS:
        limit = MAX_COEFFICIENTS_TIMES_GROUPS // len(groups.labels)
        beside = f" with {len(groups.labels):,} groups"
    too_many = (
        f"The limit{beside} is {limit} coefficients. Many labels suit a grouping term, (1 | g)."
    )
    encoder, X = learn(parts.fixed, frame, limit, too_many)
    names, has_intercept = _names(encoder)
    if len(y) <= len(names):
        raise ValueError(
            f"Too few rows: {len(y)} cannot estimate the noise and {len(names)} coefficients "
            f"({listing(names)}). At least {len(names) + 1} are needed."
        )
    means, R = factorise(X, y, has_intercept)
    check_rank((*names, response), means, R, len(y), has_intercept)
    if groups:
        _check_noise_within(groups, X, y, response)
    dtypes = {name: frame[name].dtype for name in parts.predictors}
    rows = frame.index.to_numpy()
    return Design(
        formula, response, y, X, names, has_intercept, rows, groups, means, R, encoder, dtypes
    )


def _require_table(name: str, table: pd.DataFrame) -> None:
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"{name} must be a pandas DataFrame, not {type(table).__name__}")


def _read(parts: Parts, data: pd.DataFrame, hint: str) -> pd.DataFrame:
    """Return the complete rows of the columns in use, if they hold what they seem to."""
    outcomes = columns_in(parts.response)
    variables = [*outcomes, *parts.predictors]
    names = list(dict.fromkeys(variables + ([parts.group] if parts.group else [])))
    misreads.require_columns(data, names, hint)
    only_group = [name for name in names if name not in variables]
    frame = complete_rows(data, names, only_group, "were dropped")
    if frame.empty:
        raise ValueError(f"Too few rows: none has a value in each of {listing(names)}.")
    for name in names:
        column, questioned = frame[name], name in variables and name not in parts.declared
        if is_labels(column):
            # The cell that made text of a column may be in a dropped row, such as one of units.
            whole = column if len(column) == len(data) else pd.Series(tidy(data[name], True))
            if name == parts.response.expr:
                other = "" if misreads.mostly(misreads.NUMBER, whole) else f" {NOT_NORMAL}"
                raise ValueError(f"The response {misreads.describe_text(name, whole)}{other}")
            deliberate = is_labels(data[name])
            labels = column.cat.categories
            # A category column is taken at its word, unless it is a long list of text.
            if questioned and (not deliberate or (len(labels) > 20 and isinstance(labels[0], str))):
                misreads.check_not_numbers(name, whole)
            misreads.check_labels(name, column, deliberate)
        elif questioned and column.dtype == float:
            misreads.check_thousands(name, column.to_numpy())
    if outcomes and frame[outcomes[0]].dtype == float:
        misreads.check_no_totals(data, frame.index[-1], frame[outcomes[0]].to_numpy())
    return frame


def _names(encoder: Encoder) -> tuple[tuple[str, ...], bool]:
    """Return the names of an encoder's columns, and whether the first is the intercept."""
    names = tuple(encoder.spec.column_names)
    has_intercept = encoder.spec.formula[0] == "1"
    for name in names[has_intercept:]:
        if name in RESERVED or names.count(name) > 1:
            raise ValueError(
                f"The term {name!r} clashes with a parameter of that name. Rename the column."
            )
    return names, has_intercept


def _build_groups(parts: Parts, frame: pd.DataFrame) -> Groups | None:
    if parts.group is None or parts.varying is None:
        return None
    name, coded = parts.group, as_labels(frame[parts.group])
    count = len(coded.categories)
    if count == 1:
        raise ValueError(
            f"{name!r} has one group only, so the spread between groups cannot be estimated. "
            "Drop the grouping term."
        )
    if count == len(frame):
        raise ValueError(
            f"{name!r} has one row in every group, so differences between groups cannot be told "
            "from noise. Drop the grouping term."
        )
    if count > MAX_GROUPS:
        raise ValueError(f"{name!r} has {count:,} groups. The limit is {MAX_GROUPS:,}.")
    if not len(parts.varying):
        raise ValueError(f"The grouping term has no effects. Write (1 | {name}).")
    too_many = f"The limit is {MAX_GROUP_EFFECTS} effects for each group. {ELSEWHERE}"
    encoder, Z = learn(parts.varying, frame, MAX_GROUP_EFFECTS, too_many)
    names, has_intercept = _names(encoder)
    check_rank(names, *factorise(Z, np.zeros(len(Z)), has_intercept), len(Z), has_intercept)
    return Groups(
        name, coded.categories.rename(name), coded.codes.astype(np.intp), Z, names, encoder
    )


def _check_noise_within(groups: Groups, X: np.ndarray, y: np.ndarray, response: str) -> None:
    # Noise in some of the rows settles it cheaply; only without any are all rows needed.
    some = np.argsort(groups.codes, kind="stable")[: 20 * X.shape[1] + 100]
    for rows in (some, slice(None)):
        if not fits_within_groups(X[rows], y[rows], groups.Z[rows], groups.codes[rows]):
            return
    raise ValueError(
        f"The fit is exact within each group of {groups.name!r}, which leaves no noise to "
        f"estimate. If {response!r} was measured once a group, keep one row for each and drop the "
        "grouping term."
    )


def _as_fitted(name: str, column: pd.Series, dtype: object) -> np.ndarray:
    """Accept numbers that are stored as categories, but no text, where numbers were fitted."""
    values = tidy(column.astype(object))
    if not isinstance(values, np.ndarray):
        kind = "numbers" if dtype == np.float64 else "dates"
        raise ValueError(f"The fit had {kind}, but {misreads.describe_text(name, column)}")
    return values


def _match_groups(groups: Groups, given: pd.Categorical) -> np.ndarray:
    """Give known groups their codes, by value, and number the new ones after them."""
    known = {label: code for code, label in enumerate(groups.labels)}
    codes = np.array([known.get(label, -1) for label in given.categories], dtype=np.intp)
    is_new = codes < 0
    if is_new.any():
        spellings = {misreads.plain(label): label for label in known}
        for label in given.categories[is_new]:
            if misreads.plain(label) in spellings:
                raise ValueError(
                    f"The group {listing([label])} in {groups.name!r} differs from the fitted "
                    f"{listing([spellings[misreads.plain(label)]])} only in {misreads.SLIPS}. "
                    "Write it the same way or, for a new group, choose another label."
                )
        codes[is_new] = len(known) + np.arange(is_new.sum())
    return codes[given.codes]
