"""One factor of a formula, such as ``x`` or ``np.log(x / z)``: what it reads, and its values."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from .labels import as_labels, codes_among, is_labels

MAX_COEFFICIENTS = 150
BASES = ("poly", "bs", "cr", "cs", "cc")
REMEMBERING = ("C", "center", "scale", "standardize", *BASES)
CONTRASTS = ("Treatment", "Sum", "Poly", "Helmert", "Diff")

# A factor's columns, by the suffix of each one's name. A lone column has the suffix "", and may
# hold True/False or labels.
Values = dict[str, Any]


def _categories(values: Any, contrasts: Any = None, *, levels: Any = None, _state: dict) -> Any:
    """Be a formula's C(). A single label in place of contrasts is the reference level."""
    if np.isscalar(contrasts):
        contrasts = TRANSFORMS["Treatment"](contrasts)
    elif isinstance(contrasts, dict | list | np.ndarray):
        contrasts = TRANSFORMS["contr"].custom(contrasts)
    _state["contrasts"] = contrasts() if callable(contrasts) else contrasts
    labels = as_labels(pd.Series(values))
    if levels is None:
        return labels
    return pd.Categorical.from_codes(codes_among("the column", labels, pd.Index(levels)), levels)


def _number(value: Any) -> Any:
    """Prepare a value for arithmetic, in which True + True is 2, and not True."""
    if isinstance(value, pd.Series) and is_labels(value) and value.cat.categories.dtype.kind != "O":
        value = value.astype(value.cat.categories.dtype)
    return value.astype(float) if hasattr(value, "dtype") and value.dtype.kind in "biu" else value


def _limited(basis: Callable) -> Callable:
    """Make a spline or polynomial refuse too many columns before it computes any."""

    def limited(x: Any, size: int | None = None, *args: Any, **options: Any) -> Any:
        sizes = (size, options.get("df"), options.get("degree"), np.size(options.get("knots", ())))
        if max(filter(None, sizes), default=0) > MAX_COEFFICIENTS:
            raise ValueError(
                f"The limit is {MAX_COEFFICIENTS} coefficients. "
                "A lower df or degree, such as 5, follows most curves."
            )
        return basis(x, size, *args, **options) if size or args else basis(x, **options)

    return limited


FUNCTIONS: dict[str, Any] = {
    **{name: TRANSFORMS[name] for name in ("np", "contr", "I", *REMEMBERING, *CONTRASTS)},
    **{name: _limited(TRANSFORMS[name]) for name in BASES},
    **{name: vars(np)[name] for name in ("log", "log2", "log10", "log1p", "exp", "exp2", "sqrt")},
    "exp10": lambda x: 10.0**x,
    "offset": TRANSFORMS["I"],
    "C": _categories,
    "_number": _number,
}


@dataclass(frozen=True)
class Factor:
    """A factor as written, and as `code` in which ``_0`` is the first of its `columns`, and so on.

    Calls such as center() keep in `memory` what they took from the first rows that they saw. The
    outermost call has the key 0.
    """

    name: str
    code: str
    columns: tuple[str, ...]
    memory: defaultdict = field(default_factory=lambda: defaultdict(dict), compare=False)

    @property
    def is_offset(self) -> bool:
        return self.code.startswith("offset(")

    @property
    def is_c_of_column(self) -> bool:
        return self.code.startswith("C(_0,") and self.code.endswith("_memory[0])")

    def evaluate(self, frame: pd.DataFrame, finite: bool = True) -> Values:
        """Compute the factor as numbers, True/False or labels, for each row of `frame`."""
        scope = {f"_{i}": frame[column] for i, column in enumerate(self.columns)}
        try:
            with np.errstate(all="ignore"):
                result = eval(self.code, {**FUNCTIONS, **scope, "_memory": self.memory})
        except Exception as error:  # the expression is the user's, and may raise anything
            raise ValueError(f"Cannot compute {self.name}: {error}") from error
        values = self._as_values(result)
        for column in values.values():
            if column.shape != (len(frame),):
                raise ValueError(f"{self.name} must give one value for each row.")
            bad = column.isna() if is_labels(column) else ~np.isfinite(column)
            if finite and bad.any():
                row = frame.index[bad.argmax()]
                inputs = ", ".join(f"{name} = {frame.at[row, name]}" for name in self.columns)
                raise ValueError(
                    f"{self.name!r} is infinite or undefined in {bad.sum():,} of the rows, first "
                    f"in row {row} (counting from 0), where {inputs}. Correct or remove those "
                    "rows, or change the term."
                )
        return values

    def _as_values(self, result: Any) -> Values:
        if isinstance(result, pd.Categorical):
            return {"": result}
        if isinstance(result, dict):
            return {f"[{key}]": np.asarray(column) for key, column in result.items()}
        if np.ndim(result) == 2:
            # poly() numbers its columns from 1, and says so in a wrapper.
            first = int(hasattr(result, "__formulaic_metadata__"))
            return self._as_values(dict(enumerate(np.asarray(result, float).T, first)))
        column = result if isinstance(result, pd.Series) else pd.Series(np.atleast_1d(result))
        if self.code != "_0" and column.dtype.kind == "O":
            # Numbers that an expression makes of labels, as by g.map(...), are numbers.
            inferred = column.astype(object).infer_objects()
            column = column if inferred.dtype.kind == "O" else inferred
        if column.dtype.kind in "fiub":
            return {"": column.to_numpy(bool if column.dtype == bool else float)}
        if is_labels(column) or pd.api.types.infer_dtype(column) == "string":
            return {"": as_labels(column)}
        raise ValueError(
            f"{self.name!r} holds dates or other values that are not numbers. Turn them into "
            "numbers, such as the days since the first, or ask for categories with C()."
        )

    def is_row_by_row(self, frame: pd.DataFrame, values: Values) -> bool:
        """Tell whether the factor's `values` are free of the other rows, unlike x - x.mean().

        Such a factor gives itself away when a row with an extreme input or result stands alone.
        """
        if re.fullmatch(r"_0|\w+\((_0|_number\(_0\)), _state=_memory\[0\]\)", self.code):
            return True
        suffix, whole = next(iter(values.items()))
        noise = 0 if is_labels(whole) else 1e-9 * np.abs(whole).max()
        arrays = [whole, *(frame[name].array for name in self.columns)]
        ranks = [getattr(array, "codes", array) for array in arrays]
        for row in {int(row) for rank in ranks for row in (rank.argmin(), rank.argmax())}:
            try:
                alone = self.evaluate(frame.iloc[row : row + 1])[suffix][0]
            except ValueError:
                return False
            if alone != whole[row] and (whole.dtype != float or abs(alone - whole[row]) > noise):
                return False
        return True
