"""The wells and the roaches, against R's fits and against quadrature."""

from functools import partial
from itertools import product

import numpy as np
import statsmodels.api as sm
from reference import converged, exact, near
from scipy import stats
from scipy.special import expit


def quadrature(likeliest, log_posterior, order):
    """Gauss–Hermite points around a statsmodels fit, and the posterior's weight on each."""
    nodes, node_weights = np.polynomial.hermite_e.hermegauss(order)
    picks = np.array(list(product(range(order), repeat=len(likeliest.params))))
    points = likeliest.params + nodes[picks] @ np.linalg.cholesky(likeliest.cov_params()).T
    logs = log_posterior(points) + (np.log(node_weights) + nodes**2 / 2)[picks].sum(axis=1)
    weights = np.exp(logs - logs.max())
    return points, weights / weights.sum()


def agree(means_and_sds, values, weights):
    """Means and sds must be within a tenth of an sd of those of the values at the points."""
    mean = weights @ values
    sd = np.sqrt(weights @ (values - mean) ** 2)
    near(np.transpose(means_and_sds), [mean, sd], 0.1 * sd)


# The wells. R's glm gives these estimates, standard errors and average slopes.
X = sm.add_constant(wells[["dist", "arsenic"]].to_numpy())
switched = wells["switch"].to_numpy()
glm = sm.Logit(switched, X).fit(disp=False)
exact(glm.params, "0.0027 -0.008966 0.46077")
near(glm.bse, [0.0794, 0.001044, 0.04139], [1e-4, 1e-6, 1e-5])
exact(glm.get_margeff().margeff, "-0.002063 0.10599")


def centred(points):
    return np.c_[points @ X.mean(axis=0), points[:, 1:]]


def wells_density(points):
    prior = stats.norm(0, [intercept_sd, dist_sd, arsenic_sd]).logpdf(centred(points))
    return prior.sum(axis=1) + stats.bernoulli.logpmf(switched, expit(points @ X.T)).sum(axis=1)


points, weights = quadrature(glm, wells_density, 7)
chance_at = expit(points @ X.T)
agree(fit.summary()[["mean", "sd"]], points, weights)
agree(by_pymc[["mean", "sd"]], centred(points), weights)
steepness = (chance_at * (1 - chance_at)).mean(axis=1, keepdims=True)
agree(effects[["mean", "sd"]], steepness * points[:, 1:], weights)
moved_chance = expit(points @ (X + np.array([0, farther, 0])).T)
agree([drop.mean(), drop.std()], 100 * (chance_at - moved_chance).mean(axis=1), weights)
one_row = np.r_[1, household.loc[0, ["dist", "arsenic"]]]
agree(chance[["mean", "sd"]], expit(points @ one_row), weights)
near(predicted, weights @ chance_at, 0.005)
converged(trace, least_ess=2000)
converged(fit.to_arviz())

# The printed model hides the predictors and the response, and this holds them.
log_density = model.compile_logp(mode="FAST_COMPILE")
for point in points[[0, 100]]:
    values = dict(zip(["beta_0", "beta_1", "beta_2"], centred(point[None])[0], strict=True))
    near(log_density(values), wells_density(point[None]), 1e-6)

# A group's simulated share varies by its households' coin flips, and with the parameters.
in_lowest = (wells["arsenic"] <= wells["arsenic"].quantile(1 / groups)).to_numpy()
part = chance_at[:, in_lowest]
centre = weights @ part.mean(axis=1)
flips = (part * (1 - part)).mean(axis=1) / in_lowest.sum()
spread = np.sqrt(weights @ (flips + (part.mean(axis=1) - centre) ** 2))
band = stats.norm(centre, spread).ppf([0.025, 0.5, 0.975])
near(lowest[["lower", "expected", "upper"]], band, 0.3 * spread)
near(lowest["observed"], switched[in_lowest].mean(), 1e-12)

# With so many rows, and as many parameters, the gain in elpd is the gain in log likelihood.
by_log = sm.Logit(switched, np.c_[X[:, :2], np.log(X[:, 2])]).fit(disp=False)
near(-gain["elpd_diff"], by_log.llf - glm.llf, 0.6)
near(expected, by_log.predict()[in_lowest].mean(), 0.003)

simulated_prior = expit(np.random.default_rng(0).normal(0, vague, 200_000))
near(extreme(vague), np.mean(np.abs(simulated_prior - 0.5) > 0.5 - edges[1]), 0.005)

# The roaches. The coefficients' default priors are weak, so quadrature takes them as flat.
Z = sm.add_constant(roaches[["before", "treatment", "senior"]].to_numpy())
caught, exposure = roaches["roaches"].to_numpy(), roaches["exposure"].to_numpy()
exact(zeros, "0.359")
by_poisson = sm.GLM(caught, Z, sm.families.Poisson(), exposure=exposure).fit()
exact([by_poisson.params[2], by_poisson.bse[2]], "-0.5167 0.0247")
near(poisson.summary()[["mean", "sd"]].T, [by_poisson.params, by_poisson.bse], 0.1 * by_poisson.bse)
near(simulated_zeros(poisson).mean(), np.exp(-by_poisson.fittedvalues).mean(), 2e-4)

rstanarm = np.array([[2.84, 0.0132, -0.77, -0.33, 0.272], [0.23, 0.0024, 0.24, 0.26, 0.027]])
near(negbin.summary()[["mean", "sd"]].T, rstanarm, 0.15 * rstanarm[1])


def counts_at(points, Z):
    """The last parameter of statsmodels' negative binomial is one over α."""
    mean, size = exposure * np.exp(points[:, :-1] @ Z.T), 1 / points[:, -1:]
    return stats.nbinom(size, size / (size + mean))


def roaches_density(points, Z):
    """The default prior of α is an inverse gamma, and so that of its inverse is a Gamma."""
    prior = stats.gamma(0.4, scale=1 / 0.3).logpdf(points[:, -1])
    return prior + counts_at(points, Z).logpmf(caught).sum(axis=1)


logged_Z = np.c_[Z[:, 0], np.log1p(Z[:, 1]), Z[:, 2:]]
for each, design in [(tamed, logged_Z), (negbin, Z)]:
    likeliest = sm.NegativeBinomial(caught, design, exposure=exposure).fit(disp=False, maxiter=200)
    points, weights = quadrature(likeliest, partial(roaches_density, Z=design), 5)
    agree(each.summary()[["mean", "sd"]], np.c_[points[:, :-1], 1 / points[:, -1]], weights)
    converged(each.to_arviz())
converged(poisson.to_arviz())

counts = counts_at(points, Z)
cut = cuts["negative binomial"]
agree([cut.mean(), cut.std()], 1 - np.exp(points[:, 2]), weights)
near(simulated_zeros(negbin).mean(), weights @ counts.pmf(0).mean(axis=1), 0.002)
# Leaving a row out divides the posterior by that row's likelihood.
left_out = -np.log(weights @ (1 / counts.pmf(caught))).sum()
near(comparison.loc["negative binomial", "elpd"], left_out, 1)
near(weights @ counts.cdf(worst.iloc[0, 0]).prod(axis=1), 0.5, 0.03)
