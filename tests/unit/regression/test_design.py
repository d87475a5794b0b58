"""The arrays of a design, its limits, and the encoding of new rows."""

import tracemalloc

import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.datasets import longley

import bayeslib as bl
from bayeslib.regression import design as limits
from bayeslib.regression.design import build_design

pytestmark = pytest.mark.filterwarnings("error")

BIKES, PIGS = bl.load_bikes(), bl.load_pigs()
GROWTH = "weight ~ week + (1 + week | id)"
REMEMBERING = [
    "center(temp_feel)",
    "scale(temp_feel) * season",
    "poly(temp_feel, 2) + C(year)",
    "bs(temp_feel, df=5) + weekend",
    "cr(temp_feel, df=4, constraints='center')",
    "C(season, contr.sum) + C(temp_feel > 70)",
]


def simulated(rows, **columns):
    rng = np.random.default_rng(2)
    return pd.DataFrame({"y": rng.normal(size=rows), "x": rng.normal(size=rows), **columns})


@pytest.mark.parametrize("terms", ["scale(x) * g + center(x**2):g", "0 + g + x"])
def test_a_table_of_many_chunks_gives_what_one_pass_gives(terms):
    # Sorted labels, so that most chunks lack most of them.
    data = simulated(70_000, g=np.repeat(list("abcdefg"), 10_000)).eval("y = y + 1000")
    design = build_design(f"y ~ {terms}", data)
    matrix = formulaic.model_matrix(terms, data)
    assert design.names == tuple(matrix.columns)
    np.testing.assert_allclose(design.X, matrix, atol=1e-12)
    whole = np.column_stack([matrix, data.y])
    np.testing.assert_allclose(design.means, whole.mean(axis=0), atol=1e-9)
    if design.has_intercept:
        whole[:, 1:] -= whole[:, 1:].mean(axis=0)
    R = np.linalg.qr(whole, mode="r")
    np.testing.assert_allclose(design.R, R * np.sign(R.diagonal())[:, None], atol=1e-7)


def test_longley_gives_the_certified_coefficient():
    design = build_design("TOTEMP ~ .", longley.load_pandas().data)
    slopes = np.linalg.solve(design.R[1:-1, 1:-1], design.R[1:-1, -1])
    assert slopes[design.names.index("YEAR") - 1] == pytest.approx(1829.15146461355, rel=1e-9)


def test_raw_polynomials_in_years_are_not_collinear():
    formula = "weight ~ week + I(week**2) + I(week**3) + (week + I(week**2) | id)"
    years = build_design(formula, PIGS.eval("week = week + 2000"))
    assert years.R[-1, -1] == pytest.approx(build_design(formula, PIGS).R[-1, -1], rel=1e-6)


@given(st.integers(-40, 40), st.integers(-40, 40), st.sampled_from([0, 2000, 1e8]))
def test_units_and_origins_change_no_verdict(x_power, y_power, origin):
    data = PIGS.assign(
        week=(PIGS.week + origin) * 10.0**x_power, weight=PIGS.weight * 10.0**y_power
    )
    residual = build_design(GROWTH, data).R[-1, -1]
    assert residual / 10.0**y_power == pytest.approx(build_design(GROWTH, PIGS).R[-1, -1])
    with pytest.raises(ValueError, match="'days' is collinear with 'week'"):
        build_design("weight ~ week + days", data.assign(days=data.week * 7))


def test_very_little_noise_is_not_an_exact_fit():
    data = simulated(200, id=np.arange(200) // 10).eval("y = 5 * x + id + 1e-9 * y")
    assert build_design("y ~ x + id", data).R[-1, -1] == pytest.approx(1e-9 * 200**0.5, rel=0.2)
    assert len(build_design("y ~ x + (1 | id)", data).groups.labels) == 20


def test_two_rows_a_group_are_not_an_exact_fit():
    assert build_design(GROWTH, PIGS[PIGS.week <= 2]).groups.Z.shape == (96, 2)


def test_the_design_does_not_follow_later_changes_to_the_table():
    data = PIGS.astype(float)
    design = build_design(GROWTH, data)
    data.iloc[0] = -1
    assert (design.y[0], design.X[0, 1], design.groups.Z[0, 1]) == (24, 1, 1)


def test_the_promised_sizes_are_accepted():
    data = simulated(30_000, g=[f"g{i % 100}" for i in range(30_000)], id=np.arange(30_000) // 3)
    assert len(build_design("y ~ g", data[:1000]).names) == 100
    assert len(build_design("y ~ x + (x | id)", data).groups.labels) == 10_000


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ C(pair)", "most for 'C.pair.'. The limit is"),
        ("y ~ C(a) * C(b)", "most for 'C.a.:C.b.'. The limit is"),
        ("y ~ x + (1 | pair)", "'pair' has .* groups. The limit is"),
        ("y ~ C(a) + (1 | id)", "The limit with .* groups is"),
    ],
)
def test_sizes_past_the_limits_are_refused_before_a_matrix_is_built(formula, message):
    row = np.arange(2 * limits.MAX_GROUPS + 2)
    most = limits.MAX_COEFFICIENTS
    data = simulated(len(row), pair=row // 2, id=row % limits.MAX_GROUPS, a=row % most, b=row % 97)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            bl.regress(formula, data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * 40 * len(row)


@pytest.mark.parametrize("terms", REMEMBERING)
@given(rows=st.lists(st.integers(0, 499), min_size=1, max_size=4))
def test_any_rows_are_encoded_as_they_were_in_the_fit(terms, rows):
    design = build_design(f"rides ~ {terms}", BIKES)
    np.testing.assert_allclose(design.encode(BIKES.iloc[rows]).X, design.X[rows], atol=1e-12)


@pytest.mark.parametrize("terms", REMEMBERING)
def test_a_row_has_one_expected_value_in_any_company(terms):
    fit = bl.regress(f"rides ~ {terms}", BIKES, seed=1)
    new = BIKES[::50]
    expected = fit.predict(new, kind="mean")
    reordered = pd.CategoricalDtype(["fall", "monsoon", "summer", "spring", "winter"])
    for rows in (
        new[3:4],
        new[::-1],
        new.astype({"season": str, "year": float, "weekend": int}),
        new.assign(season=new.season.astype(str).astype(reordered)),
        new.astype({"year": "category", "weekend": "boolean", "temp_feel": object}),
    ):
        pd.testing.assert_frame_equal(fit.predict(rows, kind="mean"), expected.loc[rows.index])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"season": "Fall"}, "season: 'Fall'.*'winter', 'spring', 'summer', 'fall'"),
        ({"year": 2013}, r"C\(year\): 2013.*2011, 2012"),
        ({"temp_feel": "75 F"}, "had numbers, but 'temp_feel' holds text.*'75 F'"),
        ({"temp_feel": np.inf}, "'temp_feel' is infinite"),
    ],
)
def test_new_values_that_the_fit_cannot_use(change, message):
    fit = bl.regress("rides ~ season + C(year) + temp_feel", BIKES, seed=1)
    with pytest.raises(ValueError, match=message):
        fit.predict(BIKES[:2].assign(**change))


