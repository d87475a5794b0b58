"""Checks on arguments. Each error names the argument and what it must be."""

import math
from numbers import Real
from typing import Any

import numpy as np

type Distribution = Any  # A frozen SciPy distribution; SciPy exports no name for the type.


def finite(name: str, value: float) -> float:
    """Return `value` as a float, if it is one finite number."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a single number, not {value!r:.60}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value}")
    return float(value)


def positive(name: str, value: float) -> float:
    """Return `value` as a float, if it is above zero."""
    if finite(name, value) <= 0:
        raise ValueError(f"{name} must be greater than 0, not {value}")
    return float(value)


def count(name: str, value: float, least: int = 0) -> int:
    """Return `value` as an int, if it is a whole number of at least `least`."""
    if finite(name, value) < least or value != int(value):
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value}")
    return int(value)


def probability(name: str, value: float) -> float:
    """Return `value` as a float, if it lies strictly between 0 and 1."""
    if not 0 < finite(name, value) < 1:
        hint = f"; for {value:g}%, write {value / 100:g}" if 1 < value < 100 else ""
        raise ValueError(f"{name} must lie between 0 and 1, not {value}{hint}")
    return float(value)


def tails(level: float) -> tuple[float, float]:
    """Return the two quantile levels that bound an equal-tailed interval."""
    tail = (1 - probability("level", level)) / 2
    return tail, 1 - tail


def distribution_or_draws(name: str, value: Any) -> Distribution | np.ndarray:
    """Return a frozen continuous distribution as it is, and draws as a flat array."""
    wanted = f"{name} must be a frozen continuous SciPy distribution or an array of draws"
    if hasattr(value, "dist") and hasattr(value, "logpdf"):
        if np.ndim(lowest := value.support()[0]) or np.isnan(lowest):
            raise ValueError(f"{name} must be one distribution, with valid parameters")
        return value
    try:
        draws = np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise TypeError(f"{wanted}, not {type(value).__name__}") from None
    # Chains by draws is one quantity; a table or a further dimension pools several.
    columns = len(getattr(value, "columns", ()))
    if draws.ndim > 2 or columns > 1 or (draws.ndim == 2 and 1 < draws.shape[1] < len(draws)):
        raise ValueError(f"{name} must hold draws of one quantity; its shape is {draws.shape}")
    if not np.isfinite(draws).all():
        raise ValueError(f"{name} holds NaN or infinite draws")
    if draws.size < 2 or draws.min() == draws.max():
        raise ValueError(f"{wanted} that vary")
    return draws.ravel()
