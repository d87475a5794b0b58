"""Weigh a claim against its opposite.

Where the engine gave a marginal likelihood, a second fit restricted to the claim gives its
posterior probability or density as a ratio of the two, however far out it lies. Otherwise the
draws give a figure or a bound.
"""

import math
from typing import Any

import numpy as np
from scipy import stats
from scipy.linalg import qr
from scipy.special import logit, logsumexp

from ...arguments import probability
from ...hypotheses import HypothesisTest, fields_for, ratio
from ...probabilities import Estimate, density_at, odds_outside
from .. import engines
from ..engines import Draws, Request, Restriction
from ..model import Model
from .claims import Claim
from .priors import MARGINAL_DRAWS, combination_prior, marginal_prior, simulate

EVEN = Estimate(0.0)


def weigh(
    claim: Claim, model: Model, draws: Draws, prior_null: float, rng: np.random.Generator
) -> HypothesisTest:
    """Test a claim. `prior_null` is an equality's probability before the data."""
    log_odds_of_equality = float(logit(probability("prior_null", prior_null)))
    rows = [model.weights(name) for name in claim.names]
    on_beta = None
    if all(row is not None for row in rows):
        on_beta = claim.weights @ np.array(rows)
        if np.linalg.matrix_rank(on_beta) < len(on_beta):
            raise ValueError(f"The claim {claim.text!r} holds, or fails, whatever the data.")
    elif len(rows) > 1:
        raise ValueError(f"Only coefficients can be combined in a claim, unlike in {claim.text!r}.")
    named = draws.by_name(model)
    values = claim.weights @ np.array([named[name] for name in claim.names])

    if claim.is_equality:
        prior = _prior_density(claim, model, rng)
        posterior = _restricted(model, draws, on_beta, claim.lower, claim.upper, rng)
        factor = ratio(posterior or _density_from_draws(values, claim.lower), prior)
        odds = {"prior": Estimate(log_odds_of_equality)}
        odds["posterior"] = factor._replace(log=factor.log + log_odds_of_equality)
    else:
        if prior_null != 0.5:
            raise ValueError("prior_null is for = and !=. The priors give an inequality its odds.")
        odds = _interval_odds(claim, model, draws, on_beta, values[0], rng)
    if not claim.inside:
        odds = {stage: ratio(EVEN, each) for stage, each in odds.items()}
    return HypothesisTest(*claim.in_words(), **fields_for(odds))


def _restricted(
    model: Model, draws: Draws, on_beta: Any, lower: Any, upper: Any, rng: np.random.Generator
) -> Estimate | None:
    """Return the posterior's probability between the bounds, or its density where they meet."""
    if draws.evidence is None or draws.doubts or on_beta is None:
        return None
    restriction = Restriction(on_beta, np.atleast_1d(lower), np.atleast_1d(upper))
    with engines.progress_bar() as progress:
        try:
            part = engines.sample(model, Request(2, 2000, rng, progress, restriction), "numpy")[1]
        except ValueError:  # So far out that the density underflows everywhere.
            return None
    return None if part.doubts or not part.evidence else ratio(part.evidence, draws.evidence)


def _interval_odds(
    claim: Claim, model: Model, draws: Draws, on_beta: Any, values: Any, rng: np.random.Generator
) -> dict[str, Estimate]:
    """Return the prior and the posterior odds that the values lie between the bounds."""
    lower, upper = claim.lower[0], claim.upper[0]
    if on_beta is None:
        prior = marginal_prior(claim.names[0], model, rng)
    else:
        prior = combination_prior(on_beta[0], model, rng)
    least, most = (-np.inf, np.inf) if isinstance(prior, np.ndarray) else prior.support()
    if on_beta is None and isinstance(prior, np.ndarray):
        least, most = (0, np.inf) if claim.names[0] in model.scale_priors else (-1, 1)
    if not (least < lower < most or least < upper < most):
        raise ValueError(
            f"The prior settles {claim.text!r} whatever the data: it allows only values from "
            f"{least:g} to {most:g}."
        )
    sources = {"prior": prior, "posterior": values}
    odds = {stage: ratio(EVEN, odds_outside(each, lower, upper)) for stage, each in sources.items()}

    # Refit on the less probable side, since one minus a number near one would be all noise.
    is_likely = odds["posterior"].log > 0
    pieces = [(-np.inf, lower), (upper, np.inf)] if is_likely else [(lower, upper)]
    pieces = [(low, high) for low, high in pieces if low < most and least < high]
    found = [_restricted(model, draws, on_beta, *piece, rng) for piece in pieces]
    if all(found):
        logs, errors = np.array([each[:2] for each in found if each]).T
        share = min(float(logsumexp(logs)), math.log(0.99))
        error = float(np.exp(logs - logsumexp(logs)) @ errors / -math.expm1(share))
        log_odds = share - math.log(-math.expm1(share))
        odds["posterior"] = Estimate(-log_odds if is_likely else log_odds, error)
    return odds


