import contextlib
import io
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

import bayeslib as bl

PRIOR, POSTERIOR = stats.beta(4, 12), stats.beta(24, 192)


def draws(distribution, size=200_000):
    return distribution.rvs(size, random_state=1)


def test_one_sided_test_gives_the_lectures_numbers():
    test = bl.one_sided_test(POSTERIOR, 0.15, prior=PRIOR)
    found = [test.posterior_prob, test.posterior_odds, test.prior_prob, test.prior_odds]
    assert found == pytest.approx([0.042867, 0.044787, 0.822655, 4.638733], abs=5e-7)
    assert test.bayes_factor == pytest.approx(0.009655, abs=5e-7)
    assert "The data favour the null" in repr(test)
    assert "parameter &gt; 0.15" in test._repr_html_()


@pytest.mark.parametrize(
    ("y", "n", "expected"),
    [(20, 1000, -98.884265), (900, 1000, 1384.344350), (3000, 100_000, -7984.485813)],
)
def test_far_tails_keep_their_digits(y, n, expected):
    test = bl.one_sided_test(bl.beta_binomial(4, 12, y, n).posterior, 0.15, prior=PRIOR)
    assert test.log_bayes_factor == pytest.approx(expected, abs=1e-6)
    assert f"e{math.floor(expected / math.log(10)):+}" in repr(test)


@given(st.integers(1, 10**6), st.floats(0, 1), st.floats(0.001, 0.999))
def test_any_beta_tail_equals_its_binomial_sum(n, share, threshold):
    y = round(share * n)
    terms = stats.binom.logpmf(np.arange(n + 2), n + 1, threshold)
    test = bl.one_sided_test(stats.beta(y + 1, n - y + 1), threshold)
    expected = logsumexp(terms[: y + 1]) - logsumexp(terms[y + 1 :])
    assert test.log_posterior_odds == pytest.approx(expected, rel=1e-7, abs=1e-6)


@pytest.mark.parametrize("rate", [1e-6, 1, 1e6])
def test_a_far_gamma_tail_equals_its_poisson_sum(rate):
    test = bl.one_sided_test(stats.gamma(50, scale=1 / rate), 5000 / rate)
    assert test.log_posterior_odds == pytest.approx(
        logsumexp(stats.poisson.logpmf(range(50), 5000))
    )


@given(st.floats(-50, 50))
def test_the_two_directions_mirror_each_other(threshold):
    greater, less = (
        bl.one_sided_test(stats.norm(1, 1), threshold, prior=stats.norm(0, 9), alternative=side)
        for side in ("greater", "less")
    )
    assert greater.log_bayes_factor == pytest.approx(-less.log_bayes_factor)
    assert greater.posterior_prob + less.posterior_prob == pytest.approx(1)


@pytest.mark.parametrize(
    ("mean", "sd", "verdict"),
    [(0.4, 0.15, "outside"), (0, 0.02, "inside"), (0.1, 0.1, "undecided")],
)
def test_interval_verdicts(mean, sd, verdict):
    posterior = stats.norm(mean, sd)
    for source in (posterior, np.append(draws(posterior), 9)):
        test = bl.rope_test(source, -0.1, 0.1)
        assert test.verdict == verdict
        assert test.prob_inside == pytest.approx(np.ptp(posterior.cdf([-0.1, 0.1])), abs=0.003)


def test_the_share_inside_is_of_the_whole_posterior():
    test = bl.rope_test(stats.norm(0.4, 0.15), -0.1, 0.1)
    assert test.prob_inside == pytest.approx(0.0223, abs=5e-5)
    assert test.posterior_prob == pytest.approx(1 - test.prob_inside)
    assert (test.prior_prob, test.prior_odds, test.bayes_factor) == (None, None, None)


@pytest.mark.parametrize("side", [-1, 1])
def test_an_interval_far_in_a_tail_keeps_its_digits(side):
    test = bl.rope_test(stats.norm(side * 50, 1), -1, 1)
    assert test.log_posterior_odds == pytest.approx(-stats.norm.logsf(49))


