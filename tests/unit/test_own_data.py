"""Chapter 8's own cells, run on other models and on files as people save them."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest

import bayeslib as bl
from bayeslib.datasets import DATA_DIR

pytestmark = pytest.mark.filterwarnings("error")

CHAPTER = nbformat.read(Path(__file__).parents[2] / "lectures/08_your_own_data.ipynb", 4)
SETTINGS, *STEPS = [cell.source for cell in CHAPTER.cells if cell.cell_type == "code"]
UP_TO_THE_FIT = STEPS[: 1 + next(i for i, step in enumerate(STEPS) if "bl.regress(" in step)]
(PIG_SETTINGS,) = re.findall(r"(?s)```python\n(.*?)```", "".join(c.source for c in CHAPTER.cells))

# Every fourth day keeps the files small, and still has counts on both sides of 1,000.
BIKES = pd.read_csv(DATA_DIR / "bikes.csv")[::4][["season", "weekend", "temp_feel", "rides"]]
CLEAN = BIKES.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines(keepends=True)
BODY = "".join(LINES)
GERMAN = BIKES.assign(rides=[f"{count:_}".replace("_", ".") for count in BIKES.rides])
ACCENTED = CLEAN.replace("summer", "sûmmer")


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Run the first cell, change its settings, and run the cells after it."""
    monkeypatch.setattr(bl, "setup_notebook", lambda: None)
    # Drawing is what would trip on a name that looks like mathematics.
    monkeypatch.setattr(plt, "show", lambda: (plt.gcf().draw_without_rendering(), plt.close()))

    def run(content=None, steps=UP_TO_THE_FIT, code="", **settings):
        names = {}
        exec(f"{SETTINGS}\n{code}", names)
        if content is not None:
            names["FILE"] = tmp_path / "my data.csv"
            names["FILE"].write_bytes(content if isinstance(content, bytes) else content.encode())
            names["FORMULA"] = "rides ~ temp_feel + weekend + season"
        names.update(settings)
        with plt.rc_context():
            for step in steps:
                exec(step, names)
        return names

    return run


def csv(table, **options):
    return table.to_csv(index=False, **options)


SAME = {
    "Windows, with a byte-order mark": ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
    "spaces after commas": (CLEAN.replace(",", ", "), {}),
    "spaces after names and labels": (
        CLEAN.replace("season", "season ").replace("l,", "l ,", 1),
        {},
    ),
    "quotes": (csv(BIKES, quoting=1), {}),
    "capital flags": (CLEAN.replace("True", "TRUE").replace("False", "FALSE"), {}),
    "empty rows": (HEADER + "\n,,,\n" + BODY + ",,,\n", {}),
    "a comma after each row": (HEADER + BODY.replace("\n", ",\n"), {}),
    "tabs in UTF-16": (
        csv(BIKES, sep="\t").encode("utf-16"),
        {"SEPARATOR": "\t", "ENCODING": "utf-16"},
    ),
    "cp1252": (ACCENTED.encode("cp1252"), {"ENCODING": "cp1252"}),
    "German numbers": (
        csv(GERMAN, sep=";", decimal=","),
        {"SEPARATOR": ";", "DECIMAL": ",", "THOUSANDS": "."},
    ),
    "English thousands": (
        csv(BIKES.assign(rides=BIKES.rides.map("{:,}".format))),
        {"THOUSANDS": ","},
    ),
    "a title": ("Rides\n\n" + CLEAN, {"SKIP_ROWS": 2}),
}


@pytest.mark.parametrize(("content", "settings"), SAME.values(), ids=SAME)
def test_the_same_fit(run, content, settings):
    fitted, clean = run(content, **settings)["fit"], run(CLEAN)["fit"]
    np.testing.assert_allclose(fitted.summary(), clean.summary(), rtol=1e-9)


