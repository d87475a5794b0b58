"""Log odds and densities, from an exact distribution or from draws alike.

Draws give a figure with its Monte Carlo error or, where they are too few for one, a bound.
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from scipy.integrate import tanhsinh
from scipy.special import betaincinv, logit

from .arguments import Distribution

type Bound = Literal["at least", "at most"]

OPPOSITE: dict[Bound | None, Bound] = {"at least": "at most", "at most": "at least"}
FEWEST_DRAWS = 10  # A figure rests on at least this many draws.
NARROWEST_WINDOW = 40  # A density is read from a window that holds at least this many draws.
RISK = 0.01  # The chance that a bound is wrong.


class Estimate(NamedTuple):
    """The log of a quantity and its Monte Carlo error, or a bound on that log."""

    log: float
    mcse: float = 0.0
    bound: Bound | None = None


def claim_odds(holds: np.ndarray, draws: np.ndarray | None = None) -> Estimate:
    """Estimate the log odds of a claim from whether it holds in each draw.

    Parameters
    ----------
    holds
        True or False for each draw, in the order drawn: chains by draws, or flat.
    draws
        The quantity that the claim is about, in the same shape. If the claim almost always or
        almost never holds, only this shows how far autocorrelation must weaken the bound.

    Examples
    --------
    >>> odds = claim_odds(np.full(4000, True))
    >>> odds.bound, round(math.exp(odds.log))
    ('at least', 868)
    """
    share, effective = float(np.mean(holds)), _effective_size(holds)
    rarer = min(share, 1 - share)
    # Many draws in a few long runs are no better than a few draws. But when even the likelier
    # side is in doubt, a figure with its wide error says more than a bound would.
    is_sparse = rarer * effective < FEWEST_DRAWS and _highest_share(rarer, effective) < 0.5
    if round(rarer * holds.size) >= FEWEST_DRAWS and not is_sparse:
        return Estimate(float(logit(share)), (effective * share * (1 - share)) ** -0.5)
    if draws is not None:
        effective = min(effective, _tail_effective_size(draws))
    limit = float(logit(_highest_share(rarer, effective)))
    return Estimate(-limit, bound="at least") if share > 0.5 else Estimate(limit, bound="at most")


def odds_outside(source: Distribution | np.ndarray, lower: float, upper: float) -> Estimate:
    """Return the log odds that the parameter lies outside [lower, upper]."""
    if isinstance(source, np.ndarray):
        return claim_odds((source < lower) | (upper < source), source)
    below, above = _log_tail(source, lower, -1), _log_tail(source, upper, 1)
    # Subtract within the smaller tail, where no digits are lost.
    if below < above:
        wide, narrow = _log_tail(source, upper, -1), below
    else:
        wide, narrow = _log_tail(source, lower, 1), above
    return Estimate(float(np.logaddexp(below, above) - wide - np.log(-np.expm1(narrow - wide))))


def density_at(source: Distribution | np.ndarray, value: float) -> Estimate:
    """Return the log density at `value`."""
    if not isinstance(source, np.ndarray):
        return Estimate(float(source.logpdf(value)))
    distances = np.abs(source - value)
    radii = np.unique(distances)
    if radii.size < NARROWEST_WINDOW:
        raise ValueError(f"a density needs at least {NARROWEST_WINDOW} different draws")

    reach = min(value - source.min(), source.max() - value)
    radius = _widest_even_window(distances, radii[radii <= reach])
    if radius is None:
        return _density_bound(source, distances, radii)
    # This kernel, of the fourth order, cancels the curvature that is left in the window.
    inside = distances <= radius
    weights = np.zeros(source.size)
    weights[inside] = 3 / 8 * (3 - 5 * (distances[inside] / radius) ** 2) / radius
    density = weights.mean()
    noise = weights.std() / math.sqrt(_effective_size(weights))
    if density < noise * math.sqrt(FEWEST_DRAWS):
        return _density_bound(source, distances, radii)
    # At a cusp it can't, and is off by about as much as it differs from a flat kernel.
    bias = density - inside.mean() / (2 * radius)
    return Estimate(math.log(density), float(math.hypot(noise, bias) / density))


def _widest_even_window(distances: np.ndarray, radii: np.ndarray) -> float | None:
    """Double a window around the value while the draws fill it evenly, and return its radius.

    A bandwidth taken from all the draws would smooth over a valley or a sharp peak.
    """
    size, radius, uneven = NARROWEST_WINDOW, None, 0
    # One uneven window may be chance; two in a row are not.
    while size <= min(radii.size, 2 * distances.size**0.8) and uneven < 2:
        if abs(_hollowness(distances, radii[:size])) > 3:
            uneven += 1
        else:
            radius, uneven = radii[size - 1], 0
        size *= 2
    return radius


def _hollowness(distances: np.ndarray, radii: np.ndarray) -> float:
    """Return a z score for draws that keep to a window's ends (+) or its middle (-)."""
    steps = distances[distances <= radii[-1]] / radii[-1]
    # The square of a uniform number has mean 1/3 and variance 4/45.
    return (np.mean(steps**2) - 1 / 3) / math.sqrt(4 / 45 / radii.size)


def _density_bound(draws: np.ndarray, distances: np.ndarray, radii: np.ndarray) -> Estimate:
    """Bound a density by its average nearby: it is higher on a peak, and lower in a hollow."""
    effective, nearest = _tail_effective_size(draws), radii[:NARROWEST_WINDOW]
    if _hollowness(distances, nearest) < -3:
        share = np.mean(distances <= nearest[-1])
        lowest = betaincinv(share * effective, (1 - share) * effective + 1, RISK)
        return Estimate(math.log(lowest / (2 * nearest[-1])), bound="at least")
    # Only half of the window counts, since in a tail the other half may be empty.
    radius = radii[4]
    highest = _highest_share(np.mean(distances <= radius), effective)
    return Estimate(math.log(highest / radius), bound="at most")


def _highest_share(share: float, effective: float) -> float:
    """Return Clopper and Pearson's upper limit for a share seen in `effective` draws."""
    return float(betaincinv(share * effective + 1, (1 - share) * effective, 1 - RISK))


def _effective_size(values: np.ndarray) -> float:
    """Return how many independent draws would give the mean of `values` as precisely."""
    from arviz_stats.base import array_stats  # Slow to import, and only draws need it.

    chains = np.atleast_2d(values).astype(float)
    if chains.shape[1] < 4:
        return chains.size
    # Means of batches give the same precision, and for millions of draws far sooner.
    batch = 1 + chains.shape[1] // 100_000
    means = chains[:, chains.shape[1] % batch :].reshape(len(chains), -1, batch).mean(axis=2)
    if means.min() == means.max():
        return chains.size
    effective = array_stats.ess(means, method="mean") * chains.var() / means.var()
    return float(np.fmin(effective, chains.size))


def _tail_effective_size(draws: np.ndarray) -> float:
    low, high = np.quantile(draws, [0.05, 0.95])
    return min(_effective_size(draws <= low), _effective_size(draws >= high))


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