def _prior_density(claim: Claim, model: Model, rng: np.random.Generator) -> Estimate:
    """Return the prior density of an equality's left side, at its right side."""
    for name in claim.names:
        if (
            name not in model.coefficient_priors | model.scale_priors
            and model.weights(name) is None
        ):
            raise ValueError(f"A correlation can be tested by an interval: '-0.1 < {name} < 0.1'.")
    if untyped := [name for name in claim.names if not model.is_typed(name)]:
        forms = {True: "bl.half_normal(scale)", False: "bl.normal(0, sd)"}
        typed = ", ".join(f"{name!r}: {forms[name in model.scale_priors]}" for name in untyped)
        raise ValueError(
            f"The Bayes factor of {claim.text!r} is set by the width of the prior, and a default "
            f"is no statement about that. Refit with priors={{{typed}}}, as wide as the values "
            "that you would expect if there were an effect."
        )
    priors, weights = [model.priors[name] for name in claim.names], claim.weights
    if len(priors) == 1:
        prior = marginal_prior(claim.names[0], model, rng)
        is_scale = claim.names[0] in model.scale_priors
        if (is_scale or priors[0].is_positive) and claim.lower[0] <= 0:
            raise ValueError(
                f"{claim.text!r} lies at or beyond the edge of what the prior allows. Test "
                f"whether it is small instead, as in '{claim.names[0]} < 0.1', or use bl.compare."
            )
        return density_at(prior, claim.lower[0])
    if all(prior.family == "normal" for prior in priors):
        means, sds = np.transpose([prior.in_scipy()[1] for prior in priors])
        root = np.linalg.qr((weights * sds).T, mode="r").T
        scores = np.linalg.solve(root, claim.lower - weights @ means)
        return Estimate(stats.norm.logpdf(scores).sum() - np.linalg.slogdet(root)[1])

    # Solve for the coefficients with the widest priors, and average over draws of the others.
    widths = [np.ptp(prior.evaluate("ppf", [0.25, 0.75])) for prior in priors]
    solved, drawn = np.split(qr(weights * widths, pivoting=True)[-1], [len(weights)])
    rest = np.repeat(claim.lower[:, None], MARGINAL_DRAWS if len(drawn) else 1, axis=1)
    for k in drawn:
        rest -= weights[:, [k]] * simulate(claim.names[k], priors[k], MARGINAL_DRAWS, rng)
    values = np.linalg.solve(weights[:, solved], rest)
    densities = [priors[k].evaluate("logpdf", x) for k, x in zip(solved, values, strict=True)]
    logs = np.sum(densities, axis=0)
    if not np.isfinite(logs.max()):
        raise ValueError(f"{claim.text!r} lies at or beyond the edge of what the priors allow.")
    shares = np.exp(logs - logs.max())
    log = logs.max() + np.log(shares.mean()) - np.linalg.slogdet(weights[:, solved])[1]
    return Estimate(float(log), float(shares.std() / shares.mean() / np.sqrt(shares.size)))


def _density_from_draws(values: np.ndarray, point: np.ndarray) -> Estimate:
    """Read a density from quantities × draws, along the line from their mean to the point.

    Across that line the point lies at the centre, where the draws are taken to be Normal. That is
    good to about a tenth for each such direction, which the error includes.
    """
    if len(values) == 1:
        return density_at(values[0], point[0])
    root = np.linalg.cholesky(np.cov(values))
    scores = np.linalg.solve(root, values - point[:, None])
    direction = scores.mean(axis=1) / np.linalg.norm(scores.mean(axis=1))
    along, across = density_at(direction @ scores, 0), len(values) - 1
    log = along.log + across * stats.norm.logpdf(0) - np.linalg.slogdet(root)[1]
    return Estimate(float(log), math.hypot(along.mcse, 0.1 * across), along.bound)
