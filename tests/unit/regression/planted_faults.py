"""Simulated data sets, clean or with one plain fault, and how often `Fit.check` flags them.

Run this file to measure the rates that docs/questions.md quotes.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit

import bayeslib as bl

OF_THE_MEAN = ["curve in x", "curve in z", "calibration", "serial correlation"]
OF_MEASUREMENTS = ["skew", "tails", "uneven spread", "impossible values", *OF_THE_MEAN]
OF_COUNTS = ["underdispersion", "excess zeros", "too few zeros", *OF_THE_MEAN]
FAULTS = {
    "normal": OF_MEASUREMENTS,
    "student_t": OF_MEASUREMENTS,
    "bernoulli": OF_THE_MEAN,
    "binomial": ["overdispersion", *OF_COUNTS],
    "poisson": ["overdispersion", *OF_COUNTS],
    "negative_binomial": OF_COUNTS,
}
TRIALS, GROUP_SIZE = 20, 10


def rows_needed(family):
    """A yes or a no tells less than a number, so it takes more rows to show a fault plainly."""
    return 1000 if family == "bernoulli" else 300


def simulate(family, fault, rows, grouped, seed):
    """Make a table for ``y ~ x + z``. With groups, z belongs to the group."""
    rng = np.random.default_rng([seed, rows])
    group = np.arange(rows) // GROUP_SIZE
    x, z = rng.uniform(-1.7, 1.7, (2, rows))
    z = z[group] if grouped else z
    wave = lfilter([0.6], [1, -0.8], rng.normal(size=rows))  # sd 1, autocorrelation 0.8
    missed = {
        "curve in x": x**2 - 1,
        "curve in z": z**2 - 1,
        "calibration": x * z * 1.2,
        "serial correlation": wave * 1.5,
    }
    signal = 0.5 * x + 0.5 * z + missed.get(fault, 0) + grouped * rng.normal(0, 0.4, rows)[group]
    if family in ("normal", "student_t"):
        y = measurements(family, fault, signal, x, rng)
    elif family == "bernoulli":
        y = rng.binomial(1, expit(1.5 * signal))
    else:
        y = counts(family, fault, signal, rng)
    return pd.DataFrame({"y": y, "x": x, "z": z, "group": group, "n": TRIALS})


def measurements(family, fault, signal, x, rng):
    rows = len(signal)
    noise = rng.normal(size=rows) if family == "normal" else rng.standard_t(4, rows)
    if fault == "skew":
        noise = rng.exponential(1.5, rows)
    if fault == "tails":  # too heavy for a Normal, or too light for a Student-t
        noise = rng.standard_t(2, rows) if family == "normal" else rng.uniform(-3, 3, rows)
    if fault == "uneven spread":
        noise *= np.exp(0.6 * x)
    return np.maximum(signal + noise + 0.5, 0) if fault == "impossible values" else signal + noise


def counts(family, fault, signal, rng):
    rows = len(signal)
    signal = signal + (fault == "overdispersion") * rng.normal(0, 1, rows)
    if family == "binomial":
        mean = TRIALS * expit(signal / 2 - 2.5 * (fault == "too few zeros"))
    else:
        mean = np.exp(signal / 2 + (0 if fault == "too few zeros" else 2.5))

    def draw():
        if family == "binomial":
            return rng.binomial(TRIALS, mean / TRIALS)
        return rng.poisson(mean if family == "poisson" else mean * rng.gamma(8, 1 / 8, rows))

    y = draw()
    while fault == "too few zeros" and not y.all():
        y = np.where(y > 0, y, draw())
    if fault == "underdispersion":
        y = rng.binomial(np.ceil(mean / 0.9).astype(int).clip(max=10**6), 0.9)
        y = y.clip(max=TRIALS) if family == "binomial" else y
    return y * (rng.random(rows) > 0.25) if fault == "excess zeros" else y


def flags(family, fault, rows, grouped, seed):
    """Fit the plain model to such a table, and return the names of the flagged checks."""
    data = simulate(family, fault, rows, grouped, seed)
    formula = "y ~ x + z" + " + (1 | group)" * grouped
    options = {"trials": "n" if family == "binomial" else None, "sampler": "numpy", "seed": seed}
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        fit = bl.regress(formula, data, family=family, draws=250, **options)
    checks = fit.check()
    return set(checks.index[checks["flagged"]])


def rate(family, fault, rows, grouped, repeats):
    """Return the share of tables in which the fault is flagged or, with no fault, anything is."""
    found = [flags(family, fault, rows, grouped, seed) for seed in range(repeats)]
    return np.mean([fault in each if fault else bool(each) for each in found])


if __name__ == "__main__":
    for family in sys.argv[1:] or FAULTS:
        # PyMC samples a Student-t with groups, which takes a hundred times as long.
        for grouped in (False,) if family == "student_t" else (False, True):
            print(family, "with groups" * grouped)
            for rows, repeats in {30: 60, 300: 40, 3000: 10}.items():
                share = rate(family, None, rows, grouped, repeats)
                print(f"  clean, {rows} rows: {share * repeats:.0f} of {repeats}")
            for fault in FAULTS[family]:
                share = rate(family, fault, rows_needed(family), grouped, 20)
                print(f"  {fault}: {share * 20:.0f} of 20", flush=True)
