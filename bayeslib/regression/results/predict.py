"""Group effects and predictions, drawn on demand and a block at a time to bound their memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ..design import Rows
from ..engines import Draws
from ..model import Model
from ..model.families import NORMAL

BLOCK_SIZE = 250_000
MAX_NUMBERS = 100_000_000  # in an array of draws × rows: 800 MB
# Random streams, kept apart from each other and from the sampler's even under the same seed.
UNSEEN, NOISE, PRIOR = 2, 3, 4
LOG_BASES = {"log": np.e, "log1p": np.e, "log2": 2, "log10": 10}


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model and its draws."""

    model: Model
    draws: Draws

    def thinned(self, numbers: int, least: int) -> "Predictor":
        """Keep evenly spaced draws: about `numbers` over all fitted rows, but `least` or more.

        The result holds its groups' effects, so that many passes over the rows draw them once.
        """
        stride = max(len(self.beta) // max(numbers // len(self.model.design.y), least), 1)
        held, draw = [], self.draws.deviations
        for k in range(len(self.draws.roots)):
            assert draw is not None
            codes = np.arange(self.seen(k))
            held.append(
                np.hstack([draw(k, codes[block], stride) for block in self.blocks(len(codes))])
            )
        own = {name: values[::stride] for name, values in self.own.items()}
        roots = tuple(root[::stride] for root in self.draws.roots)
        kept = Draws(self.beta[::stride], own, roots, lambda k, codes, *_: held[k][:, codes])
        return Predictor(self.model, kept)

    @cached_property
    def beta(self) -> np.ndarray:
        """Draws × coefficients."""
        return np.ascontiguousarray(self.draws.beta)

    @property
    def own(self) -> dict[str, np.ndarray]:
        """The draws of the family's own parameters."""
        return self.draws.own

    def blocks(self, count: int) -> Iterator[slice]:
        """Cut `count` rows or groups into runs whose draws are small enough to handle."""
        step = max(1, BLOCK_SIZE // len(self.beta))
        return (slice(start, start + step) for start in range(0, count, step))

    def require_room(self, count: int, what: str, way_round: str) -> None:
        """Refuse to make an array of draws × `count` that is past the limit."""
        if count * len(self.beta) > MAX_NUMBERS:
            raise ValueError(
                f"{len(self.beta):,} draws of {count:,} {what} are past the limit of "
                f"{MAX_NUMBERS:,} numbers. {way_round}"
            )

    def seen(self, k: int) -> int:
        """Return how many groups of term `k` have data. Draws from the prior have seen none."""
        return len(self.model.design.groupings[k].labels) if self.draws.deviations else 0

    def deviations(self, k: int, codes: np.ndarray, seed: int | None = None) -> np.ndarray:
        """Draw b for groups of term `k`, as effects × groups × draws.

        An unseen group's b comes from `seed` and its code, or is zero if there is no seed.
        """
        root, is_seen = self.draws.roots[k], codes < self.seen(k)
        effects = np.zeros((root.shape[1], len(codes), len(root)))
        if self.draws.deviations and is_seen.any():
            effects[:, is_seen] = self.draws.deviations(k, codes[is_seen], 1)
        if seed is None:
            return effects
        for j in np.flatnonzero(~is_seen):
            noise = np.random.default_rng([seed, UNSEEN, k, codes[j]]).normal(size=root.shape[:2])
            effects[:, j] = np.einsum("sij,sj->is", root, noise)
        return effects

    def group_effects(self, k: int, deviations: bool = False) -> Iterator[np.ndarray]:
        """Yield blocks of the seen groups' own coefficients, as groups × effects × draws."""
        typical = 0 if deviations else self.model.design.shared_terms(k) @ self.beta.T
        codes = np.arange(self.seen(k))
        for block in self.blocks(len(codes)):
            yield self.deviations(k, codes[block]).swapaxes(0, 1) + typical

    def linear(self, new: Rows, seed: int | None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield positions of rows, and their linear predictor as rows × draws."""
        positions = np.flatnonzero(new.complete)
        if new.codes:
            # In the order of the term with most groups, each of its groups is drawn about once.
            positions = positions[np.argsort(max(new.codes, key=_most)[positions], kind="stable")]
        for block in self.blocks(len(positions)):
            rows = positions[block]
            eta = new.X[rows] @ self.beta.T
            if self.model.design.has_offset:
                eta += new.offset[rows, None]
            for k, (Z, codes) in enumerate(zip(new.Z, new.codes, strict=True)):
                distinct, which = np.unique(codes[rows], return_inverse=True)
                for z, effect in zip(Z[rows].T, self.deviations(k, distinct, seed), strict=True):
                    eta += z[:, None] * effect[which]
            yield rows, eta

    def mean(self, eta: np.ndarray, trials: np.ndarray, original: bool = False) -> np.ndarray:
        """Return the expected response, or with `original` that of the untransformed one."""
        mean = self.model.family.mean(eta, trials[:, None])
        if not original:
            return mean
        if self.model.family is not NORMAL:
            raise ValueError(
                "With heavy tails, a transformed response may have no mean in its original units. "
                "Predict observations instead."
            )
        # Undoing the transform of a mean would give a median, so average over the noise.
        sigma, transform = self.own["sigma"], self.model.design.transform
        if transform and transform.name in LOG_BASES:
            return transform.inverse(mean + np.log(LOG_BASES[transform.name]) * sigma**2 / 2)
        # What is left is the square root: the mean square of a Normal cut off at zero.
        density = np.exp(-((mean / sigma) ** 2) / 2) / np.sqrt(2 * np.pi)
        return (mean**2 + sigma**2) * ndtr(mean / sigma) + mean * sigma * density

    def simulate(self, new: Rows, noisy: bool, seed: int, original: bool = False) -> np.ndarray:
        """Return joint draws for the rows, as draws × rows."""
        rng = np.random.default_rng([seed, NOISE])
        result = np.full((len(new.X), len(self.beta)), np.nan)
        for rows, eta in self.linear(new, seed):
            values = self.mean(eta, new.trials[rows], original and not noisy)
            if noisy:
                values = self.model.family.draw(rng, values, new.trials[rows, None], **self.own)
            result[rows] = self._untransformed(values) if original and noisy else values
        return result.T

    def log_likelihood(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield positions of fitted rows, and their log likelihood as rows × draws.

        A transformed response's Jacobian makes it a density of the original one.
        """
        design, family = self.model.design, self.model.family
        for rows, eta in self.linear(design.rows):
            y, trials = design.y[rows, None], design.rows.trials[rows, None]
            density = family.log_density(y, eta, trials, **self.own)
            if design.log_jacobian is not None and not family.is_discrete:
                density += design.log_jacobian[rows, None]
            yield rows, density

    def summarise(
        self, new: Rows, noisy: bool, seed: int, tails: tuple[float, float], original: bool = False
    ) -> np.ndarray:
        """Return each row's mean, sd and interval.

        Rows are summarised one by one, so they can share their noise. That makes a row's result
        independent of the others, and evenly spaced quantiles add less error than random noise.
        """
        family, rng = self.model.family, np.random.default_rng([seed, NOISE])
        evenly = (np.arange(len(self.beta)) + 0.5) / len(self.beta)
        shares, group_noise = rng.permutation(evenly), ndtri(rng.permutation(evenly))
        errors = None if family.is_discrete else family.quantile(shares, 0, **self.own)
        result = np.full((len(new.X), 4), np.nan)
        for rows, eta in self.linear(new):
            if (variance := self._unseen_variance(new, rows)) is not None:
                unseen = np.sqrt(variance) * group_noise
                eta += unseen - unseen.mean(axis=1, keepdims=True)
            trials = new.trials[rows]
            mean = self.mean(eta, trials, original and not noisy)
            if not noisy:
                result[rows] = describe(mean, tails)
                continue
            values = self._counts(mean, trials, shares, seed) if errors is None else mean + errors
            if original:
                result[rows] = describe(self._untransformed(values), tails)
                continue
            noise = np.mean(family.variance(mean, trials[:, None], **self.own), axis=-1)
            sd = np.sqrt(mean.var(axis=1, ddof=1) + noise)
            sd = sd if np.isfinite(sd).all() else np.where(np.isnan(sd), values.std(axis=1), sd)
            bounds = quantiles(values, tails)
            bounds = bounds.round() if family.is_discrete else bounds
            result[rows] = np.column_stack([mean.mean(axis=1), sd, bounds])
        return result

    def _counts(self, mean: Any, trials: Any, shares: np.ndarray, seed: int) -> np.ndarray:
        """Draw discrete responses, with the same noise for every row."""
        family = self.model.family
        if family.quantile:
            return family.quantile(shares, mean, **self.own)
        streams = (np.random.default_rng([seed, NOISE]) for _ in mean)
        rows = zip(streams, mean, trials, strict=True)
        return np.array([family.draw(*row, **self.own) for row in rows], dtype=float)

    def _unseen_variance(self, new: Rows, rows: np.ndarray) -> np.ndarray | None:
        """Return the variance that unseen groups add to the linear predictor, if there are any."""
        parts = []
        for k, (Z, codes) in enumerate(zip(new.Z, new.codes, strict=True)):
            if (is_new := codes[rows, None] >= self.seen(k)).any():
                root = self.draws.roots[k]
                parts += [(Z[rows] * is_new @ column) ** 2 for column in root.T]
        return sum(parts[1:], parts[0]) if parts else None

    def _untransformed(self, values: np.ndarray) -> np.ndarray:
        transform = self.model.design.transform
        return transform.inverse(values) if transform else values


def _most(codes: np.ndarray) -> int:
    return codes.max(initial=0)


def describe(values: np.ndarray, tails: tuple[float, float]) -> np.ndarray:
    """Return the mean, sd and interval of each row of draws."""
    return np.column_stack([values.mean(1), values.std(1, ddof=1), quantiles(values, tails)])


def quantiles(values: np.ndarray, tails: tuple[float, float]) -> np.ndarray:
    """Do what `numpy.quantile` does along rows, several times faster through a full sort."""
    ordered = np.sort(values, axis=1)
    share, below = np.modf(np.multiply(tails, values.shape[1] - 1))
    low, high = (ordered.take(below.astype(int) + k, axis=1, mode="clip") for k in (0, 1))
    return low + share * (high - low)


def table(values: np.ndarray, tails: tuple[float, float], index: Any) -> pd.DataFrame:
    """Label the columns that `describe` gives."""
    columns = ["mean", "sd", *(f"{100 * tail:.10g}%" for tail in tails)]
    return pd.DataFrame(values, index=index, columns=columns)
