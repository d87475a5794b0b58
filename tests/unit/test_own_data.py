"""Chapter 8's own cells on data that the book does not use, with only the first cell changed."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import bayeslib as bl

# That notice is from the workbook reader to pandas, and Python hides it from users.
pytestmark = pytest.mark.filterwarnings("error", "ignore:The default load_merged_cells")

CHAPTER = nbformat.read(Path(__file__).parents[2] / "lectures/08_your_own_data.ipynb", 4)
SETTINGS, *STEPS = [cell.source for cell in CHAPTER.cells if cell.cell_type == "code"]
PIGS, WELLS, SAVING = re.findall(
    r"(?s)```python\n(.*?)```", "".join(c.source for c in CHAPTER.cells)
)


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Run the first cell, change what it sets, and run the cells after it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(bl, "setup_notebook", lambda: None)
    # Drawing is what would trip on a name that looks like mathematics.
    monkeypatch.setattr(plt, "show", lambda: (plt.gcf().draw_without_rendering(), plt.close()))

    def run(code="", **settings):
        names = {}
        exec(f"{SETTINGS}\n{code}", names)
        assert set(settings) <= set(names)
        names.update(settings)
        for step in STEPS:
            exec(step, names)
        return names

    return run


def shipped(name):
    return getattr(sm.datasets, name).load_pandas().data


def assert_near(found, expected, errors, share=0.2):
    assert np.all(np.abs(np.asarray(found) - expected) < share * errors)


def test_the_cells_are_short():
    assert max(len(cell.splitlines()) for cell in [SETTINGS, *STEPS]) <= 10


def test_card_spending_logged_from_a_german_file(run):
    cards = shipped("ccard").rename(columns={"INCOME": "Income, $10,000s ($)"})
    cards.to_csv("cards.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    formula = "np.log(AVGEXP) ~ `Income, $10,000s ($)` + OWNRENT"
    new = {"Income, $10,000s ($)": [4], "OWNRENT": [1]}
    names = run(FILE="cards.csv", FORMULA=formula, CLAIM="OWNRENT > 0", NEW=new)
    squares = smf.ols("np.log(AVGEXP) ~ INCOME + OWNRENT", shipped("ccard")).fit()
    expected = squares.get_prediction(names["new"].assign(INCOME=4)).conf_int(obs=True)
    np.testing.assert_allclose(names["predictions"].iloc[:, 2:], np.exp(expected), rtol=0.05)
    assert "the mean AVGEXP differed" in names["report"]


def test_votes_as_two_labels_from_a_workbook(run):
    votes = shipped("anes96")
    votes.assign(vote=votes.vote.map({0: "Clinton", 1: "Dole"})).to_excel("votes.xlsx", index=False)
    formula, new = "vote ~ selfLR + age + income", {"selfLR": [4], "age": [40], "income": [15]}
    names = run(FILE="votes.xlsx", FORMULA=formula, FAMILY="bernoulli", CLAIM="age > 0", NEW=new)
    logit = smf.logit(formula, votes).fit(disp=0)
    assert_near(
        names["effects"]["mean"], logit.get_margeff().margeff, logit.get_margeff().margeff_se
    )
    assert names["predictions"]["mean"].item() == pytest.approx(
        logit.predict(names["new"]).item(), abs=0.005
    )
    assert "the probability of vote = Dole differed" in names["report"]


def test_visits_to_the_doctor_as_counts(run):
    visits = shipped("randhie")[::20]
    visits.to_csv("visits.tsv", sep="\t", index=False)
    formula, new = "mdvis ~ lncoins + idp + disea", {"lncoins": [0], "idp": [1], "disea": [10]}
    names = run(FILE="visits.tsv", FORMULA=formula, FAMILY="poisson", CLAIM="idp < 0", NEW=new)
    expected = smf.poisson(formula, visits).fit(disp=0).get_margeff(dummy=True)
    assert_near(names["effects"]["mean"], expected.margeff, expected.margeff_se)
    assert "flagged overdispersion and excess zeros" in names["report"]


def test_pupils_above_the_median_as_successes(run):
    schools = shipped("star98").assign(pupils=lambda table: table.NABOVE + table.NBELOW)
    schools.to_csv("schools.csv", index=False)
    family = {"FAMILY": "binomial", "TRIALS": "pupils"}
    new = {"LOWINC": [50], "PTRATIO": [22], "pupils": [1000]}
    formula = "NABOVE ~ LOWINC + PTRATIO"
    names = run(FILE="schools.csv", FORMULA=formula, CLAIM="LOWINC < 0", NEW=new, **family)
    glm = smf.glm(
        "NABOVE + NBELOW ~ LOWINC + PTRATIO", schools, family=sm.families.Binomial()
    ).fit()
    assert names["predictions"]["mean"].item() == pytest.approx(
        1000 * glm.predict(names["new"])[0], abs=0.5
    )
    assert "flagged overdispersion" in names["report"]


def test_firms_as_groups(run):
    firms = shipped("grunfeld")
    firms.to_csv("firms.csv", index=False)
    new = {"value": [500, 500], "capital": [100, 100], "firm": ["IBM", "a new firm"]}
    formula = "invest ~ value + capital + (1 | firm)"
    names = run(FILE="firms.csv", FORMULA=formula, CLAIM="capital > value", NEW=new)
    mixed = smf.mixedlm("invest ~ value + capital", firms, groups="firm").fit()
    assert_near(
        names["effects"]["mean"], mixed.fe_params.to_numpy()[1:], mixed.bse_fe.to_numpy()[1:]
    )
    known, unknown = names["predictions"]["sd"]
    assert unknown > 1.5 * known and names["test"].posterior_prob > 0.999
    assert names["checks"].loc[["uneven spread", "serial correlation"], "flagged"].all()


def test_a_mean_alone(run):
    names = run(FORMULA="rides ~ 1", CLAIM="Intercept > 3000", NEW={})
    assert "the mean rides was 348" in names["report"]


@pytest.mark.parametrize(("code", "least"), [(PIGS, 0.95), (WELLS, 0.999)], ids=["pigs", "wells"])
def test_the_settings_in_the_text(run, code, least):
    assert run(code)["test"].posterior_prob > least


def test_saving_as_the_text_says(run):
    names = run()
    exec(SAVING, names)
    saved = names["saved"].posterior["beta"].sel(term="temp_feel")
    np.testing.assert_array_equal(saved.to_numpy().ravel(), names["fit"].draws("temp_feel"))
    names["saved"].close()
