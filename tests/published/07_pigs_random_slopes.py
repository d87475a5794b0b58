"""The pigs, against lme4's REML fit and rstanarm 2.21's posterior under its default priors."""

import numpy as np
from reference import converged, exact, near
from scipy import stats

exact([len(pigs), pigs["id"].nunique(), pigs["week"].nunique()], "432 48 9")
assert np.array_equal(real_herd, wide), "the model check needs rows sorted by pig and week"

# lme4: both coefficients, their standard errors, both sds, the correlation and sigma.
LME4 = "19.35561 6.209896 0.40387 0.092038 2.64319 0.61643 -0.0634 1.263658"
assert list(lme4.values()) == LME4.split()
exact(np.delete(estimates, [5, 7]), "19.35561 6.209896 0.40387 0.092038 2.64319 -0.0634")
# lme4's default optimiser stops just short. Its bobyqa optimiser gives 0.616438 and 1.263657.
near(np.take(estimates, [5, 7]), [0.61643, 1.263658], [1e-5, 1e-6])
exact(np.take(estimates, [5, 7]), "0.616438 1.263657")

# rstanarm: both coefficients, sigma, both variances and the covariance. Its priors are not ours,
# so we agree within half of its sd, and within one for the covariance matrix.
MEANS = ["19.4", "6.21", "1.27", "6.9", "0.43", "-0.10"]
SDS = ["0.40", "0.099", "0.049", "1.6", "0.10", "0.27"]
assert rstanarm == [f"{mean} ({sd})" for mean, sd in zip(MEANS, SDS, strict=True)]
means, allowed = np.array(MEANS, float), np.array(SDS, float) * [0.5, 0.5, 0.5, 1, 1, 1]
near(ours["mean"], means, allowed)

draws = {name: trace.posterior[name].to_numpy().ravel() for name in herd.index}
written_out = [
    *(draws[name] for name in ["beta_0", "beta_1", "sigma"]),
    draws["sigma_0"] ** 2,
    draws["sigma_1"] ** 2,
    draws["rho"] * draws["sigma_0"] * draws["sigma_1"],
]
near(np.mean(written_out, axis=1), means, allowed)

exact(rmse[["no pooling", "complete pooling"]], "6.8 4.0")
near(rmse["partial pooling"], 3.0, 0.05 + 0.03)  # Rounding, and Monte Carlo error.


def log_density(beta, sds, rho, sigma, lines):
    """The model as the chapter states it, with a bivariate Normal and no conditional."""
    covariance = np.outer(sds, sds) * [[1, rho], [rho, 1]]
    return (
        stats.norm.logpdf(beta, [20, 5], [10, 5]).sum()
        + stats.halfnorm.logpdf([*sds, sigma], scale=[10, 2, 5]).sum()
        + stats.uniform.logpdf(rho, -1, 2)
        + stats.multivariate_normal.logpdf(lines, beta, covariance).sum()
        + stats.norm.logpdf(wide, lines[:, :1] + lines[:, 1:] * np.arange(1, 10), sigma).sum()
    )


# The pigs' correlation is near zero, so the posterior alone would not show a mistake in its use.
model_density = model.compile_logp(jacobian=False, mode="FAST_COMPILE")
lines = np.column_stack([own_intercept, own_slope])
for beta, spreads, cor, noise in [([18, 6.5], [3, 0.5], 0.6, 1.5), ([23, 5], [2, 1.2], -0.8, 0.9)]:
    point = {
        "beta_0": beta[0],
        "beta_1": beta[1],
        "sigma_0_log__": np.log(spreads[0]),
        "sigma_1_log__": np.log(spreads[1]),
        "rho_interval__": 2 * np.arctanh(cor),
        "beta_0i": lines[:, 0],
        "beta_1i": lines[:, 1],
        "sigma_log__": np.log(noise),
    }
    near(model_density(point), log_density(beta, spreads, cor, noise, lines), 1e-5)

# Given the written-out model's priors, the one-line fit is the same posterior by another sampler.
priors = {
    "Intercept": bl.normal(20, 10),
    "week": bl.normal(5, 5),
    "sd(Intercept|id)": bl.half_normal(10),
    "sd(week|id)": bl.half_normal(2),
    "cor(id)": bl.lkj(1),
    "sigma": bl.half_normal(5),
}
twin = bl.regress(formula, pigs, priors, draws=4000, seed=SEED).summary().iloc[[0, 1, 3, 4, 5, 2]]
near(herd[["mean", "sd"]], twin[["mean", "sd"]].to_numpy(), twin[["sd"]].to_numpy() / 10)

converged(trace)
for each in [fit, partial, first_weeks, clones, centred, parallel, bent, *followed.values()]:
    converged(each.to_arviz())
