"""What an explorer must show, worked out without bayeslib from the words on its page.

An oracle takes the sliders' labels and the readout. It returns the numbers that follow from them,
by title, and the distribution that each curve must trace.
"""

import re
import unicodedata

from scipy import stats


def numbers(text):
    plain = unicodedata.normalize("NFKC", text).replace("−", "-").replace(" × 10", "e")
    found = re.findall(r"-?\d(?:,\d{3}|\d)*(?:\.\d+)?(?:e-?\d+)?", plain)
    return [float(number.replace(",", "")) for number in found]


def steps(labels, readout):
    prior = stats.norm(*numbers(" ".join(labels)))
    posterior = stats.norm(*numbers(readout["Posterior mean"]), *numbers(readout["Posterior sd"]))
    derived = {
        "95% interval": posterior.interval(0.95),
        "Weight on the data": [100 * (1 - posterior.var() / prior.var())],
    }
    return derived, {"prior": prior, "posterior": posterior}


def tinder(labels, readout):
    (a, b), (n,), (threshold,) = map(numbers, labels)
    successes = numbers(readout["Posterior"])[0] - a
    prior, posterior = stats.beta(a, b), stats.beta(a + successes, b + n - successes)
    before, after = (each.sf(threshold) / each.cdf(threshold) for each in (prior, posterior))
    derived = {"Prior odds": [before], "Posterior odds": [after], "Bayes factor": [after / before]}
    return derived | {"Posterior": posterior.args}, {"prior": prior, "posterior": posterior}


BY_PAGE = {"lectures/01_steps_normal_normal": steps, "lectures/02_tinder_testing": tinder}
