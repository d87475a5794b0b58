"""Average effects, against statsmodels and against differences of predictions made by hand."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import bayeslib as bl

pytestmark = pytest.mark.filterwarnings("error")
BIKES = bl.load_bikes()


@cache
def bikes(formula, family=None):
    return bl.regress(formula, BIKES, family=family, seed=1)


def by_hand(fit, before, after, **options):
    """Return draws of the average difference between two tables' predictions."""
    low, high = (fit.predict_draws(each, kind="mean", **options) for each in (before, after))
    return (high - low).mean(axis=1)


def assert_describes(row, draws, within=1e-3):
    expected = [draws.mean(), draws.std(ddof=1), *np.quantile(draws, [0.025, 0.975])]
    np.testing.assert_allclose(row.iloc[:4], expected, rtol=0, atol=within * draws.std())


def test_the_wells_agree_with_statsmodels():
    wells = bl.load_wells().assign(far=lambda table: (table.dist > 60).astype(int))
    formula = "switch ~ dist + arsenic + far"
    effects = bl.regress(formula, wells, family="bernoulli", seed=1).effects()
    expected = smf.logit(formula, wells).fit(disp=0).get_margeff(dummy=True)
    assert np.all(abs(effects["mean"] - expected.margeff) < 0.1 * expected.margeff_se)
    np.testing.assert_allclose(effects["sd"], expected.margeff_se, rtol=0.06)
    assert effects.columns.name == "probability of switch"


def test_in_a_straight_line_they_are_the_coefficients():
    fit = bikes("rides ~ temp_feel + weekend + season")
    expected = fit.summary(0.8).drop(["Intercept", "sigma"])
    pd.testing.assert_frame_equal(fit.effects(level=0.8), expected, check_names=False, rtol=1e-3)


def test_an_interaction_is_averaged_over_the_rows_or_within_levels():
    fit = bikes("rides ~ temp_feel * weekend")
    slope, flag, both = map(fit.draws, ["temp_feel", "weekend", "temp_feel:weekend"])
    assert_describes(fit.effects().loc["weekend"], flag + both * BIKES.temp_feel.mean())
    assert_describes(fit.effects().loc["temp_feel"], slope + both * BIKES.weekend.mean())
    assert_describes(fit.effects("temp_feel", by="weekend").loc["temp_feel", True], slope + both)
    coldest = BIKES.temp_feel.nsmallest(len(BIKES) // 3).mean()
    assert_describes(fit.effects("weekend", by="temp_feel").iloc[0], flag + both * coldest, 0.02)


def test_a_spline_up_to_the_ends_of_its_range():
    fit, x = bikes("rides ~ bs(temp_feel, df=5)"), BIKES.temp_feel
    low, high = (x - 1e-4).clip(lower=x.min()), (x + 1e-4).clip(upper=x.max())
    before, after = (fit.predict_draws(each.to_frame(), kind="mean") for each in (low, high))
    slopes = (after - before) / (high - low).to_numpy()
    assert_describes(fit.effects().loc["temp_feel"], slopes.mean(axis=1))


def test_a_logged_predictor_that_spans_many_orders_of_magnitude():
    rng = np.random.default_rng(0)
    x = 10 ** rng.uniform(-2, 4, 200)
    fit = bl.regress("y ~ np.log(x)", pd.DataFrame({"x": x, "y": rng.normal(np.log(x))}), seed=1)
    assert_describes(fit.effects().loc["x"], fit.draws("np.log(x)") * np.mean(1 / x), 0.01)


@pytest.mark.parametrize("family", ["normal", "student_t"])
def test_a_logged_response_is_in_its_own_units(family):
    fit = bikes("np.log(rides) ~ temp_feel", family)
    intercept, slope, sigma = map(fit.draws, ["Intercept", "temp_feel", "sigma"])
    median = np.exp(intercept + np.outer(BIKES.temp_feel, slope)).mean(axis=0)
    kind, factor = ("mean", np.exp(sigma**2 / 2)) if family == "normal" else ("median", 1)
    assert_describes(fit.effects().loc["temp_feel"], slope * median * factor)
    assert fit.effects().columns.name == f"{kind} rides"


@pytest.mark.parametrize("function", ["sqrt", "log2", "log10", "log1p"])
def test_the_mean_of_an_undone_transform_is_that_of_simulated_responses(function):
    table = BIKES.assign(rides=(BIKES.rides / 3000) ** 2 + 0.1)
    fit = bl.regress(f"np.{function}(rides) ~ temp_feel", table, seed=1)
    day = pd.DataFrame({"temp_feel": [48] * 200})
    mean = fit.predict(day[:1], kind="mean", original=True)["mean"].item()
    assert mean == pytest.approx(fit.predict_draws(day, original=True).mean(), rel=0.01)
    assert fit.transform == function


def test_counts_keep_their_exposure():
    roaches = bl.load_roaches()
    formula = "roaches ~ treatment + senior + offset(np.log(exposure))"
    fit = bl.regress(formula, roaches, family="negative_binomial", seed=1)
    draws = by_hand(fit, roaches.assign(treatment=0), roaches.assign(treatment=1))
    assert fit.effects().index.tolist() == fit.predictors == ["treatment", "senior"]
    assert_describes(fit.effects().loc["treatment"], draws)


def test_successes_give_a_probability_in_each_rows_own_group():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"g": np.arange(60) % 12, "arm": rng.choice(["a", "b"], 60), "n": 9})
    table["y"] = rng.binomial(9, expit(rng.normal(0, 1.5, 12)[table.g] + (table.arm == "b")))
    fit = bl.regress("y ~ arm + (1 | g)", table, family="binomial", trials="n", seed=1)
    draws = by_hand(fit, table.assign(arm="a"), table.assign(arm="b")) / 9
    assert_describes(fit.effects().loc["arm[T.b]"], draws)
    assert fit.effects().columns.name == "probability of y per trial"


