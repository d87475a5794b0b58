"""What the priors say before the data are seen, and whether the data contradict them."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from ...priors import Prior
from .. import engines
from ..engines import Draws, Request
from ..model import GroupPrior, Model, with_default_priors
from ..model.covariance import cholesky_factor, sds_and_correlations

# A conflict is sharp when the prior leaves less than this on the far side of the data's values.
CONFLICT = 0.0005
MARGINAL_DRAWS = 100_000


def simulate(
    key: str, prior: Prior, count: int, rng: np.random.Generator, is_scale: bool = False
) -> np.ndarray:
    """Draw from one prior, cut off at zero if it is on a scale."""
    with np.errstate(all="ignore"):
        if not abs(prior.evaluate("isf", 1e-6)) < 1e100:
            raise ValueError(
                f"The prior {prior} on {key!r} is too wide to simulate from: its draws overflow. "
                "Use a prior on the scale of the data, such as the default."
            )
    if not is_scale:
        return prior.distribution().rvs(count, random_state=rng)
    # The floor stands in for draws that underflow to zero.
    shares = prior.evaluate("sf", 0) * rng.uniform(size=count)
    return np.maximum(prior.evaluate("isf", shares), 1e-150)


def prior_draws(model: Model, count: int, rng: np.random.Generator) -> Draws:
    """Draw all population parameters from their priors."""
    contrasts = np.empty((count, len(model.coefficient_priors)))
    noise = rng.standard_normal((count, len(model.normal_root)))
    contrasts[:, model.is_normal] = model.normal_means + noise @ model.normal_root.T
    for k, (key, prior) in enumerate(model.coefficient_priors.items()):
        if prior.family != "normal":
            contrasts[:, k] = simulate(key, prior, count, rng)
    own = {name: np.full(count, value) for name, value in model.known.items()}
    own |= {key: simulate(key, prior, count, rng, True) for key, prior in model.own_priors.items()}
    roots = tuple(_simulate_root(group, count, rng) for group in model.groups)
    return Draws(contrasts @ model.to_beta.T, own, roots)


def _simulate_root(group: GroupPrior, count: int, rng: np.random.Generator) -> np.ndarray:
    sds = [simulate(key, prior, count, rng, True) for key, prior in group.sds.items()]
    partials = 2 * rng.beta(group.shapes, group.shapes, (count, len(group.shapes))) - 1
    return np.linalg.inv(group.rotation) @ cholesky_factor(np.column_stack(sds), partials)


def combination_prior(weights: np.ndarray, model: Model, rng: np.random.Generator) -> Any:
    """Return the prior of ``weights @ β``: a frozen distribution if there is one, else draws."""
    weights, priors = weights @ model.to_beta, list(model.coefficient_priors.items())
    used = np.flatnonzero(weights)
    if len(used) == 1 and weights[used[0]] == 1:
        return priors[used[0]][1].distribution()
    normal = weights[model.is_normal]
    mean, sd = normal @ model.normal_means, np.linalg.norm(normal @ model.normal_root)
    if model.is_normal[used].all():
        return stats.norm(mean, sd)
    total = rng.normal(mean, sd, MARGINAL_DRAWS)
    for k in used[~model.is_normal[used]]:
        key, prior = priors[k]
        total += weights[k] * simulate(key, prior, MARGINAL_DRAWS, rng)
    return total


def marginal_prior(name: str, model: Model, rng: np.random.Generator) -> Any:
    """Return a parameter's prior as a frozen distribution if SciPy has one, or else as draws."""
    if (weights := model.weights(name)) is not None:
        return combination_prior(weights, model, rng)
    for group in model.groups:
        names = [*group.sds, *group.correlation_names]
        # Orthogonalising the columns leaves the last effect as it is.
        if name in names and group.is_orthogonalised and name != list(group.sds)[-1]:
            root = _simulate_root(group, MARGINAL_DRAWS, rng)
            return np.hstack(sds_and_correlations(root))[:, names.index(name)]
        if name in group.correlation_names:
            return stats.beta(group.shapes[0], group.shapes[0], -1, 2)
    prior = model.priors[name]
    if prior.is_positive:
        return prior.distribution()
    if prior.family != "normal":
        return simulate(name, prior, MARGINAL_DRAWS, rng, is_scale=True)
    mean, sd = prior.parameters.values()
    return stats.truncnorm(-mean / sd, np.inf, mean, sd)


def prior_problems(model: Model, request: Request) -> list[str]:
    """Say which typed priors the data contradict, and which coefficients the priors decide."""
    found = [
        f"The prior {model.priors[key]} on {key!r} is in sharp conflict with the data. "
        "It is used as given: check its location, scale and units."
        for key in _conflicts(model, request)
    ]
    if separated := model.scales.separated:
        found.append(
            f"The prior decides the size of {', '.join(map(repr, separated))}: the data set no "
            "limit to it, because some rows can be predicted perfectly (separation, or a category "
            "with no events). Trust its sign at most, or type a prior that you can defend."
        )
    return found


def _conflicts(model: Model, request: Request) -> list[str]:
    """List the typed priors under which the values that the data favour are a great surprise."""
    priors = model.coefficient_priors | model.scale_priors
    typed = {key: prior for key, prior in priors.items() if model.is_typed(key)}
    if not typed:
        return []
    short_run = replace(request, chains=2, draws=500, rng=np.random.default_rng(0), is_rough=True)
    alone = engines.sample(with_default_priors(model), short_run)[1].by_name(model)
    found = []
    for key, prior in typed.items():
        values, floor = alone[key], 0 if key in model.scale_priors else -np.inf
        with np.errstate(all="ignore"):
            above = np.mean(prior.evaluate("sf", values)) / prior.evaluate("sf", floor)
            # A vague prior on positive values has little mass below any value, yet does no harm.
            is_flat = np.std(prior.evaluate("logpdf", values)) < 0.5
        harmless = (prior.is_positive or floor == 0) and is_flat
        if not above > CONFLICT or (above > 1 - CONFLICT and not harmless):
            found.append(key)
    return found
