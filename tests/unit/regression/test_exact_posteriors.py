"""The NumPy sampler against closed forms, grids and the dense Normal density."""

import numpy as np
import pandas as pd
import pytest
from regression_cases import TAILS, assert_matches, exactly, simulate_groups, weighted
from scipy import optimize, special, stats

import bayeslib as bl
from bayeslib.regression.design import build_design
from bayeslib.regression.likelihood import group_statistics
from bayeslib.regression.model import build_model
from bayeslib.regression.posterior import Posterior

pytestmark = pytest.mark.filterwarnings("error")


def grid_posterior(X, y, means, sds, sigma_prior, sigmas):
    """Weigh a grid of σ, and give the Normal posterior of β at each, by the textbook formulas."""
    logs, centres, spreads = [], [], []
    for sigma in sigmas:
        precision = X.T @ X / sigma**2 + np.diag(sds**-2.0)
        centre = np.linalg.solve(precision, X.T @ y / sigma**2 + means / sds**2)
        joint = stats.norm.logpdf(y, X @ centre, sigma).sum()
        joint += stats.norm.logpdf(centre, means, sds).sum()
        logs.append(joint - np.linalg.slogdet(precision)[1] / 2)
        centres.append(centre)
        spreads.append(np.sqrt(np.linalg.inv(precision).diagonal()))
    weights = special.softmax(logs + sigma_prior.logpdf(sigmas))
    return weights, np.array(centres), np.array(spreads)


def mixture(weights, centres, spreads):
    mean = weights @ centres
    sd = np.sqrt(weights @ (spreads**2 + (centres - mean) ** 2))

    def excess(value, tail):
        return weights @ stats.norm.cdf(value, centres, spreads) - tail

    bounds = [optimize.brentq(excess, mean - 9 * sd, mean + 9 * sd, (tail,)) for tail in TAILS]
    return np.r_[mean, sd, bounds]


def assert_matches_grid(fit, names, X, y, sigmas):
    priors = [fit.prior(name) for name in names]
    means, sds = np.array([[prior.mean(), prior.std()] for prior in priors]).T
    weights, centres, spreads = grid_posterior(X, y, means, sds, fit.prior("sigma"), sigmas)
    assert_matches(fit.draws("sigma"), weighted(sigmas, weights), "sigma")
    for k, name in enumerate(names):
        assert_matches(fit.draws(name), mixture(weights, centres[:, k], spreads[:, k]), name)
    return weights


def test_a_mean_with_known_sigma_has_the_normal_normal_posterior():
    data = pd.DataFrame({"y": [9732.0, 9270, 10446, 10699]})
    priors = {"Intercept": bl.normal(9000, 400)}
    fit = bl.regress("y ~ 1", data, priors, sigma=500, draws=4000, seed=1)
    precision = 4 / 500**2 + 1 / 400**2
    mean = (data["y"].sum() / 500**2 + 9000 / 400**2) / precision
    assert fit.summary().index.tolist() == ["Intercept"]
    assert_matches(fit.draws("Intercept"), exactly(stats.norm(mean, precision**-0.5)))


@pytest.mark.parametrize(
    "prior",
    [
        bl.half_normal(0.7),
        bl.exponential(2),
        bl.gamma(3, 2),
        bl.inv_gamma(0.001, 0.001),
        bl.normal(0.5, 0.5),
        bl.student_t(3, 1, 0.2),
    ],
    ids=repr,
)
def test_each_family_on_sigma_gives_the_posterior_of_a_grid(prior):
    data = simulate_groups([12])
    priors = {"Intercept": bl.normal(1, 2), "x": bl.normal(0.5, 1), "sigma": prior}
    fit = bl.regress("y ~ x + z", data, priors, draws=4000, seed=1)
    X, sigmas = np.column_stack([np.ones(12), data[["x", "z"]]]), np.linspace(0.05, 8, 800)
    means, sds = np.array([1, 0.5, 0]), np.array([2, 1, fit.prior("z").std()])
    weights, centres, spreads = grid_posterior(
        X, data["y"].to_numpy(), means, sds, prior.distribution(), sigmas
    )
    assert_matches(fit.draws("sigma"), weighted(sigmas, weights))
    for k, name in enumerate(["Intercept", "x", "z"]):
        assert_matches(fit.draws(name), mixture(weights, centres[:, k], spreads[:, k]), name)


