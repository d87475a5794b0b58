"""Group effects and predictions, drawn on demand and a block at a time to bound their memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from .covariance import invert, multiply
from .design import NewRows
from .likelihood import GroupStatistics, centred, group_covariances, kernels, relative_covariance
from .model import Draws, Model

BLOCK_SIZE = 250_000
# Random streams, kept apart from each other and from the sampler's even under the same seed.
SEEN, UNSEEN, NOISE, PRIOR = 1, 2, 3, 4


@dataclass(frozen=True, eq=False)
class Predictor:
    """Draws of the population parameters, and what is needed to draw the rest."""

    model: Model
    draws: Draws
    statistics: GroupStatistics | None  # None if no group has been seen
    seed: int  # of the seen groups' effects, which are a part of the posterior

    @property
    def seen(self) -> int:
        """The number of groups that have data."""
        return len(self.statistics.R) if self.statistics else 0

    def blocks(self, count: int) -> Iterator[slice]:
        """Cut `count` rows or groups into runs whose draws are small enough to handle."""
        step = max(1, BLOCK_SIZE // len(self.draws.sigma))
        return (slice(start, start + step) for start in range(0, count, step))

    def deviations(self, codes: np.ndarray, seed: int) -> np.ndarray:
        """Draw b for these groups, as effects × groups × draws; `seed` is for unseen groups."""
        draws, size, seen = self.draws, self.model.effect_count, codes < self.seen
        # Each group has its own stream, so its draws don't depend on which others are asked for.
        seeds = [[self.seed, SEEN, c] if c < self.seen else [seed, UNSEEN, c] for c in codes]
        shape = (2, size, len(draws.sigma))
        first, second = np.stack([np.random.default_rng(s).normal(size=shape) for s in seeds], 2)
        root = np.ascontiguousarray(draws.root.transpose(1, 2, 0))
        effects = np.einsum("ijs,jgs->igs", root, first)
        if self.statistics and seen.any():
            # Matheron's rule: move a prior draw by what its simulated data miss of the real data.
            R, between = self.statistics.R[codes[seen]], self.statistics.between[:, codes[seen]]
            misses = between[..., -1:] - between[..., :-1] @ centred(self.model, draws.beta).T
            misses -= np.einsum("gij,jgs->igs", R, effects[:, seen]) + draws.sigma * second[:, seen]
            relative = relative_covariance(draws.sigma, draws.root)
            inverse = invert(group_covariances(relative, kernels(R)))[0]
            solved = multiply([[entry.T for entry in row] for row in inverse], list(misses))
            pulls = np.einsum("gji,jgs->igs", R, np.array(solved))
            relative = np.ascontiguousarray(relative.T).reshape(size, size, -1)
            effects[:, seen] += np.einsum("ijs,jgs->igs", relative, pulls)
        return np.tensordot(np.linalg.inv(self.model.whitener), effects, 1)

    def own_effects(self) -> Iterator[np.ndarray]:
        """Yield blocks of the seen groups' own coefficients, as groups × effects × draws."""
        typical = self.model.shared_terms @ self.draws.beta.T
        for block in self.blocks(self.seen):
            yield self.deviations(np.arange(self.seen)[block], 0).swapaxes(0, 1) + typical

    def means(self, new: NewRows, seed: int | None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield positions of rows and draws of their means. With no seed, unseen b is left out."""
        rows = np.flatnonzero(new.complete)
        if new.codes is not None:
            rows = rows[np.argsort(new.codes[rows], kind="stable")]
        for block in self.blocks(len(rows)):
            part = rows[block]
            mu = new.X[part] @ self.draws.beta.T
            if new.codes is not None and new.Z is not None:
                # Rows are in order of their codes, so those of unseen groups come last.
                drawn = part[new.codes[part] < self.seen] if seed is None else part
                if len(drawn):
                    codes, which = np.unique(new.codes[drawn], return_inverse=True)
                    effects = self.deviations(codes, seed or 0)
                    for column, effect in zip(new.Z[drawn].T, effects, strict=True):
                        mu[: len(drawn)] += column[:, None] * effect[which]
            yield part, mu

    def simulate(self, new: NewRows, noisy: bool, seed: int) -> np.ndarray:
        """Return joint draws for the rows, as draws × rows."""
        rng = np.random.default_rng([seed, NOISE])
        result = np.full((len(new.X), len(self.draws.sigma)), np.nan)
        for rows, mu in self.means(new, seed):
            result[rows] = mu + self.draws.sigma * rng.standard_normal(mu.shape) if noisy else mu
        return result.T

    def summarise(
        self, new: NewRows, noisy: bool, seed: int, tails: tuple[float, float]
    ) -> np.ndarray:
        """Return each row's mean, sd and interval.

        Rows are summarised one by one, so they can share their noise. That makes a row's result
        independent of the others, and evenly spaced quantiles add less error than random noise.
        """
        count = len(self.draws.sigma)
        noise = np.random.default_rng([seed, NOISE]).permutation(
            ndtri((np.arange(count) + 0.5) / count)
        )
        root = np.linalg.inv(self.model.whitener) @ self.draws.root
        result = np.full((len(new.X), 4), np.nan)
        for rows, mu in self.means(new, None):
            variance = noisy * self.draws.sigma**2
            if new.codes is not None and new.Z is not None and new.codes[rows[-1]] >= self.seen:
                Z = new.Z[rows] * (new.codes[rows, None] >= self.seen)
                variance = variance + sum((Z @ column) ** 2 for column in root.T)
            result[rows, 0] = mu.mean(axis=1)
            result[rows, 1] = np.sqrt(mu.var(axis=1, ddof=1) + variance.mean(axis=-1))
            mu += np.sqrt(variance) * noise
            result[rows, 2:] = quantiles(mu, tails)
        return result


def describe(values: np.ndarray, tails: tuple[float, float]) -> np.ndarray:
    """Return the mean, sd and interval of each row of draws."""
    return np.column_stack([values.mean(1), values.std(1, ddof=1), quantiles(values, tails)])


def quantiles(values: np.ndarray, tails: tuple[float, float]) -> np.ndarray:
    """Do what `numpy.quantile` does along rows, several times faster through a full sort."""
    ordered = np.sort(values, axis=1)
    share, below = np.modf(np.multiply(tails, values.shape[1] - 1))
    low, high = (ordered.take(below.astype(int) + k, axis=1, mode="clip") for k in (0, 1))
    return low + share * (high - low)
