"""Untidy tables give the fit of the clean table, or a message that names the cause."""

import io
import re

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


def summary(formula, data):
    return bl.regress(formula, data, seed=1).summary()


def assert_same_fit(formula, data, clean):
    pd.testing.assert_frame_equal(summary(formula, data), summary(formula, clean))


def refused(formula, data, *phrases):
    with pytest.raises(ValueError, match=".*".join(map(re.escape, phrases))):
        bl.regress(formula, data)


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
        assert_same_fit(formula, data, PIGS.drop([0, 5, 30, 100]))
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
        design = build_design(formula, data)
    clean = build_design(formula, PIGS.iloc[kept])
    assert design.names == clean.names
    assert design.rows.tolist() == kept
    assert design.groups.labels.equals(clean.groups.labels)
    np.testing.assert_array_equal(design.R, clean.R)
    np.testing.assert_array_equal(design.groups.Z, clean.groups.Z)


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
    assert_same_fit("rides ~ weather_cat", BIKES.astype({"weather_cat": dtype}), BIKES)


@pytest.mark.parametrize("dtype", ["boolean", int, "Int8", float, object, "category"])
def test_a_flag_however_stored(dtype):
    data = BIKES.astype({"weekend": dtype})
    assert_same_fit("rides ~ weekend", data, BIKES)
    assert build_design("rides ~ weekend", data).names == ("Intercept", "weekend")


@pytest.mark.parametrize("dtype", [float, "Int64", object, pd.CategoricalDtype(range(60))])
def test_group_ids_however_stored(dtype):
    assert_same_fit(GROWTH, PIGS.astype({"id": dtype}), PIGS)


@pytest.mark.parametrize("formula", ["humidity ~ rides", "humidity ~ np.log(rides)", "rides ~ 1"])
@pytest.mark.parametrize(
    ("data", "shown", "remedy"),
    [
        (BIKES.assign(rides=BIKES.rides.map("{:,}".format)), "'1,", "thousands separator"),
        (BIKES.assign(rides=BIKES.rides.map("{},5".format)), ",5'", "decimal mark"),
        (BIKES.assign(rides=BIKES.rides.map("{} rides".format)), " rides'", "no units"),
        (BIKES.assign(rides=BIKES.rides.map("${}".format)), "'$", "no units"),
        (BIKES.astype({"rides": str}), "holds text", "pd.to_numeric"),
        (BIKES.astype({"rides": str}).astype({"rides": "category"}), "text", "pd.to_numeric"),
        (with_cell(BIKES, "rides", "n/a"), "'n/a' in row 7", "na_values"),
        (with_cell(BIKES, "rides", "rides"), "'rides' in row 7", "header seems to be repeated"),
    ],
)
def test_numbers_that_arrived_as_text(formula, data, shown, remedy):
    refused(formula, data, "'rides'", shown, remedy)


def test_few_numbers_as_text_are_no_categories_either():
    refused("rides ~ year", with_cell(BIKES, "year", "unknown"), "'unknown'", "C(year)")
    refused("rides ~ weekend", with_cell(BIKES, "weekend", "?"), "'?'", "na_values")


def test_a_row_of_units_is_shown_even_if_a_blank_drops_it():
    data = pd.concat([pd.DataFrame({"weight": ["kg"]}), PIGS.astype({"weight": str})])
    with pytest.warns(UserWarning, match="dropped"):
        refused(GROWTH, data, "'kg' in row 0")


def test_categories_on_purpose():
    assert build_design("rides ~ C(year)", BIKES.astype({"year": str})).names[1:] == (
        "C(year)[T.2012]",
    )
    assert len(build_design("weight ~ id", PIGS.astype({"id": "category"})).names) == 48


def test_dates_and_free_text_are_no_categories():
    refused("rides ~ date", BIKES, "'date' holds dates")
    refused("rides ~ date", BIKES.astype({"date": str}), "'date' holds dates", "2011-01-01")
    refused("weight ~ note", PIGS[:40].assign(note=[f"n{i}" for i in range(40)]), "most rows")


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
        (PIGS.rename(columns=str.title).to_csv(), "Did you mean 'Weight'?"),
        (PIGS.rename(columns={"weight": "weight "}).to_csv(), "Did you mean 'weight '?"),
        (PIGS.rename(columns={"weight": "wieght"}).to_csv(), "Did you mean 'wieght'?"),
        (PIGS.to_csv(sep=";"), "';' as its separator"),
        (PIGS.to_csv(sep="\t"), r"'\t' as its separator"),
        ("Pig trial,,,\n" + PIGS.to_csv(), "title above its header"),
        ("Pig trial\n" + PIGS.to_csv(), "title above its header"),
        (PIGS.to_csv(header=False), "no header row"),
    ],
    ids=lambda value: value[:20],
)
def test_a_missing_column_and_its_likely_cause(text, cause):
    refused(GROWTH, pd.read_csv(io.StringIO(text)), "no column 'weight'", cause, "Columns found")


