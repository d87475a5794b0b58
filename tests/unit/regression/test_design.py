"""What a design holds, its limits, and the encoding of new rows."""

import pickle
import tracemalloc
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayeslib as bl
from bayeslib.regression.design import build_design

pytestmark = pytest.mark.filterwarnings("error")

BIKES, PIGS = bl.load_bikes(), bl.load_pigs()
GROWTH = "weight ~ week + (1 + week | id)"
REMEMBERING = [
    "center(temp_feel) + offset(np.log(windspeed))",
    "scale(temp_feel) * season + I(~weekend)",
    "poly(temp_feel, 2) + C(year)",
    "bs(temp_feel, df=5):weekend",
    "cr(temp_feel, df=4, constraints='center') + (scale(temp_feel) | season/year)",
    "C(season, contr.sum) + C(temp_feel > 70) + I(date.dt.day)",
]


def simulated(rows, **columns):
    rng = np.random.default_rng(2)
    return pd.DataFrame({"y": rng.normal(size=rows), "x": rng.normal(size=rows), **columns})


def assert_same_rows(rows, expected):
    for part, other in zip(astuple(rows), astuple(expected), strict=True):
        np.testing.assert_allclose(part, other, atol=1e-12)


def test_the_roles_of_the_columns():
    terms = "C(season, 'fall') + C(year) * Weekend + C(humidity > 60) + offset(windspeed)"
    design = build_design(f"np.log(rides) ~ {terms} + (temp_feel | month)", BIKES, "temp_actual")
    assert design.predictors == ("season", "year", "weekend", "humidity", "temp_feel")
    assert {name: levels.tolist() for name, levels in design.categorical.items()} == {
        "season": ["fall", "winter", "spring", "summer"],
        "year": [2011, 2012],
        "weekend": [False, True],
    }
    assert set(design.table) == {*design.predictors, "rides", "windspeed", "month", "temp_actual"}
    assert design.terms["C(year):Weekend"] == [design.names.index("C(year)[T.2012]:Weekend")]
    np.testing.assert_array_equal(design.rows.offset, BIKES.windspeed)
    np.testing.assert_array_equal(design.rows.trials, BIKES.temp_actual)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([True, False, True], (False, True)),
        (["yes", "no", "yes"], ("no", "yes")),
        (pd.Categorical(["dead", "live", "dead"], ["live", "lost", "dead"]), ("live", "dead")),
        (["1", "0", "1"], ("0", "1")),
        ([1, 0, 1], None),
    ],
)
def test_the_later_of_two_labels_counts_as_one(values, labels):
    design = build_design("y ~ 1", pd.DataFrame({"y": values}))
    assert (design.y.tolist(), design.response_labels) == ([1, 0, 1], labels)


@pytest.mark.parametrize("name", ["np.log", "log2", "np.log10", "log1p", "sqrt"])
def test_a_transformed_response_can_be_undone(name):
    design = build_design(f"{name}(rides) ~ 1", BIKES)
    assert (design.transform.name, design.transform.column) == (name.removeprefix("np."), "rides")
    np.testing.assert_allclose(design.transform.inverse(design.y), BIKES.rides)


@pytest.mark.parametrize("response", ["rides", "np.log(rides + 1)", "I(2 * np.log(rides))"])
def test_other_responses_are_not_undone(response):
    design = build_design(f"{response} ~ 1", BIKES)
    assert (design.transform, design.is_plain_response) == (None, response == "rides")


Y = np.array([1e-9, 0.02, 0.5, 0.999999])


@pytest.mark.parametrize(
    ("response", "y", "slope"),
    [
        ("y", Y, 1),
        ("I(y / 1000)", Y, 1e-3),
        ("I(y - 1e6)", Y, 1),
        ("scale(y)", Y, 1 / Y.std(ddof=1)),
        ("I((y - y.mean()) / y.max())", Y, 1 / Y.max()),
        ("np.log(y)", Y * 1e12, 1e-12 / Y),
        ("np.log(y + 1)", [0, 1e-12, 3, 1e6], 1 / np.array([1, 1, 4, 1e6 + 1])),
        ("np.log(y - 1e6)", 1e6 + np.array([1, 5, 80]), [1, 1 / 5, 1 / 80]),
        ("np.log(y / (1 - y))", Y, 1 / (Y * (1 - Y))),
        ("I(1 / y)", [-2, 0.5, 4], [1 / 4, 4, 1 / 16]),
        ("np.cbrt(y)", [-8, 1, 27], [1 / 12, 1 / 3, 1 / 27]),
    ],
)
def test_the_jacobian_is_the_slope_of_the_response(response, y, slope):
    design = build_design(f"{response} ~ 1", pd.DataFrame({"y": y}, index=[0] * len(y)))
    np.testing.assert_allclose(design.log_jacobian, np.log(slope) + np.zeros(len(y)), atol=1e-4)


