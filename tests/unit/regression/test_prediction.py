"""Predictions and group effects."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from regression_cases import assert_matches, read_case, simulate_groups

import bayeslib as bl
from bayeslib.regression.results.predict import quantiles

PIGS = bl.load_pigs()
NEW = pd.DataFrame({"week": [10, 2, 5, 1, 9, 3], "id": [10, 2, 1, 77, 77, 2]}, index=list("abcdea"))


@pytest.fixture(scope="module")
def fit():
    return bl.regress("weight ~ week + (1 + week | id)", PIGS, seed=1)


def test_a_plain_prediction_is_that_of_least_squares():
    formula, bikes = "rides ~ temp_feel + weekend", bl.load_bikes()
    day = pd.DataFrame({"temp_feel": [75], "weekend": [True]})
    expected = smf.ols(formula, bikes).fit().get_prediction(day).summary_frame().iloc[0]
    fit = bl.regress(formula, bikes, draws=4000, seed=1)
    for kind, prefix in [("mean", "mean"), ("observation", "obs")]:
        row = fit.predict(day, kind=kind).iloc[0]
        wanted = expected[["mean", f"{prefix}_ci_lower", f"{prefix}_ci_upper"]].tolist()
        assert row[["mean", "2.5%", "97.5%"]].tolist() == pytest.approx(wanted, abs=row["sd"] / 10)


@pytest.mark.parametrize("kind", ["observation", "mean"])
@pytest.mark.parametrize("population", [False, True])
def test_the_table_summarises_the_draws(fit, kind, population):
    table = fit.predict(NEW, kind=kind, population=population)
    draws = fit.predict_draws(NEW, kind=kind, population=population)
    assert table.index.equals(NEW.index)
    assert table.columns.tolist() == ["mean", "sd", "2.5%", "97.5%"]
    assert draws.shape == (4000, 6)
    for column, row in zip(draws.T, table.to_numpy(), strict=True):
        assert_matches(column, row)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=8))
def test_a_rows_prediction_does_not_depend_on_the_other_rows(fit, rows):
    pd.testing.assert_frame_equal(fit.predict(NEW.iloc[rows]), fit.predict(NEW).iloc[rows])


def test_a_known_group_gets_its_own_effects(fit):
    own = fit.group_effects()["mean"].unstack()
    known = NEW[NEW["id"] != 77]
    lines = own.loc[known["id"]].to_numpy()
    expected = lines[:, 0] + lines[:, 1] * known["week"].to_numpy()
    assert fit.predict(known)["mean"].to_numpy() == pytest.approx(expected)


def test_group_effects_are_those_of_a_frequentist_mixed_model(fit):
    mixed = smf.mixedlm("weight ~ week", PIGS, groups="id", re_formula="~week").fit()
    expected = pd.DataFrame(mixed.random_effects).T.to_numpy() + mixed.fe_params.to_numpy()
    table = fit.group_effects(level=0.5)
    assert table.index.names == ["id", "term"]
    assert table.columns.tolist() == ["mean", "sd", "25%", "75%"]
    assert np.all(abs(table["mean"] - expected.ravel()) < 0.3 * table["sd"])


def test_the_population_is_the_average_group_and_needs_no_labels(fit):
    draws = fit.predict_draws(pd.DataFrame({"week": [3]}), kind="mean", population=True)
    assert draws[:, 0] == pytest.approx(fit.draws("Intercept") + 3 * fit.draws("week"))


def test_new_groups_share_one_draw_among_their_rows_and_none_with_each_other(fit):
    new = pd.DataFrame({"week": [0, 0, 0, 0], "id": [101, 102, 101, 102]})
    deviations = fit.predict_draws(new, kind="mean").T - fit.draws("Intercept")
    assert deviations[:2] == pytest.approx(deviations[2:])
    assert abs(np.corrcoef(deviations[:2])[0, 1]) < 0.06
    assert np.std(deviations[0] / fit.draws("sd(Intercept|id)")) == pytest.approx(1, abs=0.05)
    noise = fit.predict_draws(new).T - fit.predict_draws(new, kind="mean").T
    assert np.cov(noise / fit.draws("sigma")) == pytest.approx(np.eye(4), abs=0.1)


def test_a_blank_row_is_nan_and_leaves_the_others_alone(fit):
    blank = NEW.assign(week=[10, None, 5, 1, 9, 3])
    with pytest.warns(UserWarning, match="NaN"):
        table, draws = fit.predict(blank), fit.predict_draws(blank)
        nothing = fit.predict(blank.iloc[[1]])
    assert nothing.isna().all(axis=None)
    assert np.isnan(draws).any(axis=0).tolist() == [False, True, False, False, False, False]
    pd.testing.assert_frame_equal(table.dropna(), fit.predict(NEW).drop("b"))


def test_seeds_fix_the_fit_and_its_predictions_and_tables_are_left_alone(fit):
    pigs, new = PIGS.copy(), NEW.copy()
    again = bl.regress("weight ~ week + (1 + week | id)", pigs, seed=1)
    assert again.summary().equals(fit.summary())
    assert again.predict(new).equals(fit.predict(new))
    for prior in [False, True]:
        assert np.array_equal(*(f.predict_draws(new, prior=prior) for f in (fit, again)))
    assert np.array_equal(fit.predict_draws(new, seed=5), fit.predict_draws(new, seed=5))
    assert not np.allclose(fit.predict_draws(new, seed=5), fit.predict_draws(new, seed=6))
    assert pigs.equals(PIGS)
    assert new.equals(NEW)


def test_noise_is_independent_of_the_posterior_under_the_fits_own_seed():
    fit = bl.regress("weight ~ 1", PIGS, sigma=1, seed=7)
    noise = fit.predict_draws(PIGS.head(1), seed=7)[:, 0] - fit.draws("Intercept")
    assert abs(np.corrcoef(noise, fit.draws("Intercept"))[0, 1]) < 0.06


def test_a_summary_of_many_rows_never_holds_all_their_draws(fit):
    many = pd.concat([PIGS] * 12)
    tracemalloc.start()
    table = fit.predict(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(many) * 4000 * 8 / 5
    assert table.tail(432).to_numpy() == pytest.approx(fit.predict(PIGS).to_numpy())


@given(arrays(float, (2, 11), elements=st.floats(-1e6, 1e6)), st.floats(0, 0.5))
def test_quantiles_are_numpys(values, tail):
    expected = np.quantile(values, [tail, 1 - tail], axis=1).T
    assert quantiles(values, (tail, 1 - tail)) == pytest.approx(expected, abs=1e-6)


def test_bad_requests_are_refused(fit):
    with pytest.raises(ValueError, match="kind must be 'observation' or 'mean'"):
        fit.predict(NEW, kind="response")
    with pytest.raises(ValueError, match=r"write 0\.95"):
        fit.predict(NEW, level=95)
    with pytest.raises(ValueError, match="no grouping term"):
        bl.regress("weight ~ week", PIGS).group_effects()


def test_a_new_row_can_have_one_known_and_one_new_group():
    fit = bl.regress("diameter ~ (1 | plate) + (1 | sample)", read_case("penicillin"), seed=1)
    new = pd.DataFrame({"plate": ["a", "new"], "sample": ["new", "A"]})
    draws, table = fit.predict_draws(new, kind="mean"), fit.predict(new, kind="mean")
    for k, (known, label, other) in enumerate([("plate", "a", "sample"), ("sample", "A", "plate")]):
        own = fit.group_effects(group=known).loc[label].iloc[0]
        shift = fit.group_effects(group=known, deviations=True).loc[label, "mean"].item()
        assert table.loc[k, "mean"] == pytest.approx(own["mean"])
        assert own["mean"] == pytest.approx(fit.draws("Intercept").mean() + shift)
        variance = own["sd"] ** 2 + np.mean(fit.draws(f"sd(Intercept|{other})") ** 2)
        assert [draws[:, k].var(), table.loc[k, "sd"] ** 2] == pytest.approx(
            [variance] * 2, rel=0.1
        )
    with pytest.raises(ValueError, match="group=, as one of 'plate', 'sample'"):
        fit.group_effects()


@pytest.mark.parametrize(
    ("name", "undo"),
    [("log", np.exp), ("log2", np.exp2), ("log1p", np.expm1), ("sqrt", np.square)],
)
def test_a_transform_is_undone_draw_by_draw_and_a_mean_stays_a_mean(name, undo):
    bikes = bl.load_bikes()
    fit, day = (
        bl.regress(f"np.{name}(rides) ~ temp_feel", bikes, draws=4000, seed=1),
        bikes[400:401],
    )
    rides = undo(fit.predict_draws(day))
    assert fit.predict_draws(day, original=True) == pytest.approx(rides)
    assert_matches(rides, fit.predict(day, original=True).iloc[0])
    mean = fit.predict(day, original=True, kind="mean")["mean"].item()
    assert mean == pytest.approx(rides.mean(), rel=0.015)
    with pytest.raises(ValueError, match="but not I"):
        bl.regress("I(1 / rides) ~ temp_feel", bikes).predict(day, original=True)


def test_an_array_of_draws_for_too_many_rows_is_refused():
    data = simulate_groups([30_000])
    fit = bl.regress("y ~ x", data, seed=1)
    for call in [lambda: fit.predict_draws(data), lambda: fit.to_arviz(log_likelihood=True)]:
        with pytest.raises(ValueError, match="limit of 100,000,000 numbers"):
            call()
