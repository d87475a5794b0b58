"""Turn a formula's terms into columns, in the same way for fitting and for predicting."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.parser.types import Factor
from formulaic.utils.stateful_transforms import stateful_eval

from .columns import as_labels, is_labels, listing
from .formula import FUNCTIONS, columns_in, factors_in

# formulaic holds several copies of what it encodes, so it is given this many cells at a time.
CHUNK_CELLS = 500_000


@dataclass(frozen=True)
class Encoder:
    """Terms, with the categories, means and knots that they took from the fitted rows."""

    spec: ModelSpec
    levels: dict[str, pd.Index]

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """Check new rows and return their matrix."""
        for factor in factors_in(self.spec.formula) if len(frame) else ():
            values = evaluate(factor, frame, self.spec.transform_state)
            if factor.expr in self.levels:
                _require_known(factor.expr, values, self.levels[factor.expr])
        return _fill(np.empty((len(frame), len(self.spec.column_names))), self.spec, frame, 0)


def learn(
    terms: SimpleFormula, frame: pd.DataFrame, limit: int, too_many: str
) -> tuple[Encoder, np.ndarray]:
    """Return an encoder and the matrix of `frame`, unless that has more than `limit` columns."""
    state: dict[str, Any] = {}
    levels, widths = {}, {}
    for factor in factors_in(terms):
        values = evaluate(factor, frame, state)
        if factor.eval_method is Factor.EvalMethod.PYTHON:
            _require_row_by_row(factor, frame, state, values)
        if isinstance(values, pd.Categorical):
            levels[factor.expr] = values.categories
            if len(values.categories) == 1:
                only = listing(values.categories)
                raise ValueError(f"{factor.expr!r} is constant: it is {only} in every row used.")
        widths[factor.expr] = (
            len(levels[factor.expr]) - 1 if factor.expr in levels else values.size // len(frame)
        )
    # At least this many columns for each term; formulaic gives the exact count below.
    sizes = {str(term): math.prod(widths.get(f.expr, 1) for f in term.factors) for term in terms}
    count = sum(sizes.values())
    if count <= limit:
        known = {
            name: (Factor.Kind.CATEGORICAL, {"categories": list(levels[name])}) for name in levels
        }
        spec = ModelSpec(
            terms, output="numpy", na_action="ignore", transform_state=state, encoder_state=known
        )
        first = spec.get_model_matrix(frame.iloc[:1000], context=CONTEXT)
        count = first.shape[1]
    if count > limit:
        widest = max(sizes, key=sizes.__getitem__)
        cause = f", most for {widest!r}" if sizes[widest] > count / 2 else ""
        raise ValueError(f"The terms need at least {count:,} coefficients{cause}. {too_many}")
    matrix = np.empty((len(frame), count))
    matrix[: len(first)] = first
    return Encoder(first.model_spec, levels), _fill(matrix, first.model_spec, frame, len(first))


def evaluate(
    factor: Factor, frame: pd.DataFrame, state: dict[str, Any]
) -> np.ndarray | pd.Categorical:
    """Compute one factor, as finite numbers or as labels. Its transforms remember in `state`."""
    name = factor.expr
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        values = frame[name]
        if is_labels(values):
            return values.array
    else:
        try:
            with np.errstate(all="ignore"):
                scope = {**CONTEXT, **{column: frame[column] for column in columns_in(factor)}}
                values = stateful_eval(name, scope, None, state, None)
        except Exception as error:  # the expression is the user's, and may raise anything
            raise ValueError(f"Cannot compute {name}: {error}") from error
    metadata = getattr(values, "__formulaic_metadata__", None)
    values = getattr(values, "__wrapped__", values)
    if isinstance(values, dict):
        values = np.column_stack(list(values.values()))
    if np.shape(values)[:1] != (len(frame),):
        raise ValueError(f"{name} must give one value for each row.")
    text = isinstance(values, pd.Series) and values.dtype.kind == "O"
    if text or (metadata and metadata.kind is Factor.Kind.CATEGORICAL):
        values = as_labels(pd.Series(values))
        bad = values.isna()
    else:
        values = np.asarray(values)
        if values.dtype.kind not in "fiub":
            raise ValueError(
                f"{name!r} holds dates or other values that are not numbers. Turn them into "
                "numbers, such as the days since the first, or ask for categories with C()."
            )
        bad = ~np.isfinite(values)
    if bad.any():
        rows = frame.index[bad.reshape(len(frame), -1).any(axis=1)]
        inputs = ", ".join(f"{c} = {frame.at[rows[0], c]}" for c in columns_in(factor))
        raise ValueError(
            f"{name!r} is infinite or undefined in {len(rows):,} of the rows, first in row "
            f"{rows[0]} (counting from 0), where {inputs}. Correct or remove those rows, or "
            "change the term."
        )
    return values


def _categories(values: Any, *args: Any, levels: Iterable[Any] | None = None, **kwargs: Any) -> Any:
    """Be formulaic's C(), but refuse a value outside `levels`, which it takes for the baseline."""
    if levels is not None:
        _require_known("the column", values, pd.Index(levels))
    return FUNCTIONS["C"](values, *args, levels=levels, **kwargs)


CONTEXT = {**FUNCTIONS, "C": _categories}


def _require_known(name: str, values: Any, levels: pd.Index) -> None:
    known = set(levels)
    if unseen := [value for value in pd.Series(values).unique() if value not in known]:
        raise ValueError(
            f"Unknown category in {name}: {listing(unseen)}. "
            f"The known ones are {listing(levels, 50)}."
        )


def _require_row_by_row(
    factor: Factor, frame: pd.DataFrame, state: dict[str, Any], values: np.ndarray | pd.Categorical
) -> None:
    """Refuse a factor such as ``I(x - x.mean())``, which new rows would compute differently.

    It gives itself away when a row with an extreme input or result is computed alone.
    """
    arrays = [values, *(frame[name].array for name in columns_in(factor))]
    ranks = [np.asarray(getattr(a, "codes", a)).reshape(len(frame), -1)[:, 0] for a in arrays]
    for row in {int(row) for rank in ranks for row in (rank.argmin(), rank.argmax())}:
        try:
            alone = evaluate(factor, frame.iloc[row : row + 1], state)
            if isinstance(values, pd.Categorical):
                same = alone[0] == values[row]
            else:
                noise = 1e-9 * float(np.abs(values).max())
                same = np.allclose(alone[0], values[row], rtol=0, atol=noise)
        except ValueError:
            same = False
        if not same:
            raise ValueError(
                f"{factor.expr} depends on the other rows, so it would mean something else in a "
                "prediction. Use center() or scale(), which remember the fitted data, or compute "
                "it as a column of its own first."
            )


def _fill(matrix: np.ndarray, spec: ModelSpec, frame: pd.DataFrame, start: int) -> np.ndarray:
    step = CHUNK_CELLS // matrix.shape[1]
    for row in range(start, len(frame), step):
        chunk = spec.get_model_matrix(frame.iloc[row : row + step], context=CONTEXT)
        matrix[row : row + step] = chunk.__wrapped__
    return matrix
