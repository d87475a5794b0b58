"""A mixture of Student-t distributions that is fitted to a density by importance weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import gammaln, softmax

from .modes import Modes

# Each mode has one wide, heavy-tailed component that guards its tails.
GUARD_DF, GUARD_SHARE, GUARD_WIDTH = 3.0, 0.04, 2
# Up to this many dimensions, a whole mixture can be learnt from a thousand weighted points.
FEW = 8


@dataclass(frozen=True)
class Mixture:
    """Student-t components."""

    weights: np.ndarray
    centres: np.ndarray
    roots: np.ndarray
    dfs: np.ndarray

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        which = rng.choice(len(self.weights), count, p=self.weights)
        points = rng.standard_normal((count, self.centres.shape[1]))
        points /= np.sqrt(rng.chisquare(self.dfs[which]) / self.dfs[which])[:, None]
        for k, (centre, root) in enumerate(zip(self.centres, self.roots, strict=True)):
            own = np.flatnonzero(which == k)
            points[own] = centre + points[own] @ root.T
        return points

    def log_density(self, points: np.ndarray) -> np.ndarray:
        logs = self.components(points)[0]
        top = logs.max(axis=0)
        return top + np.log(np.exp(logs - top).sum(axis=0))

    def components(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each one's weighted log density, the points' closeness, and their z scores."""
        size, df = points.shape[1], self.dfs[:, None]
        scores = np.linalg.inv(self.roots) @ (points.T - self.centres[..., None])
        stretch = 1 + np.einsum("kis,kis->ks", scores, scores) / df
        logs = gammaln((df + size) / 2) - gammaln(df / 2) - size / 2 * np.log(np.pi * df)
        logs += (np.log(self.weights) - np.linalg.slogdet(self.roots)[1])[:, None]
        return logs - (df + size) / 2 * np.log(stretch), (1 + size / df) / stretch, scores


class FlexibleMixture(Mixture):
    """For few dimensions: several components for each mode, which EM moves freely."""

    @classmethod
    def around(cls, modes: Modes, rng: np.random.Generator) -> Self:
        count, size = modes.points.shape
        # They start a little apart, so that refitting can lead them along a skewed posterior.
        nudges = 0.3 * rng.standard_normal((count, size + 1, size))
        nudges = np.pad(nudges - nudges.mean(axis=1, keepdims=True), [(0, 0), (0, 1), (0, 0)])
        shares = np.r_[np.full(size + 1, (1 - GUARD_SHARE) / (size + 1)), GUARD_SHARE]
        widths = np.tile(np.r_[np.full(size + 1, 0.95), GUARD_WIDTH], count)
        return cls(
            np.outer(_floored(softmax(modes.log_masses)), shares).ravel(),
            (modes.points[:, None] + nudges @ modes.roots.mT).reshape(-1, size),
            modes.roots.repeat(size + 2, axis=0) * widths[:, None, None],
            np.tile(np.r_[np.full(size + 1, 12.0), GUARD_DF], count),
        )

    def refitted(self, points: np.ndarray, weights: np.ndarray, steps: int = 3) -> Self:
        """Take EM steps towards weighted points. The guards stay as they are."""
        size, (logs, closeness, scores) = points.shape[1], self.components(points)
        # Counted in effective points, so that a few heavy ones cannot collapse a component.
        shares = softmax(logs, axis=0) * weights / np.sum(weights**2)
        totals, inertia, guard = shares.sum(axis=1), 3 + size, self.dfs == GUARD_DF
        pulls = shares * closeness * ~guard[:, None]
        moves = scores @ pulls[..., None] / (pulls.sum(axis=1) + inertia)[:, None, None]
        scatter = (pulls[:, None] * (scores - moves)) @ (scores - moves).mT + inertia * np.eye(size)
        totals = np.where(guard, 0, totals)
        shares = np.where(guard, 0, totals + 1)
        moved = type(self)(
            np.where(guard, self.weights, shares / shares.sum() * (1 - GUARD_SHARE)),
            self.centres + (self.roots @ moves)[..., 0],
            self.roots @ np.linalg.cholesky(scatter / (totals + inertia)[:, None, None]),
            self.dfs,
        )
        return moved.refitted(points, weights, steps - 1) if steps > 1 else moved


@dataclass(frozen=True)
class StiffMixture(Mixture):
    """For many dimensions: a nearly Normal core for each mode, changed only on clear evidence.

    The core has two companions. One is wider in the first `awkward` coordinates alone, where a
    posterior is most often skewed. The other is the guard.
    """

    awkward: int

    @classmethod
    def around(
        cls, masses: np.ndarray, centres: np.ndarray, roots: np.ndarray, awkward: int
    ) -> Self:
        count, size = centres.shape
        df = max(4.0 * size, size**2 / 4)
        lower = np.linalg.qr(roots.mT, mode="r").mT
        widths = np.ones((3, 1, size))
        widths[1, 0, :awkward], widths[2] = 1 + 1.5 / max(awkward, 1) ** 0.5, GUARD_WIDTH
        return cls(
            np.outer(_floored(masses), [0.85, 0.135, 0.015]).ravel(),
            centres.repeat(3, axis=0),
            (lower[:, None] * widths).reshape(-1, size, size),
            np.tile([df, size if awkward else df, GUARD_DF], count),
            awkward,
        )

    def refitted(self, points: np.ndarray, weights: np.ndarray) -> Self:
        """Move each core by the difference between its weighted and its unweighted points.

        Most of the noise is the same in both, and cancels.
        """
        size, (logs, closeness, scores) = points.shape[1], self.components(points)
        belonging = softmax(logs, axis=0)
        masses = (belonging @ weights).reshape(-1, 3).sum(axis=1)
        belonging, closeness, scores = belonging[::3] + 1e-100, closeness[::3], scores[::3]
        weighted = belonging * weights / (belonging @ weights)[:, None]
        pulls = (weighted - belonging / belonging.sum(axis=1, keepdims=True)) * closeness
        pulls *= masses[:, None] > 0.02
        moves = scores @ pulls[..., None]
        changes, axes = np.linalg.eigh((pulls[:, None] * scores) @ scores.mT - moves * moves.mT)
        # Chance alone scatters these eigenvalues over Wigner's semicircle: keep what lies beyond.
        edge = 2 * np.sqrt(size * np.sum(pulls**2, axis=1)) + size * abs(pulls).max(axis=1)
        typical = changes.mean(axis=1, keepdims=True)
        beyond = np.sqrt(np.maximum((changes - typical) ** 2 - edge[:, None] ** 2, 0))
        variances = np.maximum(1 + typical + np.sign(changes - typical) * beyond, 0.05)
        centres, roots = self.centres[::3], self.roots[::3]
        moved = centres + (roots @ moves)[..., 0]
        return self.around(masses, moved, roots @ (axes * variances[:, None] ** 0.5), self.awkward)


def first_proposal(modes: Modes, rng: np.random.Generator) -> FlexibleMixture | StiffMixture:
    """Return a mixture around the modes."""
    if modes.points.shape[1] <= FEW:
        return FlexibleMixture.around(modes, rng)
    return StiffMixture.around(softmax(modes.log_masses), modes.points, modes.roots, modes.awkward)


def _floored(masses: np.ndarray) -> np.ndarray:
    """Give every mode some proposals, in case its mass was underestimated."""
    return (masses + 0.03) / np.sum(masses + 0.03)
