"""Default priors are weak, however the data are coded."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from regression_cases import ERRORS, assert_agree, simulate_groups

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
