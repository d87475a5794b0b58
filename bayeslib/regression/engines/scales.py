"""Unbounded coordinates for a family's own parameters and for the groups' covariances.

A point holds the logs of the own parameters. For each grouping term it then holds the log sds,
and the inverse-tanh partial correlations, either of the whitened effects or of the reported ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import betaln

from ...priors import Prior
from ..model import GroupPrior, Model
from ..model.covariance import cholesky_factor, sds_and_correlations


@dataclass(frozen=True)
class ScaleValues:
    """The own parameters, and for each grouping term the root of its whitened effects' Σ."""

    own: dict[str, np.ndarray]
    roots: tuple[np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class Scales:
    """A model's scale parameters. With `whitened`, correlated effects are sampled as such."""

    model: Model
    whitened: bool

    @cached_property
    def size(self) -> int:
        """The number of coordinates."""
        return len(self.model.scale_priors) + sum(len(group.pairs) for group in self.model.groups)

    def values(self, points: np.ndarray) -> ScaleValues:
        """Return the parameters at these points."""
        own = {name: np.full(len(points), value) for name, value in self.model.known.items()}
        own |= zip(self.model.own_priors, np.exp(points.T), strict=False)
        roots = [
            self._to_whitened(group) @ cholesky_factor(np.exp(log_sds), np.tanh(angles))
            for group, log_sds, angles in self._terms(points)
        ]
        return ScaleValues(own, tuple(roots))

    def log_prior(self, points: np.ndarray, values: ScaleValues) -> np.ndarray:
        """Return the prior density of the points."""
        total = self.log_jacobian(points)
        for name, prior in self.model.own_priors.items():
            total += _log_density_above_zero(prior, values.own[name])
        for (group, log_sds, angles), root in zip(self._terms(points), values.roots, strict=True):
            to_prior = group.rotation @ np.linalg.inv(group.whitener)
            sds = sds_and_correlations(to_prior @ root)[0]
            for prior, sd in zip(group.sds.values(), sds.T, strict=True):
                total += _log_density_above_zero(prior, sd)
            # The priors are on other effects than the sampled ones, by a map with this volume.
            log_volume = np.linalg.slogdet(to_prior @ self._to_whitened(group))[1]
            log_shrinkage = log_volume + log_sds.sum(axis=1) - np.log(sds).sum(axis=1)
            total += log_volume
            if group.pairs:
                # Σ = diag(sds) Cor diag(sds) stretches volumes by each sd to the power q.
                log_cosh, size = np.log(np.cosh(angles)), len(group.sds)
                powers = np.array([size - first for first, _ in group.pairs])
                total += size * log_shrinkage - log_cosh @ powers
                total += 2 * (group.eta - 1) * (log_shrinkage - log_cosh.sum(axis=1))
                total -= betaln(group.shapes, 0.5).sum()
        return total

    def log_jacobian(self, points: np.ndarray) -> np.ndarray:
        """Return the log of how much undoing the logs stretches volumes."""
        logs = [points[:, : len(self.model.own_priors)], *(t[1] for t in self._terms(points))]
        return np.hstack(logs).sum(axis=1)

    def starts(self, small: float, large: float) -> np.ndarray:
        """Return every mix of small and large scales, since a conflict makes extra modes.

        A prior that is peaked away from zero can hold a mode of its own, so that is tried too.
        """
        model = self.model
        choices = []
        for name, prior in model.own_priors.items():
            ends = [model.family.typical(noise)[name] for noise in (small, large)]
            choices.append(_log_choices(ends, prior, 1))
        for group in model.groups:
            to_whitened = self._to_whitened(group)
            units = (group.rotation @ np.linalg.inv(group.whitener) @ to_whitened).diagonal()
            lengths = np.linalg.norm(to_whitened, axis=0)
            for prior, length, unit in zip(group.sds.values(), lengths, units, strict=True):
                choices.append(_log_choices([small / length, large / length], prior, unit))
            choices += [[0.0]] * len(group.pairs)
        corners = np.array([*product(*choices)])
        between = np.linspace(corners[0], corners[-1], 4)[1:-1]
        return np.unique(np.vstack([corners[:: 1 + len(corners) // 100], between]), axis=0)

    def _to_whitened(self, group: GroupPrior) -> np.ndarray:
        return np.eye(len(group.sds)) if self.whitened and group.pairs else group.whitener

    def _terms(self, points: np.ndarray) -> Iterator[tuple[GroupPrior, np.ndarray, np.ndarray]]:
        start = len(self.model.own_priors)
        for group in self.model.groups:
            middle = start + len(group.sds)
            end = middle + len(group.pairs)
            yield group, points[:, start:middle], points[:, middle:end]
            start = end


def _log_choices(ends: list[float], prior: Prior, unit: float) -> list[float]:
    peak = prior.parameters.get("loc", 0)
    return np.log([*ends, peak / unit] if peak > 0 else ends).tolist()


def _log_density_above_zero(prior: Prior, values: np.ndarray) -> np.ndarray:
    density = prior.evaluate("logpdf", values)
    return density if prior.is_positive else density - prior.evaluate("logsf", 0)
