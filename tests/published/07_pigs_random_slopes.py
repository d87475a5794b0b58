"""The pigs, against lme4's REML fit and rstanarm 2.21's posterior under its default priors."""

import numpy as np
from reference import converged, exact, lecture_inputs, near
from scipy import stats

import bayeslib as bl

# What R gave, from the lecture's own data and formula.
all_pigs, wrobel = bl.load_pigs(), "weight ~ week + (1 + week | id)"
exact([len(all_pigs), all_pigs["id"].nunique(), all_pigs["week"].nunique()], "432 48 9")
same = lecture_inputs(formula=wrobel, n_pigs=48, n_weeks=9)

# lme4: both coefficients, their standard errors, both sds, the correlation and sigma.
LME4 = "19.35561 6.209896 0.40387 0.092038 2.64319 0.61643 -0.0634 1.263658"
assert list(lme4.values()) == LME4.split()
if same:
    exact(np.delete(estimates, [5, 7]), "19.35561 6.209896 0.40387 0.092038 2.64319 -0.0634")
    # lme4's default optimiser stops just short. Its bobyqa optimiser gives 0.616438 and 1.263657.
    near(np.take(estimates, [5, 7]), [0.61643, 1.263658], [1e-5, 1e-6])
    exact(np.take(estimates, [5, 7]), "0.616438 1.263657")

# rstanarm: both coefficients, sigma, both variances and the covariance. Its priors are not ours,
# so we agree within half of its sd, and within one for the covariance matrix.
MEANS = ["19.4", "6.21", "1.27", "6.9", "0.43", "-0.10"]
SDS = ["0.40", "0.099", "0.049", "1.6", "0.10", "0.27"]
assert rstanarm.T.to_numpy().tolist() == [MEANS, SDS]
means, allowed = np.array(MEANS, float), np.array(SDS, float) * [0.5, 0.5, 0.5, 1, 1, 1]
by_default = bl.regress(wrobel, all_pigs, seed=SEED)
*first_three, sd_a, sd_b, cor_ab = map(by_default.draws, by_default.summary().index)
near(np.mean([*first_three, sd_a**2, sd_b**2, cor_ab * sd_a * sd_b], axis=1), means, allowed)
if same:
    near(ours["mean"], means, allowed)

# The chapter's results, from the chapter's inputs.
assert np.array_equal(y, wide.to_numpy().ravel()), "the check needs rows sorted by pig and week"


def pooled_line(data, number, refit):
    """One pig's posterior mean line by the chapter's formula, at the herd's posterior means."""
    *beta, noise, sd_a, sd_b, cor = refit.summary()["mean"]
    prior = np.linalg.inv(np.outer([sd_a, sd_b], [sd_a, sd_b]) * [[1, cor], [cor, 1]])
    own = data[data["id"] == number]
    rows = np.vander(own["week"], 2, increasing=True) / noise
    return np.linalg.solve(rows.T @ rows + prior, rows.T @ own["weight"] / noise + prior @ beta)


# That formula leaves out our doubt about the herd, which moves a line by little of its own sd.
for count, refit in followed.items():
    slope = pooled_slopes[count]
    near(slope["mean"], pooled_line(pig[:count], followed_id, refit)[1], slope["sd"] / 8)
withheld = pigs[is_hidden]
short_lines = np.array([pooled_line(seen, number, partial) for number in short_ids])
intercepts, slopes = short_lines[short_ids.get_indexer(withheld["id"])].T
misses = intercepts + slopes * withheld["week"] - withheld["weight"]
near(rmse["partial pooling"], np.sqrt(np.mean(misses**2)), 0.1)
if same and (n_short, short_weeks) == (12, 2):
    exact(rmse[["no pooling", "complete pooling"]], "6.8 4.0")
    near(rmse["partial pooling"], 3.0, 0.05 + 0.03)  # Rounding, and Monte Carlo error.


def log_density(beta, sds, rho, sigma, lines):
    """The model as the chapter states it, with a bivariate Normal and no conditional."""
    covariance = np.outer(sds, sds) * [[1, rho], [rho, 1]]
    return (
        stats.norm.logpdf(beta, *np.transpose([start_prior, gain_prior])).sum()
        + stats.halfnorm.logpdf(
            [*sds, sigma], scale=[sigma_0_scale, sigma_1_scale, sigma_scale]
        ).sum()
        + stats.uniform.logpdf(rho, -1, 2)
        + stats.multivariate_normal.logpdf(lines, beta, covariance).sum()
        + stats.norm.logpdf(wide, lines[:, :1] + lines[:, 1:] * weeks, sigma).sum()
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
    "Intercept": bl.normal(*start_prior),
    "week": bl.normal(*gain_prior),
    "sd(Intercept|id)": bl.half_normal(sigma_0_scale),
    "sd(week|id)": bl.half_normal(sigma_1_scale),
    "cor(id)": bl.lkj(1),
    "sigma": bl.half_normal(sigma_scale),
}
twin = bl.regress(formula, pigs, priors, draws=4000, seed=SEED).summary().iloc[[0, 1, 3, 4, 5, 2]]
near(herd[["mean", "sd"]], twin[["mean", "sd"]].to_numpy(), twin[["sd"]].to_numpy() / 10)

converged(trace)
for each in [
    fit,
    partial,
    first_weeks,
    clones,
    centred,
    parallel,
    *bent.values(),
    *followed.values(),
]:
    assert not each.problems and each.summary()["ess_bulk"].min() >= 4000, each
