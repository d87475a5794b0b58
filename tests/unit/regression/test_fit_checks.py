"""`Fit.check` finds what is planted, and little else. planted_faults.py measures that in full."""

import numpy as np
import pandas as pd
import pytest
from planted_faults import FAULTS, flags, rows_needed, simulate
from scipy import stats
from statsmodels.tsa.stattools import acf

import bayeslib as bl

PLANTED = [(family, fault, False) for family, faults in FAULTS.items() for fault in faults]
PLANTED += [(family, fault, True) for family in ("normal", "poisson") for fault in FAULTS[family]]


@pytest.mark.parametrize(("family", "fault", "grouped"), PLANTED)
def test_a_planted_fault_is_flagged(family, fault, grouped):
    assert fault in flags(family, fault, rows_needed(family), grouped, seed=0)


def test_few_clean_tables_get_any_flag():
    cases = [(family, False) for family in FAULTS] + [("normal", True), ("poisson", True)]
    found = [
        flags(f, None, 30 * seed, grouped, seed) for f, grouped in cases for seed in range(1, 9)
    ]
    assert np.mean([bool(each) for each in found]) <= 0.1


def test_the_measures_are_those_of_least_squares_residuals():
    table = simulate("normal", "serial correlation", 2000, False, seed=0)
    X = np.column_stack([np.ones(len(table)), table.x])
    residuals = table.y - X @ np.linalg.lstsq(X, table.y)[0]
    checks = bl.regress("y ~ x", table, seed=1).check()
    tails = np.log(stats.kurtosis(residuals, fisher=False) / 3)
    expected = [stats.skew(residuals), tails, acf(residuals, nlags=1)[1]]
    found = checks.loc[["skew", "tails", "serial correlation"], "data"]
    np.testing.assert_allclose(found, expected, atol=0.02)
    assert checks.loc["serial correlation", "sd"] == pytest.approx(2000**-0.5, rel=0.1)
    assert checks["flagged"].equals(checks["advice"] != "")


def test_a_curve_that_the_model_has_is_no_fault():
    table = simulate("normal", "curve in z", 300, False, seed=0)
    assert not bl.regress("y ~ x + z + I(z**2)", table, seed=1).check()["flagged"].any()


def test_a_table_sorted_by_its_response_has_no_order_to_check():
    table = simulate("bernoulli", None, 300, False, seed=0).sort_values("y")
    checks = bl.regress("y ~ x + z", table, family="bernoulli", seed=1).check()
    assert checks.index.tolist() == ["curve in x", "curve in z", "calibration"]


def test_neighbours_are_rows_of_one_group_even_when_groups_are_interleaved():
    table = simulate("normal", "serial correlation", 300, True, seed=0)
    by_time = table.iloc[np.argsort(np.arange(300) % 10, kind="stable")]
    checks = bl.regress("y ~ x + z + (1 | group)", by_time, seed=1).check()
    assert checks.loc["serial correlation", "flagged"]


@pytest.mark.parametrize(("sigma", "flagged"), [(0.5, True), (1, False), (2, True)])
def test_a_known_sigma_is_checked(sigma, flagged):
    fit = bl.regress("y ~ x + z", simulate("normal", None, 300, False, 0), sigma=sigma, seed=1)
    assert fit.check().loc["size of the noise", "flagged"] == flagged


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_units_do_not_matter(unit):
    table = simulate("normal", "curve in x", 100, False, seed=0)
    scaled = table.assign(y=table.y * unit, x=table.x / unit)
    one, other = (bl.regress("y ~ x + z", each, seed=1).check() for each in (table, scaled))
    assert np.all(abs(one["data"] - other["data"]) < 0.2 * one["sd"])


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("x ~ 1", {}),
        ("x ~ 0 + y", {}),
        ("I(x > 2) ~ x2", {"family": "bernoulli"}),
        ("y ~ x", {"family": "binomial", "trials": "n"}),
        ("y ~ x + (1 | x2)", {"family": "poisson"}),
    ],
)
def test_tiny_separated_and_empty_cases_give_numbers(formula, options):
    columns = {"x": [1, 2, 4, 3, 5], "y": [0, 2, 3, 1, 3], "n": [0, 3, 3, 4, 5]}
    table = pd.DataFrame(columns).assign(x2=lambda table: table.x**2)
    checks = bl.regress(formula, table, sampler="numpy", seed=1, **options).check()
    assert np.isfinite(checks[["data", "replicates", "sd"]]).all(axis=None)
