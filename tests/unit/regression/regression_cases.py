"""Simulated data, and comparisons within Monte Carlo error, for the regression tests."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

TAILS = (0.025, 0.975)
# Hundreds of comparisons are made, and each would pass this many standard errors by chance
# about seven times in a million.
ERRORS = 4.5


def simulate_groups(sizes, sds=(1.5, 0.8, 0.0), sigma=1.0, seed=0):
    """Simulate y = 2 + x - z, with independent group-level intercepts and slopes."""
    rng = np.random.default_rng(seed)
    g = np.repeat(np.arange(len(sizes)), sizes)
    x, z = rng.normal(1, 1, len(g)), rng.normal(-0.5, 2, len(g))
    own = np.array([2, 1, -1]) + rng.normal(size=(len(sizes), 3)) * sds
    y = own[g, 0] + own[g, 1] * x + own[g, 2] * z + rng.normal(0, sigma, len(g))
    return pd.DataFrame({"y": y, "x": x, "z": z, "g": g})


def estimates(draws):
    """Return the mean, sd and tail quantiles of flat draws, and their Monte Carlo errors."""
    chains = np.reshape(draws, (4, -1))
    errors = [array_stats.mcse(chains, method=method) for method in ("mean", "sd")]
    errors += [array_stats.mcse(chains, method="quantile", prob=tail) for tail in TAILS]
    return np.r_[chains.mean(), chains.std(ddof=1), np.quantile(chains, TAILS)], np.ravel(errors)


def assert_matches(draws, exact, name=""):
    """Hold draws to an exact mean, sd and pair of tail quantiles."""
    found, errors = estimates(draws)
    assert errors[0] < 0.05 * found[1], f"{name}: too few effective draws to tell"
    assert np.all(abs(found - exact) < ERRORS * errors), f"{name}: {found} ± {errors} vs {exact}"


def assert_agree(first, second, name=""):
    """Hold two sets of draws to each other."""
    (a, a_errors), (b, b_errors) = estimates(first), estimates(second)
    errors = np.hypot(a_errors, b_errors)
    assert errors[0] < 0.06 * a[1], f"{name}: too few effective draws to tell"
    assert np.all(abs(a - b) < ERRORS * errors), f"{name}: {a} vs {b} ± {errors}"


def exactly(law):
    """Return what `estimates` estimates, for a frozen distribution."""
    return np.r_[law.mean(), law.std(), law.ppf(TAILS)]


def weighted(values, weights):
    """Return what `estimates` estimates, for weighted points."""
    order = np.argsort(values)
    values, weights = values[order], weights[order] / weights.sum()
    mean, below = weights @ values, np.cumsum(weights) - weights / 2
    return np.r_[mean, np.sqrt(weights @ (values - mean) ** 2), np.interp(TAILS, below, values)]
