import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bayeslib as bl

VALID = {
    bl.beta_binomial: {"a": 4, "b": 12, "y": 20, "n": 200},
    bl.normal_normal: {"prior_mean": 0, "prior_sd": 4000, "sigma": 500, "y_bar": 9999.2, "n": 10},
    bl.gamma_poisson: {"shape": 3, "rate": 1, "sum_y": 11, "n": 4},
}
LOG_LIKELIHOODS = {
    bl.beta_binomial: lambda pi: stats.binom.logpmf(20, 200, pi),
    bl.normal_normal: lambda mu: stats.norm.logpdf(9999.2, mu, 500 / math.sqrt(10)),
    bl.gamma_poisson: lambda rate: stats.poisson.logpmf(11, 4 * rate),
}
positive = st.floats(0.01, 1000)
counts = st.integers(0, 1000)


@pytest.mark.parametrize("model", VALID)
def test_posterior_is_proportional_to_prior_times_likelihood(model):
    update = model(**VALID[model])
    points = update.posterior.ppf(np.linspace(0.01, 0.99, 9))
    likelihood = LOG_LIKELIHOODS[model](points)
    assert np.ptp(update.prior.logpdf(points) + likelihood - update.posterior.logpdf(points)) < 1e-9
    assert np.ptp(likelihood - update.likelihood.logpdf(points)) < 1e-9


@pytest.mark.parametrize(
    ("model", "cdf_given_parameter"),
    [
        (bl.beta_binomial, lambda y, pi: stats.binom.cdf(y, 7, pi)),
        (bl.normal_normal, lambda y, mu: stats.norm.cdf(y, mu, 500 / math.sqrt(7))),
        (bl.gamma_poisson, lambda y, rate: stats.poisson.cdf(y, 7 * rate)),
    ],
)
def test_predictive_averages_the_likelihood_over_the_posterior(model, cdf_given_parameter):
    update = model(**VALID[model])
    parameters = update.posterior.ppf((np.arange(20_000) + 0.5) / 20_000)
    predictive = update.predictive(n=7)
    for y in predictive.ppf([0.1, 0.5, 0.9]):
        assert predictive.cdf(y) == pytest.approx(
            cdf_given_parameter(y, parameters).mean(), abs=1e-4
        )


@given(positive, positive, counts, counts, counts, counts)
def test_two_batches_of_trials_equal_one(a, b, y1, misses1, y2, misses2):
    first = bl.beta_binomial(a, b, y1, y1 + misses1).posterior
    in_turn = bl.beta_binomial(*first.args, y2, y2 + misses2).posterior
    at_once = bl.beta_binomial(a, b, y1 + y2, y1 + y2 + misses1 + misses2).posterior
    assert in_turn.args == pytest.approx(at_once.args)


@given(st.floats(-1e6, 1e6), positive, positive, st.floats(-1e6, 1e6), counts)
def test_normal_precisions_add_and_weigh_the_means(prior_mean, prior_sd, sigma, y_bar, n):
    posterior = bl.normal_normal(prior_mean, prior_sd, sigma, y_bar, n).posterior
    weights = [prior_sd**-2, n / sigma**2]
    assert 1 / posterior.var() == pytest.approx(sum(weights))
    expected = np.average([prior_mean, y_bar], weights=weights)
    assert posterior.mean() == pytest.approx(expected, abs=1e-6)


@given(st.floats(0.01, 0.999))
def test_interval_has_equal_tails(level):
    update = bl.gamma_poisson(**VALID[bl.gamma_poisson])
    lower, upper = update.interval(level)
    tails = [update.posterior.cdf(lower), update.posterior.sf(upper)]
    assert tails == pytest.approx([(1 - level) / 2] * 2)


@pytest.mark.parametrize(
    ("update", "mode"),
    [
        (bl.beta_binomial(4, 12, 0, 0), 3 / 14),
        (bl.beta_binomial(0.5, 3, 0, 0), 0),
        (bl.beta_binomial(3, 0.5, 0, 0), 1),
        (bl.beta_binomial(1, 3, 0, 0), 0),
        (bl.beta_binomial(1, 0.5, 0, 0), 1),
        (bl.beta_binomial(1, 1, 0, 0), math.nan),
        (bl.beta_binomial(0.5, 0.5, 0, 0), math.nan),
        (bl.beta_binomial(0.2, 0.7, 0, 0), math.nan),
        (bl.gamma_poisson(0.5, 2, 0, 0), 0),
        (bl.gamma_poisson(3, 4, 0, 0), 0.5),
        (bl.normal_normal(7, 2, 1, 99, 0), 7),
    ],
)
def test_mode_and_no_data_leaves_the_prior(update, mode):
    table = update.summary()
    assert table.loc["prior", "mode"] == pytest.approx(mode, nan_ok=True)
    np.testing.assert_array_equal(table.loc["prior"], table.loc["posterior"])
    assert (update.prior.args, update.prior.kwds) == (update.posterior.args, update.posterior.kwds)


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        *[(model, name, math.nan) for model, valid in VALID.items() for name in valid],
        *[(model, "n", value) for model in VALID for value in (-1, 250.5, "10", [10], math.inf)],
        (bl.beta_binomial, "y", 201),
        (bl.beta_binomial, "y", -1),
        (bl.beta_binomial, "y", 0.1),
        (bl.beta_binomial, "a", 0),
        (bl.normal_normal, "prior_sd", 0),
        (bl.normal_normal, "sigma", -500),
        (bl.gamma_poisson, "rate", 0),
        (bl.gamma_poisson, "sum_y", 2.5),
    ],
)
def test_bad_arguments_are_named(model, name, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name} must"):
        model(**VALID[model] | {name: value})


def test_other_bad_arguments_are_named():
    update = bl.beta_binomial(**VALID[bl.beta_binomial])
    with pytest.raises(ValueError, match=r"level must .* write 0\.95"):
        update.interval(95)
    with pytest.raises(ValueError, match="n must"):
        update.predictive(0)
    with pytest.raises(ValueError, match="sum_y must be 0 when n is 0"):
        bl.gamma_poisson(3, 1, sum_y=2, n=0)


def test_an_update_displays_as_its_summary():
    update = bl.beta_binomial(a=4, b=12, y=np.int64(20), n=200.0)
    assert list(update.summary()) == ["a", "b", "mean", "mode", "var", "sd"]
    assert "<th>posterior</th>" in update._repr_html_()
    assert "192" in repr(update)