def test_each_groups_own_slope():
    fit = bl.regress("weight ~ week + (1 + week | id)", bl.load_pigs(), seed=1)
    expected = fit.group_effects().xs("week", level="term")
    np.testing.assert_allclose(fit.effects(by="id").iloc[:, :4], expected, rtol=1e-6)


@pytest.mark.parametrize("step", ["I(humidity > 60)", "np.floor(humidity / 50)"])
def test_a_number_that_acts_in_steps_goes_from_lowest_to_highest(step):
    fit = bikes(f"rides ~ {step}")
    assert_describes(fit.effects().loc["humidity[0 to 97.25]"], fit.draws(step))


def test_a_chosen_reference_level():
    fit = bikes("rides ~ C(year, 2012)")
    assert_describes(fit.effects().loc["year[T.2011]"], fit.draws("C(year, 2012)[T.2011]"))


@settings(max_examples=10)
@given(st.floats(-6, 6), st.floats(-1000, 1000))
def test_a_predictors_unit_scales_its_effect_and_its_origin_does_not_matter(power, origin):
    unit, formula = 10**power, "rides ~ temp_feel + I(temp_feel**2)"
    moved = BIKES.assign(temp_feel=(BIKES.temp_feel + origin) * unit)
    found = bl.regress(formula, moved, seed=2).effects().iloc[0, :4] * unit
    expected = bikes(formula).effects().iloc[0, :4]
    np.testing.assert_allclose(found, expected, atol=0.3 * expected["sd"])


def test_a_long_table_uses_fewer_draws_and_says_so():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    table = pd.DataFrame({"x": x, "y": np.exp(rng.normal(0.3 * x))})
    row = bl.regress("np.log(y) ~ x", table, seed=1).effects().loc["x"]
    assert row["mean"] == pytest.approx(0.3 * np.exp(0.5 + 0.3**2 / 2), abs=3 * row["sd"])
    assert 400 < row["ess_bulk"] < 2000


def test_no_predictors_no_rows():
    fit = bikes("rides ~ 1")
    assert fit.effects().empty and list(fit.effects()) == list(fit.summary())


@pytest.mark.parametrize("arguments", [{"predictor": "humidity"}, {"by": "humidity"}])
def test_a_column_that_the_model_lacks_is_named(arguments):
    with pytest.raises(ValueError, match=r"'humidity' is not among the model's.*'temp_feel'"):
        bikes("rides ~ temp_feel * weekend").effects(**arguments)
