"""A group is found by its label, and its effects by their values, however either is spelled."""

import datetime

import numpy as np
import pandas as pd
import pytest

import bayeslib as bl

pytestmark = pytest.mark.filterwarnings("error")

PIGS = bl.load_pigs().eval("phase = week > 4").assign(late=lambda pigs: 1.0 * pigs.phase)
PIGS["stage"] = np.where(PIGS.phase, "late", "early")


def fit(terms, data=PIGS):
    return bl.regress(f"weight ~ {terms}", data, seed=1)


@pytest.mark.parametrize("fixed", ["week", "center(week)", "scale(week)", "poly(week, 1)"])
def test_a_pigs_own_line_however_the_fixed_slope_is_spelled(fixed):
    own = fit(f"{fixed} + (1 + week | id)").group_effects()["mean"][1]
    assert own["week"] == pytest.approx(5.81, abs=0.03)
    assert own["Intercept"] == pytest.approx(19.6, abs=0.15)


@pytest.mark.parametrize(
    ("terms", "columns"),
    [
        ("late:week + (week:late | id)", {"Intercept": 1, "week:late": PIGS.week * PIGS.late}),
        ("stage + (0 + stage | id)", {"stage[early]": 1 - PIGS.late, "stage[late]": PIGS.late}),
        ("0 + stage + (stage | id)", {"Intercept": 1, "stage[T.late]": PIGS.late}),
        ("phase + (0 + phase | id)", {"phase[False]": 1 - PIGS.late, "phase[True]": PIGS.late}),
        ("week + (center(week) | id)", {"Intercept": 1, "center(week)": PIGS.week - 5}),
    ],
)
def test_a_groups_effects_give_its_predictions(terms, columns):
    model = fit(terms)
    own = model.group_effects()["mean"].unstack().loc[PIGS.id].reset_index()
    lines = sum(own[name] * values for name, values in columns.items())
    np.testing.assert_allclose(lines, model.predict(PIGS, kind="mean")["mean"], atol=0.01)


@pytest.mark.parametrize("fixed", ["bs(week, df=4)", "C(week)"])
def test_under_a_curve_a_group_has_deviations_but_no_slope_of_its_own(fixed):
    model = fit(f"{fixed} + (1 + week | id)")
    with pytest.raises(ValueError, match=r"'week' of its own.*deviations=True"):
        model.group_effects()
    assert model.group_effects(deviations=True)["mean"][1, "week"] == pytest.approx(-0.4, abs=0.05)


DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(PIGS.id, "D")
ZONED = DAYS.dt.tz_localize("UTC")


@pytest.mark.parametrize(
    ("labels", "given", "types"),
    [
        (DAYS, "2020-01-02", "str against Timestamp"),
        (DAYS, "02/01/2020", "str against Timestamp"),
        (DAYS, "2 January 2020", "str against Timestamp"),
        (DAYS, datetime.date(2020, 1, 2), "date against Timestamp"),
        (DAYS, ZONED[0], "Timestamp in UTC against Timestamp"),
        (ZONED, DAYS[0].tz_localize("Asia/Tokyo"), "in Asia/Tokyo against Timestamp in UTC"),
        (DAYS.dt.date, DAYS[0], "Timestamp against date"),
        (DAYS.astype(str), DAYS[0], "Timestamp against str"),
        (PIGS.id.map(lambda n: pd.Period("2019-12") + n), "2020-01", "str against Period"),
        (PIGS.id, "001", "str against int"),
        (PIGS.id, " 1.00", "str against int"),
        (PIGS.id.map("{:03}".format), 1, "int against str"),
        (PIGS.id.map("pig {}".format), "Pig 1 ", "str against str"),
    ],
)
def test_a_known_group_in_another_form_is_not_taken_for_a_new_one(labels, given, types):
    model = fit("week + (1 | id)", PIGS.assign(id=labels))
    with pytest.raises(ValueError, match=types):
        model.predict(pd.DataFrame({"id": [given], "week": 5}))


@pytest.mark.parametrize(
    ("labels", "given"),
    [
        (ZONED, ZONED.dt.tz_convert("Asia/Tokyo")),
        (DAYS, DAYS.astype("datetime64[s]")),
        (PIGS.id / 10, (PIGS.id / 10).astype("float32")),
        ((PIGS.id / 10).astype("float32"), PIGS.id / 10),
    ],
)
def test_the_same_value_in_another_dtype_is_that_group(labels, given):
    model = fit("week + (1 | id)", PIGS.assign(id=labels))
    found, expected = (model.predict(PIGS.assign(id=ids)[::8]) for ids in (given, labels))
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize(("labels", "given"), [(PIGS.id, "new"), (DAYS, DAYS.min().replace(1999))])
def test_any_other_label_is_a_new_group(labels, given):
    model = fit("week + (1 | id)", PIGS.assign(id=labels))
    new = pd.DataFrame({"id": [given], "week": 5})
    assert model.predict(new, kind="mean")["sd"].item() == pytest.approx(4, abs=0.4)


def schools():
    rng = np.random.default_rng(1)
    school, room = np.arange(240) // 30, np.arange(240) // 10
    weight = rng.normal(0, 2, 8)[school] + rng.normal(0, 2, 24)[room] + rng.normal(0, 0.3, 240)
    return pd.DataFrame({"weight": weight, "school": school, "class": room % 3, "room": room})


def test_classes_are_distinct_between_schools():
    data = schools()
    model = fit("(1 | school/class)", data)
    assert len(model.group_effects(group="school:class")) == 24
    expected = data.groupby("room").weight.transform("mean")
    np.testing.assert_allclose(model.predict(data, kind="mean")["mean"], expected, atol=0.05)


@pytest.mark.parametrize(
    "terms",
    [
        "(1 | school) + (1 | school)",
        "(1 | school) + (0 + room | School)",
        "(1 | school) + (1 | school/class)",
        "(1 | school:class) + (1 | class:school)",
        "(1 | school:class) + (1 | room)",
    ],
)
def test_the_same_grouping_twice(terms):
    with pytest.raises(ValueError, match="same grouping"):
        fit(terms, schools())


def test_a_new_class_in_a_known_school_gets_that_schools_effect_and_a_fresh_one():
    model = fit("(1 | school/class)", schools())
    new = pd.DataFrame({"school": [0, 0, 1], "class": 9})
    school = model.group_effects(group="school")["mean"].to_numpy()
    draws = model.predict_draws(new, kind="mean")
    assert draws.mean(axis=0) == pytest.approx(school[[0, 0, 1]], abs=0.15)
    assert draws[:, 2].std() > model.draws("sd(Intercept|school:class)").mean()
    np.testing.assert_array_equal(draws[:, 0], draws[:, 1])
    assert abs(np.corrcoef(draws[:, 0], draws[:, 2])[0, 1]) < 0.15
