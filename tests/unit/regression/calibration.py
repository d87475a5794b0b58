"""Simulation-based calibration: the truth's rank among the draws must be uniform.

The parameters and data are simulated here with SciPy alone, independently of `regress`.
"""

import warnings
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from regression_cases import family_options, simulate_response
from scipy import stats
from scipy.special import expit

import bayeslib as bl

ETA = 2
# Each family's own parameters, with the shape and rate of their Gamma priors.
OWN = {
    "normal": {"sigma": (2, 2)},
    "student_t": {"sigma": (2, 2), "nu": (4, 0.7)},
    "negative_binomial": {"alpha": (3, 1)},
}


@dataclass(frozen=True)
class Study:
    """The sizes of the groups, and the half-Normal scale of each effect's sd."""

    sizes: tuple[int, ...]
    scales: tuple[float, ...] = ()
    family: str = "normal"
    crossed: bool = False


STUDIES = {
    "plain": Study((6,)),
    "intercepts": Study((1, 1, 2, 3, 5, 8, 13), (1.5,)),
    "few groups": Study((2, 3, 9), (1.5,)),
    "slopes": Study((1, 2, 2, 3, 5, 8, 13), (1.5, 0.7)),
    "slopes, few groups, variance near zero": Study((1, 4, 6, 10), (0.02, 0.02)),
    "three effects": Study((1, 2, 4, 6, 8, 13), (1.5, 0.7, 0.4)),
    "crossed": Study((1, 2, 3, 5, 8, 13), (1.5,), crossed=True),
    "student_t": Study((12,), family="student_t"),
    "bernoulli": Study((20,), family="bernoulli"),
    "negative_binomial": Study((15,), family="negative_binomial"),
    "bernoulli, groups": Study((1, 1, 2, 3, 5, 8, 13), (2.5,), "bernoulli"),
    "binomial, groups": Study((1,) * 8, (1.5,), "binomial"),
    "poisson, groups": Study((1, 1, 2, 3, 5, 8), (1,), "poisson"),
    "negative_binomial, groups": Study((1, 2, 3, 5, 8), (1,), "negative_binomial"),
}


def _correlation(size, rng):
    """Draw from LKJ(ETA) by rejection from its definition."""
    while True:
        upper = np.triu(rng.uniform(-1, 1, (size, size)), 1)
        matrix = np.eye(size) + upper + upper.T
        values = np.linalg.eigvalsh(matrix)
        if values.min() > 0 and rng.uniform() < values.prod() ** (ETA - 1):
            return matrix


def _ranks_once(study, rng):
    g = np.repeat(np.arange(len(study.sizes)), study.sizes)
    data = pd.DataFrame({"x": rng.normal(2, 1, len(g)), "z": rng.normal(-1, 1, len(g)), "g": g})
    X, terms = np.column_stack([np.ones(len(g)), data[["x", "z"]]]), ["Intercept", "x", "z"]
    width = 2 if study.family in ("normal", "student_t") else 0.4
    beta = np.r_[rng.normal(width / 2, width, 2), abs(rng.normal(0, width))]
    priors = dict.fromkeys(terms, bl.normal(width / 2, width)) | {"z": bl.half_normal(width)}
    gammas = OWN.get(study.family, {})
    own = {name: rng.gamma(shape, 1 / rate) for name, (shape, rate) in gammas.items()}
    priors |= {name: bl.gamma(*arguments) for name, arguments in gammas.items()}
    truth = dict(zip(terms, beta, strict=True)) | own
    formula, mu, size = "y ~ x + z", X @ beta, len(study.scales)
    if size:
        formula += f" + ({' + '.join(['1', *terms[1:size]])} | g)"
        sds, cor = abs(rng.normal(0, study.scales)), _correlation(size, rng)
        effects = rng.multivariate_normal(np.zeros(size), cor, len(study.sizes)) * sds
        mu += (X[:, :size] * effects[g]).sum(axis=1)
        for term, sd, scale in zip(terms, sds, study.scales, strict=False):
            truth[f"sd({term}|g)"], priors[f"sd({term}|g)"] = sd, bl.half_normal(scale)
        for a, b in combinations(range(size), 2):
            truth[f"cor({terms[a]},{terms[b]}|g)"], priors["cor(g)"] = cor[a, b], bl.lkj(ETA)
    if study.crossed:
        formula, data["h"] = f"{formula} + (1 | h)", np.arange(len(g)) % 4
        truth["sd(Intercept|h)"], priors["sd(Intercept|h)"] = rng.exponential(), bl.exponential(1)
        mu += rng.normal(0, truth["sd(Intercept|h)"], 4)[data["h"]]

    data = data.assign(y=simulate_response(study.family, mu, rng, **own), n=7)
    if data["y"].nunique() == 1:
        # Such data are refused. Leaving data sets out by their values alone biases no rank.
        return _ranks_once(study, rng)
    options = {"draws": 200, "chains": 1, "sampler": "numpy"} | family_options(study.family)
    with warnings.catch_warnings():
        # One short chain is enough for a rank, and a prior's own draws may conflict with it.
        warnings.simplefilter("ignore", UserWarning)
        seed = int(rng.integers(2**32))
        fit = bl.regress(formula, data, priors, seed=seed, **options)
    below = {name: np.sum(fit.draws(name) < value) for name, value in truth.items()}
    means = {"bernoulli": expit(mu), "binomial": 7 * expit(mu), "normal": mu, "student_t": mu}
    mean = means[study.family] if study.family in means else np.exp(mu)
    ends = fit.predict_draws(data.iloc[[0, -1]], kind="mean") < mean[[0, -1]]
    below["first row"], below["last row"] = ends.sum(axis=0)
    return {name: (count + rng.uniform()) / 201 for name, count in below.items()}


def p_values(study, repeats, seed=0):
    """Test the ranks of each quantity for uniformity."""
    rng = np.random.default_rng(seed)
    ranks = pd.DataFrame([_ranks_once(study, rng) for _ in range(repeats)])
    return ranks.apply(lambda column: stats.cramervonmises(column, "uniform").pvalue)
