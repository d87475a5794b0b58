"""Independence Metropolis for a few parameters whose density is cheap in large batches.

Find the modes, fit a mixture of Student-t distributions around them, and propose from that.
Since no proposal depends on the chain, the density of all of them is evaluated at once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import gammaln, softmax

# Takes points × parameters, and gives -inf wherever it cannot be evaluated.
type LogDensity = Callable[[np.ndarray], np.ndarray]

THINNINGS = (2, 8, 32)
WARM_UP = 25
CORE_DF, GUARD_DF, GUARD_SHARE = 12.0, 3.0, 0.05


@dataclass(frozen=True)
class Modes:
    """Local maxima, best first, each with a root of its Normal approximation's covariance."""

    points: np.ndarray
    roots: np.ndarray
    heights: np.ndarray

    @property
    def log_masses(self) -> np.ndarray:
        """Laplace's estimate of the probability around each mode, up to a constant."""
        return self.heights + np.linalg.slogdet(self.roots)[1]


def find_modes(log_density: LogDensity, starts: np.ndarray) -> Modes:
    """Climb from all starts at once by Newton's method; keep modes within 20 of the best."""
    points, (count, size) = starts.copy(), starts.shape
    roots, heights = np.empty((count, size, size)), np.full(count, -np.inf)
    strides = np.array([0.01, 0.1, 0.4, 1, 2, 5])
    climbing = np.arange(count)
    for _ in range(100):
        height, slope, hessian = _derivatives(log_density, points[climbing])
        curvatures, axes = np.linalg.eigh(-hessian)
        # The floor keeps flat directions, as of an sd near zero, from flinging a point away.
        root = axes / np.sqrt(np.maximum(abs(curvatures), 0.1))[:, None, :]
        roots[climbing], heights[climbing] = root, height
        step = np.einsum("sij,skj,sk->si", root, root, slope)
        step /= np.maximum(1, abs(step).max(axis=1, keepdims=True) / 2)
        trials = points[climbing, None] + strides[:, None] * step[:, None]
        tried = log_density(trials.reshape(-1, size)).reshape(len(climbing), -1)
        better = tried.max(axis=1) > height + 0.002
        climbing = climbing[better]
        points[climbing] = trials[better, tried[better].argmax(axis=1)]
        heights[climbing] = tried[better].max(axis=1)
        heights[_shadowed(points, roots, heights)] = -np.inf
        climbing = climbing[np.isfinite(heights[climbing])]
        if not len(climbing):
            break
    if not np.isfinite(heights.max()):
        raise ValueError("The posterior cannot be evaluated: check the priors' scales and units.")
    best = np.argsort(-heights)[: np.sum(heights > heights.max() - 20)]
    return Modes(points[best], roots[best], heights[best])


