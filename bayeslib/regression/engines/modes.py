"""Find the local maxima of a log density that is cheap in large batches, by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

# Takes points × parameters, and gives -inf wherever it cannot be evaluated.
type LogDensity = Callable[[np.ndarray], np.ndarray]

STRIDES = np.array([0.01, 0.1, 0.4, 1, 2, 5])


@dataclass(frozen=True)
class Modes:
    """Local maxima, best first, each with a root of its Normal approximation's covariance."""

    points: np.ndarray
    roots: np.ndarray
    heights: np.ndarray
    awkward: int  # how many leading coordinates may be far from Normal

    @property
    def log_masses(self) -> np.ndarray:
        """Laplace's estimate of the probability around each mode, up to a constant."""
        return self.heights + np.linalg.slogdet(self.roots)[1]

    def nearby(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return the modes, and then draws from their Normal approximations."""
        noise = rng.standard_normal((len(self.points), count, self.points.shape[1]))
        return np.vstack([self.points, *(self.points[:, None] + noise @ self.roots.mT)])


def find_modes(
    log_density: LogDensity,
    starts: np.ndarray,
    local_axes: Callable[[np.ndarray], np.ndarray],
    logs: int,
    awkward: int,
) -> Modes:
    """Climb from all starts at once; keep the modes within 20 of the best.

    The first `logs` coordinates are logs of scales. For the others, `local_axes` gives directions
    in which the density near each point is about a standard Normal. Only the first `awkward`
    axes are measured against every other, so the cost grows gently with the dimension.
    """
    points, (count, size) = starts.copy(), starts.shape
    roots, heights = np.tile(np.eye(size), (count, 1, 1)), np.full(count, -np.inf)
    steps = np.where(np.arange(size) < logs, 0.01, 0.1)
    climbing = np.arange(count)
    for _ in range(100):
        axes = local_axes(points[climbing])
        height, slope, hessian = _derivatives(log_density, points[climbing], axes, steps, awkward)
        curvatures, directions = np.linalg.eigh(-hessian)
        # The floor keeps flat directions, as of an sd near zero, from flinging a point away.
        root = directions / np.sqrt(np.maximum(abs(curvatures), 0.1))[:, None, :]
        roots[climbing], heights[climbing] = axes @ root, height
        step = (axes @ root @ (root.mT @ slope[..., None]))[..., 0]
        step /= abs(step[:, :logs] / 2).max(axis=1, keepdims=True, initial=1)
        trials = points[climbing, None] + STRIDES[:, None] * step[:, None]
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
    return Modes(points[best], roots[best], heights[best], awkward)


def _derivatives(
    log_density: LogDensity, points: np.ndarray, axes: np.ndarray, steps: np.ndarray, awkward: int
) -> tuple[np.ndarray, ...]:
    """Return the value, gradient and Hessian along each point's axes, by central differences."""
    size, single = len(steps), np.diag(steps)
    measured = [pair for pair in combinations(range(size), 2) if pair[0] < awkward]
    i, j = np.array(measured, dtype=int).reshape(-1, 2).T
    offsets = np.vstack([single, single[i] + single[j]])
    stencil = points[:, None] + np.vstack([np.zeros(size), offsets, -offsets]) @ axes.mT
    values = log_density(stencil.reshape(-1, size)).reshape(len(points), -1)
    usable = np.isfinite(values).all(axis=1)
    values[~usable] = 0
    up, down = np.split(values[:, 1:] - values[:, :1], 2, axis=1)
    second = up + down
    hessian = second[:, :size, None] * np.eye(size)
    hessian[:, i, j] = hessian[:, j, i] = (second[:, size:] - second[:, i] - second[:, j]) / 2
    slope = (up - down)[:, :size] / (2 * steps)
    return np.where(usable, values[:, 0], -np.inf), slope, hessian / np.outer(steps, steps)


def _shadowed(points: np.ndarray, roots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Mark each point that lies within one sd of a higher one."""
    gaps = np.linalg.solve(roots, (points - points[:, None]).transpose(0, 2, 1))
    rank = heights.argsort().argsort()
    return np.any((np.sum(gaps**2, axis=1) < 1) & (rank[:, None] > rank), axis=0)