REFUSED = {
    "semicolons": (csv(BIKES, sep=";"), {}, "';' as its separator"),
    "semicolons and decimal commas": (csv(BIKES, sep=";", decimal=","), {}, "SEPARATOR"),
    "decimal commas": (csv(BIKES, sep=";", decimal=","), {"SEPARATOR": ";"}, "decimal mark"),
    "thousands points": (csv(GERMAN), {}, "thousands separator had been read as a decimal"),
    "thousands points, undeclared": (
        csv(GERMAN, sep=";", decimal=","),
        {"SEPARATOR": ";", "DECIMAL": ","},
        "thousands separator",
    ),
    "decimal points taken for thousands": (
        csv(BIKES, sep=";"),
        {"SEPARATOR": ";", "DECIMAL": ",", "THOUSANDS": "."},
        "64.72625 cannot separate thousands",
    ),
    "decimal commas taken for thousands": (csv(BIKES, decimal=","), {"THOUSANDS": ","}, "64,72625"),
    "thousands commas": (csv(BIKES.assign(rides=BIKES.rides.map("{:,}".format))), {}, "thousands"),
    "a title": ("Rides\n" + CLEAN, {}, "SKIP_ROWS"),
    "a title from a spreadsheet": ("Rides,,,\n" + CLEAN, {}, "title above its header"),
    "row names with no heading": (BIKES.to_csv(index_label=False), {}, "do not split"),
    "one cell too many": (CLEAN + "fall,True,64,7,900\n", {}, "do not split"),
    "capital names": (HEADER.upper() + BODY, {}, "Did you mean 'RIDES'"),
    "a capital label": (CLEAN.replace("fall", "Fall", 1), {}, "'Fall', 'fall'"),
    "a repeated header": (CLEAN + CLEAN, {}, "header seems to be repeated"),
    "totals": (CLEAN + f"Total,False,{BIKES.temp_feel.sum()},{BIKES.rides.sum()}\n", {}, "totals"),
    "NA for a number": (CLEAN + "fall,True,NA,900\n", {}, "'NA' in row 125.*missing value"),
    "NA for a flag": (CLEAN + "fall,NA,64,900\n", {}, "'NA' beside True and False"),
    "cp1252": (ACCENTED.encode("cp1252"), {}, "ENCODING"),
    "UTF-16": (CLEAN.encode("utf-16"), {}, "ENCODING"),
}


@pytest.mark.parametrize(("content", "settings", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_message_that_names_the_cause(run, content, settings, cause):
    with pytest.raises(ValueError, match=cause):
        run(content, **settings)


def test_na_is_a_label_until_it_is_declared_missing(run):
    content = CLEAN.replace("winter", "NA")
    with pytest.warns(UserWarning, match="'NA' counts as a label"):
        assert "Data: 125 rows" in repr(run(content)["fit"])
    winters = (BIKES.season == "winter").sum()
    with pytest.warns(UserWarning, match=f"{winters} of 125 rows were dropped"):
        names = run(content, STEPS, MISSING=["NA"], NEW=BIKES[BIKES.season == "fall"][:1])
    assert f"Rows left out for missing values: {winters}." in names["report"]


def test_the_pig_settings_in_the_text(run):
    names = run(steps=STEPS, code=PIG_SETTINGS)
    assert names["summary"].loc["week", "mean"] == pytest.approx(6.21, abs=0.01)
    known, unknown = names["predictions"]["sd"]
    assert unknown > 3 * known
    assert names["checks"].loc["serial correlation", "flagged"]
    assert "beyond the observed range" not in " ".join(names["report"])


def simulated(response):
    rng = np.random.default_rng(8)
    x, noise = rng.uniform(0, 2, 600), rng.normal(size=600)
    return csv(pd.DataFrame({"x": x, "y": response(x, noise)}))


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        (lambda x, noise: x + noise, None),
        (lambda x, noise: x + np.exp(noise), "skew"),
        (lambda x, noise: x + noise**3, "non-Normal tails"),
        (lambda x, noise: x + noise + np.roll(noise, 1), "serial correlation"),
        (lambda x, noise: 5 * x + x * noise, "uneven spread"),
        (lambda x, noise: 2 * x**2 + noise, "curvature"),
    ],
)
def test_the_report_names_a_planted_fault(run, response, fault):
    new = pd.DataFrame({"x": [3]})
    names = run(simulated(response), STEPS, FORMULA="y ~ x", TERM="x", THRESHOLD=0, NEW=new)
    report = " ".join(names["report"])
    assert (fault or "no clear fault") in report
    assert "greater than 0 was above 0.99" in report
    assert "beyond the observed range of x" in report


def test_a_mean_alone_with_a_prior_and_the_other_tail(run):
    names = run(
        CLEAN,
        STEPS,
        FORMULA="rides ~ 1",
        PRIORS={"Intercept": bl.normal(3000, 2000)},
        TERM="Intercept",
        ALTERNATIVE="less",
        THRESHOLD=BIKES.rides.mean() + BIKES.rides.sem(),
        NEW=pd.DataFrame(index=[0]),
    )
    assert names["share"] == pytest.approx(0.85, abs=0.03)
    assert "normal(mean=3000, sd=2000) for Intercept" in " ".join(names["report"])


def test_names_and_labels_stay_text(run):
    price = r"price $\x$ <b>"
    table = BIKES.rename(columns={"temp_feel": price}).replace("fall", r"$\fall$")
    formula = f"np.log(rides) ~ `{price}` + season"
    names = run(csv(table), STEPS, FORMULA=formula, TERM=price, NEW=table[[price, "season"]][:1])
    assert f"The posterior mean for {price} was 0.0" in " ".join(names["report"])
