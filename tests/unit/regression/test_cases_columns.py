"""Data are fitted as data, however odd they look, and a spreadsheet's summary rows are not."""

import io

import numpy as np
import pandas as pd
import pytest

import bayeslib as bl

pytestmark = pytest.mark.filterwarnings("error")

BIKES = bl.load_bikes()
DAYS = BIKES[:30][["date", "temp_feel", "weekend", "rides"]].astype({"date": str})
NUMBERS = DAYS[["temp_feel", "rides"]]


def fit(formula, data, **options):
    return bl.regress(formula, data, seed=1, **options)


def summary_rows(**statistics):
    rows = [{"date": label, **NUMBERS.agg(how).round(1)} for label, how in statistics.items()]
    return pd.DataFrame(rows).assign(weekend=False)


def as_saved(*parts):
    return pd.read_csv(io.StringIO(pd.concat(parts).to_csv(index=False)))


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (as_saved(DAYS, summary_rows(Total="sum", Average="mean")), "'Total', 'Average'"),
        (as_saved(summary_rows(Total="sum"), DAYS), "'Total'"),
        (as_saved(DAYS, summary_rows(Mean="mean", SD="std")), "'Mean', 'SD'"),
        (as_saved(DAYS, summary_rows(avg="mean", Min="min", N="count")), "'avg', 'Min', 'N'"),
        (as_saved(DAYS[:9], summary_rows(**{"GRAND TOTAL:": "sum"}), DAYS[9:]), "'GRAND TOTAL:'"),
        (as_saved(DAYS, summary_rows(Total="sum").assign(temp_feel=45)), "'Total'"),
        (as_saved(DAYS, summary_rows(Summe="sum")).set_index("date"), "'Summe'"),
        (pd.concat([NUMBERS, NUMBERS.describe()]), "'count', 'mean', 'std', 'min', '25%'"),
    ],
)
def test_summary_rows_are_left_out_and_named(data, named):
    with pytest.warns(UserWarning, match=f"left out: {named}"):
        found = fit("rides ~ temp_feel", data).summary()
    pd.testing.assert_frame_equal(found, fit("rides ~ temp_feel", DAYS).summary())
    assert found.loc["temp_feel", "mean"] == pytest.approx(-2.1, abs=0.8)


def test_subtotals_are_left_out():
    blocks = [DAYS[:10], DAYS[10:20], DAYS[20:]]
    sums = [pd.DataFrame([{**block[list(NUMBERS)].sum(), "date": "Subtotal"}]) for block in blocks]
    parts = [part for pair in zip(blocks, sums, strict=True) for part in pair]
    with pytest.warns(UserWarning, match="left out.* at 10, 21, 32, 33"):
        found = fit("rides ~ temp_feel", as_saved(*parts, summary_rows(Total="sum")))
    assert found.observed.tolist() == DAYS.rides.tolist()


def test_a_total_under_a_column_of_numbers_leaves_them_numbers():
    days = DAYS.assign(date=range(30))
    with pytest.warns(UserWarning, match="left out: 'Total'"):
        found = fit("rides ~ date", as_saved(days, summary_rows(Total="sum"))).summary()
    pd.testing.assert_frame_equal(found, fit("rides ~ date", days).summary())


def test_a_total_of_other_rows_than_these_is_kept_and_named():
    with pytest.warns(UserWarning, match="'Total', at 20.*not their sum.*kept"):
        found = fit("rides ~ temp_feel", as_saved(DAYS[:20], summary_rows(Total="sum")))
    assert len(found.observed) == 21


RNG = np.random.default_rng(1)
BRANDS = ["Shell", "BP", "Esso", "Agip", "Aral", "Avia", "Jet", "Total"]


