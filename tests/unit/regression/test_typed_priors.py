"""Typed priors mean what was typed, and a fit reports every prior that it used."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from regression_cases import assert_agree, assert_matches, exactly
from scipy import stats

import bayeslib as bl

pytestmark = pytest.mark.filterwarnings("error")

BIKES, PIGS = bl.load_bikes(), bl.load_pigs()
RIDES, SLOPES = "rides ~ temp_feel + weekend", "weight ~ week + (1 + week | id)"
NOISE = smf.ols("weight ~ week", PIGS).fit().scale ** 0.5


def test_the_summary_of_priors_lists_typed_and_default_ones():
    priors = {"week": bl.normal(5, 2), "sd(week|id)": bl.student_t(3, 0, 1)}
    table = bl.regress(SLOPES, PIGS, priors, seed=1).prior_summary()
    sd_y = PIGS["weight"].std()
    widened = NOISE * np.hypot(1, 5 / PIGS["week"].std(ddof=0))
    assert table["prior"].to_dict() == {
        "Intercept_centered": repr(bl.normal(PIGS["weight"].mean(), 2.5 * sd_y)),
        "week": "normal(mean=5, sd=2)",
        "sigma": repr(bl.exponential(1 / (5 * NOISE))),
        "sd(Intercept|id)": repr(bl.exponential(1 / widened)),
        "sd(week|id)": "student_t(df=3, loc=0, scale=1), above 0",
        "cor(id)": "lkj(eta=1)",
    }
    assert table.index[table["source"] == "typed"].tolist() == list(priors)


def test_the_summary_says_when_priors_are_on_orthogonalised_columns():
    sources = bl.regress(SLOPES, PIGS, seed=1).prior_summary()["source"]
    assert sources.str.contains("orthogonalised").tolist() == [False] * 3 + [True] * 3


def test_autoscale_rescales_as_rstanarm_does():
    priors = {
        "Intercept_centered": bl.normal(3000, 10),
        "temp_feel": bl.normal(50, 2),
        "sigma": bl.exponential(4),
    }
    fit = bl.regress(RIDES, BIKES, priors, autoscale=True, seed=1)
    sd_y, sd_x = BIKES["rides"].std(), BIKES["temp_feel"].std()
    assert fit.prior("Intercept_centered").args == pytest.approx((3000, 10 * sd_y))
    assert fit.prior("temp_feel").args == pytest.approx((50, 2 * sd_y / sd_x))
    assert fit.prior("sigma").mean() == pytest.approx(sd_y / 4)
    assert fit.prior("weekend").args == bl.regress(RIDES, BIKES).prior("weekend").args


@pytest.mark.parametrize("key", ["Intercept", "Intercept_centered", "week"])
@pytest.mark.parametrize("formula", ["weight ~ week", SLOPES])
def test_a_tight_prior_pins_the_parameter_that_it_names(formula, key):
    value = {"Intercept": 19.5, "Intercept_centered": 50.5, "week": 6.25}[key]
    fit = bl.regress(formula, PIGS, {key: bl.normal(value, 1e-7)}, seed=1)
    assert_matches(fit.draws(key), exactly(stats.norm(value, 1e-7)))


def test_a_prior_is_a_frozen_distribution_where_there_is_one():
    priors = {"week": bl.normal(5, 2), "sigma": bl.normal(1, 1), "cor(id)": bl.lkj(3)}
    fit = bl.regress(SLOPES, PIGS, priors, seed=1)
    centred, raw = fit.prior("Intercept_centered"), fit.prior("Intercept")
    assert (raw.mean(), raw.var()) == pytest.approx((centred.mean() - 25, centred.var() + 100))
    assert fit.prior("sigma").cdf([0, 1]) == pytest.approx([0, 1 - 0.5 / stats.norm.cdf(1)])
    assert fit.prior("cor(Intercept,week|id)").var() == pytest.approx(1 / 7)


def test_other_priors_come_as_draws():
    fit = bl.regress(SLOPES, PIGS, {"sigma": bl.student_t(9, 0, 2)}, seed=1)
    rng = np.random.default_rng(0)
    assert_agree(fit.prior("sigma"), abs(2 * rng.standard_t(9, 100_000)))
    # The default is on the sd at week 5, the sd of slopes and their correlation.
    middle, slope = rng.exponential([NOISE, NOISE / PIGS["week"].std(ddof=0)], (100_000, 2)).T
    rho = rng.uniform(-1, 1, 100_000)
    start = np.sqrt(middle**2 - 10 * rho * middle * slope + 25 * slope**2)
    assert_agree(fit.prior("sd(Intercept|id)"), start)
    assert_agree(fit.prior("cor(Intercept,week|id)"), (rho * middle - 5 * slope) / start)
    assert_matches(slope, exactly(fit.prior("sd(week|id)")))


def test_prior_predictions_have_the_priors_spread_and_ignore_what_groups_showed():
    priors = {
        "Intercept": bl.normal(20, 3),
        "week": bl.normal(6, 1),
        "sigma": bl.gamma(4, 3),
        "sd(Intercept|id)": bl.gamma(9, 3),
        "sd(week|id)": bl.half_normal(1),
    }
    fit = bl.regress(SLOPES, PIGS, priors, draws=4000, seed=1)
    rng, count = np.random.default_rng(0), 40_000
    a, b = rng.gamma(9, 1 / 3, count), 4 * abs(rng.normal(size=count))
    variance = a**2 + b**2 + 2 * a * b * rng.uniform(-1, 1, count) + rng.gamma(4, 1 / 3, count) ** 2
    expected = rng.normal(20 + 4 * 6, np.sqrt(3**2 + 4**2 + variance))
    assert_agree(fit.predict_draws(pd.DataFrame({"week": [4], "id": [1]}), prior=True), expected)


def test_a_prior_too_wide_to_simulate_from_is_refused_for_that_alone():
    fit = bl.regress(RIDES, BIKES, {"sigma": bl.inv_gamma(0.001, 0.001)}, seed=1)
    with pytest.raises(ValueError, match=r"inv_gamma.* on 'sigma' is too wide to simulate from"):
        fit.predict_draws(BIKES.head(), prior=True)
    assert np.isfinite(fit.predict_draws(BIKES.head())).all()


@pytest.mark.parametrize(
    ("key", "prior", "conflict"),
    [
        ("week", bl.normal(0, 1), True),
        ("week", bl.normal(12, 1), True),
        ("week", bl.normal(0, 3), False),
        ("week", bl.normal(6.3, 0.001), False),
        ("Intercept", bl.normal(50, 2), True),
        ("Intercept_centered", bl.normal(50, 2), False),
        ("sigma", bl.exponential(20), True),
        ("sigma", bl.gamma(100, 20), True),
        ("sigma", bl.half_normal(1e6), False),
        ("sigma", bl.gamma(2, 1e-4), False),
        ("sigma", bl.inv_gamma(0.001, 0.001), False),
        ("sd(Intercept|id)", bl.half_normal(0.3), True),
        ("sd(week|id)", bl.student_t(3, 0, 1e5), False),
    ],
    ids=repr,
)
def test_only_a_prior_in_conflict_gets_a_warning(key, prior, conflict):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        bl.regress(SLOPES, PIGS, {key: prior}, seed=1)
    expected = [f"The prior {prior} on {key!r} is in sharp conflict with the data"] * conflict
    assert [str(warning.message).split(". ")[0] for warning in caught] == expected
    assert all(warning.filename == __file__ for warning in caught)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"priors": {"Week": bl.normal(0, 1)}}, ValueError, r"'Week'.*'week', 'sigma', 'sd\("),
        ({"priors": {"cor(Intercept,week|id)": bl.normal(0, 1)}}, ValueError, r"lkj.*'cor\(id\)'"),
        ({"priors": {"cor(id)": bl.normal(0, 1)}}, ValueError, "must be lkj"),
        ({"priors": {"week": bl.lkj(1)}}, ValueError, "must be normal, student_t"),
        ({"priors": {"week": stats.norm(0, 1)}}, TypeError, r"'week'.*bl\.normal"),
        ({"priors": bl.normal(0, 1)}, TypeError, "priors must be a dict"),
        ({"priors": {"sigma": bl.exponential(1)}, "sigma": 1}, ValueError, "sigma= fixes"),
        (
            {"priors": dict.fromkeys(["Intercept", "Intercept_centered"], bl.normal(0, 99))},
            ValueError,
            "not for both",
        ),
        ({"draws": 10**9}, ValueError, r"limit is .* draws in all.*pool fits"),
        ({"chains": 10**9}, ValueError, "limit is 100 chains"),
        ({"sampler": "stan"}, ValueError, "sampler must be"),
        ({"sigma": 0}, ValueError, "sigma must be greater than 0"),
        ({"draws": 2}, ValueError, "draws must be"),
        ({"chains": 0}, ValueError, "chains must be"),
        ({"seed": -1}, ValueError, "seed must be"),
    ],
)
def test_bad_priors_and_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        bl.regress(SLOPES, PIGS, **options)
