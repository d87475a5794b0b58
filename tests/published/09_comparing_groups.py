"""Aspirin and the plants, against reference values and against quadrature."""

import numpy as np
from reference import converged, exact, lecture_inputs, near
from scipy import integrate, optimize, stats
from statsmodels.stats.proportion import proportions_ztest

same = lecture_inputs(
    attacks=[104, 189],
    men=[11_037, 11_034],
    a=1,
    b=1,
    usual_weight=5,
    usual_sd=2,
    effect_sd=1,
    sigma_rate=1,
)
if same:
    near(np.quantile(relative_risk, [0.5, 0.025, 0.975]), [0.552, 0.434, 0.698], 0.002)
    exact([higher, log_factor, anova.pvalue], "2.49e-7 7.0863 0.0159")
    near(contrasts.loc["trt2 − trt1", "P(above zero)"], 0.9972, 0.002)
    near(np.log(factors), [-0.398, 0.215, 2.431, 1.447], 0.02)

# Aspirin, with no draws: each probability is a sum over a grid of the placebo's risk.
treated_risk, placebo_risk = (
    stats.beta(a + attacks[g], b + men[g] - attacks[g]) for g in men.index
)
grid = np.linspace(*placebo_risk.interval(1 - 1e-15), 4001)
mass = placebo_risk.pdf(grid) * (grid[1] - grid[0])


def ratio_cdf(ratio):
    return mass @ treated_risk.cdf(ratio * grid)


def prevented_cdf(count):
    return mass @ treated_risk.sf(grid - count / 1000)


def inverse(cdf, low, high):
    shares = (0.025, 0.5, 0.975)
    return np.array([optimize.brentq(lambda x, p: cdf(x) - p, low, high, args=p) for p in shares])


true_prevented = inverse(prevented_cdf, -1000, 1000)
near(np.quantile(prevented, [0.025, 0.5, 0.975]), true_prevented, 0.015 * prevented.std())
near(np.quantile(relative_risk, [0.025, 0.5, 0.975]), inverse(ratio_cdf, 0, 100), 0.002)
near(np.median(needed) * true_prevented[1], 1000, 2)
near(higher / prevented_cdf(0), 1, 1e-4)
near(worth_it, 1 - prevented_cdf(cost), 0.002)
near(np.mean(relative_risk < 1 - headline), ratio_cdf(1 - headline), 0.002)
# The mean shortfall below a cost is the area under the distribution function up to it.
shortfall = integrate.quad(prevented_cdf, cost - 10 * prevented.std(), cost)[0]
mean_net = 1000 * (placebo_risk.mean() - treated_risk.mean()) - cost
near([loss["give aspirin"], loss["withhold it"]], [shortfall, shortfall + mean_net], [0.001, 0.008])
gap_area = integrate.quad(lambda x: pages[0].sf(x) * pages[1].cdf(x), 0, 1, points=[page_a.mean()])
near(loss_of_b, 1000 * gap_area[0], 0.02)


def true_log_factor(y, n):
    """Given their total, two counts that share one risk are hypergeometric."""
    together = stats.betabinom.logpmf(sum(y), sum(n), a, b)
    split = stats.hypergeom.logpmf(y[0], sum(n), sum(y), n[0])
    return stats.betabinom.logpmf(y, n, a, b).sum() - together - split


near(log_factor, true_log_factor(attacks.to_numpy(), men.to_numpy()), 1e-6)

# The plants. Given σ they are jointly Normal, whatever the effects' prior covariance.
dummies = np.column_stack([plants["group"] == "trt1", plants["group"] == "trt2"]).astype(float)
centred, sigmas = plants["weight"].to_numpy() - usual_weight, np.linspace(0.25, 2, 176)


def by_sigma(covariance):
    """The data's joint density with each σ, and the effects' means and covariances given it."""
    shared = usual_sd**2 + dummies @ covariance @ dummies.T
    total = shared + sigmas[:, None, None] ** 2 * np.eye(len(centred))
    precision, cross = np.linalg.inv(total), covariance @ dummies.T
    density = np.exp(-(np.linalg.slogdet(total)[1] + precision @ centred @ centred) / 2)
    joint = density * stats.expon.pdf(sigmas, scale=1 / sigma_rate)
    return joint, cross @ precision @ centred, covariance - cross @ precision @ cross.T


directions = {"trt1 − ctrl": [1, 0], "trt2 − ctrl": [0, 1], "trt2 − trt1": [-1, 1]}
for width in widths:
    free = width**2 * np.eye(2)
    joint, centres, spreads = by_sigma(free)
    share = joint / joint.sum()
    for name, direction in directions.items():
        tied = free - width**2 * np.outer(direction, direction) / np.dot(direction, direction)
        true_factor = joint.sum() / by_sigma(tied)[0].sum()
        near(by_width.loc[width, name] / true_factor, 1, 0.02)
        if width == effect_sd:
            centre, variance = centres @ direction, spreads @ direction @ direction
            mean = share @ centre
            sd = np.sqrt(share @ (variance + (centre - mean) ** 2))
            above = share @ stats.norm.sf(0, centre, np.sqrt(variance))
            near(contrasts.loc[name, ["mean", "sd", "P(above zero)"]], [mean, sd, above], 0.01)
            near(factors[name] / true_factor, 1, 0.02)
    if width == effect_sd:
        near(factors["any difference"] * by_sigma(0 * free)[0].sum() / joint.sum(), 1, 0.02)
        pair_sd = np.sqrt(spreads[:, 1, 1] + 2 * sigmas**2)
        near(np.mean(treated > control), share @ stats.norm.sf(0, centres[:, 1], pair_sd), 0.015)
converged(fit.to_arviz())

# The three rules, one look at a time, in the first simulated tests with a real difference.
by_z, by_posterior, by_evidence = verdicts(y_a, y_b, visitors).values()
for test in range(8):
    for look in range(0, looks, 5):
        sold, seen_by = np.array([y_a[test, look], y_b[test, look]]), np.full(2, visitors[look])
        assert by_z[test, look] == (proportions_ztest(sold, seen_by)[1] < alpha)
        assert by_evidence[test, look] == (true_log_factor(sold, seen_by) > np.log(enough))
        one, other = (stats.beta(a + y, b + visitors[look] - y) for y in sold)
        wins = other.sf(one.ppf((np.arange(500) + 0.5) / 500)).mean()
        # The chapter takes the posterior as Normal, which may decide a close call otherwise.
        if abs(min(wins, 1 - wins) - alpha / 2) > 0.003:
            assert by_posterior[test, look] == (min(wins, 1 - wins) < alpha / 2)

# Under the null, repeated z tests watch a Normal random walk, which needs no binomial counts.
walks = np.random.default_rng(0).normal(size=(20_000, looks)).cumsum(axis=1)
crossed = np.abs(walks) > stats.norm.isf(alpha / 2) * np.sqrt(np.arange(1, looks + 1))
near(by_p, crossed.any(axis=1).mean(), 4 * np.sqrt(0.25 / tests))
assert by_factor < 1 / enough
