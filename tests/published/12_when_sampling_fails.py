"""The eight schools, against quadrature. The centred run must fail, by whatever digits."""

import arviz as az
import numpy as np
import reference
from reference import converged, lecture_inputs, near
from scipy import integrate, stats


def given_tau(tau):
    """Tau's density up to a constant, and the mean and covariance of (mu, each theta) given it."""
    before = prior_sd**2 + np.diag(np.r_[0, np.full(len(y), tau**2)])
    of_data = before[1:, 1:] + np.diag(sigma**2)
    gain = np.linalg.solve(of_data, before[1:]).T
    density = stats.multivariate_normal.pdf(y - prior_mean, cov=of_data) / (
        1 + (tau / tau_scale) ** 2
    )
    return density, prior_mean + gain @ (y - prior_mean), before - gain @ before[1:]


def moments(tau):
    """Tau's density times: one, P(A beats C), then mu, tau and each theta, then their squares."""
    density, means, covariance = given_tau(tau)
    gap_variance = covariance[1, 1] + covariance[3, 3] - 2 * covariance[1, 3]
    beats = stats.norm.cdf((means[1] - means[3]) / np.sqrt(gap_variance))
    squares = means**2 + covariance.diagonal()
    return density * np.r_[1, beats, np.insert(means, 1, tau), np.insert(squares, 1, tau**2)]


def integral(upto):
    return integrate.quad_vec(moments, 0, upto, epsrel=1e-7)[0]


total = integral(1000)
true_better = total[1] / total[0]
true_means, true_squares = (total[2:] / total[0]).reshape(2, -1)
true_sds = np.sqrt(true_squares - true_means**2)
true_small, true_neck = (integral(each)[0] / total[0] for each in (small, neck))

same = lecture_inputs(
    y=[28, 8, -3, 7, -1, 1, 18, 12],
    sigma=[15, 10, 16, 11, 9, 11, 10, 18],
    prior_mean=0,
    prior_sd=5,
    tau_scale=5,
    small=1,
)
if same:
    reference.exact(true_means[:3], "4.397 3.598 6.212")
    reference.exact([*true_sds[:2], true_small], "3.318 3.220 0.200")

# The grid.
near(exact, np.c_[true_means[:2], true_sds[:2]], 1e-3)
near([joint[tau_grid < each].sum() for each in (small, neck)], [true_small, true_neck], 1e-4)

# Metropolis, on the model with no spread between schools.
_, (pooled_mean, *_), pooled_covariance = given_tau(0)
pooled_sd = np.sqrt(pooled_covariance[0, 0])
near([walk.mean(), walk.std()], [pooled_mean, pooled_sd], 0.08 * pooled_sd)
# On a Normal target, the share of Normal proposals that are accepted has a formula.
explored = {step: behaviour(step) for step in (tiny_step, good_step, huge_step)}
for step, (_, accepted, _) in explored.items():
    near(accepted, 2 / np.pi * np.arctan(2 * pooled_sd / step), 0.03)
assert explored[good_step][2] > 5 * max(explored[tiny_step][2], explored[huge_step][2])

# With short steps, the puck swings as a weight on a spring does.
times, spring = np.linspace(0, 2, 2001)[:, None], np.array([valley_length, 0.3])
swing = spring * ([-1.5, 1] * np.cos(times / spring) + [1.2, 0.8] * np.sin(times / spring))
near(valley_path(0.3, 0.001, 2000), swing, 1e-4)

# Both PyMC models are the model in the text. Going from theta to z multiplies it by tau for each.
densities = [
    each.compile_logp(jacobian=False, mode="FAST_COMPILE") for each in (centred, non_centred)
]
for average, spread in [(3.0, 0.4), (-2.0, 9.0)]:
    scores = np.linspace(-1, 2, len(y))
    own = average + spread * scores
    stated = (
        stats.norm.logpdf(average, prior_mean, prior_sd)
        + stats.halfcauchy.logpdf(spread, scale=tau_scale)
        + stats.norm.logpdf(own, average, spread).sum()
        + stats.norm.logpdf(y, own, sigma).sum()
    )
    point = {"mu": average, "tau_log__": np.log(spread)}
    near(densities[0](point | {"theta": own}), stated, 1e-5)
    near(densities[1](point | {"z": scores}), stated + len(y) * np.log(spread), 1e-5)

# The failure: divergences, few effective draws, and none where dozens belong.
assert diverged.any()
assert az.ess(failed.posterior["tau"].to_numpy()) < tau_failed.size / 5
assert tau_failed.min() > neck and true_neck * tau_failed.size > 24

# The cure.
converged(cured, least_ess=1500)
near(summary["mean"], true_means, 0.08 * true_sds)
near(summary["sd"], true_sds, 0.12 * true_sds)
near(np.mean(tau_cured < small), true_small, 0.035)
near(np.mean(tau_cured < neck), true_neck, 0.012)
near(a_is_better, true_better, 0.03)
