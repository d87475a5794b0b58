"""The exact posterior of a Normal regression, to hold the chapters' samplers to."""

import numpy as np
from scipy import stats

# The UBC lecture's bikes model under its own priors, by quadrature over the intercept and σ:
# mean, sd, 2.5% and 97.5%. `y_new` is the rides on a weekend day that feels like 75 °F.
BIKES = {
    "beta_0": "7.393 2.700 3.0865 13.548",
    "beta_1": "54.179 0.9525 52.311 56.047",
    "beta_2": "-795.36 124.82 -1040.03 -550.55",
    "sigma": "1278.13 40.59 1201.63 1360.72",
    "y_new": "3275.49 1283.27 759.31 5791.76",
}


def exact_moments(X, y, prior_mean, prior_sd, log_prior, sigmas):
    """Return the posterior means and sds of (β, σ), by quadrature over an even grid of σ.

    The coefficients have independent Normal priors, and `log_prior` is σ's log density.
    """
    # y is Normal around X @ prior_mean, with independent parts along the singular vectors.
    left, singular, right = np.linalg.svd(X * prior_sd, full_matrices=False)
    gap = y - X @ prior_mean
    along = left.T @ gap
    rest = np.sum((gap - left @ along) ** 2)
    variances = singular**2 + sigmas[:, None] ** 2
    log_weights = (
        log_prior(sigmas)
        + stats.norm.logpdf(along, 0, np.sqrt(variances)).sum(axis=1)
        - (len(y) - len(along)) * np.log(sigmas)
        - rest / (2 * sigmas**2)
    )
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()

    means = np.c_[prior_mean + prior_sd * ((singular * along / variances) @ right), sigmas]
    within = np.c_[prior_sd**2 * ((sigmas[:, None] ** 2 / variances) @ right**2), 0 * sigmas]
    mean = weights @ means
    return mean, np.sqrt(weights @ (within + (means - mean) ** 2))