def test_a_column_in_the_index_or_named_twice():
    refused(GROWTH, PIGS.set_index("id"), "'id'", "reset_index")
    refused(GROWTH, pd.concat([PIGS, PIGS.week], axis=1), "More than one column", "'week'")


@pytest.mark.parametrize("name", ["sigma", "Intercept", "Intercept_centered"])
def test_a_column_named_like_a_parameter(name):
    refused(f"weight ~ {name}", PIGS.rename(columns={"week": name}), repr(name), "Rename")
    assert build_design(f"{name} ~ week", PIGS.rename(columns={"weight": name})).response == name


def test_thousands_read_as_decimals():
    data = BIKES.assign(rides=BIKES.rides.where(BIKES.rides < 1000, BIKES.rides / 1000))
    refused("rides ~ temp_feel", data, "'rides'", "thousands separator", "I(rides)")
    np.testing.assert_array_equal(build_design("I(rides) ~ temp_feel", data).y, data.rides)


@pytest.mark.parametrize(
    "last",
    [
        PIGS.sum().to_dict(),
        {**PIGS.sum(), "id": "Total"},
        {**PIGS.mean().round(1), "id": "Average"},
    ],
)
def test_a_row_of_totals(last):
    refused(GROWTH, pd.concat([PIGS, pd.DataFrame([last])]), "Row 432", "totals")


def test_ordinary_last_rows_are_no_totals():
    doubling = pd.DataFrame({"y": [1, 1, 2, 4, 8, 16, 32], "rating": [*"ababab", "average"]})
    assert len(build_design("y ~ rating", doubling).y) == 7


@pytest.mark.parametrize(
    ("formula", "data", "phrases"),
    [
        ("weight ~ week + k", PIGS.assign(k=0.1), ["'k' is constant"]),
        ("weight ~ week + k", PIGS.assign(k="a"), ["'k' is constant"]),
        ("weight ~ 0 + week + k", PIGS.assign(k=0), ["'k' is constant"]),
        ("weight ~ week + (k | id)", PIGS.assign(k=3), ["'k' is constant"]),
        ("weight ~ week", PIGS.assign(weight=7.7), ["'weight' is constant"]),
        ("weight ~ week + k", PIGS.assign(k=PIGS.week), ["'k' is collinear with 'week':"]),
        ("weight ~ week + k", PIGS.assign(k=1e9 + PIGS.week / 7), ["'k' is collinear with 'week'"]),
        ("weight ~ id + week + I(id - week)", PIGS, ["collinear with 'id', 'week'"]),
        ("weight ~ (week + I(week / 3) | id)", PIGS, ["collinear with 'week'"]),
        ("rides ~ day_of_week + weekend", BIKES, ["'weekend'", "[T.Sat]', 'day_of_week[T.Sun]':"]),
        ("rides ~ weekend * holiday", BIKES, ["'weekend:holiday[T.yes]'", "empty"]),
        ("rides ~ season * month", BIKES, ["season[", "empty"]),
        ("weight ~ week", with_cell(PIGS, "week", np.inf), ["'week' is infinite", "row 7"]),
        ("weight ~ week", with_cell(PIGS, "weight", -np.inf), ["'weight' is infinite", "row 7"]),
        ("rides ~ np.log(humidity)", BIKES, ["np.log(humidity)", "humidity = 0"]),
        ("weight ~ week", PIGS.assign(week=PIGS.week * 1e200), ["'week'", "units"]),
        ("season ~ rides", BIKES, ["response 'season' holds text"]),
        ("date ~ rides", BIKES, ["'date' holds dates"]),
        ("weight ~ id + k", PIGS.assign(k=PIGS.weight * 2.2), ["exact", "'weight'", "from 'k',"]),
        (GROWTH, PIGS.assign(weight=PIGS.id**0.5 * PIGS.week), ["exact within each group"]),
        ("weight ~ (1 | id)", PIGS.assign(weight=PIGS.id), ["exact within each group of 'id'"]),
        ("weight ~ week", PIGS[:2], ["Too few rows", "'week'", "At least 3"]),
        ("weight ~ week", PIGS[:0], ["Too few rows"]),
        (GROWTH, PIGS[PIGS.id == 1], ["'id' has one group only"]),
        ("weight ~ (1 | id)", PIGS[PIGS.week == 1], ["'id' has one row in every group"]),
    ],
)
def test_designs_that_cannot_be_fitted(formula, data, phrases):
    refused(formula, data, *phrases)
