"""Simulated data, and comparisons within Monte Carlo error, for the regression tests."""

from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import expit

FAMILIES = ["normal", "student_t", "bernoulli", "binomial", "poisson", "negative_binomial"]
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


def simulate_response(family, eta, rng, trials=7, sigma=1.0, nu=4.0, alpha=2.0):
    """Draw a response from each family's textbook definition."""
    match family:
        case "normal":
            return rng.normal(eta, sigma)
        case "student_t":
            return eta + sigma * rng.standard_t(nu, len(eta))
        case "bernoulli" | "binomial":
            return rng.binomial(trials if family == "binomial" else 1, expit(eta))
        case "poisson":
            return rng.poisson(np.exp(eta))
    return rng.negative_binomial(alpha, alpha / (alpha + np.exp(eta)))


def simulate_family(family, sizes, sd=1.0, seed=0):
    """Simulate a linear predictor of 0.5 x - 0.2 z plus a group's intercept; n holds trials."""
    rng, data = np.random.default_rng(seed + 1), simulate_groups(sizes, seed=seed)
    eta = 0.5 * data["x"] - 0.2 * data["z"] + rng.normal(0, sd, len(sizes))[data["g"]]
    return data.assign(y=simulate_response(family, eta.to_numpy(), rng), n=7)


def family_options(family):
    return {"family": family} | ({"trials": "n"} if family == "binomial" else {})


def read_case(name):
    """Read cbpp (Lesnoff and others, 2004) or penicillin (Davies and Goldsmith, 1972).

    Both are as shipped in the R package lme4 1.1-31, under GPL-2.0-or-later.
    """
    return pd.read_csv(Path(__file__).with_name(f"{name}.csv"))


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