@pytest.mark.parametrize(
    "response",
    ["I(y / x)", "I(y > 3)", "I(y**2)", "np.floor(y)", "np.minimum(y, 4)", "y.rank()", "sqrt(x)"],
)
def test_a_response_that_is_not_smooth_and_one_to_one_has_no_jacobian(response):
    data = pd.DataFrame({"y": [-2, 1, 5, 9], "x": [1, 2, 3, int(response != "sqrt(x)")]})
    assert build_design(f"{response} ~ 1", data).log_jacobian is None


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("x + week + (week | id)", [[1, 0, 0], [0, 0, 1]]),
        ("I(2 * week - 3) + (week | id)", [[1, -3], [0, 2]]),
        ("week + (center(week) | id)", [[1, 5], [0, 1]]),
        ("center(week) + (0 + week | id)", [[0, 1]]),
        ("x + (week | id)", [[1, 0], [0, 0]]),
        ("0 + week + (week | id)", [[0], [1]]),
        ("I(week > 4) + (0 + I(week > 4) | id)", [[1, 0], [1, 1]]),
        ("I(week + 2000) + I((week + 2000)**2) + (I(week + 2000) | id)", [[1, 0, 0], [0, 1, 0]]),
        ("I(week * 1e-30) + (I(week * 1e-30) | id)", [[1, 0], [0, 1]]),
    ],
)
def test_group_effects_are_matched_to_coefficients_by_their_values(terms, expected):
    design = build_design(f"weight ~ {terms}", PIGS.assign(x=simulated(432).x))
    units = np.abs(design.rows.Z[0]).max(axis=0)[:, None] / np.abs(design.rows.X).max(axis=0)
    np.testing.assert_allclose(design.shared_terms(0) * units, expected * units, atol=1e-9)


def test_the_design_does_not_follow_later_changes_to_the_table():
    data = PIGS.astype(float)
    design = build_design(GROWTH, data)
    data.iloc[0] = -1
    assert (design.y[0], design.rows.X[0, 1], design.rows.Z[0][0, 1]) == (24, 1, 1)
    assert design.table.iloc[0].to_dict() == PIGS.iloc[0].to_dict()


