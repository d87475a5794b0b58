"""Untidy tables give the design of the clean table, or a message that names the cause."""

import io
import re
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


def assert_same_design(formula, data, clean):
    design, expected = build_design(formula, data), build_design(formula, clean)
    assert design.names == expected.names
    np.testing.assert_array_equal(design.y, expected.y)
    np.testing.assert_equal(astuple(design.rows), astuple(expected.rows))
    for grouping, other in zip(design.groupings, expected.groupings, strict=True):
        pd.testing.assert_index_equal(grouping.labels, other.labels)
    return design


def refused(formula, data, *phrases):
    with pytest.raises(ValueError, match=".*".join(map(re.escape, phrases))):
        build_design(formula, data)


def with_cell(data, column, value, row=7):
    values = data[column].astype(str if isinstance(value, str) else float)
    return data.assign(**{column: values.mask(np.arange(len(data)) == row, value)})


@pytest.mark.parametrize("formula", [GROWTH, "weight ~ center(week) + (1 | id)"])
def test_blank_rows_are_dropped_once_by_position(formula):
    data = PIGS.astype(float).set_axis(np.arange(len(PIGS)) % 9)
    data.iloc[[0, 5], 2] = data.iloc[[5, 30], 1] = data.iloc[100, 0] = np.nan
    before = data.copy()
    counts = r"4 of 432 rows were dropped.*2 in 'weight', 2 in 'week', 1 in 'id'"
    with pytest.warns(UserWarning, match=counts) as caught:
        design = assert_same_design(formula, data, PIGS.drop([0, 5, 30, 100]))
    assert design.left_out == (str(caught[0].message),)
    assert design.index.equals(data.dropna().index)
    assert [warning.filename for warning in caught] == [__file__]
    pd.testing.assert_frame_equal(data, before)


@given(st.sets(st.tuples(st.integers(0, 431), st.integers(0, 2)), min_size=1, max_size=30))
def test_any_blanks_leave_the_design_of_the_complete_rows(cells):
    data = PIGS.astype(object)
    for row, column in cells:
        data.iloc[row, column] = [None, np.nan, pd.NA, "", "  "][row % 5]
    kept = sorted(set(range(432)) - {row for row, _ in cells})
    formula = "weight ~ C(week) + (scale(week) | id)"
    with pytest.warns(UserWarning, match=f"{432 - len(kept)} of 432 rows"):
        design = assert_same_design(formula, data, PIGS.iloc[kept])
    assert design.positions.tolist() == kept


def test_blanks_in_unused_columns_cost_no_rows():
    assert len(build_design("weight ~ week", PIGS.assign(note=None)).y) == len(PIGS)


def test_a_category_whose_rows_are_all_dropped_gets_no_coefficient():
    data = BIKES.assign(rides=BIKES.rides.mask(BIKES.season == "winter"))
    with pytest.warns(UserWarning, match="dropped"):
        names = build_design("rides ~ season", data).names
    assert names == ("Intercept", "season[T.summer]", "season[T.fall]")


@pytest.mark.parametrize(
    "dtype",
    [object, str, "string", "category", pd.CategoricalDtype(["a", "categ1", "categ2", "categ3"])],
)
def test_labels_however_stored(dtype):
    assert_same_design("rides ~ weather_cat", BIKES.astype({"weather_cat": dtype}), BIKES)


@pytest.mark.parametrize("dtype", ["boolean", int, "Int8", float, object, "category"])
def test_a_flag_however_stored(dtype):
    data = BIKES.astype({"weekend": dtype})
    assert_same_design("rides ~ weekend", data, BIKES)
    assert build_design("rides ~ weekend", data).names == ("Intercept", "weekend")


@pytest.mark.parametrize("dtype", [float, "Int64", object, pd.CategoricalDtype(range(60))])
def test_group_ids_however_stored(dtype):
    assert_same_design(GROWTH, PIGS.astype({"id": dtype}), PIGS)


@pytest.mark.parametrize("formula", ["humidity ~ rides", "humidity ~ np.log(rides)", "rides ~ 1"])
@pytest.mark.parametrize(
    ("data", "shown", "remedy"),
    [
        (BIKES.assign(rides=BIKES.rides.map("{:,}".format)), "'1,", "thousands marks"),
        (BIKES.assign(rides=BIKES.rides.map("{},5".format)), ",5'", "decimal commas"),
        (BIKES.assign(rides=BIKES.rides.map("{} rides".format)), " rides'", "nothing but numbers"),
        (BIKES.assign(rides=BIKES.rides.map("${}".format)), "'$", "nothing but numbers"),
        (BIKES.astype({"rides": str}), "holds text", "pd.to_numeric"),
        (BIKES.astype({"rides": str}).astype({"rides": "category"}), "text", "pd.to_numeric"),
        (with_cell(BIKES, "rides", "n/a"), "'n/a' in row 7", "bl.read_table"),
        (with_cell(BIKES, "rides", "rides"), "'rides' in row 7", "nothing but numbers"),
    ],
)
def test_numbers_that_arrived_as_text(formula, data, shown, remedy):
    refused(formula, data, "'rides'", shown, remedy)


