"""`fit.test`: how claims are read, and their Bayes factors against quadrature and closed forms."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from regression_cases import simulate_groups
from scipy import integrate, stats

import bayeslib as bl

pytestmark = pytest.mark.filterwarnings("error")

ASPIRIN = pd.DataFrame({"attacks": [104, 189], "n": [11_037, 11_034], "aspirin": [1, 0]})
TRT1, TRT2 = "group[T.trt1]", "group[T.trt2]"


def normals(**priors):
    return {name: bl.normal(*arguments) for name, arguments in priors.items()}


MODELS = {
    "bikes": (
        "rides ~ temp_feel + weekend",
        bl.load_bikes(),
        normals(Intercept=(0, 5000), temp_feel=(0, 100), weekend=(0, 1000))
        | {"sigma": bl.exponential(1 / 1500)},
        {},
    ),
    "plants": (
        "weight ~ group",
        bl.load_plants(),
        normals(Intercept=(5, 2), **{TRT1: (0, 1), TRT2: (0, 1)}) | {"sigma": bl.exponential(1)},
        {},
    ),
    "wells": (
        "switch ~ dist + arsenic",
        bl.load_wells(),
        normals(Intercept=(0, 2), dist=(0, 0.02), arsenic=(0, 1)),
        {"family": "bernoulli"},
    ),
    "aspirin": (
        "attacks ~ aspirin",
        ASPIRIN,
        normals(Intercept=(-4, 2), aspirin=(0, 1)),
        {"family": "binomial", "trials": "n"},
    ),
}
# Natural logs of Bayes factors, by quadrature.
EXACT = {
    "bikes": {
        "temp_feel != 0": 102.111,
        "weekend != 0": 13.579,
        "temp_feel > 0": 108.401,
        "weekend < 0": 18.299,
    },
    "plants": {
        f"{TRT1} != 0": -0.398,
        f"{TRT2} != 0": 0.215,
        "group != 0": 1.447,
        f"{TRT2} != {TRT1}": 2.431,
    },
    "wells": {"dist != 0": 35.973},
    "aspirin": {"aspirin != 0": 10.413},
}


def fitted(name, seed=1):
    *arguments, options = MODELS[name]
    return bl.regress(*arguments, **options, seed=seed)


@pytest.fixture(scope="module")
def plants():
    return fitted("plants")


@pytest.mark.parametrize("name", EXACT)
def test_bayes_factors_are_exact_on_ten_seeds_and_know_their_error(name):
    fits = [fitted(name, seed) for seed in range(10)]
    for claim, exact in EXACT[name].items():
        tests = [fit.test(claim) for fit in fits]
        found = np.array([test.log_bayes_factor for test in tests])
        assert found == pytest.approx(exact, abs=0.05), claim
        assert 0.3 < found.std(ddof=1) / np.mean([test.mcse for test in tests]) < 2.5, claim


KNOWN = simulate_groups([12])
X = np.column_stack([np.ones(12), KNOWN[["x", "z"]]])
COVARIANCE = np.linalg.inv(X.T @ X / 1.5**2 + np.eye(3) / 4)
MEANS = COVARIANCE @ (X.T @ KNOWN["y"] / 1.5**2 + 1 / 4)


@pytest.fixture(scope="module")
def known():
    priors = dict.fromkeys(["Intercept", "x", "z"], bl.normal(1, 2))
    return bl.regress("y ~ x + z", KNOWN, priors, sigma=1.5, seed=1)


@settings(max_examples=30)
@given(
    st.tuples(*[st.sampled_from([-2, -1, 0, 0.5, 1])] * 3).filter(any),
    st.floats(-12, 12),
    st.floats(0.01, 5),
    st.sampled_from([">", "<=", "=", "!=", "between"]),
)
def test_any_linear_claim_has_its_closed_form(known, weights, low, width, sign):
    weights, high = np.array(weights), low + width
    side = "{} * Intercept + x * {} - z * {}".format(*weights * [1, 1, -1])
    test = known.test(f"{low} < {side} < {high}" if sign == "between" else f"{side} {sign} {low}")

    def log_odds(law):
        if sign in ("=", "!="):
            return law.logpdf(low) * (1 if sign == "=" else -1)
        if sign != "between":
            return (law.logsf(low) - law.logcdf(low)) * (1 if sign == ">" else -1)
        inside = integrate.tanhsinh(law.logpdf, low, high, log=True).integral.real
        return inside - np.logaddexp(law.logcdf(low), law.logsf(high))

    prior = stats.norm(weights.sum(), 2 * np.linalg.norm(weights))
    posterior = stats.norm(weights @ MEANS, np.sqrt(weights @ COVARIANCE @ weights))
    assert test.bound is None
    assert test.log_bayes_factor == pytest.approx(log_odds(posterior) - log_odds(prior), abs=0.04)


@pytest.mark.parametrize(
    "claim", ["x > 0.2", "x < 0.001", "x > 9", "x = 0.3", "x + z = 0", "x > z"]
)
@pytest.mark.parametrize("prior", [bl.gamma(2, 2), bl.student_t(3, 0, 1)], ids=repr)
def test_claims_under_other_priors_match_a_grid(claim, prior):
    priors = {"x": prior, "z": bl.student_t(4, 0, 1)}
    test = bl.regress("y ~ 0 + x + z", KNOWN, priors, sigma=3, seed=1).test(claim)

    def log_density(x, z, with_data):
        squares = sum((y - a * x - b * z) ** 2 for y, a, b in KNOWN[["y", "x", "z"]].to_numpy())
        return prior.distribution().logpdf(x) + stats.t.logpdf(z, 4) - with_data * squares / 18

    def log_odds(with_data):
        edges = np.unique(
            np.r_[np.sinh(np.linspace(-11, 11, 1001)) / 300, 0.001, 0.2, np.arange(9, 10, 0.005)]
        )
        grid, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
        x, z = grid[:, None], grid
        mass = np.exp(log_density(x, z, with_data)) * np.outer(widths, widths)
        if "=" in claim:
            line = (0.3, grid) if claim == "x = 0.3" else (grid, -grid)
            return np.log(np.exp(log_density(*line, with_data)) @ widths / mass.sum())
        holds = eval(claim) + 0 * mass + (claim == "x > z") * (x == z) / 2
        return np.log(np.sum(mass * holds) / np.sum(mass * (1 - holds)))

    assert test.log_bayes_factor == pytest.approx(log_odds(1) - log_odds(0), abs=0.06)


@pytest.mark.parametrize("claim", [f"{TRT2} != 0", "group != 0", f"{TRT1} > 0", f"{TRT1} = 9"])
def test_without_a_marginal_likelihood_the_draws_give_a_figure_or_a_true_bound(plants, claim):
    rough = replace(plants, _draws=replace(plants._draws, evidence=None)).test(claim)
    gap = rough.log_bayes_factor - plants.test(claim).log_bayes_factor
    assert (
        gap > 0
        if rough.bound == "at most"
        else gap < 0
        if rough.bound
        else abs(gap) < 3 * rough.mcse
    )
    assert rough.bound or claim != f"{TRT1} = 9"


@pytest.mark.parametrize(
    ("claim", "null", "alternative"),
    [
        ("0 < sigma - 0.5", "sigma is at most 0.5", "sigma is above 0.5"),
        (f"-2*{TRT1} ≥ 1", f"{TRT1} is at least -0.5", f"{TRT1} is below -0.5"),
        (f"{TRT1}<{TRT2}", f"{TRT1} - {TRT2} is at least 0", f"{TRT1} - {TRT2} is below 0"),
        (f"`{TRT2}` == 1e-1", f"{TRT2} differs from 0.1", f"{TRT2} equals 0.1"),
        ("6 > Intercept > 5", "Intercept is not between 5 and 6", "Intercept is between 5 and 6"),
        (
            "group ≠ 0",
            f"{TRT1} equals 0 and {TRT2} equals 0",
            f"{TRT1} differs from 0 or {TRT2} differs from 0",
        ),
    ],
)
def test_the_result_says_both_hypotheses_in_words(plants, claim, null, alternative):
    assert repr(plants.test(claim)).startswith(f"Null: {null}. Alternative: {alternative}.")


def test_an_equalitys_prior_odds_can_be_set(plants):
    for claim, prior in [("group = 0", 0.9), ("group != 0", 0.1)]:
        test = plants.test(claim, prior_null=0.9)
        assert test.prior_prob == pytest.approx(prior)
        assert test.log_bayes_factor == pytest.approx(plants.test(claim).log_bayes_factor)


def test_any_row_of_the_summary_can_be_tested():
    pigs = bl.load_pigs().rename(columns={"week": "week - 1"})
    formula = "weight ~ `week - 1` + I(`week - 1`**2) + (`week - 1` | id)"
    fit = bl.regress(formula, pigs, seed=1)
    for name in [*fit.summary().index, "Intercept_centered"]:
        test = fit.test(f"{name} > {np.quantile(fit.draws(name), 0.3)}")
        assert test.posterior_prob == pytest.approx(0.7, abs=0.03), name


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("height > 0", "names: 'Intercept', 'group'"),
        ("Intercept", "Cannot read"),
        ("Intercept * sigma > 0", "sums and multiples"),
        ("Intercept > 0 and sigma > 1", "Cannot read"),
        ("0 < Intercept > 1", "Cannot read"),
        ("Intercept + sigma > 0", "Only coefficients"),
        ("group > 0", "several coefficients"),
        ("1 < Intercept < 0", "smaller and a larger"),
        ("Intercept > Intercept", "says nothing"),
        ("sigma > 0", "prior settles"),
        ("sigma = 0", "edge of what the prior allows"),
        ("Intercept_centered = 5", r"priors=\{'Intercept_centered': bl.normal\(0, sd\)\}"),
    ],
)
def test_a_claim_that_cannot_be_tested_is_refused(plants, claim, message):
    with pytest.raises(ValueError, match=message):
        plants.test(claim)