def test_the_promised_sizes_are_accepted():
    row = np.arange(40_000)
    data = simulated(len(row), g=row % 150, id=row // 2, **{f"g{i}": row % i for i in range(2, 7)})
    assert len(build_design("y ~ C(g)", data[:1000]).names) == 150
    design = build_design("y ~ poly(x, 9) + (x + g | id)", data)
    assert (len(design.names), len(design.groupings[0].labels)) == (10, 20_000)
    crossed = " + ".join(f"(1 | g{i})" for i in range(2, 7))
    assert len(build_design(f"y ~ {crossed}", data).groupings) == 5


def test_a_long_table_takes_little_more_memory_than_its_matrix():
    data = simulated(100_000, g=np.arange(100_000) % 20)
    tracemalloc.start()
    design = build_design("y ~ x * C(g)", data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * design.rows.X.nbytes


@pytest.mark.parametrize("terms", REMEMBERING)
@given(rows=st.lists(st.integers(0, 499), min_size=1, max_size=4))
def test_any_rows_are_encoded_as_they_were_in_the_fit(terms, rows):
    design = build_design(f"rides ~ {terms}", BIKES, trials="humidity")
    assert_same_rows(design.encode(BIKES.iloc[rows]), design.rows.take(rows))


@pytest.mark.parametrize("terms", REMEMBERING)
def test_new_rows_mean_the_same_however_stored(terms):
    design = pickle.loads(pickle.dumps(build_design(f"rides ~ {terms}", BIKES)))
    new = BIKES[::50]
    reordered = pd.CategoricalDtype(["fall", "monsoon", "summer", "spring", "winter"])
    for rows in (
        design.table[::50],
        new.rename(columns=str.upper),
        new.astype({"season": str, "year": float, "weekend": int, "date": "datetime64[s]"}),
        new.assign(season=new.season.astype(str).astype(reordered)),
        new.astype({"year": "category", "weekend": "boolean", "temp_feel": object, "date": object}),
    ):
        assert_same_rows(design.encode(rows), design.rows.take(slice(None, None, 50)))


def test_a_time_is_read_in_the_fitted_zone():
    times = pd.date_range("2020-01-01", periods=9, freq="h", tz="UTC")
    design = build_design("y ~ I(t.dt.hour)", simulated(9, t=times))
    assert design.encode(pd.DataFrame({"t": times.tz_convert("Asia/Tokyo")})).X[3, 1] == 3
    with pytest.raises(ValueError, match=r"had datetime64.*UTC.*new rows have datetime64"):
        design.encode(pd.DataFrame({"t": times.tz_localize(None)}))


def test_a_share_stands_between_false_and_true():
    design = build_design("rides ~ 0 + weekend", BIKES)
    assert design.encode(pd.DataFrame({"weekend": [0.25]})).X.tolist() == [[0.75, 0.25]]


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
    design = build_design("rides ~ season + C(year) + temp_feel", BIKES)
    with pytest.raises(ValueError, match=message):
        design.encode(BIKES[:2].assign(**change))


@pytest.mark.parametrize("blank", [{"temp_feel": [70, None, 80]}, {"season": ["fall", "", "fall"]}])
def test_a_new_row_with_a_blank_is_marked_and_holds_zeros(blank):
    design = build_design("rides ~ center(temp_feel) + (1 | season)", BIKES)
    new = pd.DataFrame({"temp_feel": [70, 75, 80], "season": "fall", **blank}, index=[4, 4, 2])
    with pytest.warns(UserWarning, match=f"1 of 3 rows.*NaN.*1 in '{next(iter(blank))}'") as caught:
        rows = design.encode(new)
    assert [warning.filename for warning in caught] == [__file__]
    assert (rows.complete.tolist(), rows.X[1].tolist()) == ([True, False, True], [0, 0])
    assert_same_rows(rows.take([0, 2]), design.encode(new.iloc[[0, 2]]))
    with pytest.warns(UserWarning, match="1 of 1 rows"):
        assert_same_rows(design.encode(new[1:2]), rows.take([1]))
    assert design.encode(new[:0], with_groups=False).Z == ()


def test_a_mean_alone_needs_no_columns_to_predict():
    assert build_design("weight ~ 1", PIGS).encode(pd.DataFrame(index=[7, 7])).X.shape == (2, 1)


@pytest.mark.parametrize("dtype", [int, float, "category", object])
def test_groups_are_matched_by_value(dtype):
    design = build_design(GROWTH, PIGS[::-1])
    new = pd.DataFrame({"id": [10, 77, 2, 66, 77], "week": 3}).astype({"id": dtype})
    assert design.encode(new).codes[0].tolist() == [9, 48, 1, 49, 48]


def test_long_ids_and_labels_with_colons_stay_apart():
    data = simulated(8, id=2**60 + np.arange(8) % 4, a=["u:v", "u"] * 4, b=["w", "v:w"] * 4)
    by_id, by_both = build_design("y ~ (1 | id) + (1 | a:b)", data).groupings
    assert by_id.labels.tolist() == [2**60 + i for i in range(4)]
    assert by_both.labels.nunique() == 2


def test_only_a_prediction_for_groups_needs_their_columns():
    design, new = build_design("weight ~ (week | id)", PIGS), pd.DataFrame({"week": [5]})
    with pytest.raises(ValueError, match=r"no column 'id'.*population=True"):
        design.encode(new)
    rows = design.encode(new[[]], with_groups=False)
    assert (rows.X.tolist(), rows.Z, rows.codes) == ([[1]], (), ())


def test_encoding_leaves_the_new_rows_unchanged():
    new = pd.DataFrame({"id": [2.0, 99.0], "week": pd.Categorical([1, 2])}, index=["a", "b"])
    before = new.copy()
    build_design(GROWTH, PIGS).encode(new)
    pd.testing.assert_frame_equal(new, before)
