"""Data that cannot tell coefficients or noise apart are refused, and hard data are not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from regression_cases import simulate_groups
from statsmodels.datasets import longley

import bayeslib as bl
from bayeslib.regression.design import build_design
from bayeslib.regression.model import build_model

PIGS, BIKES, GROWTH = bl.load_pigs(), bl.load_bikes(), "weight ~ week + (1 + week | id)"


def scales(formula, data):
    return build_model(build_design(formula, data), {}).scales


@pytest.mark.parametrize(
    ("formula", "data", "message"),
    [
        ("weight ~ week + k", PIGS.assign(k=0.1), "'k' is constant"),
        ("weight ~ 0 + week + k", PIGS.assign(k=0), "'k' is constant"),
        ("weight ~ week + (k | id)", PIGS.assign(k=3), "'k' is constant"),
        ("weight ~ week", PIGS.assign(weight=7.7), "'weight' is constant"),
        ("weight ~ week + k", PIGS.assign(k=PIGS.week), "'k' is collinear with 'week':"),
        ("weight ~ week + k", PIGS.assign(k=1e9 + PIGS.week / 7), "'k' is collinear with 'week'"),
        ("weight ~ id + week + I(id - week)", PIGS, "collinear with 'id', 'week'"),
        ("weight ~ (week + I(week / 3) | id)", PIGS, "collinear with 'week'"),
        ("weight ~ cr(week, df=4)", PIGS, "constraints='center'"),
        ("weight ~ I(week * 1e120)", PIGS, "too large or too small"),
        ("rides ~ weekend * holiday", BIKES, r"'weekend:holiday\[T.yes\]'.*empty"),
        ("rides ~ season * month", BIKES, r"season\[.*empty"),
        ("weight ~ id + k", PIGS.assign(k=PIGS.weight * 2.2), "exact: 'weight'.*from 'k',"),
        (GROWTH, PIGS.assign(weight=PIGS.id**0.5 * PIGS.week), "exact within each group"),
        ("weight ~ (1 | id)", PIGS.assign(weight=PIGS.id), "exact within each group of 'id'"),
        ("weight ~ week", PIGS[:2], "Too few rows.*'week'.*At least 3"),
        ("weight ~ (1 | id)", PIGS[PIGS.week == 1], "'id' has one row in every group"),
        ("weight ~ sigma", PIGS.assign(sigma=PIGS.week), "'sigma' clashes"),
    ],
)
def test_the_cause_is_named(formula, data, message):
    with pytest.raises(ValueError, match=message):
        bl.regress(formula, data)


def test_longley_gives_the_certified_coefficient():
    estimate = scales("TOTEMP ~ .", longley.load_pandas().data).estimate
    assert estimate[-1] == pytest.approx(1829.15146461355, rel=1e-9)


def test_raw_polynomials_in_years_are_not_collinear():
    formula = "weight ~ week + I(week**2) + I(week**3) + (week + I(week**2) | id)"
    years = scales(formula, PIGS.eval("week = week + 2000"))
    assert years.noise == pytest.approx(scales(formula, PIGS).noise, rel=1e-6)


@given(st.integers(-40, 40), st.integers(-40, 40), st.sampled_from([0, 2000, 1e8]))
def test_units_and_origins_change_no_verdict(x_power, y_power, origin):
    week, weight = (PIGS.week + origin) * 10.0**x_power, PIGS.weight * 10.0**y_power
    data = PIGS.assign(week=week, weight=weight)
    assert scales(GROWTH, data).noise / 10.0**y_power == pytest.approx(scales(GROWTH, PIGS).noise)
    with pytest.raises(ValueError, match="'days' is collinear with 'week'"):
        scales("weight ~ week + days", data.assign(days=data.week * 7))


def test_very_little_noise_is_not_an_exact_fit():
    data = simulate_groups([10] * 20, sds=(0, 0, 0), sigma=1e-9).eval("y = y + g")
    assert scales("y ~ x + z + g", data).noise == pytest.approx(1e-9, rel=0.2)
    sigma = bl.regress("y ~ x + z + (1 | g)", data, seed=1).draws("sigma")
    assert np.mean(sigma) == pytest.approx(1e-9, rel=0.2)


def test_two_rows_a_group_are_not_an_exact_fit():
    assert bl.regress(GROWTH, PIGS[PIGS.week <= 2], seed=1).draws("week").mean() == pytest.approx(
        6.76, abs=0.05
    )
