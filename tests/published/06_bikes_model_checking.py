"""The checks of the bikes model: its link to the lecture's posterior, and the other likelihoods."""

import numpy as np
import statsmodels.api as sm
from linear_posterior import BIKES, exact_moments
from reference import converged, exact, lecture_inputs, near
from scipy import optimize, stats

import bayeslib as bl

exact([len(tests["in range"]), len(tests["hot"]), len(held_out), y[sandy].item()], "42 181 231 20")


def by_quadrature(temperature, means, sds, sigma_prior):
    """The exact means and sds of the lecture's regression, under Normal priors."""
    design = np.column_stack([np.ones(len(y)), temperature, bikes["weekend"]])
    grid = np.linspace(1000, 1800, 400)
    return exact_moments(design, y, np.array(means), np.array(sds), sigma_prior.logpdf, grid)


# From the lecture's own inputs: a Normal in place of the Gamma leaves its posterior as it was.
vague = stats.invgamma(0.001, scale=0.001)
ubc = by_quadrature(bikes["temp_feel"], [7.5, 0, 0], [7.5**0.5, 1000, 1000], vague)
with_gamma = np.array([row.split() for row in BIKES.values()], float)[:4, :2].T
near(ubc, with_gamma, 0.02 * with_gamma[1])

slope_prior, sigma_prior = bl.normal(0, 1000), bl.inv_gamma(0.001, 0.001)
lecture_inputs(
    shape=7.5,
    rate=1,
    other_priors={"temp_feel": slope_prior, "weekend": slope_prior, "sigma": sigma_prior},
)

# From the chapter's inputs: every frame of the explorer, and the fit in Celsius.
*slope_priors, noise_prior = (each.distribution() for each in other_priors.values())
gamma = stats.gamma(shape, scale=1 / rate)
near([prior_mean, prior_sd], [gamma.mean(), gamma.std()], 1e-9)
cases = [(each, sd, bikes["temp_feel"]) for sd, each in by_sd.items()]
for each, sd, temperature in [*cases, (celsius, prior_sd, (bikes["temp_feel"] - 32) * 5 / 9)]:
    centres, widths = np.transpose([(prior_mean, sd), *(prior.args for prior in slope_priors)])
    truth = by_quadrature(temperature, centres, widths, noise_prior)
    near(each.summary()[["mean", "sd"]].T, truth, 0.06 * truth[1])

others = [celsius, refit, fuller, no_season, forecaster]
for each in [*models.values(), *widened.values(), *without_sandy.values(), *others]:
    assert not each.problems and each.summary()["ess_bulk"].min() >= 4000, each
# Only its means and sds are shown, and they need fewer draws than tail quantiles do.
converged(trace, least_ess=800)

# The priors are weak, so each count model must land on its maximum-likelihood fit.
names, by_patsy = largest.summary().index[:-1], sm.formula.ols(formula, bikes).data.orig_exog
coded = by_patsy.rename(columns=lambda name: name.removesuffix("[T.True]"))[names].to_numpy()
for each, peer in [(poisson, sm.Poisson), (negbin, sm.NegativeBinomial)]:
    best = peer(y, coded).fit(method="newton", disp=False)
    errors = best.bse[: len(names)]
    near(each.summary().loc[names, "mean"], best.params[: len(names)], 0.25 * errors)
best = sm.Poisson(y, sm.add_constant(X)).fit(method="newton", disp=False)
near(written_out[["mean", "sd"]].T, [best.params, best.bse], 0.2 * best.bse.to_numpy())


# So must the Student-t, whose likelihood is written here with SciPy, in posterior sds.
def misfit(steps):
    *beta, scale, freedom = t_means + steps * t_sds
    return -stats.t.logpdf(y, freedom, coded @ beta, scale).sum()


t_means, t_sds = student.summary()[["mean", "sd"]].to_numpy().T
steps = optimize.minimize(misfit, np.zeros(len(t_means))).x
# The posteriors of the scale and of ν are skewed, so their means lie further from the peak.
near(steps, 0, [0.2] * len(names) + [0.6, 0.6])

# Under flat priors, a day left out of a Normal regression has a Student-t predictive density.
influence = sm.OLS(y, coded).fit().get_influence()
spread = np.sqrt(influence.sigma2_not_obsi / (1 - influence.hat_matrix_diag))
left_out = stats.t.logpdf(influence.resid_press, len(y) - 1 - len(names), scale=spread)
near(comparison.loc["+ season", "elpd"], left_out.sum(), 1)
near(sandy_score, left_out[sandy], 0.3)

# The printed model hides the data, so its density is held to one written with SciPy.
log_density = model.compile_logp(jacobian=False, mode="FAST_COMPILE")
for b0, size in [(8.0, 0.1), (6.5, -0.4)]:
    b = size * np.linspace(-1, 2, X.shape[1])
    expected = (
        stats.norm.logpdf(b0, log_rides, log_sd)
        + stats.norm.logpdf(b, 0, log_sd).sum()
        + stats.poisson.logpmf(y, np.exp(b0 + X.to_numpy() @ b)).sum()
    )
    near(log_density({"beta_0": b0, "beta": b}), expected, 1e-4)
