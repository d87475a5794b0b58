"""`bl.compare`, against ArviZ on whole arrays and against leaving each row out."""

from functools import cache

import arviz as az
import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import bayeslib as bl

# Without the day of the hurricane, whose log is so far out that importance sampling fails on it.
BIKES = bl.load_bikes()[::3].query("rides > 100").assign(log_rides=lambda t: np.log(t.rides))


@cache
def fit(formula, family=None):
    return bl.regress(formula, BIKES, family=family, seed=1)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_it_is_arvizs_table():
    pigs = bl.load_pigs()[:135]
    formulas = ["weight ~ week", "weight ~ week + (1 | id)", "weight ~ week + (1 + week | id)"]
    fits = {each: bl.regress(each, pigs, seed=1) for each in formulas}
    trees = {name: each.to_arviz(log_likelihood=True) for name, each in fits.items()}
    found, expected = bl.compare(fits), az.compare(trees, round_to=2)
    assert found.index.tolist() == formulas[::-1] and list(found) == list(expected)
    numbers = expected.select_dtypes("number")
    np.testing.assert_allclose(found[numbers.columns], numbers, atol=0.15)


def test_a_logged_response_is_scored_in_the_original_units():
    def left_out(response):
        """Least squares gives each row's Student-t prediction from the others."""
        squares = smf.ols(f"{response} ~ temp_feel", BIKES).fit()
        scores = squares.get_influence().resid_studentized_external
        scales = squares.get_influence().resid_press / scores
        return stats.t.logpdf(scores, squares.df_resid - 1) - np.log(scales)

    found = bl.compare({"y": fit("rides ~ temp_feel"), "log": fit("np.log(rides) ~ temp_feel")})
    expected = [left_out("rides").sum(), np.sum(left_out("log_rides") - BIKES.log_rides)]
    np.testing.assert_allclose(found.loc[["y", "log"], "elpd"], expected, atol=0.5)
    assert (found["diag_elpd"] == "").all()


def test_large_counts_may_have_a_density():
    fits = {name: fit("rides ~ temp_feel", name) for name in ("poisson", "normal")}
    table = bl.compare(fits)
    assert table.index[0] == "normal" and table["weight"].tolist() == pytest.approx([1, 0], abs=0.1)


def test_a_reset_index_is_no_other_table():
    again = bl.regress("rides ~ temp_feel", BIKES.reset_index(), seed=2)
    assert abs(bl.compare({"a": fit("rides ~ temp_feel"), "b": again})["elpd_diff"].min()) < 0.3


@pytest.mark.parametrize("rows", [BIKES[1:], BIKES[::-1], bl.load_bikes()[1::3]])
def test_other_rows_are_refused(rows):
    with pytest.raises(ValueError, match="'a' and 'b' were fitted to different rows"):
        bl.compare({"a": fit("rides ~ 1"), "b": bl.regress("rides ~ 1", rows, seed=1)})


@pytest.mark.parametrize("response", ["log_rides", "humidity", "I(rides / temp_feel)"])
def test_other_responses_are_refused(response):
    with pytest.raises(ValueError, match="predict different values"):
        bl.compare({"a": fit("rides ~ 1"), "b": fit(f"{response} ~ 1")})


def test_a_density_of_a_yes_or_a_no_is_refused():
    fits = {name: fit("weekend ~ temp_feel", name) for name in ("bernoulli", "normal")}
    with pytest.raises(ValueError, match="'normal' gives densities"):
        bl.compare(fits)


def test_it_wants_a_dict_of_two_fits():
    with pytest.raises(TypeError, match="dict of fits"):
        bl.compare([fit("rides ~ 1")] * 2)
    with pytest.raises(ValueError, match="at least two"):
        bl.compare({"a": fit("rides ~ 1")})
