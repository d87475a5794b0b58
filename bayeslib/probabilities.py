"""Log probabilities and densities, from an exact distribution or from draws alike.

Each function gives NaN for what the draws are too few to resolve.
"""

import math

import numpy as np
from scipy.integrate import tanhsinh

from .arguments import Distribution

FEWEST_BEYOND = 30  # A density needs this many draws on each side of its point.


def log_odds_outside(source: Distribution | np.ndarray, lower: float, upper: float) -> float:
    """Return the log odds that the parameter lies outside [lower, upper]."""
    if isinstance(source, np.ndarray):
        inside = np.count_nonzero((lower <= source) & (source <= upper))
        return math.log((source.size - inside) / inside) if 0 < inside < source.size else math.nan
    below, above = _log_tail(source, lower, -1), _log_tail(source, upper, 1)
    # Subtract within the smaller tail, where no digits are lost.
    if below < above:
        wide, narrow = _log_tail(source, upper, -1), below
    else:
        wide, narrow = _log_tail(source, lower, 1), above
    return float(np.logaddexp(below, above) - wide - np.log(-np.expm1(narrow - wide)))


def log_density(source: Distribution | np.ndarray, value: float) -> float:
    """Return the log density at `value`."""
    if not isinstance(source, np.ndarray):
        return float(source.logpdf(value))
    rank = np.count_nonzero(source < value)
    beyond = min(rank, source.size - rank)
    if beyond < FEWEST_BEYOND:
        return math.nan
    # The share of draws in a window, over its width. A kernel estimate takes its width from
    # the sd of all the draws, and is far off for a heavy-tailed or sharply bounded prior.
    half = int(min(source.size**0.8 / 2, beyond / 3))
    ends = [rank - half, rank + half]
    width = np.ptp(np.partition(source, ends)[ends])
    return math.log(2 * half / source.size / width) if width else math.nan


def _log_tail(distribution: Distribution, edge: float, side: int) -> float:
    """Return the log probability below (`side` -1) or above (`side` 1) `edge`."""
    with np.errstate(divide="ignore"):
        direct = distribution.logsf(edge) if side > 0 else distribution.logcdf(edge)
    reach = side * (distribution.support()[side > 0] - edge) if math.isfinite(edge) else 0
    if direct > -600 or reach <= 0:
        return float(direct)
    # Far out, SciPy's Beta and Gamma tails underflow, so integrate the density in logs.
    unit = min(abs(edge - distribution.median()), reach)
    tail = tanhsinh(
        lambda step: distribution.logpdf(edge + side * unit * step),
        0,
        reach / unit,
        log=True,
        minlevel=6,
    )
    return float(tail.integral.real + math.log(unit))
