"""What each explorer must show, worked out without bayeslib from the sliders' labels.

An oracle returns the readout, as {title: [(value, tolerance), ...]}, and the curves, as
{series: (function of x, tolerance)}.
"""

import functools
import re

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from book import ROOT
from scipy import stats


def numbers(text):
    found = re.findall(r"-?\d(?:,\d{3}|\d)*(?:\.\d+)?(?:e[-+]\d+)?", text)
    return [float(number.replace(",", "")) for number in found]


def density(distribution, scale=1):
    return (lambda x: scale * distribution.pdf(x)), 0.02 * scale / distribution.std()


def line(intercept, slope, tolerance):
    return (lambda x: intercept + slope * x), tolerance


def steps(prior_mean, prior_sd):
    (m0,), (s0,) = numbers(prior_mean), numbers(prior_sd)
    precision = 1 / s0**2 + 10 / 500**2
    weight = 10 / 500**2 / precision
    posterior = stats.norm(weight * 9999.2 + (1 - weight) * m0, precision**-0.5)
    readout = {
        "Posterior mean": [(posterior.mean(), 0.5)],
        "Posterior sd": [(posterior.std(), 0.5)],
        "95% interval": [(end, 0.5) for end in posterior.interval(0.95)],
        "Weight on the data": [(100 * weight, 0.05)],
    }
    curves = {
        "prior": density(stats.norm(m0, s0), 1000),
        "likelihood (scaled)": density(stats.norm(9999.2, 500 / 10**0.5), 1000),
        "posterior": density(posterior, 1000),
    }
    return readout, curves


def tinder(prior, n, threshold):
    (a, b), (n,), (threshold,) = numbers(prior), numbers(n), numbers(threshold)
    prior, posterior = stats.beta(a, b), stats.beta(a + 0.1 * n, b + 0.9 * n)
    before, after = (each.sf(threshold) / each.cdf(threshold) for each in (prior, posterior))
    odds = {"Prior odds": before, "Posterior odds": after, "Bayes factor": after / before}
    readout = {title: [(value, 5e-4 * value)] for title, value in odds.items()}
    readout["Posterior"] = [(value, 1e-9) for value in posterior.args]
    return readout, {"prior": density(prior), "posterior": density(posterior)}


@functools.cache
def bikes(prior_sd):
    """Given σ the coefficients are Normal, so a grid over σ gives their exact moments."""
    days = pd.read_csv(ROOT / "data/bikes.csv")
    x, y = np.column_stack([np.ones(len(days)), days.temp_feel, days.weekend]), days.rides.values
    m0, p0 = np.array([7.5, 0, 0]), np.diag(np.array([*numbers(prior_sd), 1000, 1000]) ** -2)
    sigma = np.linspace(1000, 1600, 301)
    variance = sigma[:, None, None] ** 2
    covariance = np.linalg.inv(p0 + x.T @ x / variance)
    pull = p0 @ m0 + x.T @ y / variance[:, 0]
    means = np.einsum("sij,sj->si", covariance, pull)
    log_weight = stats.invgamma(0.001, scale=0.001).logpdf(sigma) - len(y) * np.log(sigma)
    log_weight += (np.linalg.slogdet(covariance)[1] + (means * pull).sum(1) - y @ y / sigma**2) / 2
    weight = np.exp(log_weight - log_weight.max())
    mean = np.average(means, 0, weight)
    sd = np.average(covariance.diagonal(0, 1, 2) + (means - mean) ** 2, 0, weight) ** 0.5
    ols = np.linalg.lstsq(x, y)[0]
    readout = {
        "Intercept, rides": [(mean[0], sd[0] / 8), (sd[0], sd[0] / 8)],
        "Slope, rides per °F": [(mean[1], sd[1] / 8), (sd[1], sd[1] / 8)],
        "Least-squares intercept": [(ols[0], 0.05)],
        "Least-squares slope": [(ols[1], 0.05)],
    }
    return readout, {
        "posterior mean": line(*mean[:2], 15 + sd[0] / 8),
        "least squares": line(*ols[:2], 8),
    }


@functools.cache
def pigs(weeks):
    """REML's best linear predictions, from which weak priors move the posterior but little."""
    herd = pd.read_csv(ROOT / "data/pigs.csv").query(f"id != 4 or week <= {weeks}")
    pig = herd[herd.id == 4]
    fit = smf.mixedlm("weight ~ week", herd, groups="id", re_formula="~week").fit()
    lines = {
        "its own line": np.polyfit(pig.week, pig.weight, 1)[::-1],
        "the herd’s line": fit.fe_params.values,
        "partially pooled": fit.fe_params.values + fit.random_effects[4].values,
    }
    sd = fit.random_effects_cov[4].values[1, 1] ** 0.5
    readout = {
        "Own slope": [(lines["its own line"][1], 0.0051)],
        "Herd’s slope": [(lines["the herd’s line"][1], 0.02)],
        "Partially pooled slope": [(lines["partially pooled"][1], sd / 5)],
        "Its posterior sd": [(sd, sd / 5)],
    }
    curves = {name: line(*coefficients, 0.2) for name, coefficients in lines.items()}
    curves["partially pooled"] = line(*lines["partially pooled"], 2 * sd)
    curves["seen"] = (lambda x: np.interp(x, pig.week, pig.weight)), 0.1
    return readout, curves
