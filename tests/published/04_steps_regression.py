"""Wrobel's regression: her true values, her finding, and each fit against quadrature."""

import numpy as np
from linear_posterior import exact_moments
from reference import converged, exact, lecture_inputs, near
from scipy import stats

exact(truth, "6000 1800 -50 1300 -500")
is_the_lectures = lecture_inputs(slide_sd=10, slide_rate=1)


def hold(result, table, prior_mean, prior_sd, sigma_mean, centred=True):
    """Hold a fit to the exact posterior under these priors."""
    columns = table[covariates] - centred * table[covariates].mean()
    mean, sd = exact_moments(
        np.c_[np.ones(len(table)), columns],
        table["steps"].to_numpy(),
        np.r_[prior_mean, np.zeros(4)],
        np.array(prior_sd),
        stats.expon(scale=sigma_mean).logpdf,
        np.arange(5.0, 15_000, 2),
    )
    names = ["Intercept_centered" if centred else "Intercept", *covariates, "sigma"]
    values = np.array([result.draws(name) for name in names])
    near([values.mean(axis=1), values.std(axis=1)], [mean, sd], 0.07 * sd)
    converged(result.to_arviz())


sd_y = students["steps"].std()
hold(fit, students, 0, slide_sd * sd_y / np.r_[1, students[covariates].std()], sd_y / slide_rate)
hold(literal, students, 0, [slide_sd] * 5, 1 / slide_rate)
hold(raw, students, 0, [slide_sd] * 5, 1 / slide_rate, centred=False)
own_sds = [own.prior(name).std() for name in ["Intercept_centered", *covariates]]
for result, table in [(own, students), (few_fit, few)]:
    hold(result, table, own.prior("Intercept_centered").mean(), own_sds, own.prior("sigma").mean())
near(default.summary()["mean"][truth.index], ols.params.to_numpy(), 0.06 * ols.bse.to_numpy())
converged(default.to_arviz())

if is_the_lectures:
    near(comparison["posterior mean"], ols.params.to_numpy(), 0.06 * ols.bse.to_numpy())
    # Taken literally, the slopes collapse and σ swells; on the raw intercept, age changes sign.
    assert (literal.summary()["mean"][covariates].abs() < ols.params[covariates].abs() / 4).all()
    assert literal.draws("sigma").min() > 4 * np.sqrt(ols.scale)
    assert raw.draws("age").min() > 0 > fit.draws("age").max()
