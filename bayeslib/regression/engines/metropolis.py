"""Independence Metropolis, proposing from a mixture that is adapted around the modes.

Since no proposal depends on the chain, the density of all of them is evaluated at once. Their
mean importance weight estimates the density's integral.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ...probabilities import Estimate
from .draws import Request
from .modes import LogDensity, Modes
from .proposal import FlexibleMixture, Mixture, StiffMixture, first_proposal

# For each attempt: the points in a round of adaptation, and the least and the most thinning.
ATTEMPTS = [(1000, 2, 4), (2000, 6, 12), (8000, 24, 32)]
WARM_UP = 25


@dataclass(frozen=True)
class Run:
    """Draws, chain after chain; roughly the share of them that is effective; the integral."""

    points: np.ndarray
    efficiency: float
    integral: Estimate


def runs(log_density: LogDensity, modes: Modes, request: Request, costly: bool) -> Iterator[Run]:
    """Yield ever more thinned runs. A `costly` density is not thinned if the mixture fits it."""
    mixture = first_proposal(modes, request.rng)
    for attempt, (count, least, most) in enumerate(ATTEMPTS):
        mixture, fit = _adapt(log_density, mixture, count, request)
        if fit * most > 1:
            thinning = 1 if costly and fit > 0.88 and not attempt else max(least, round(1.3 / fit))
            yield _run(log_density, mixture, min(thinning, most), request)
        elif attempt == len(ATTEMPTS) - 1:
            # When there is no hope, a short run shows that as well as a long one.
            yield _run(log_density, mixture, most if fit * most > 0.3 else 1, request)


def _adapt(
    log_density: LogDensity, mixture: FlexibleMixture | StiffMixture, count: int, request: Request
) -> tuple[FlexibleMixture | StiffMixture, float]:
    """Refit the mixture to importance-weighted draws; return it and its importance efficiency."""
    count, misfits = max(count, 15 * mixture.centres.shape[1]), [np.inf]
    for _ in range(8):
        request.progress(planned=count)
        points = mixture.draw(count, request.rng)
        log_weights = log_density(points) - mixture.log_density(points)
        if (efficiency := _efficiency(log_weights)) > 0.95:
            break
        # Where a few points hold all the weight, go only part of the way.
        powers = (p for p in 0.7 ** np.arange(20) if _efficiency(p * log_weights) > 0.3)
        mixture = mixture.refitted(points, softmax(next(powers, 0.001) * log_weights))
        # Flattened weights measure the misfit more steadily than the weights themselves.
        misfits.append(1 - _efficiency(log_weights / 3))
        if efficiency > 0.8 or (len(misfits) > 3 and misfits[-1] > 0.85 * misfits[-3]):
            break
    return mixture, efficiency


def _efficiency(log_weights: np.ndarray) -> float:
    return float(1 / np.sum(softmax(log_weights) ** 2) / len(log_weights))


def _run(log_density: LogDensity, mixture: Mixture, thinning: int, request: Request) -> Run:
    length = (WARM_UP + request.draws) * thinning
    request.progress(planned=request.chains * length)
    kept, repeats, all_weights = [], [], []
    for _ in range(request.chains):
        points = mixture.draw(length, request.rng)
        batches = np.array_split(points, 1 + length // 10_000)
        log_weights = np.concatenate([log_density(b) - mixture.log_density(b) for b in batches])
        path = _walk(log_weights, request.rng)[WARM_UP * thinning :: thinning]
        kept.append(points[path])
        repeats.append(np.bincount(path)[path])
        all_weights.append(log_weights)
    top = np.max(all_weights)
    weights = np.exp(np.ravel(all_weights) - top)
    error = weights.std() / weights.mean() / np.sqrt(weights.size)
    integral = Estimate(float(top + np.log(weights.mean())), float(error))
    # A point that is held for k draws counts as one draw in k, and matters more the farther out.
    points, held = np.vstack(kept), np.concatenate(repeats)
    squares = (points - points.mean(axis=0)) ** 2
    inflation = np.max(held @ squares / squares.sum(axis=0), initial=held.mean())
    return Run(points, float(np.nan_to_num(1 / inflation)), integral)


def _walk(log_weights: np.ndarray, rng: np.random.Generator) -> list[int]:
    """Return the proposal that a chain holds after each step."""
    bids = log_weights + rng.standard_exponential(len(log_weights))
    held, held_weight, path = 0, -np.inf, []
    for step, (bid, weight) in enumerate(zip(bids.tolist(), log_weights.tolist(), strict=True)):
        if bid > held_weight:
            held, held_weight = step, weight
        path.append(held)
    return path
