"""The NumPy sampler against closed forms, grids and the dense Normal density."""

import numpy as np
import pandas as pd
import pytest
from regression_cases import (
    TAILS,
    assert_matches,
    exactly,
    family_options,
    simulate_family,
    simulate_groups,
    weighted,
)
from scipy import integrate, optimize, special, stats

import bayeslib as bl
from bayeslib.regression.design import build_design
from bayeslib.regression.engines.normal import GroupedLikelihood
from bayeslib.regression.engines.scales import Scales
from bayeslib.regression.model import build_model
from published.linear_posterior import BIKES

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


def test_the_lectures_gamma_intercept_gives_the_exact_table_from_numpy():
    priors = {"Intercept": bl.gamma(7.5, 1), "sigma": bl.inv_gamma(0.001, 0.001)}
    priors |= dict.fromkeys(["temp_feel", "weekend"], bl.normal(0, 1000))
    with pytest.warns(UserWarning, match="on 'Intercept' is in sharp conflict"):
        fit = bl.regress("rides ~ temp_feel + weekend", bl.load_bikes(), priors, draws=4000, seed=1)
    day = pd.DataFrame({"temp_feel": [75], "weekend": [True]})
    found = [*map(fit.draws, fit.summary().index), fit.predict_draws(day)]
    assert fit.sampler == "numpy"
    for draws, (name, exact) in zip(found, BIKES.items(), strict=True):
        assert_matches(draws, np.array(exact.split(), float), name)
    assert fit.to_pymc().initial_point()["sigma_log__"] == pytest.approx(np.log(1278), abs=0.2)


def test_other_families_on_coefficients_match_importance_sampling():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(30, 4)), columns=["a", "b", "c", "d"])
    X = np.column_stack([np.ones(30), data - data.mean()])
    data["y"] = rng.normal(X @ [1, -0.5, 0.2, 0.2, 0.6])
    priors = {
        "Intercept_centered": bl.normal(0.5, 0.4),
        "a": bl.student_t(3, 0, 0.2),
        "b": bl.half_normal(0.4),
        "c": bl.exponential(3),
        "d": bl.inv_gamma(4, 2),
    }
    fit = bl.regress("y ~ a + b + c + d", data, priors, sigma=1, draws=2000, seed=1)
    likelihood = np.linalg.lstsq(X, data["y"])[0], np.linalg.inv(X.T @ X)
    points = rng.multivariate_normal(*likelihood, 1_000_000).T
    laws = [stats.norm(0.5, 0.4), stats.t(3, 0, 0.2), stats.halfnorm(0, 0.4)]
    laws += [stats.expon(0, 1 / 3), stats.invgamma(4, 0, 2)]
    weights = np.prod([law.pdf(row) for law, row in zip(laws, points, strict=True)], axis=0)
    assert fit.sampler == "numpy"
    for name, row in zip(priors, points, strict=True):
        assert_matches(fit.draws(name), weighted(row[weights > 0], weights[weights > 0]), name)


@pytest.mark.parametrize(
    ("prior", "sigma"),
    [
        (bl.half_normal(1.109), None),
        (bl.student_t(3, 0, 0.2), 210),
        (bl.student_t(1, 0, 1e-4), 200),
    ],
    ids=repr,
)
def test_another_prior_in_conflict_gives_both_modes_their_weight(prior, sigma):
    pigs = bl.load_pigs()
    priors = {"Intercept_centered": prior}
    with pytest.warns(UserWarning, match="sharp conflict"):
        fit = bl.regress("weight ~ week", pigs, priors, sigma=sigma, draws=4000, seed=1)
    y, x, slope = pigs["weight"], pigs["week"] - 5, fit.prior("week")
    ends = np.sinh(np.linspace(-15, 15, 6001)) * 1e-4
    means, sigmas = (
        (ends[1:] + ends[:-1]) / 2,
        np.array([sigma] if sigma else np.arange(3, 50, 0.1)),
    )
    # Given σ, the slope integrates out: x is centred.
    along, variance = x @ y / np.sqrt(x @ x), sigmas[:, None] ** 2
    squares = np.sum((y - y.mean()) ** 2) - along**2 + 432 * (means - y.mean()) ** 2
    logs = stats.norm.logpdf(along, 0, np.sqrt(variance + x @ x * slope.var()))
    logs = logs - squares / variance / 2 - 431 / 2 * np.log(variance)
    logs += prior.distribution().logpdf(means) + np.log(np.diff(ends))
    logs += 0 if sigma else fit.prior("sigma").logpdf(sigmas)[:, None]
    near_prior = special.softmax(logs)[:, means < 25].sum()
    assert fit.sampler == "numpy"
    assert 0.02 < near_prior < 0.98
    assert np.mean(fit.draws("Intercept_centered") < 25) == pytest.approx(near_prior, abs=0.025)


