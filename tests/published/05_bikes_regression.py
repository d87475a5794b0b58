"""The UBC lecture's least-squares fit, and the posterior under its priors."""

import numpy as np
from linear_posterior import BIKES
from reference import converged, exact, lecture_inputs, near
from scipy import stats

# What the lecture printed, from the lecture's own inputs.
for term, published in {
    "Intercept": "-1873.751 351.790 -5.326 0.000 -2564.929 -1182.573",
    "temp_feel": "80.347 4.971 16.162 0.000 70.580 90.115",
    "weekend": "-707.621 123.644 -5.723 0.000 -950.550 -464.693",
}.items():
    exact(ols_table.loc[term], published)
exact(
    list(ols_fit.values()),
    "0.380 0.378 1242.26 152.40 0.000 -4270.308 8546.617 8559.261 8548.617 8565.475",
)
ubc_day = ols.get_prediction({"temp_feel": [75], "weekend": [1]}).summary_frame()
exact(ubc_day[["mean", "obs_ci_lower", "obs_ci_upper"]], "3444.68 994.407 5894.953")

# Mean, sd, 2.5% and 97.5%: by quadrature, and as the lecture prints them from 334 draws.
for name, printed in {
    "beta_0": "7.50 2.76 3.15 14.11",
    "beta_1": "54.17 0.94 52.37 55.86",
    "beta_2": "-789.32 124.54 -1034.84 -543.73",
    "sigma": "1279.47 38.09 1208.41 1354.80",
    "y_new": "3279.83 1332.33 640.81 5674.73",
}.items():
    exact(lecture_exact.loc[name], BIKES[name])
    exact(lecture_table.loc[name], printed)
errors = lecture_exact[["sd"]].to_numpy() / np.sqrt(334)
near(lecture_table, lecture_exact.to_numpy(), errors * [2, 2, 5, 5])

lecture_inputs(
    shape=7.5,
    rate=1,
    slope_mean=0,
    slope_sd=1000,
    sigma_shape=0.001,
    sigma_scale=0.001,
    new_temp=75,
)

# The chapter's three routes to its posterior share no arithmetic, and must agree. The tolerances
# are in posterior sds: a mean or an sd has less Monte Carlo error than a tail quantile.
truth, sds = exact_table.to_numpy(), exact_table[["sd"]].to_numpy()
near(posterior[columns], truth, sds * [0.06, 0.06, 0.2, 0.2])
one_line = np.vstack([fit.summary()[columns], fit.predict(new_day)])
near(one_line, truth, sds * [0.06, 0.06, 0.2, 0.2])
near(too_many, stats.norm.sf(capacity, *exact_table.loc["y_new", ["mean", "sd"]]), 0.002)

# Given σ the weekend effect is very nearly Normal, and σ² inverse gamma, so its tail is a t's.
weekend = stats.t(n - 3, *exact_table.loc["beta_2", ["mean", "sd"]] * [1, np.sqrt(1 - 2 / (n - 3))])
near(fewer.log_posterior_odds, weekend.logcdf(0) - weekend.logsf(0), 0.1)

converged(trace)
converged(fit.to_arviz())
converged(two_slopes.to_arviz())

# The printed model hides some constants, so its density is held to one written with SciPy.
log_density = model.compile_logp(jacobian=False, mode="FAST_COMPILE")
for b0, b1, b2, sd in [(7.0, 54.0, -800.0, 1280.0), (0.5, -900.0, 40.0, 9e4)]:
    point = {"beta_0_log__": np.log(b0), "beta_1": b1, "beta_2": b2, "sigma_log__": np.log(sd)}
    expected = (
        stats.gamma.logpdf(b0, shape, scale=1 / rate)
        + stats.norm.logpdf([b1, b2], slope_mean, slope_sd).sum()
        + stats.invgamma.logpdf(sd, sigma_shape, scale=sigma_scale)
        + stats.norm.logpdf(bikes.rides, b0 + b1 * bikes.temp_feel + b2 * bikes.weekend, sd).sum()
    )
    near(log_density(point), expected, 1e-5)
