"""The response as numbers, and how it relates to the column that it was made from."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .factors import Categories, Factor, Numbers
from .messages import ELSEWHERE, listing

INVERSES = {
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
    match = re.fullmatch(r"(I\()?(?:np\.)?(\w+)\(_number\(_0\)\)(?(1)\))", response.code)
    return Transform(match[2], response.columns[0]) if match and match[2] in INVERSES else None


def read_response(response: Factor, frame: pd.DataFrame) -> tuple[np.ndarray, tuple | None]:
    """Return the response as floats and, if it has two labels, those that count as 0 and as 1."""
    values = response.evaluate(frame)
    if isinstance(values, Numbers):
        y, *others = values.columns.values()
        if others:
            raise ValueError(f"The response {response.name} must be one number a row. {ELSEWHERE}")
        return y.astype(float), (False, True) if y.dtype == bool else None
    labels, codes = values.values.categories, values.values.codes
    if len(labels) == 2:
        return codes.astype(float), tuple(labels.tolist())
    rarest = np.bincount(codes).argmin()
    raise ValueError(
        f"The response {response.name!r} holds text or categories, so it needs exactly two labels, "
        f"but has {listing(labels)}. The rarest, {listing(labels[[rarest]])}, is in row "
        f"{frame.index[(codes == rarest).argmax()]} (counting from 0). Merge them into two. For "
        "more than two, use PyMC or Bambi."
    )


def log_jacobian(response: Factor, frame: pd.DataFrame) -> np.ndarray | None:
    """Return log |d response / d column| in each row, if the response is one-to-one and smooth."""
    if response.code == "_0":
        return np.zeros(len(frame))
    values = response.evaluate(frame)
    if len(response.columns) > 1 or isinstance(values, Categories):
        return None
    column, (y,) = frame[response.columns[0]], values.columns.values()
    if y.dtype == bool or column.dtype.kind not in "fiu":
        return None
    x = column.to_numpy(float)
    with np.errstate(all="ignore"):
        if response.is_row_by_row(frame, values):
            slopes = _slopes(response, x, np.abs(y).max())
        else:
            # Such as (y - y.mean()) / y.std(), whose mean and sd would move with a step in y.
            slope = np.ptp(y) / np.ptp(x)
            straight = np.isclose(abs(np.corrcoef(x, y)[0, 1]), 1, rtol=0, atol=1e-12)
            slopes = np.full(len(x), slope if straight else np.nan)
    one_way = np.isfinite(slopes).all() and ((slopes > 0).all() or (slopes < 0).all())
    return np.log(np.abs(slopes)) if one_way else None


def _slopes(response: Factor, x: np.ndarray, size: float) -> np.ndarray:
    """Take central differences, each with the least step that moves the response past rounding."""

    def at(points: np.ndarray) -> np.ndarray:
        return np.ravel(response.compute(pd.DataFrame({response.columns[0]: points})))

    step = 1e-14 * np.where(x == 0, np.abs(x[x != 0]).min(initial=1), np.abs(x))
    widest = 1e-4 * (np.ptp(x) or np.abs(x).max())
    while True:
        change = at(x + step) - at(x - step)
        widen = (np.abs(change) <= 1e-8 * size) & (step < widest)
        if not widen.any():
            return change / ((x + step) - (x - step))
        step[widen] *= 16