def _derivatives(log_density: LogDensity, points: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the value, gradient and Hessian at each point, by central differences."""
    size, h = points.shape[1], 0.01
    i, j = np.array(list(combinations(range(size), 2)), dtype=int).reshape(-1, 2).T
    offsets = h * np.vstack([np.eye(size), np.eye(size)[i] + np.eye(size)[j]])
    stencil = points[:, None] + np.vstack([np.zeros(size), offsets, -offsets])
    values = log_density(stencil.reshape(-1, size)).reshape(len(points), -1)
    usable = np.isfinite(values).all(axis=1)
    values[~usable] = 0
    up, down = np.split(values[:, 1:] - values[:, :1], 2, axis=1)
    second = (up + down) / h**2
    hessian = second[:, :size, None] * np.eye(size)
    hessian[:, i, j] = hessian[:, j, i] = (second[:, size:] - second[:, i] - second[:, j]) / 2
    return np.where(usable, values[:, 0], -np.inf), (up - down)[:, :size] / (2 * h), hessian


def _shadowed(points: np.ndarray, roots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Mark each point that lies within one sd of a higher one."""
    gaps = np.linalg.solve(roots, (points - points[:, None]).transpose(0, 2, 1))
    rank = heights.argsort().argsort()
    return np.any((np.sum(gaps**2, axis=1) < 1) & (rank[:, None] > rank), axis=0)


@dataclass(frozen=True)
class Mixture:
    """Student-t components. Each mode has one wide one, which guards the tails."""

    weights: np.ndarray
    centres: np.ndarray
    roots: np.ndarray
    dfs: np.ndarray

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        which = rng.choice(len(self.weights), count, p=self.weights)
        noise = rng.standard_normal((count, self.centres.shape[1]))
        noise /= np.sqrt(rng.chisquare(self.dfs[which]) / self.dfs[which])[:, None]
        return self.centres[which] + np.einsum("sij,sj->si", self.roots[which], noise)

    def weigh(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log density, and components × points weights for refitting."""
        size, df = points.shape[1], self.dfs[:, None]
        gaps = np.linalg.inv(self.roots) @ (points.T - self.centres[..., None])
        stretch = 1 + np.einsum("kis,kis->ks", gaps, gaps) / df
        logs = gammaln((df + size) / 2) - gammaln(df / 2) - size / 2 * np.log(df)
        logs += (np.log(self.weights) - np.linalg.slogdet(self.roots)[1])[:, None]
        logs = logs - (df + size) / 2 * np.log(stretch)
        top = logs.max(axis=0)
        shares = np.exp(logs - top)
        total = shares.sum(axis=0)
        return top + np.log(total), np.array([shares / total, (1 + size / df) / stretch])

    def refitted(self, points: np.ndarray, weights: np.ndarray) -> "Mixture":
        """Take one EM step towards weighted points. The guards stay as they are."""
        shares, closeness = self.weigh(points)[1]
        # Counted in effective points, so that a few heavy ones cannot collapse a component.
        shares *= weights / np.sum(weights**2)
        pulls, totals, inertia = shares * closeness, shares.sum(axis=1), 3 + points.shape[1]
        centres = (pulls @ points + inertia * self.centres) / (pulls.sum(1) + inertia)[:, None]
        gaps = points.T - centres[..., None]
        scatter = (pulls[:, None] * gaps) @ gaps.mT + inertia * self.roots @ self.roots.mT
        scatter *= 1 + 1e-12 * np.eye(points.shape[1])
        roots = np.linalg.cholesky(scatter / (totals + inertia)[:, None, None])
        guard = self.dfs == GUARD_DF
        totals = np.where(guard, 0, totals + 1)
        return Mixture(
            np.where(guard, self.weights, totals / totals.sum() * (1 - GUARD_SHARE)),
            np.where(guard[:, None], self.centres, centres),
            np.where(guard[:, None, None], self.roots, roots),
            self.dfs,
        )


def _first_mixture(modes: Modes, rng: np.random.Generator) -> Mixture:
    count, size = modes.points.shape
    masses = softmax(modes.log_masses) + 0.05
    each = size + 2
    # Components start a little apart, so that refitting can lead them along a skewed posterior.
    nudges = rng.standard_normal((count, size + 1, size))
    nudges = np.pad(0.3 * (nudges - nudges.mean(axis=1, keepdims=True)), [(0, 0), (0, 1), (0, 0)])
    shares = np.r_[np.full(size + 1, (1 - GUARD_SHARE) / (size + 1)), GUARD_SHARE]
    widths = np.tile(np.r_[np.full(size + 1, 0.95), 2], count)
    return Mixture(
        np.outer(masses / masses.sum(), shares).ravel(),
        (modes.points[:, None] + nudges @ modes.roots.mT).reshape(-1, size),
        modes.roots.repeat(each, axis=0) * widths[:, None, None],
        np.tile(np.r_[np.full(size + 1, CORE_DF), GUARD_DF], count),
    )


def _adapt(
    log_density: LogDensity, mixture: Mixture, count: int, rng: np.random.Generator
) -> Mixture:
    """Refit the mixture to importance-weighted draws, until it is close to the posterior."""
    for _ in range(5):
        points = mixture.draw(count, rng)
        weights = softmax(log_density(points) - mixture.weigh(points)[0])
        efficiency = 1 / np.sum(weights**2) / count
        if efficiency > 0.85:
            break
        weights = np.minimum(weights, count**-0.5)
        for _ in range(3):
            mixture = mixture.refitted(points, weights / weights.sum())
    return mixture


def _metropolis(log_weights: np.ndarray, rng: np.random.Generator) -> list[int]:
    """Return the proposal that a chain holds after each step."""
    bids = log_weights + rng.standard_exponential(len(log_weights))
    held, held_weight, path = 0, -np.inf, []
    for step, (bid, weight) in enumerate(zip(bids.tolist(), log_weights.tolist(), strict=True)):
        if bid > held_weight:
            held, held_weight = step, weight
        path.append(held)
    return path


def runs(
    log_density: LogDensity, starts: np.ndarray, chains: int, draws: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield ever more thinned runs: draws, chain after chain, and roughly their effective share."""
    mixture = _first_mixture(find_modes(log_density, starts), rng)
    for thinning in THINNINGS:
        mixture = _adapt(log_density, mixture, 500 * thinning, rng)
        kept, repeats = [], []
        for _ in range(chains):
            points = mixture.draw((WARM_UP + draws) * thinning, rng)
            path = _metropolis(log_density(points) - mixture.weigh(points)[0], rng)
            path = path[WARM_UP * thinning :: thinning]
            kept.append(points[path])
            repeats.append(np.sum(np.bincount(path) ** 2))
        yield np.vstack(kept), draws / float(np.mean(repeats))