@pytest.mark.parametrize(
    "columns",
    [
        {"x": 3.125 * 2.0 ** np.arange(8), "y": RNG.normal(size=8)},
        {"x": RNG.normal(size=8), "y": [654, 1.229, 1.454, 980, 1.518, 1.362, 891, 1.28]},
        {"x": RNG.normal(size=30), "y": [1] * 5 + [0] * 24 + [5]},
        {"x": RNG.normal(size=30), "y": [1] * 5 + [0] * 24 + [5], "who": ["a"] * 29 + ["Total"]},
        {"x": RNG.normal(size=8), "y": RNG.normal(50, 5, 8).round(), "brand": BRANDS},
        {"x": BRANDS * 5, "y": RNG.integers(1, 4, 40)},
        {"x": ["poor", "average", "good"] * 9, "y": [1, 2, 3] * 8 + [2, 3, 1]},
        {"x": [100, 200, 300] * 3, "y": RNG.normal(size=9), "dose": ["low", "average", "high"] * 3},
        {"x": [0, 100, 300, 400, 200], "y": [1, 4, 7, 9, 4], "dose": [*"abcd", "average"]},
        {"x": range(5), "y": [3, 9, 4, 5, 9], "dog": ["Rex", "Bo", "Min", "Fay", "Max"]},
    ],
)
def test_odd_data_are_data(columns):
    data = pd.DataFrame(columns)
    assert fit("y ~ x", data, family="normal").observed.tolist() == data.y.tolist()


@pytest.mark.parametrize(
    "labels",
    [
        ["1st", "2nd"],
        ["2A", "2B"],
        ["10mg", "20mg", "placebo"],
        ["0", "1", "2", "3+"],
        ["5%", "10%", "15%"],
        ["18-24", "25-34", "65+"],
        [f"{year}{stream}" for year in range(1, 7) for stream in "ABC"],
    ],
)
def test_labels_that_hold_digits_are_categories(labels):
    found = fit("rides ~ arm", BIKES.assign(arm=np.resize(labels, 500))).summary()
    assert found.index[1:-1].tolist() == [f"arm[T.{label}]" for label in sorted(labels)[1:]]


@pytest.mark.parametrize("pattern", ["{:.1f} kg", "{:.0f}%", "€{:.2f}", "USD {:.0f}"])
@pytest.mark.parametrize("rows", [10, 500])
def test_many_values_with_a_unit_are_numbers_stored_as_text(pattern, rows):
    with pytest.raises(ValueError, match=r"'x' holds text.*bl\.read_table.*C\(x\)"):
        fit("rides ~ x", BIKES.assign(x=BIKES.humidity.map(pattern.format))[:rows])


@pytest.mark.parametrize("rename", [str.upper, str.title, " {} ".format, "{}\xa0".format])
def test_a_name_may_differ_in_case_and_outer_spaces(rename):
    formula, data = "np.log(rides) ~ center(temp_feel) + (1 | month)", BIKES.rename(columns=rename)
    found, expected = fit(formula, data), fit(formula, BIKES)
    pd.testing.assert_frame_equal(found.summary(), expected.summary())
    pd.testing.assert_frame_equal(found.predict(BIKES[:3]), expected.predict(data[:3]))


def test_a_name_that_matches_two_columns_must_be_exact():
    data = BIKES.rename(columns={"temp_feel": "Temp", "humidity": "TEMP"})
    assert fit("rides ~ Temp", data).draws("Temp").mean() == pytest.approx(82, abs=1)
    with pytest.raises(ValueError, match=r"More than one column.*'Temp', 'TEMP'"):
        fit("rides ~ temp", data)


def test_another_librarys_table_gets_its_conversion():
    class DataFrame:
        to_pandas = BIKES.copy

    with pytest.raises(TypeError, match=r"data\.to_pandas\(\)"):
        fit("rides ~ 1", DataFrame())
    with pytest.raises(TypeError, match=r"new\.to_pandas\(\)"):
        fit("rides ~ 1", BIKES).predict(DataFrame())


def test_offsets_and_trials_come_from_the_new_rows():
    data = pd.DataFrame({"y": [12, 19, 33, 38], "n": [100, 200, 300, 400]})
    for model in (
        fit("y ~ offset(np.log(n))", data, family="poisson"),
        fit("y ~ 1", data, family="binomial", trials="n"),
    ):
        predicted = model.predict(pd.DataFrame({"n": [1000, 10]}), kind="mean")["mean"]
        assert predicted.tolist() == pytest.approx([102, 1.02], rel=0.02)
        with pytest.raises(ValueError, match="no column 'n'"):
            model.predict(pd.DataFrame({"m": [10]}))
