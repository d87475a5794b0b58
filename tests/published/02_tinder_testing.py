"""The UBC lecture's Tinder example, to more digits than it prints."""

import numpy as np
from reference import converged, exact, near
from scipy import stats

exact(moments, "0.254645 0.009615 0.098056")
exact(update.summary().loc["prior"], "4.0 12.0 0.2500000 0.2142857 0.01102941 0.1050210")
exact(update.summary().loc["posterior"], "24.0 192.0 0.1111111 0.1074766 0.0004551402 0.02133402")
exact([lower, upper], "0.072845 0.156186")

exact(chances.loc["prior"], "0.177 0.822655 4.638733")
exact(chances.loc["posterior"], "0.957 0.042867 0.044787")
exact([bayes_factor, 1 / posterior_odds], "0.009655 22.33")
exact([test.prior_prob, test.prior_odds], "0.822655 4.638733")
exact([test.posterior_prob, test.posterior_odds, test.bayes_factor], "0.042867 0.044787 0.009655")

exact([wide.prob_inside, 1 - wide.prior_prob], "0.999780 0.533246")
exact(widths.loc[[0.10, 0.01], "posterior P(H0)"], "0.999780 0.076463")
exact(widths.loc[[0.10, 0.05, 0.01], "BF for H0"], "3969 5.1 1.26")
assert list(widths.loc[[0.078, 0.077], "verdict"]) == ["inside", "undecided"]

exact([density_ratio, 1 / density_ratio, point.bayes_factor], "0.856931 1.166956 0.856931")
# The text says that the ratio of densities is the ratio of the two models' predictions.
exact(stats.betabinom.pmf(20, 200, 4, 12) / stats.binom.pmf(20, 200, 0.15), "0.856931")
exact(p_value, "0.05")

# PyMC works on the log odds of π. The printed model hides the observed count, and this holds it.
log_density = model.compile_logp(jacobian=False, mode="FAST_COMPILE")
for share in (0.1, 0.3):
    density = log_density({"pi_logodds__": np.log(share / (1 - share))})
    near(density, stats.beta.logpdf(share, 4, 12) + stats.binom.logpmf(20, 200, share), 1e-6)

converged(tree)
near([draws.mean(), draws.std()], [0.1111111, 0.02133402], 0.06 * 0.02133402)
near(np.quantile(draws, [0.025, 0.975]), [0.072845, 0.156186], 0.15 * 0.02133402)
near(odds_from_draws, 0.044787, 0.01)
near(bl.one_sided_test(draws, 0.15, prior=prior).posterior_odds, odds_from_draws, 1e-12)
