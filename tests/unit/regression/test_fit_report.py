"""A fit's summary, its report, its warnings and its progress bar."""

import re
import subprocess
import sys
from dataclasses import replace
from html import unescape

import arviz as az
import numpy as np
import pytest

import bayeslib as bl
from bayeslib.regression.engines import progress

PIGS, SLOPES = bl.load_pigs(), "weight ~ week + (1 + week | id)"


@pytest.fixture(scope="module")
def fit():
    return bl.regress(SLOPES, PIGS, draws=4000, seed=1)


def test_the_summary_is_the_one_that_arviz_gives(fit):
    table = fit.summary(level=0.9)
    theirs = az.summary(fit.to_arviz(), ci_prob=0.9, ci_kind="eti", round_to="none")
    assert table.columns.tolist() == ["mean", "sd", "5%", "95%", "mcse", "ess_bulk", "r_hat"]
    assert table.index.tolist()[3:] == ["sd(Intercept|id)", "sd(week|id)", "cor(Intercept,week|id)"]
    same = ["mean", "sd", "eti90_lb", "eti90_ub", "mcse_mean", "ess_bulk", "r_hat"]
    assert table.to_numpy() == pytest.approx(theirs[same].to_numpy(), rel=1e-4)
    assert theirs["ess_tail"].min() > 8000


def test_draws_are_flat_copies_and_unknown_names_are_refused(fit):
    fit.draws("week")[:] = 0
    assert fit.draws("week").shape == (16_000,)
    centred = fit.draws("Intercept") + 5 * fit.draws("week")
    assert fit.draws("Intercept_centered") == pytest.approx(centred)
    assert centred.mean() == pytest.approx(PIGS["weight"].mean(), abs=0.05)
    for method in [fit.draws, fit.prior]:
        with pytest.raises(ValueError, match=r"'Week'.*'Intercept', 'week', 'sigma'"):
            method("Week")


def test_text_and_html_reports_hold_the_same_numbers(fit):
    assert repr(fit).splitlines()[:4] == [
        f"Formula: {SLOPES}",
        "Family: normal, identity link; coefficients are in the response's units",
        "Data: 432 rows in 48 groups (id)",
        "Sampler: NumPy, 4 chains of 4000 draws",
    ]
    assert repr(fit).endswith(bl.round_table(fit.summary()).to_string())
    assert unescape(re.sub("<[^>]*>", " ", fit._repr_html_())).split() == repr(fit).split()


def test_names_stay_text_in_html():
    data = PIGS.rename(columns={"week": "<b>week", "id": "<i>"})
    html = bl.regress("weight ~ `<b>week` + (1 | `<i>`)", data, seed=1)._repr_html_()
    assert "<b>" not in html
    assert "<i>" not in html
    assert html.count("&lt;b&gt;week") == 2


def test_too_few_draws_are_reported_in_a_warning_and_in_the_report():
    with pytest.warns(UserWarning) as caught:
        short = bl.regress("weight ~ week", PIGS, draws=20, chains=1, seed=1)
    message = "The effective sample size is below 400 for Intercept, week, sigma: try more draws."
    assert message in [str(warning.message) for warning in caught]
    assert f"Problem: {message}" in repr(short)


def test_chains_that_disagree_and_divergences_are_reported(fit):
    apart = {"sigma": fit.draws("sigma") + np.repeat([0, 0, 0, 0.03], 4000)}
    diverging = np.arange(16_000).reshape(4, -1) == 5
    broken = replace(fit, _draws=replace(fit._draws, own=apart, diverging=diverging))
    assert fit.problems == []
    assert broken.problems[0].startswith("R-hat is above 1.01 for sigma:")
    assert "divergences" in broken.problems[-1]


@pytest.mark.parametrize(
    ("delay", "disable", "shown"), [(0, "", True), (0, "1", False), (1e6, "", False)]
)
def test_progress_shows_only_for_a_long_fit(delay, disable, shown, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", delay)
    monkeypatch.setenv("TQDM_DISABLE", disable)
    bl.regress(SLOPES, PIGS, seed=1)
    assert ("Sampling" in capsys.readouterr().err) == shown


def test_fitting_loads_neither_pymc_nor_matplotlib():
    script = f"""
import sys, bayeslib as bl
fit = bl.regress({SLOPES!r}, bl.load_pigs(), {{"week": bl.normal(0, 10)}})
repr(fit), fit.predict(bl.load_pigs())
print([name for name in ("pymc", "pytensor", "matplotlib") if name in sys.modules])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == "[]\n"
