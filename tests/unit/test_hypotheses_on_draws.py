"""From draws, a test gives a figure within its stated error, or a bound that holds."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

import bayeslib as bl
from bayeslib.probabilities import claim_odds

pytestmark = pytest.mark.filterwarnings("ignore:The draws can't resolve")

NORMAL, WIDE = stats.norm(), stats.norm(0, 3)
TESTS = {
    "greater": lambda posterior, at, prior: bl.one_sided_test(posterior, at, prior=prior),
    "less": lambda posterior, at, prior: bl.one_sided_test(
        posterior, at, prior=prior, alternative="less"
    ),
    "rope": lambda posterior, at, prior: bl.rope_test(posterior, at, at + 0.5, prior=prior),
    "point": lambda posterior, at, prior: bl.point_null_test(posterior, at, prior=prior),
}


def chain(seed, correlation=0.0, size=4000):
    """Return standard Normal draws, each correlated with the last."""
    noise = np.random.default_rng(seed).normal(size=size + 500)
    return signal.lfilter([math.sqrt(1 - correlation**2)], [1, -correlation], noise)[500:]


def is_honest(test, exact):
    miss, room = test.log_bayes_factor - exact, 3 * test.mcse
    return {None: abs(miss) <= room, "at least": miss <= room, "at most": miss >= -room}[test.bound]


@pytest.mark.parametrize("name", TESTS)
@pytest.mark.parametrize("sampled", ["posterior", "prior", "both"])
@pytest.mark.parametrize("correlation", [0, 0.9])
def test_results_are_honest_from_the_centre_to_beyond_the_draws(name, sampled, correlation):
    honest = []
    for seed, at in enumerate(np.linspace(-12, 12, 41)):
        posterior = NORMAL if sampled == "prior" else chain(seed, correlation)
        prior = WIDE if sampled == "posterior" else 3 * chain(seed + 100, correlation)
        test = TESTS[name](posterior, at, prior)
        assert 0 <= test.posterior_prob <= 1
        assert 0 <= test.prior_prob <= 1
        assert not math.isnan(test.bayes_factor)
        honest.append(is_honest(test, TESTS[name](NORMAL, at, WIDE).log_bayes_factor))
    assert honest.count(False) <= 1


@pytest.mark.parametrize("name", ["greater", "rope", "point"])
@pytest.mark.parametrize("correlation", [0, 0.9])
def test_the_stated_error_is_the_spread_over_seeds(name, correlation):
    tests = [TESTS[name](chain(seed, correlation), 1, WIDE) for seed in range(80)]
    assert {test.bound for test in tests} == {None}
    spread = np.std([test.log_bayes_factor for test in tests])
    assert np.median([test.mcse for test in tests]) == pytest.approx(spread, rel=0.3)


@pytest.mark.parametrize("in_null", [0, 1, 9])
def test_a_few_draws_in_the_null_give_a_bound_and_say_so(in_null):
    draws = np.abs(chain(0))
    draws[200 : 400 * in_null : 400] *= -1
    with pytest.warns(UserWarning, match="a bound") as caught:
        test = bl.one_sided_test(draws, 0, prior=WIDE)
    assert [warning.filename for warning in caught] == [__file__]
    assert test.bound == "at least"
    highest = stats.binomtest(in_null, 4000).proportion_ci(0.98).high
    assert test.bayes_factor == pytest.approx(1 / highest - 1, rel=0.15)
    assert f"Bayes factor for the alternative: at least {test.bayes_factor:#.4g}" in repr(test)
    assert "at most 0.00" in repr(test)


def test_autocorrelation_weakens_a_bound():
    free, sticky = (bl.one_sided_test(chain(0, each), -6) for each in (0, 0.95))
    assert sticky.posterior_odds < free.posterior_odds / 5


def test_a_bound_from_the_prior_leaves_the_posterior_a_figure():
    test = bl.one_sided_test(stats.norm(5, 1), 5, prior=chain(0))
    assert (test.bound, test.bounded, test.posterior_prob) == ("at least", ("prior",), 0.5)
    prior_row, posterior_row = repr(test).splitlines()[2:4]
    assert "at most" in prior_row
    assert posterior_row.split() == ["posterior", "0.5000", "0.5000", "1.000"]


def test_two_bounds_in_one_direction_give_no_bayes_factor():
    test = bl.one_sided_test(chain(0), -9, prior=chain(1))
    assert test.posterior_prob > 0.99
    assert (test.bound, test.bayes_factor) == ("at least", 0)
    assert "no limit on the Bayes factor" in repr(test)


@pytest.mark.parametrize(("log_odds", "error"), [(-1, {"bound": "at least"}), (0.1, {"mcse": 0.2})])
def test_no_side_is_named_that_the_draws_leave_in_doubt(log_odds, error):
    printed = repr(bl.HypothesisTest("a = 0", "a ≠ 0", log_odds, 0, **error))
    assert printed.count("neither hypothesis") == 2


@pytest.mark.parametrize("size", [4000, 100_000])
@pytest.mark.parametrize("gap", [1, 2.5, 3.7, 8])
def test_a_point_null_between_two_humps(gap, size):
    draws = chain(1, size=size) + np.random.default_rng(2).choice([-gap, gap], size)
    test = bl.point_null_test(draws, 0, prior=WIDE)
    assert is_honest(test, WIDE.logpdf(0) - NORMAL.logpdf(gap))
    assert (test.bound is None) if gap < 3 else (test.bayes_factor > 5)


@pytest.mark.parametrize("prior", [stats.expon(), stats.laplace(), stats.uniform(-0.01, 1)])
def test_a_point_null_at_an_edge_or_a_cusp_of_the_prior(prior):
    test = bl.point_null_test(NORMAL, 0, prior=prior.rvs(20_000, random_state=0))
    assert is_honest(test, prior.logpdf(0) - NORMAL.logpdf(0))


def test_draws_piled_on_the_value_give_a_bound_for_the_null():
    draws = chain(0) * (chain(1) > 0)
    test = bl.point_null_test(draws, 0, prior=WIDE)
    assert test.bound == "at most"
    assert test.bayes_factor < 0.1


def test_sorted_draws_give_the_same_figure():
    draws = chain(0)
    plain, ordered = bl.one_sided_test(draws, 2), bl.one_sided_test(np.sort(draws), 2)
    assert (ordered.posterior_prob, ordered.bound) == (plain.posterior_prob, None)


def test_chains_that_disagree_widen_the_error():
    holds = np.random.default_rng(0).random((4, 1000)) < [[0.3], [0.3], [0.7], [0.7]]
    assert claim_odds(holds).mcse > 5 * claim_odds(holds.T.reshape(4, -1)).mcse


@given(st.lists(st.booleans(), min_size=1, max_size=200))
def test_a_claim_and_its_opposite_mirror_each_other(flags):
    holds = np.array([*flags, *flags, True])
    claim, opposite = claim_odds(holds), claim_odds(~holds)
    assert math.isfinite(claim.log)
    assert (claim.log, claim.mcse) == pytest.approx((-opposite.log, opposite.mcse))
    assert {claim.bound, opposite.bound} in ({None}, {"at least", "at most"})
