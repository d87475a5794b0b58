"""What `Fit.report` says, and what it must never say."""

import re

import numpy as np
import pytest
from planted_faults import simulate

import bayeslib as bl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CLEAN = simulate("normal", None, 200, False, seed=1).rename(columns={"z": "unused"})
ALL_IS_WELL = "flagged nothing"


def test_a_clean_fit():
    fit = bl.regress("y ~ x", CLEAN, seed=1)
    report, slope = fit.report(level=0.9), fit.draws("x")
    quoted = re.search(r"mean y differed by (\S+) \((\S+) to (\S+)\) per unit of x\.", report)
    expected = [slope.mean(), *np.quantile(slope, [0.05, 0.95])]
    np.testing.assert_allclose(np.array(quoted.groups(), float), expected, atol=0.05 * slope.std())
    for part in ["Normal regression, y ~ x, to 200 rows", "4,000 draws", "90% equal", ALL_IS_WELL]:
        assert part in report
    assert "unused" not in report and "caution" not in report and "\n" not in report


@pytest.mark.parametrize(
    ("formula", "options", "admission"),
    [
        ("y ~ x", {"priors": {"x": bl.normal(1.5, 0.25)}}, "on 'x' is in sharp conflict"),
        ("y ~ x", {"draws": 20}, "The effective sample size is below 400"),
        ("I(x > 0) ~ copy", {"family": "bernoulli"}, "The prior decides the size of"),
        ("np.exp(y) ~ x", {}, "flagged skew"),
    ],
)
def test_it_owns_up(formula, options, admission):
    report = bl.regress(formula, CLEAN.assign(copy=CLEAN.x), seed=1, **options).report()
    assert admission in report and report.endswith("read with caution.")
    assert ALL_IS_WELL not in report
    assert ("no R-hat was above" in report) == ("draws" not in options)


def test_rows_left_out_a_typed_prior_and_a_known_sigma():
    table = CLEAN.assign(x=CLEAN.x.mask(CLEAN.index < 7))
    report = bl.regress("y ~ x", table, {"x": bl.normal(0, 3)}, sigma=1, seed=1).report()
    assert "to 193 rows" in report and "7 of 200 rows" in report
    assert "the prior normal(mean=0, sd=3) for x." in report and "known, at 1." in report


def test_an_interacting_flag_is_reported_on_average_and_not_at_zero():
    table = CLEAN.assign(iq=100 + 15 * CLEAN.x, school=CLEAN.unused > 0)
    table["y"] += table.school * (3 + (table.iq - table.iq.mean()) / 2) - CLEAN.unused / 2
    report = bl.regress("y ~ iq * school", table, seed=1).report()
    quoted = re.search(r"by (\S+) \([^)]*\) for school = True against False", report)
    assert float(quoted[1]) == pytest.approx(3, abs=0.5)


def test_groups_and_the_populations_slope():
    report = bl.regress("weight ~ week + (1 + week | id)", bl.load_pigs(), seed=1).report()
    assert "432 rows in 48 groups of id" in report and "sd(week|id) was 0.6" in report
    assert "the population coefficient of week was 6.2" in report


def test_a_rate_alone():
    options = {"family": "binomial", "trials": "at_bats", "seed": 1}
    report = bl.regress("hits ~ 1", bl.load_batting(), **options).report()
    assert "the probability of hits per trial was 0.26" in report