@pytest.mark.parametrize("blank", [{"temp_feel": [70, None, 80]}, {"season": ["fall", "", "fall"]}])
def test_a_blank_predictor_gives_a_row_of_nan(blank):
    fit = bl.regress("rides ~ season + center(temp_feel)", BIKES, seed=1)
    new = pd.DataFrame({"temp_feel": [70, 75, 80], "season": "fall", **blank}, index=[4, 4, 2])
    with pytest.warns(UserWarning, match=f"1 of 3 rows.*NaN.*1 in '{next(iter(blank))}'") as caught:
        table = fit.predict(new, kind="mean")
    assert [warning.filename for warning in caught] == [__file__]
    assert table.iloc[1].isna().all()
    pd.testing.assert_frame_equal(table.iloc[[0, 2]], fit.predict(new.iloc[[0, 2]], kind="mean"))
    with pytest.warns(UserWarning, match="1 of 1 rows"):
        assert fit.predict(new[1:2]).isna().all(axis=None)


@pytest.mark.parametrize("dtype", [int, float, "category", object])
def test_groups_are_matched_by_value(dtype):
    design = build_design(GROWTH, PIGS[::-1])
    codes = design.encode(pd.DataFrame({"id": [10, 2, 1], "week": 3}).astype({"id": dtype})).codes
    assert design.groups.labels[codes].tolist() == [10, 2, 1]


def test_similar_labels_keep_their_own_effects():
    lightest, *_, heaviest = PIGS.groupby("id").weight.mean().sort_values().index
    pens = PIGS.id.map(lambda pig: {lightest: "pen A", heaviest: "pen_A"}.get(pig, f"p{pig}"))
    fit = bl.regress(GROWTH, PIGS.assign(id=pens), seed=1)
    predicted = fit.predict(pd.DataFrame({"id": ["pen_A", "pen A"], "week": 5}), kind="mean")
    observed = PIGS.groupby("id").weight.mean()[[heaviest, lightest]]
    np.testing.assert_allclose(predicted["mean"], observed, atol=0.5)


def test_new_groups_share_effects_within_and_not_between():
    new = pd.DataFrame({"id": [101, 102, 101, 102], "week": 5})
    draws = np.asarray(bl.regress(GROWTH, PIGS, seed=1).predict_draws(new, kind="mean"))
    np.testing.assert_allclose(draws[:, :2], draws[:, 2:])
    assert abs(np.corrcoef(draws[:, :2].T)[0, 1]) < 0.1


def test_a_known_group_in_another_spelling_is_not_taken_for_a_new_one():
    with pytest.raises(ValueError, match="'2' in 'id' differs from the fitted 2"):
        build_design(GROWTH, PIGS).encode(pd.DataFrame({"id": ["2"], "week": 5}))


def test_only_a_prediction_for_groups_needs_their_column():
    fit, new = bl.regress(GROWTH, PIGS, seed=1), pd.DataFrame({"week": [5]})
    with pytest.raises(ValueError, match=r"no column 'id'.*population=True"):
        fit.predict(new)
    mean = fit.predict(new, kind="mean", population=True)["mean"].item()
    assert mean == pytest.approx(PIGS.weight.mean(), abs=0.1)


def test_predicting_leaves_the_new_rows_unchanged():
    new = pd.DataFrame({"id": [2.0, 99.0], "week": pd.Categorical([1, 2])}, index=["a", "b"])
    before = new.copy()
    bl.regress(GROWTH, PIGS, seed=1).predict(new)
    pd.testing.assert_frame_equal(new, before)
