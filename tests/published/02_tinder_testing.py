"""The UBC lecture's Tinder example, to more digits than it prints."""

import numpy as np
from reference import converged, exact, lecture_inputs, near
from scipy import stats

import bayeslib as bl

# What the lecture printed, from the lecture's own inputs.
ubc = bl.beta_binomial(4, 12, y=20, n=200)
exact(moments, "0.254645 0.009615 0.098056")
exact(ubc.summary().loc["prior"], "4.0 12.0 0.2500000 0.2142857 0.01102941 0.1050210")
exact(ubc.summary().loc["posterior"], "24.0 192.0 0.1111111 0.1074766 0.0004551402 0.02133402")
exact(ubc.interval(), "0.072845 0.156186")
claim = bl.one_sided_test(ubc.posterior, 0.15, prior=ubc.prior)
exact([claim.prior_prob, claim.prior_odds], "0.822655 4.638733")
exact([claim.posterior_prob, claim.posterior_odds], "0.042867 0.044787")
exact(claim.bayes_factor, "0.009655")
rope = bl.rope_test(ubc.posterior, 0.05, 0.25, prior=ubc.prior)
exact([rope.prob_inside, 1 - rope.prior_prob], "0.999780 0.533246")
assert rope.verdict == "inside"

lecture_inputs(a=4, b=12, y=20, n=200, threshold=0.15, half_width=0.10)

# The chapter's results, from the chapter's inputs, by SciPy alone.
before, after = stats.beta(a, b), stats.beta(a + y, b + n - y)
near([lower, upper], after.interval(0.95), 1e-9)
areas = np.array([[each.cdf(threshold), each.sf(threshold)] for each in (before, after)])
true_odds = areas[:, 1] / areas[:, 0]
near(chances, np.c_[areas, true_odds], 1e-9)
near([bayes_factor, test.bayes_factor], true_odds[1] / true_odds[0], 1e-9)
for half, row in widths.iterrows():
    inside = [each.cdf(threshold + half) - each.cdf(threshold - half) for each in (before, after)]
    near(row[["prior P(H0)", "posterior P(H0)"]], inside, 1e-9)
# The text says that the ratio of densities is the ratio of the two models' predictions.
predictions = stats.betabinom.pmf(y, n, a, b) / stats.binom.pmf(y, n, threshold)
near([density_ratio, point.bayes_factor], predictions, 1e-9 * predictions)

# PyMC works on the log odds of π. The printed model hides the observed count, and this holds it.
log_density = model.compile_logp(jacobian=False, mode="FAST_COMPILE")
for share in (0.1, 0.3):
    density = log_density({"pi_logodds__": np.log(share / (1 - share))})
    near(density, before.logpdf(share) + stats.binom.logpmf(y, n, share), 1e-6)

converged(tree)
near([draws.mean(), draws.std()], [after.mean(), after.std()], 0.06 * after.std())
near(np.quantile(draws, [0.025, 0.975]), after.interval(0.95), 0.15 * after.std())
near(bl.one_sided_test(draws, threshold, prior=prior).posterior_odds, odds_from_draws, 1e-12)
