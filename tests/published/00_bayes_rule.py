"""The primer's counts in exact fractions, and its grid against the Beta distribution."""

from fractions import Fraction

import numpy as np
from reference import exact, near
from scipy import integrate, stats

# The screening test, by odds: each result multiplies them by the ratio of its two likelihoods.
base, hit, alarm = (Fraction(str(each)) for each in (prevalence, sensitivity, false_alarm))


def probability_ill(*ratios, before=base):
    odds = before / (1 - before) * np.prod(ratios)
    return float(odds / (1 + odds))


near([chance, steps.loc["ill", "posterior"]], probability_ill(hit / alarm), 1e-12)
near(twice, probability_ill(hit / alarm, hit / alarm), 1e-12)
near(missed, probability_ill((1 - hit) / (1 - alarm)), 1e-12)
near(counts[["positive", "negative"]].sum(axis=None), crowd, 1e-9)
near(is_ill[is_positive].mean(), chance, 5 * np.sqrt(chance * (1 - chance) / is_positive.sum()))

# The explorer, at a setting worked by hand: 99 ill positives and 9 healthy ones in a thousand.
readout = draw(plt.Figure().gca(), 0.1, 0.99, 0.01)
exact(float(readout["P(ill | positive)"].rstrip("%")), "91.7")
near(float(readout["Positive and ill"]), crowd * 99 / 1000, 0.05)
near(float(readout["Positive and healthy"]), crowd * 9 / 1000, 0.05)

# The prior is Beta(1, k + 1), so the posterior is a Beta too. The grid is good to one step.
spacing = 1 / (points - 1)
before, after = stats.beta(1, k + 1), stats.beta(1 + y, k + 1 + n - y)
near([mode, best_fit], [y / (n + k), y / n], spacing)
near([mean, median, lower, upper], [after.mean(), *after.ppf([0.5, 0.025, 0.975])], spacing)
near(posterior / spacing, after.pdf(grid), 1e-3)
near(posterior[grid > alarming].sum(), after.sf(alarming), spacing * after.pdf(alarming))
near(prior[grid > alarming].sum(), before.sf(alarming), spacing * (k + 1))
for seen, belief in enumerate(beliefs):
    cases = is_case[:seen].sum()
    near(grid @ belief, stats.beta.mean(1 + cases, k + 1 + seen - cases), spacing)

near([kept.mean(), kept.std()], [after.mean(), after.std()], 5 * after.std() / np.sqrt(len(kept)))
near(len(kept) / villages, stats.betabinom.pmf(y, n, 1, k + 1), 0.002)


# The imperfect survey, by quadrature.
def survey_density(share):
    rate = false_alarm + (sensitivity - false_alarm) * share
    return before.pdf(share) * stats.binom.pmf(flagged, screened, rate)


area, moment = integrate.quad_vec(lambda x: survey_density(x) * np.array([1, x]), 0, 1)[0]
near(grid @ careful, moment / area, spacing)
near(grid @ trusting, stats.beta.mean(1 + flagged, k + 1 + screened - flagged), spacing)