@pytest.mark.parametrize("fixed", ["x + z", "0 + x + z", "1"])
@pytest.mark.parametrize(
    "varying",
    ["(1 | g)", "(0 + x | g)", "(1 + x + z | g)", "(x || g)", "(1 | h) + (x | g)", "(1 | g/h)"],
)
def test_sufficient_statistics_give_the_dense_normal_density(fixed, varying):
    data = simulate_groups([1, 1, 2, 3, 5, 8]).assign(h=np.arange(20) % 3)
    data.loc[data["g"] == 3, "x"] = 2.0
    design = build_design(f"y ~ {fixed} + {varying}", data)
    model, rows = build_model(design, {}), design.rows
    likelihood, scales = GroupedLikelihood(model, None), Scales(model, whitened=True)
    values = scales.values(np.random.default_rng(0).normal(size=(4, scales.size)))
    found = likelihood.log_density(np.empty((4, 0)), values) + likelihood.coefficients.log_constant
    X = rows.X @ np.linalg.inv(model.contrasts)
    for k, sigma in enumerate(values.own["sigma"]):
        covariance = X @ model.normal_root @ (X @ model.normal_root).T + sigma**2 * np.eye(20)
        for Z, codes, group, root in zip(
            rows.Z, rows.codes, model.groups, values.roots, strict=True
        ):
            loadings = Z @ np.linalg.solve(group.whitener, root[k])
            covariance += np.equal.outer(codes, codes) * (loadings @ loadings.T)
        dense = stats.multivariate_normal.logpdf(design.y, X @ model.normal_means, covariance)
        assert found[k] == pytest.approx(dense, abs=1e-6)


@pytest.mark.parametrize("family", ["bernoulli", "poisson"])
@pytest.mark.parametrize(("sizes", "sd"), [([1, 1, 1, 2, 6] * 4, 6.0), ([2, 3, 30], 1.0)])
def test_the_quadrature_gives_the_posterior_of_a_fine_grid(family, sizes, sd):
    data = simulate_family(family, sizes, sd, seed=2)
    data["y"] = data["y"].clip(upper=15)  # The grid is too coarse for larger counts.
    priors = {"Intercept": bl.normal(0, 1), "sd(Intercept|g)": bl.gamma(4, 4 / sd)}
    fit = bl.regress("y ~ 1 + (1 | g)", data, priors, **family_options(family), draws=4000, seed=1)
    # Each group's likelihood on a grid of its own intercept, by SciPy's distributions.
    own, y = np.arange(-80, 80, 0.04), data[["y"]].to_numpy()
    if family == "poisson":
        logs = stats.poisson.logpmf(y, np.exp(own))
    else:
        logs = stats.logistic.logcdf((2 * y - 1) * own)
    groups = np.exp(pd.DataFrame(logs).groupby(data["g"]).sum().to_numpy())
    means, sds = np.linspace(-4.5, 4.5, 61), np.geomspace(0.02, 4.5, 200) * sd
    joint = np.empty((len(sds), len(means)))
    for row, spread in zip(joint, sds, strict=True):
        row[:] = np.log(groups @ stats.norm.pdf(own[:, None], means, spread) * 0.04 + 1e-300).sum(0)
    joint += stats.norm.logpdf(means) + stats.gamma.logpdf(sds, 4, scale=sd / 4)[:, None]
    weights = special.softmax(joint + np.log(sds)[:, None])
    assert_matches(fit.draws("sd(Intercept|g)"), weighted(sds, weights.sum(axis=1)))
    assert_matches(fit.draws("Intercept"), weighted(means, weights.sum(axis=0)))
    evidence = np.log(integrate.trapezoid(integrate.trapezoid(np.exp(joint), means), sds))
    assert fit._draws.evidence.log == pytest.approx(evidence, abs=0.03)


def test_a_heavy_tailed_response_gives_both_modes_of_a_conflict_their_weight():
    data = pd.DataFrame({"y": np.random.default_rng(0).normal(50, 2, 40)})
    priors = {
        "Intercept": bl.normal(0, 3.07),
        "nu": bl.gamma(1e4, 1e3),
        "sigma": bl.half_normal(50),
    }
    with pytest.warns(UserWarning, match="sharp conflict"):
        fit = bl.regress("y ~ 1", data, priors, family="student_t", draws=4000, seed=1)
    means, sigmas = np.arange(-15, 55, 0.1), np.geomspace(1, 100, 200)[:, None]
    logs = sum(stats.t.logpdf(y, 10, means, sigmas) for y in data["y"]) + np.log(sigmas)
    weights = special.softmax(logs + stats.norm.logpdf(means, 0, 3.07) - sigmas**2 / 5000)
    near_prior = weights[:, means < 35].sum()
    assert 0.02 < near_prior < 0.98
    assert np.mean(fit.draws("Intercept") < 35) == pytest.approx(near_prior, abs=0.025)


@pytest.mark.parametrize(("noise", "share"), [(0.01, (0.99, 1)), (0.3, (0.02, 0.98))])
def test_heavy_tails_find_the_line_that_ignores_a_far_cluster(noise, share):
    x = np.r_[np.linspace(0, 1, 30), [10] * 5]
    y = np.r_[np.random.default_rng(0).normal(x[:30], noise), np.linspace(-10, -9.9, 5)]
    data, priors = (
        pd.DataFrame({"x": x, "y": y}),
        {"x": bl.normal(0, 3), "sigma": bl.exponential(1)},
    )
    fit = bl.regress("y ~ 0 + x", data, priors, family="student_t", draws=4000, seed=1)
    slopes = np.r_[-1.3:-0.7:0.002, 0.4:1.6:0.002][:, None, None]
    sigmas, nus = np.geomspace(0.002, 5, 60)[:, None], np.geomspace(0.1, 200, 30)
    logs = sum(stats.t.logpdf(b, nus, slopes * a, sigmas) for a, b in zip(x, y, strict=True))
    logs += -(slopes**2) / 18 + np.log(sigmas) - sigmas + 2 * np.log(nus) - nus / 10
    rising = special.softmax(logs)[slopes.ravel() > 0].sum()
    assert share[0] < rising <= share[1] + 1e-9
    assert np.mean(fit.draws("x") > 0) == pytest.approx(rising, abs=0.025)
