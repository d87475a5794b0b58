"""Wrobel's steps example, with the sd of 500 that reproduces her results."""

import numpy as np
from reference import exact, lecture_inputs, near
from scipy import stats

import bayeslib as bl

# What the lecture printed, from the lecture's own inputs.
exact(stats.norm.interval(0.95, 9999.2, 446.6863 / np.sqrt(10)), "9722 10276")
for slide_prior, printed in {
    (4000, 200): "7691.815 124.035",
    (4000, 800): "9773.666 155.113",
    (0, 4000): "9983.601 157.991",
}.items():
    wrobel = bl.normal_normal(*slide_prior, sigma=500, y_bar=9999.2, n=10)
    exact(wrobel.posterior.args, printed)
exact(wrobel.interval(), "9673.945 10293.256")
exact(wrobel.posterior.cdf(10_000), "0.5413359")

diffuse_prior = diffuse.prior.args
lecture_inputs(
    printed_counts=[9732, 9270, 10446, 10699],
    n=10,
    y_bar=9999.2,
    s=446.6863,
    sigma=500,
    mu_0=4000,
    tau_0=200,
    weak_sd=800,
    diffuse_prior=(0, 4000),
)

# The chapter's results, from the chapter's inputs: prior times likelihood, on a grid.
mus = np.linspace(-5 * y_bar, 5 * y_bar, 200_001)
for name, chosen in {
    "informative": (mu_0, tau_0),
    "weak": (mu_0, weak_sd),
    "diffuse": diffuse_prior,
}.items():
    height = stats.norm.logpdf(mus, *chosen) + stats.norm.logpdf(y_bar, mus, sigma / np.sqrt(n))
    shares = np.exp(height - height.max())
    mean = np.average(mus, weights=shares)
    on_grid = stats.norm(mean, np.average((mus - mean) ** 2, weights=shares) ** 0.5)
    expected = [*on_grid.args, *on_grid.interval(0.95)]
    near(posteriors.loc[name, ["mean", "sd", "2.5%", "97.5%"]], expected, 1e-4)
near([lower, upper, prob_below], [*on_grid.interval(0.95), on_grid.cdf(goal)], 1e-4)
near([mu_n, tau_n], informative.posterior.args, 1e-6)
for interval, quantile in [(z_interval, stats.norm), (t_interval, stats.t(n - 1))]:
    near(interval, y_bar + quantile.ppf([0.025, 0.975]) * s / np.sqrt(n), 1e-6)
