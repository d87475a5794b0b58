"""What the priors say before the data are seen, and whether the data contradict them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from ..priors import Prior
from .covariance import partial_shapes, stacked_factor
from .likelihood import GroupStatistics
from .model import CENTERED, Draws, Model, build_model, centering, covariance_names
from .posterior import Posterior

# A conflict is sharp when the prior leaves less than this on the far side of the data's values.
CONFLICT = 0.0005


def simulate(key: str, model: Model, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw from one prior, cut off at zero if it is on a scale."""
    prior = model.priors[key]
    law = prior.distribution()
    with np.errstate(all="ignore"):
        if not abs(law.isf(1e-6)) < 1e100:
            raise ValueError(
                f"The prior {prior} on {key!r} is too wide to simulate from: its draws overflow. "
                "Use a prior on the scale of the data, such as the default."
            )
    if key in model.coefficient_priors:
        return law.rvs(count, random_state=rng)
    # The floor stands in for draws that underflow to zero.
    return np.maximum(law.isf(law.sf(0) * rng.uniform(size=count)), 1e-150)


def _simulate_all(
    priors: dict[str, Prior], model: Model, count: int, rng: np.random.Generator
) -> np.ndarray:
    return np.reshape([simulate(key, model, count, rng) for key in priors], (-1, count)).T


def _simulate_beta(model: Model, count: int, rng: np.random.Generator) -> np.ndarray:
    contrasts = _simulate_all(model.coefficient_priors, model, count, rng)
    return contrasts @ np.linalg.inv(model.contrasts).T


def prior_draws(model: Model, count: int, rng: np.random.Generator) -> Draws:
    """Draw all population parameters from their priors."""
    scales, size = _simulate_all(model.scale_priors, model, count, rng), model.effect_count
    sigma = scales[:, 0] if model.sigma is None else np.full(count, model.sigma)
    shapes = partial_shapes(model.eta, size)
    partials = 2 * rng.beta(shapes, shapes, (count, len(shapes))) - 1
    root = stacked_factor(scales[:, scales.shape[1] - size :], partials)
    root = model.whitener @ np.linalg.inv(model.frame) @ root
    return Draws(_simulate_beta(model, count, rng), sigma, root)


def marginal_prior(name: str, model: Model, rng: np.random.Generator) -> Any:
    """Return a parameter's prior as a frozen distribution if SciPy has one, or else as draws."""
    count, design = 100_000, model.design
    sd_names, cor_names = covariance_names(design)
    # Orthogonalising the columns leaves the last effect as it is.
    if name in sd_names[:-1] + cor_names and model.is_orthogonalised:
        defaults = build_model(design, {}, sigma=1)
        return defaults.reported(prior_draws(defaults, count, rng))[name]
    if name in cor_names:
        shape = partial_shapes(model.eta, model.effect_count)[0]
        return stats.beta(shape, shape, -1, 2)
    if name in model.priors:
        prior = model.priors[name]
        if prior.is_positive or name in model.coefficient_priors:
            return prior.distribution()
        if prior.family == "student_t":
            return simulate(name, model, count, rng)
        mean, sd = prior.parameters.values()
        return stats.truncnorm(-mean / sd, np.inf, mean, sd)

    # What remains is the intercept that has no prior of its own: a sum of the others.
    weights = centering(design)[0] if name == CENTERED else np.linalg.inv(centering(design))[0]
    if all(prior.family == "normal" for prior in model.coefficient_priors.values()):
        means, sds = np.transpose([p.in_scipy()[1] for p in model.coefficient_priors.values()])
        return stats.norm(weights @ means, np.linalg.norm(weights * sds))
    return _simulate_all(model.coefficient_priors, model, count, rng) @ weights


def data_alone(
    model: Model, statistics: GroupStatistics | None, progress: Callable[[int], object]
) -> dict[str, np.ndarray]:
    """Draw each parameter under the default priors, with a fixed seed."""
    defaults = build_model(model.design, {}, model.sigma)
    posterior = Posterior(defaults, statistics, progress=progress)
    draws = posterior.sample(1, 2000, np.random.default_rng(0), enough=0.25)[0]
    named = defaults.reported(draws)
    if model.design.has_intercept:
        named[CENTERED] = draws.beta @ centering(model.design)[0]
    return named


def conflicts(model: Model, alone: dict[str, np.ndarray]) -> list[str]:
    """List the typed priors under which the values that the data favour are a great surprise."""
    found = []
    for key, prior in (model.coefficient_priors | model.scale_priors).items():
        if not model.sources[key].startswith("typed"):
            continue
        law, values = prior.distribution(), alone[key]
        floor = 0 if key in model.scale_priors else -np.inf
        with np.errstate(all="ignore"):
            above = np.mean(law.sf(values)) / law.sf(floor)
            # A vague prior on positive values has little mass below any value, yet does no harm.
            harmless = (prior.is_positive or floor == 0) and np.std(law.logpdf(values)) < 0.5
        if not above > CONFLICT or (above > 1 - CONFLICT and not harmless):
            found.append(key)
    return found