def test_point_null_follows_savage_dickey_and_the_prior_odds():
    test = bl.point_null_test(POSTERIOR, 0.15, prior=PRIOR, prior_null=0.8)
    by_evidence = stats.betabinom.pmf(20, 200, 4, 12) / stats.binom.pmf(20, 200, 0.15)
    assert test.bayes_factor == pytest.approx(by_evidence)
    assert test.posterior_odds == pytest.approx(by_evidence / 4)


@pytest.mark.parametrize(
    ("test", "points"),
    [(bl.one_sided_test, [0.15]), (bl.rope_test, [0.1, 0.2]), (bl.point_null_test, [0.15])],
)
def test_draws_agree_with_exact_distributions(test, points):
    exact = test(POSTERIOR, *points, prior=PRIOR)
    sampled = test(draws(POSTERIOR).reshape(4, -1), *points, prior=pd.Series(draws(PRIOR)))
    assert sampled.bayes_factor == pytest.approx(exact.bayes_factor, rel=0.06)


def test_a_point_null_copes_with_draws_from_a_heavy_tailed_prior():
    exact = bl.point_null_test(stats.norm(1, 1), 0, prior=stats.cauchy())
    sampled = bl.point_null_test(stats.norm(1, 1), 0, prior=draws(stats.cauchy()))
    assert sampled.bayes_factor == pytest.approx(exact.bayes_factor, rel=0.05)


def test_a_result_prints_on_a_windows_pipe():
    test = bl.point_null_test(POSTERIOR, 0.15, prior=PRIOR)
    sided = bl.one_sided_test(POSTERIOR, 0.15)
    assert "parameter ≤ 0.15" in repr(sided)
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding="cp1252")) as pipe:
        print(test, sided, bl.HypothesisTest("β ≥ 0", "β < 0", 0, 0))
    pipe.seek(0)
    printed = pipe.read()
    assert "parameter != 0.15" in printed
    assert "parameter <= 0.15" in printed


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.one_sided_test(POSTERIOR, 15, prior=PRIOR), "threshold must lie inside"),
        (lambda: bl.one_sided_test(draws(POSTERIOR), 0, prior=PRIOR), "threshold .* prior's"),
        (lambda: bl.one_sided_test(POSTERIOR, math.nan), "threshold must be a finite"),
        (lambda: bl.one_sided_test(POSTERIOR, 0.1, alternative=">"), "alternative must"),
        (lambda: bl.one_sided_test([0.1, math.nan], 0.1), "posterior holds NaN"),
        (lambda: bl.one_sided_test([], 0.1), "posterior must"),
        (lambda: bl.one_sided_test(stats.beta, 0.1), "posterior must"),
        (lambda: bl.one_sided_test(stats.norm(0, -1), 0.1), "posterior must be one"),
        (lambda: bl.one_sided_test(np.eye(9)[:, :3], 0.1), "posterior .* one quantity"),
        (lambda: bl.one_sided_test(POSTERIOR, 0.1, prior="flat"), "prior must"),
        (lambda: bl.rope_test(POSTERIOR, 0.25, 0.05), "lower must be below upper"),
        (lambda: bl.rope_test(POSTERIOR, 0.05, 25), "upper must lie inside"),
        (lambda: bl.rope_test(POSTERIOR, 0, 1), "lower must lie inside"),
        (lambda: bl.rope_test(POSTERIOR, 0.05, 0.25, level=95), "level must"),
        (lambda: bl.point_null_test(POSTERIOR, 1.5, prior=PRIOR), "value must lie inside"),
        (lambda: bl.point_null_test([0.1, 0.2], 0.15, prior=PRIOR), "40 different draws"),
        (lambda: bl.point_null_test(POSTERIOR, 0.1, prior=None), "prior is required"),
        (lambda: bl.point_null_test(POSTERIOR, 0.1, prior=PRIOR, prior_null=1), "prior_null must"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