@pytest.mark.parametrize(("sd", "upper_share"), [(1.1, (0.99, 1)), (1.109, (0.1, 0.9))])
def test_a_prior_in_conflict_gives_both_modes_their_weight_and_a_warning(sd, upper_share):
    pigs = bl.load_pigs()
    with pytest.warns(UserWarning, match="'Intercept_centered' is in sharp conflict"):
        priors = {"Intercept_centered": bl.normal(0, sd)}
        fit = bl.regress("weight ~ week", pigs, priors, draws=4000, seed=1)
    X, sigmas = np.column_stack([np.ones(432), pigs["week"] - 5]), np.arange(3, 50, 0.02)
    y = pigs["weight"].to_numpy()
    weights = assert_matches_grid(fit, ["Intercept_centered", "week"], X, y, sigmas)
    assert np.sum((weights[1:-1] > weights[:-2]) & (weights[1:-1] > weights[2:])) == 2
    assert upper_share[0] < weights[sigmas > 15].sum() <= upper_share[1] + 1e-9


def test_random_intercepts_with_known_sigma_give_the_posterior_of_a_grid():
    data = simulate_groups([1, 2, 5, 9], seed=3)
    priors = {"Intercept": bl.normal(0, 3), "sd(Intercept|g)": bl.half_normal(2)}
    fit = bl.regress("y ~ 1 + (1 | g)", data, priors, sigma=2.5, draws=4000, seed=1)
    y, same = data["y"].to_numpy(), np.equal.outer(*[data["g"].to_numpy()] * 2)
    sds, logs, centres, spreads = np.arange(0.005, 10, 0.01), [], [], []
    for sd in sds:
        signal = 3**2 + sd**2 * same
        covariance = signal + 2.5**2 * np.eye(len(y))
        logs.append(stats.multivariate_normal.logpdf(y, cov=covariance) - sd**2 / 8)
        gain = np.linalg.solve(covariance, signal[0])
        centres.append(gain @ y)
        spreads.append(np.sqrt(signal[0, 0] - gain @ signal[0]))
    weights = special.softmax(logs)
    assert_matches(fit.draws("sd(Intercept|g)"), weighted(sds, weights))
    first_group = fit.predict_draws(data.head(1), kind="mean")
    assert_matches(first_group, mixture(weights, np.array(centres), np.array(spreads)))


@pytest.mark.parametrize("fixed", ["x + z", "0 + x + z", "1"])
@pytest.mark.parametrize("varying", ["1", "0 + x", "1 + x", "0 + x + z", "1 + x + z"])
def test_sufficient_statistics_give_the_dense_normal_density(fixed, varying):
    data = simulate_groups([1, 1, 2, 3, 3, 8])
    data.loc[data["g"] == 3, "x"] = 2.0
    design = build_design(f"y ~ {fixed} + ({varying} | g)", data)
    model, Z = build_model(design, {}), design.groups.Z
    X, size = design.X @ np.linalg.inv(model.contrasts), Z.shape[1]
    same, rng = np.equal.outer(*[design.groups.codes] * 2), np.random.default_rng(0)
    differences = []
    for _ in range(6):
        means, sds = normals = rng.uniform(0.1, 3, (2, X.shape[1]))
        posterior = Posterior(model, group_statistics(model), normals.T)
        sigma, root = posterior.unpack(rng.normal(size=(1, 1 + size * (size + 1) // 2)))
        loadings = Z @ np.linalg.solve(model.whitener, root[0])
        covariance = X * sds**2 @ X.T + same * (loadings @ loadings.T) + sigma**2 * np.eye(len(X))
        dense = stats.multivariate_normal.logpdf(design.y, X @ means, covariance)
        differences.append(posterior.likelihood.integrate(sigma, root)[0] - dense)
    assert np.ptp(differences) < 1e-7
