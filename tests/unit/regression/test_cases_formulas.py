"""Formulas that are easy to misread give the fit that they suggest, and huge ones a refusal."""

import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import bayeslib as bl
from bayeslib import regress

pytestmark = pytest.mark.filterwarnings("error")

BIKES = bl.load_bikes()


def means(formula, data=BIKES):
    return bl.regress(formula, data, seed=1).summary()["mean"].drop("sigma")


def assert_least_squares(formula, data, oracle, clean=BIKES):
    """Hold the fitted means to those of another formula, on a table that needs no care."""
    fitted = bl.regress(formula, data, seed=1).predict(data[:40], kind="mean")
    expected = smf.ols(oracle, clean).fit().fittedvalues[:40]
    assert (abs(fitted["mean"].to_numpy() - expected.to_numpy()) < 0.15 * fitted["sd"]).all()


def test_a_flag_without_an_intercept_gives_two_means():
    expected = {"weekend[False]": 3712, "weekend[True]": 2897}
    assert means("rides ~ 0 + weekend").to_dict() == pytest.approx(expected, abs=10)


def test_a_flag_without_its_main_effect_gives_two_slopes():
    assert means("rides ~ temp_feel:weekend")[1:].tolist() == pytest.approx([83.1, 73.0], abs=0.5)
    names = means("rides ~ temp_feel * weekend").index.tolist()
    assert names == ["Intercept", "temp_feel", "weekend", "temp_feel:weekend"]


@pytest.mark.parametrize("terms", ["0 + temp_feel + {}", "{}:season", "0 + {}:C(year)"])
@pytest.mark.parametrize("flag", ["weekend", "I(weekend == True)"])
def test_a_flag_gives_the_fit_of_a_text_column(terms, flag):
    text = BIKES.astype({"weekend": str})
    assert_least_squares(
        f"rides ~ {terms.format(flag)}", BIKES, f"rides ~ {terms.format('weekend')}", text
    )


def test_a_sum_of_conditions_counts_them():
    assert means("rides ~ I((humidity > 60) + (windspeed > 12))").iloc[1] == pytest.approx(
        -498, abs=8
    )


@pytest.mark.parametrize(
    ("term", "values"),
    [
        ("I(weekend & (humidity > 60))", BIKES.weekend & (BIKES.humidity > 60)),
        ("I(weekend | (holiday == 'yes'))", BIKES.weekend | (BIKES.holiday == "yes")),
        ("I(~weekend)", ~BIKES.weekend),
        ("I(weekend - (humidity > 60))", 1 * BIKES.weekend - 1 * (BIKES.humidity > 60)),
        ("scale(weekend + (humidity > 60))", 1 * BIKES.weekend + 1 * (BIKES.humidity > 60)),
    ],
)
def test_flags_inside_expressions(term, values):
    assert_least_squares(f"rides ~ {term}", BIKES, "rides ~ x", BIKES.assign(x=values))


def test_names_that_differ_only_in_a_sign_keep_their_own_scales():
    data = BIKES.rename(columns={"temp_feel": "air (°)", "humidity": "air (%)"})
    found = means("rides ~ scale(`air (°)`) + scale(`air (%)`)", data)
    assert found["scale(`air (°)`)"] == pytest.approx(1020, abs=5)


def test_a_categorys_codes_are_those_of_the_fit():
    fit = bl.regress("rides ~ I(season.cat.codes)", BIKES, seed=1)
    summer = pd.DataFrame({"season": pd.Categorical(["summer"])})
    assert fit.predict(summer, kind="mean")["mean"].item() == pytest.approx(3791, abs=8)


def test_an_ordered_category_keeps_its_order_inside_an_expression():
    data = BIKES.assign(season=BIKES.season.cat.as_ordered())
    late = BIKES.assign(x=BIKES.season.isin(["summer", "fall"]))
    assert_least_squares("rides ~ I(season > 'spring')", data, "rides ~ x", late)


AWKWARD = ["Treatment", "Sum", "C", "center", "np", "yield", "class", "m²", "µg", "Bob's", "US$"]


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("quote", ["`", ""])
def test_any_name_anywhere_in_a_formula(name, quote):
    for column, formula in [
        ("season", "rides ~ C({}, Treatment('fall'))"),
        ("temp_feel", "rides ~ center({0}) + I(np.log({0}) > 4) + {0}:humidity"),
        ("rides", "np.log({}) ~ weekend"),
    ]:
        data = BIKES.rename(columns={column: name})
        assert_least_squares(formula.format(quote + name + quote), data, formula.format(column))


def test_a_label_in_c_is_the_reference_level():
    found, by_season = means("rides ~ C(season, 'spring')"), BIKES.groupby("season").rides.mean()
    assert found["Intercept"] == pytest.approx(by_season["spring"], abs=12)
    assert "C(season, 'spring')[T.winter]" in found


WIDE = pd.DataFrame(np.random.default_rng(1).normal(size=(2000, 41))).add_prefix("x")
WIDE = WIDE.assign(a=np.arange(2000) % 100, b=np.arange(2000) // 20, id=np.arange(2000))
EVERY = [f"x{i}" for i in range(1, 41)]


@pytest.mark.parametrize(
    ("terms", "way_round"),
    [
        ("bs(x1, df=10**6)", "lower df"),
        ("bs(x1, 4, degree=10**6)", "lower df"),
        ("cr(x1, 10**6)", "lower df"),
        ("bs(x1, knots=np.linspace(-1, 1, 10**4))", "lower df"),
        ("poly(x1, 10**6)", "lower df or degree"),
        ("poly(x1, degree=200, raw=True)", "lower df or degree"),
        ("(.)**4", "interactions that matter"),
        ("(.)**1000000", "interactions that matter"),
        (".:.:.:.:.", "interactions that matter"),
        (" * ".join(EVERY), "interactions that matter"),
        (":".join(f"I({x} > 0)" for x in EVERY), "Drop terms"),
        ("poly(x1, 15):poly(x2, 15):poly(x3, 15)", "Drop terms"),
        ("C(a) * C(b)", "(1 | g)"),
        ("C(id)", "(1 | g)"),
        ("C(a) + x1 + (1 | id)", "with 2,000 groups"),
        ("(C(a) | b)", "PyMC"),
    ],
    ids=lambda text: text[:30],
)
def test_too_large_a_formula_is_refused_before_it_takes_memory(terms, way_round):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"The limit.*{re.escape(way_round)}"):
            regress(f"x0 ~ {terms}", WIDE)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def test_too_many_groups():
    data = pd.DataFrame({"y": np.arange(40_002.0), "id": np.arange(40_002) // 2})
    with pytest.raises(ValueError, match=r"20,001 groups. The limit is 20,000\. Fit a random"):
        bl.regress("y ~ (1 | id)", data)
