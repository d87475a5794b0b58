"""The lecture prints no numbers here, so each result is held to one found another way."""

import numpy as np
import statsmodels.api as sm
from linear_posterior import exact_moments
from reference import converged, near
from scipy import stats

library_fit = sm.OLS(y, X).fit()
near([*beta_hat, *standard_errors], [*library_fit.params, *library_fit.bse], 1e-6)

# With σ known, the prior is one more observation of each coefficient, whose value is zero.
stacked = sm.OLS(np.r_[y / known_sigma, 0, 0], np.r_[X / known_sigma, np.eye(2) / tau_0]).fit()
near(mu_n, stacked.params, 1e-6)
near(Sigma_n, stacked.normalized_cov_params, 1e-4)

true_mean, true_sd = exact_moments(
    X,
    y,
    np.zeros(2),
    np.full(2, tau_0),
    lambda sigma: stats.invgamma.logpdf(sigma**2, A, scale=B) + np.log(sigma),
    np.linspace(100, 5000, 2000),
)
near(on_grid[["mean", "sd"]].T, [true_mean, true_sd], 0.3)
near(sampled[["mean", "sd"]].T, [true_mean, true_sd], 0.05 * true_sd)
near(sampled[["2.5%", "97.5%"]].T, on_grid[["2.5%", "97.5%"]].T.to_numpy(), 0.2 * true_sd)
near([direct.mean(), direct.std()], [true_mean[1], true_sd[1]], 0.05 * true_sd[1])
converged(tree)

# Metropolis is there to show a low ESS, so its good chains have only to pass the usual bound.
good = walks[:3, long_warm_up:]
converged(az.from_dict({"posterior": {"beta": good}}), least_ess=400)
near([good.mean(axis=(0, 1)), good.std(axis=(0, 1))], [mu_n, tau_n], 0.15 * tau_n)
