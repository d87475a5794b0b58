"""Independence Metropolis, proposing from a mixture of Student-t distributions around the modes.

Since no proposal depends on the chain, the density of all of them is evaluated at once. Their
mean importance weight estimates the density's integral.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, softmax

from ...probabilities import Estimate
from .draws import Request
from .modes import LogDensity, Modes

THINNINGS = (2, 8, 32)
WARM_UP = 25
GUARD_DF, GUARD_SHARE = 3.0, 0.04
# Up to this many dimensions, a whole mixture can be learnt from a thousand weighted points.
FEW = 8


@dataclass(frozen=True)
class Run:
    """Draws, chain after chain; roughly the share of them that is effective; the integral."""

    points: np.ndarray
    efficiency: float
    integral: Estimate


@dataclass(frozen=True)
class Mixture:
    """Student-t components. Each mode has one wide one, which guards the tails."""

    weights: np.ndarray
    centres: np.ndarray
    roots: np.ndarray
    dfs: np.ndarray

    @classmethod
    def around(cls, modes: Modes, rng: np.random.Generator) -> "Mixture":
        count, size = modes.points.shape
        masses = softmax(modes.log_masses) + 0.05
        cores, df = (size + 1, 12.0) if size <= FEW else (1, 4.0 * size)
        # Cores start a little apart, so that refitting can lead them along a skewed posterior.
        nudges = 0.3 * rng.standard_normal((count, cores, size))
        nudges = np.pad(nudges - nudges.mean(axis=1, keepdims=True), [(0, 0), (0, 1), (0, 0)])
        shares = np.r_[np.full(cores, (1 - GUARD_SHARE) / cores), GUARD_SHARE]
        widths = np.tile(np.r_[np.full(cores, 0.95 if cores > 1 else 1), 2], count)
        return cls(
            np.outer(masses / masses.sum(), shares).ravel(),
            (modes.points[:, None] + nudges @ modes.roots.mT).reshape(-1, size),
            modes.roots.repeat(cores + 1, axis=0) * widths[:, None, None],
            np.tile(np.r_[np.full(cores, df), GUARD_DF], count),
        )

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        which = rng.choice(len(self.weights), count, p=self.weights)
        points = rng.standard_normal((count, self.centres.shape[1]))
        points /= np.sqrt(rng.chisquare(self.dfs[which]) / self.dfs[which])[:, None]
        for k, (centre, root) in enumerate(zip(self.centres, self.roots, strict=True)):
            own = np.flatnonzero(which == k)
            points[own] = centre + points[own] @ root.T
        return points

    def log_density(self, points: np.ndarray) -> np.ndarray:
        logs = self._components(points)[0]
        top = logs.max(axis=0)
        return top + np.log(np.exp(logs - top).sum(axis=0))

    def refitted(self, points: np.ndarray, weights: np.ndarray) -> "Mixture":
        """Take one EM step towards weighted points. The guards stay as they are."""
        size, (logs, closeness) = points.shape[1], self._components(points)
        # Counted in effective points, so that a few heavy ones cannot collapse a component.
        shares = softmax(logs, axis=0) * weights / np.sum(weights**2)
        pulls, totals, inertia = shares * closeness, shares.sum(axis=1), 3 + min(size, FEW)
        centres = (pulls @ points + inertia * self.centres) / (pulls.sum(1) + inertia)[:, None]
        gaps = np.linalg.inv(self.roots) @ (points.T - centres[..., None])
        scatter = (pulls[:, None] * gaps) @ gaps.mT + inertia * np.eye(size)
        variances, axes = np.linalg.eigh(scatter / (totals + inertia)[:, None, None])
        if size > FEW:
            variances = _without_noise(variances, totals + inertia)
        roots = self.roots @ (axes * np.sqrt(variances)[:, None])
        guard = self.dfs == GUARD_DF
        totals = np.where(guard, 0, totals + 1)
        return Mixture(
            np.where(guard, self.weights, totals / totals.sum() * (1 - GUARD_SHARE)),
            np.where(guard[:, None], self.centres, centres),
            np.where(guard[:, None, None], self.roots, roots),
            self.dfs,
        )

    def _components(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return components × points of the weighted log density, and of EM's closeness."""
        size, df = points.shape[1], self.dfs[:, None]
        gaps = np.linalg.inv(self.roots) @ (points.T - self.centres[..., None])
        stretch = 1 + np.einsum("kis,kis->ks", gaps, gaps) / df
        logs = gammaln((df + size) / 2) - gammaln(df / 2) - size / 2 * np.log(np.pi * df)
        logs += (np.log(self.weights) - np.linalg.slogdet(self.roots)[1])[:, None]
        return logs - (df + size) / 2 * np.log(stretch), (1 + size / df) / stretch


def _without_noise(variances: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Level the eigenvalues that chance alone would scatter so far (Marchenko and Pastur)."""
    typical = np.median(variances, axis=1, keepdims=True)
    is_noise = abs(np.sqrt(variances / typical) - 1) < np.sqrt(variances.shape[1] / counts)[:, None]
    total = np.sum(variances * is_noise, axis=1, keepdims=True) + typical
    return np.where(is_noise, total / (is_noise.sum(axis=1, keepdims=True) + 1), variances)


def runs(log_density: LogDensity, modes: Modes, request: Request, costly: bool) -> Iterator[Run]:
    """Yield ever more thinned runs. A `costly` density is not thinned if the mixture fits it."""
    mixture = Mixture.around(modes, request.rng)
    for thinning in THINNINGS:
        mixture, fit = _adapt(log_density, mixture, 500 * thinning, request)
        is_last = thinning == THINNINGS[-1]
        if fit * thinning < 0.8 and not is_last:
            continue
        is_hopeless = fit * thinning < 0.2
        if is_hopeless or (costly and fit > 0.9 and thinning == THINNINGS[0]):
            thinning = 1
        yield _run(log_density, mixture, thinning, request)


def _adapt(
    log_density: LogDensity, mixture: Mixture, count: int, request: Request
) -> tuple[Mixture, float]:
    """Refit the mixture to importance-weighted draws; return it and its importance efficiency."""
    efficiency = 0.0
    for attempt in range(5):
        request.progress(planned=count)
        points = mixture.draw(count, request.rng)
        weights = softmax(log_density(points) - mixture.log_density(points))
        before, efficiency = efficiency, 1 / np.sum(weights**2) / count
        if efficiency > 0.9:
            break
        weights = np.minimum(weights, count**-0.5)
        for _ in range(3 if points.shape[1] <= FEW else 1):
            mixture = mixture.refitted(points, weights / weights.sum())
        if efficiency > 0.8 or (attempt > 1 and efficiency < 1.1 * before):
            break
    return mixture, efficiency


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
        repeats.append(np.sum(np.bincount(path) ** 2))
        all_weights.append(log_weights)
    top = np.max(all_weights)
    weights = np.exp(np.ravel(all_weights) - top)
    error = weights.std() / weights.mean() / np.sqrt(weights.size)
    integral = Estimate(float(top + np.log(weights.mean())), float(error))
    return Run(np.vstack(kept), request.draws / float(np.mean(repeats)), integral)


def _walk(log_weights: np.ndarray, rng: np.random.Generator) -> list[int]:
    """Return the proposal that a chain holds after each step."""
    bids = log_weights + rng.standard_exponential(len(log_weights))
    held, held_weight, path = 0, -np.inf, []
    for step, (bid, weight) in enumerate(zip(bids.tolist(), log_weights.tolist(), strict=True)):
        if bid > held_weight:
            held, held_weight = step, weight
        path.append(held)
    return path