def test_few_numbers_as_text_are_no_categories_either():
    refused("rides ~ year", with_cell(BIKES, "year", "unknown"), "'unknown'", "C(year)")


def test_a_row_of_units_is_shown():
    units = pd.DataFrame({"weight": ["kg"], "week": ["weeks"], "id": ["pig"]})
    refused(GROWTH, pd.concat([units, PIGS.astype(str)]), "'kg' in row 0", "bl.read_table")


def test_categories_on_purpose():
    assert build_design("rides ~ C(year)", BIKES.astype({"year": str})).names[1:] == (
        "C(year)[T.2012]",
    )
    assert len(build_design("weight ~ id", PIGS.astype({"id": "category"})).names) == 48


def test_dates_are_no_categories():
    refused("rides ~ date", BIKES, "'date' holds dates")
    refused("rides ~ date", BIKES.astype({"date": str}), "'date' holds dates", "2011-01-01")


@pytest.mark.parametrize(
    "formula", ["rides ~ holiday", "rides ~ C(holiday)", "rides ~ (1|holiday)"]
)
@pytest.mark.parametrize("twin", ["Yes", "yes ", " YES", "yes.", "ｙｅｓ", "yes\u200b"])
def test_labels_that_differ_in_case_or_spaces(formula, twin):
    data = with_cell(BIKES, "holiday", twin)
    for label in (twin, "yes"):
        refused(formula, data, "'holiday'", "case, spaces", repr(label))
    with pytest.warns(UserWarning, match=re.escape(repr(twin)) + ".*kept apart"):
        build_design(formula, data.astype({"holiday": "category"}))


def test_a_label_that_may_mean_missing_is_kept_and_named():
    data = BIKES.assign(region=np.where(BIKES.weekend, "EU", "NA"))
    with pytest.warns(UserWarning, match="'NA' counts as a label"):
        assert build_design("rides ~ region", data).names == ("Intercept", "region[T.NA]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PIGS.rename(columns={"weight": "wieght"}).to_csv(), "Did you mean 'wieght'?"),
        (PIGS.to_csv(sep=";"), "bl.read_table"),
        ("Pig trial,,,\n" + PIGS.to_csv(), "bl.read_table"),
        (PIGS.to_csv(header=False), "bl.read_table"),
    ],
    ids=lambda value: value[:20],
)
def test_a_missing_column_and_its_likely_cause(text, cause):
    refused(GROWTH, pd.read_csv(io.StringIO(text)), "no column 'weight'", cause, "Columns found")


def test_a_column_in_the_index_or_named_twice():
    refused(GROWTH, PIGS.set_index("id"), "'id'", "reset_index")
    refused(GROWTH, pd.concat([PIGS, PIGS.week], axis=1), "More than one column", "'week'")


@pytest.mark.parametrize("name", ["Intercept", "Intercept_centered"])
def test_a_column_named_like_a_parameter(name):
    refused(f"weight ~ {name}", PIGS.rename(columns={"week": name}), repr(name), "Rename")
    assert build_design(f"{name} ~ week", PIGS.rename(columns={"weight": name})).response == name


@pytest.mark.parametrize(
    "last",
    [
        PIGS.sum().to_dict(),
        {**PIGS.sum(), "id": "Total"},
        {**PIGS.mean().round(1), "id": "Average"},
    ],
)
def test_a_last_row_that_sums_up_the_others_is_left_out(last):
    with pytest.warns(UserWarning, match="totals.*left out.* at 432"):
        design = assert_same_design(GROWTH, pd.concat([PIGS, pd.DataFrame([last])]), PIGS)
    assert "at 432" in design.left_out[0]


def test_ordinary_last_rows_are_no_totals():
    doubling = pd.DataFrame({"y": [1, 1, 2, 4, 8, 16, 32], "rating": [*"ababab", "average"]})
    assert len(build_design("y ~ rating", doubling).y) == 7
    assert len(build_design("y ~ x", doubling.assign(x=doubling.y * 100)).y) == 7


@pytest.mark.parametrize(
    ("formula", "data", "phrases"),
    [
        ("weight ~ week + k", PIGS.assign(k="a"), ["'k' is constant"]),
        ("weight ~ week", with_cell(PIGS, "week", np.inf), ["'week' is infinite", "row 7"]),
        ("weight ~ week", with_cell(PIGS, "weight", -np.inf), ["'weight' is infinite", "row 7"]),
        ("rides ~ np.log(humidity)", BIKES, ["np.log(humidity)", "humidity = 0"]),
        ("rides ~ offset(np.log(humidity))", BIKES, ["in row", "humidity = 0"]),
        ("season ~ rides", BIKES, ["response 'season' holds text"]),
        ("holiday ~ rides", with_cell(BIKES, "holiday", "maybe"), ["'maybe', in row 7"]),
        ("date ~ rides", BIKES, ["'date' holds dates"]),
        ("weight ~ k", PIGS.assign(k=[[1]] * 432), ["'k' must hold one number or label"]),
        ("weight ~ week", PIGS[:0], ["Too few rows"]),
        (GROWTH, PIGS[PIGS.id == 1], ["'id' has one group only"]),
    ],
)
def test_tables_that_give_no_design(formula, data, phrases):
    refused(formula, data, *phrases)
