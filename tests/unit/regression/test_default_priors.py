"""Default priors are weak, however the data are coded."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from regression_cases import (
    ERRORS,
    FAMILIES,
    assert_agree,
    family_options,
    simulate_family,
    simulate_groups,
)
from scipy import stats

import bayeslib as bl

pytestmark = pytest.mark.filterwarnings("error")

SLOPES = "weight ~ week + (1 + week | id)"
DATA = simulate_groups([1, 3, 4, 6, 8, 8, 10, 12, 12, 16])
NEW = pd.DataFrame({"x": [0.0, 3, 1], "z": [2.0, -3, 0], "g": [0, 9, 99]})
recodings = st.tuples(
    st.floats(-2000, 2000),
    st.builds(lambda sign, power: sign * 10.0**power, st.sampled_from([-1, 1]), st.integers(-6, 6)),
)


@pytest.mark.parametrize(
    "formula", ["y ~ x * z", "y ~ x + I(x**2) + z + (1 | g)", "y ~ x * z + (1 + x | g)"]
)
@settings(max_examples=12)
@given(x=recodings, z=recodings, y=recodings)
def test_shifting_and_rescaling_columns_leaves_predictions_the_same(formula, x, z, y):
    def recoded(table):
        changes = {"x": x, "z": z, "y": y}.items()
        return table.assign(**{k: (table[k] + a) * b for k, (a, b) in changes if k in table})

    before = bl.regress(formula, DATA, seed=1).predict_draws(NEW, kind="mean")
    after = bl.regress(formula, recoded(DATA), seed=2).predict_draws(recoded(NEW), kind="mean")
    for old, new in zip(before.T, after.T / y[1] - y[0], strict=True):
        assert_agree(old, new)


@pytest.mark.parametrize("family", FAMILIES[1:])
@settings(max_examples=4)
@given(x=recodings, z=recodings, grouped=st.booleans())
def test_that_holds_in_every_family(family, x, z, grouped):
    def recoded(table):
        return table.assign(x=(table["x"] + x[0]) * x[1], z=(table["z"] + z[0]) * z[1])

    formula = "y ~ x * z" + " + (1 | g)" * (grouped and family != "student_t")
    data, options = simulate_family(family, [8] * 10), family_options(family)
    rows = data.iloc[[0, 40]]
    before = bl.regress(formula, data, **options, seed=1).predict_draws(rows, kind="mean")
    after = bl.regress(formula, recoded(data), **options, seed=2)
    for pair in zip(before.T, after.predict_draws(recoded(rows), kind="mean").T, strict=True):
        assert_agree(*pair)


@pytest.mark.parametrize("formula", ["weight ~ week", "weight ~ week + (1 | id)", SLOPES])
def test_adding_a_multiple_of_a_predictor_moves_its_coefficient_and_no_sd(formula):
    pigs = bl.load_pigs().query("id <= 3")
    before = bl.regress(formula, pigs, draws=4000, seed=1)
    after = bl.regress(formula, pigs.eval("weight = weight + 1000 * week"), draws=4000, seed=2)
    for name in before.summary().index:
        # The intercept's prior widens, which with three pigs shows only in the far tails.
        quartiles = [np.quantile(fit.draws(name), [0.25, 0.5, 0.75]) for fit in (before, after)]
        moved = quartiles[1] - 1000 * (name == "week")
        assert moved == pytest.approx(quartiles[0], abs=0.06 * np.ptp(quartiles[0])), name
    assert after.summary()["sd"].tolist() == pytest.approx(before.summary()["sd"], rel=0.15)


@pytest.mark.parametrize("spare", [2, 3, 5, 30])
@pytest.mark.parametrize("slope", [1, 1000])
def test_intervals_cover_from_two_residual_degrees_of_freedom(spare, slope):
    # An interval of ±k standard errors covers as often as Student's t lies within ±k.
    data = simulate_groups([spare + 2], seed=spare).eval(f"y = y + {4 * slope} * x")
    classical = smf.ols("y ~ x", data).fit()
    low, high = (
        bl.regress("y ~ x", data, draws=10_000, seed=1).summary().loc["x", ["2.5%", "97.5%"]]
    )
    reach = (np.array([low, high]) - classical.params["x"]) / classical.bse["x"]
    assert 0.92 < np.diff(stats.t.cdf(reach, spare))[0] < 0.98


def test_three_rows_nearly_on_a_line_give_a_narrow_slope():
    data = pd.DataFrame({"x": [0, 10, 20], "y": [0, 20.02, 40]})
    low, high = bl.regress("y ~ x", data, family="normal", seed=1).summary().iloc[1, 2:4]
    assert 1.97 < low < high < 2.03


@pytest.mark.parametrize(
    "terms", ["temp_feel * year", "0 + season * year", "poly(temp_feel, 3, raw=True)"]
)
def test_prior_predictions_are_on_the_scale_of_the_data(terms):
    bikes = bl.load_bikes()
    draws = bl.regress(f"rides ~ {terms}", bikes, seed=1).predict_draws(bikes, prior=True)
    assert 2 < draws.std() / bikes["rides"].std() < 10
    assert draws.mean() == pytest.approx(bikes["rides"].mean(), abs=0.5 * bikes["rides"].std())


def test_a_typed_prior_is_independent_of_the_tied_defaults():
    priors = {"temp_feel": bl.normal(0, 7), "Intercept_centered": bl.normal(0, 1e5)}
    bikes, formula = bl.load_bikes(), "rides ~ temp_feel + temp_actual + humidity"
    with pytest.warns(UserWarning, match="conflict"):
        fit = bl.regress(formula, bikes.eval("rides = rides + 900 * temp_feel"), priors, seed=1)
    columns = bikes[["temp_feel", "temp_actual", "humidity"]]
    expected = np.linalg.inv(columns.cov()) * fit.prior("humidity").var()
    expected = expected / np.linalg.inv(columns.cov())[2, 2]
    expected[0], expected[:, 0], expected[0, 0] = 0, 0, 49
    root = fit._model.normal_root
    assert (root @ root.T)[1:, 1:] == pytest.approx(expected)


@pytest.mark.parametrize("y", [[100, 101, 99], [100, 100, 100], [100]])
@pytest.mark.parametrize("priors", [{}, {"Intercept": bl.normal(115, 50)}])
def test_a_known_sigma_is_a_scale_of_the_data(y, priors):
    fit = bl.regress("y ~ 1", pd.DataFrame({"y": y}), priors, sigma=15, draws=4000, seed=1)
    assert fit.draws("Intercept").std() == pytest.approx(
        15 / len(y) ** 0.5, rel=0.1 / len(y) + 0.01
    )


@pytest.mark.parametrize(("shift", "unit"), [(2000, 1), (0, 1000), (0, 0.001), (2000, 1e-20)])
@pytest.mark.parametrize("priors", [{}, {"cor(id)": bl.lkj(1)}], ids=["default", "one typed"])
def test_the_pigs_in_other_units_give_the_same_slopes_and_predictions(shift, unit, priors):
    pigs, new = bl.load_pigs(), pd.DataFrame({"week": [10, 10], "id": [1, 99]})
    fit = bl.regress(SLOPES, pigs, seed=1)
    recoded = pigs.assign(week=pigs["week"] + shift, weight=pigs["weight"] * unit)
    other = bl.regress(SLOPES, recoded, priors, seed=2)
    assert other.summary()["ess_bulk"].min() > 2000
    if priors:
        # This is another prior, as weak as the default: it moves little, but not nothing.
        assert other.draws("sd(week|id)").mean() / unit == pytest.approx(0.63, abs=0.02)
        return
    for name in ["week", "sd(week|id)", "sigma"]:
        assert_agree(fit.draws(name), other.draws(name) / unit, name)
    predicted = other.predict_draws(new.assign(week=new["week"] + shift)) / unit
    for old, moved in zip(fit.predict_draws(new).T, predicted.T, strict=True):
        assert_agree(old, moved)


def test_group_level_curvature_survives_a_shift():
    formula, pigs = "weight ~ week + I(week**2) + (1 + week + I(week**2) | id)", bl.load_pigs()
    fit = bl.regress(formula, pigs, seed=1)
    shifted = bl.regress(formula, pigs.assign(week=pigs["week"] + 2000), seed=2)
    for name in ["I(week ** 2)", "sd(I(week ** 2)|id)", "sigma"]:
        assert_agree(fit.draws(name), shifted.draws(name), name)


def test_the_pigs_agree_with_lme4():
    table = bl.regress(SLOPES, bl.load_pigs(), seed=1).summary()
    reml = [19.35561, 6.209896, 1.263658, 2.64319, 0.61643, -0.0634]
    assert np.all(abs(table["mean"] - reml) < table["sd"] * [0.1, 0.1, 0.25, 0.6, 0.6, 0.6])
    assert table["sd"].iloc[:2].tolist() == pytest.approx([0.40387, 0.092038], rel=0.1)


def test_longley_sits_on_least_squares():
    data = sm.datasets.longley.load_pandas().data
    formula = "TOTEMP ~ GNPDEFL + GNP + UNEMP + ARMED + POP + YEAR"
    least_squares = smf.ols(formula, data).fit().params
    table = bl.regress(formula, data, draws=4000, seed=1).summary().loc[least_squares.index]
    assert np.all(abs(table["mean"] - least_squares) < ERRORS * table["mcse"])


def test_an_interaction_with_calendar_years_is_not_shrunk():
    # These data are simulated.
    data = pd.read_csv(Path(__file__).with_name("year_by_group.csv"))
    row = bl.regress("y ~ year * g", data, seed=1).summary().loc["year:g"]
    assert (row["mean"], row["sd"]) == pytest.approx((0.88, 0.10), abs=0.01)


@pytest.mark.parametrize("formula", ["y ~ 0 + g", "y ~ 0 + g + x", "y ~ 0 + x", "y ~ 1"])
def test_a_response_far_from_zero_is_not_pulled_towards_it(formula):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"g": list("abc") * 30, "x": rng.normal(size=90)})
    data["y"] = rng.normal([999, 1000, 1002] * 30, 1)
    least_squares = smf.ols(formula, data).fit()
    table = bl.regress(formula, data, seed=1).summary()
    coefficients = table.loc[least_squares.params.index]
    assert np.all(abs(coefficients["mean"] - least_squares.params) < 0.1 * least_squares.bse)
    assert table.loc["sigma", "mean"] == pytest.approx(least_squares.scale**0.5, rel=0.02)


@pytest.mark.parametrize(
    ("sizes", "sds", "sigma"),
    [
        ([8] * 20, (0, 0, 0), 1),
        ([10, 12], (1, 1, 0), 1),
        ([1] * 15 + [20, 30], (1, 1, 0), 1),
        ([2, 5, 6, 9, 12, 15], (100, 10, 0), 1e-5),
    ],
    ids=["no variance", "two groups", "groups of one row", "tiny sigma"],
)
def test_awkward_groups_give_a_sound_fit(sizes, sds, sigma):
    data = simulate_groups(sizes, sds, sigma)
    fit = bl.regress("y ~ x + z + (1 + x | g)", data, seed=1)
    table = fit.summary(level=0.999)
    assert fit.sampler == "numpy"
    assert table["ess_bulk"].min() > 1500
    for name, truth in {"Intercept": 2, "x": 1, "z": -1, "sigma": sigma}.items():
        assert table.loc[name, "0.05%"] < truth < table.loc[name, "99.95%"]
    # A separate line for each group of several rows wastes little of what the data say about z.
    several = data[data.groupby("g")["y"].transform("size") > 1]
    separate = smf.ols("y ~ C(g) * x + z", several).fit()
    assert table.loc["z", "sd"] == pytest.approx(separate.bse["z"], rel=0.25)
