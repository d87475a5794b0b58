"""The response as numbers, and how it relates to the column that it was made from."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .factors import Factor
from .labels import is_labels
from .messages import ELSEWHERE, listing

INVERSES: dict[str, Callable] = {
    "log": np.exp,
    "log2": np.exp2,
    "log10": lambda values: 10.0**values,
    "log1p": np.expm1,
    # No square root is negative, so a draw below zero stands for the smallest response there is.
    "sqrt": lambda values: np.maximum(values, 0) ** 2,
}


@dataclass(frozen=True)
class Transform:
    """A function that made the response of a `column`, and that predictions can undo."""

    name: str
    column: str

    def inverse(self, values: np.ndarray) -> np.ndarray:
        """Take values of the response back to the column's units."""
        return INVERSES[self.name](values)


def transform_of(response: Factor) -> Transform | None:
    """Recognise a response such as ``np.log(y)``."""
    match = re.fullmatch(r"(?:I\()?(?:np\.)?(\w+)\(_number\(_0\)\)+", response.code)
    return Transform(match[1], response.columns[0]) if match and match[1] in INVERSES else None


def read_response(response: Factor, frame: pd.DataFrame) -> tuple[np.ndarray, tuple | None]:
    """Return the response as floats and, if it has two labels, those that count as 0 and as 1."""
    y, *others = response.evaluate(frame).values()
    if others:
        raise ValueError(f"The response {response.name} must be one number a row. {ELSEWHERE}")
    if not is_labels(y):
        return y.astype(float), (False, True) if y.dtype == bool else None
    if len(y.categories) == 2:
        return y.codes.astype(float), tuple(y.categories.tolist())
    row = (y.codes == np.bincount(y.codes).argmin()).argmax()
    raise ValueError(
        f"The response {response.name!r} holds text or categories, so it needs two labels, but has "
        f"{listing(y.categories)}. The rarest is {listing([y[row]])}, in row {frame.index[row]} "
        "(counting from 0). For more than two, merge some, or use PyMC or Bambi."
    )


def log_jacobian(response: Factor, frame: pd.DataFrame) -> np.ndarray | None:
    """Return log |d response / d column| in each row, if the response is one-to-one and smooth."""
    if response.code == "_0":
        return np.zeros(len(frame))
    values, (column, *others) = response.evaluate(frame), response.columns
    (y,) = values.values()
    if others or y.dtype != float or frame[column].dtype != float:
        return None
    x = frame[column].to_numpy()

    def at(points: np.ndarray) -> np.ndarray:
        return np.ravel(*response.evaluate(pd.DataFrame({column: points}), finite=False).values())

    if response.is_row_by_row(frame, values):
        # Central differences, each with the least step that moves the response past rounding.
        step = 1e-13 * np.where(x == 0, np.abs(x[x != 0]).min(initial=1), np.abs(x))
        while True:
            change = at(x + step) - at(x - step)
            widen = (np.abs(change) <= 1e-8 * np.abs(y).max()) & (step < 1e-4 * np.abs(x).max())
            if not widen.any():
                break
            step[widen] *= 16
        slopes = change / ((x + step) - (x - step))
        # At a jump, twice the step gives no more change.
        slopes[np.abs(at(x + 2 * step) - at(x - 2 * step)) < 1.5 * np.abs(change)] = 0
    else:
        # Such as (y - y.mean()) / y.std(), whose mean and sd would move with a step in y.
        straight = y.std() > 0 and abs(np.corrcoef(x, y)[0, 1]) > 1 - 1e-12
        slopes = np.full(len(x), y.std() / x.std() if straight else 0)
    one_way = np.isfinite(slopes).all() and ((slopes > 0).all() or (slopes < 0).all())
    return np.log(np.abs(slopes)) if one_way else None
