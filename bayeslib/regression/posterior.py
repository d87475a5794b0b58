"""The posterior of σ, the sds and the correlations, and exact draws of the rest given those.

A point holds log σ (unless σ is known), then the log sds and the inverse-tanh partial
correlations of the effects, either of the whitened Z or as they are reported.
"""

from collections.abc import Callable, Iterator
from copy import copy
from itertools import product

import numpy as np

from . import sampler
from .covariance import pairs, sds_and_correlations, stacked_factor
from .likelihood import GroupedLikelihood, GroupStatistics, PlainLikelihood
from .model import Draws, Model, response_spread

# A run is good enough when this share of its draws is effective.
GOOD_RUN = 0.7


class Posterior:
    """A model's posterior, given Normal priors with these means and sds on its contrasts."""

    def __init__(
        self,
        model: Model,
        statistics: GroupStatistics | None,
        normals: np.ndarray | None = None,
        progress: Callable[[int], object] = lambda count: None,
    ) -> None:
        if normals is None:
            priors = model.coefficient_priors.values()
            normals = np.reshape([prior.in_scipy()[1] for prior in priors], (-1, 2))
        self.model, self.normals, self.progress = model, normals, progress
        means, sds = normals.T
        self.likelihood: PlainLikelihood | GroupedLikelihood
        if statistics is None:
            self.likelihood = PlainLikelihood(model, means, sds)
        else:
            self.likelihood = GroupedLikelihood(model, means, sds, statistics)
        self.axes = np.eye(model.effect_count)  # takes the sampled effects to the whitened ones
        self.to_frame = model.frame @ np.linalg.inv(model.whitener)

    def unpack(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return σ and Σ's root."""
        known, count = self.model.sigma, len(self.model.scale_priors)
        scales = np.exp(points[:, :count])
        sigma = scales[:, 0] if known is None else np.full(len(points), known)
        sds = scales[:, count - self.model.effect_count :]
        return sigma, self.axes @ stacked_factor(sds, np.tanh(points[:, count:]))

    def log_prior(self, points: np.ndarray, sigma: np.ndarray, root: np.ndarray) -> np.ndarray:
        """Return the prior density of σ and of the entries of Σ, up to a constant."""
        sds = sds_and_correlations(self.to_frame @ root)[0]
        scales = [sigma, *sds.T] if self.model.sigma is None else sds.T
        log_sds = np.log(sds).sum(axis=1)
        _, own_log_sds, log_cosh = self._split(points)
        log_det_cor = 2 * (own_log_sds.sum(axis=1) - log_cosh.sum(axis=1) - log_sds)
        # Σ = diag(sds) Cor diag(sds) stretches volumes by the product of sds to the power q.
        total = (self.model.eta - 1) * log_det_cor - self.model.effect_count * log_sds
        for prior, values in zip(self.model.scale_priors.values(), scales, strict=True):
            family, arguments = prior.in_scipy()
            total += family.logpdf(values, *arguments)
        return total

    def log_jacobian(self, points: np.ndarray) -> np.ndarray:
        """Return the log of how much the map from a point to σ and Σ stretches volumes."""
        size, (log_sigma, log_sds, log_cosh) = self.model.effect_count, self._split(points)
        powers = np.array([size - column for column, _ in pairs(size)])
        return log_sigma.sum(axis=1) + (size + 1) * log_sds.sum(axis=1) - log_cosh @ powers

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Return the posterior's log density, up to a constant."""
        parts = []
        # Far-flung proposals overflow, and are simply rejected.
        with np.errstate(all="ignore"):
            for batch in self._batches(points):
                sigma, root = self.unpack(batch)
                prior = self.log_prior(batch, sigma, root) + self.log_jacobian(batch)
                parts.append(self.likelihood.integrate(sigma, root)[0] + prior)
        values = np.concatenate(parts)
        return np.where(np.isfinite(values), values, -np.inf)

    def starts(self) -> np.ndarray:
        """Return every mix of small and large scales, since a conflict makes extra modes."""
        design, size = self.model.design, self.model.effect_count
        count = len(self.model.scale_priors)
        # The residuals' size if the coefficients sat at their priors' means.
        beta = np.linalg.solve(self.model.contrasts, self.normals[:, 0])
        misfit = np.sqrt(np.mean((design.y - design.X @ beta) ** 2))
        small, large = np.log([self.likelihood.noise, max(misfit, response_spread(design))])
        corners = np.array([*product([small, large], repeat=count)])
        starts = np.vstack([corners, np.linspace(corners[0], corners[-1], 4)[1:-1]])
        # A prior that is peaked away from zero can hold a mode of its own.
        for k, prior in enumerate(self.model.scale_priors.values()):
            if (peak := prior.parameters.get("loc", 0)) > 0:
                unit = 1 if k < count - size else self.to_frame.diagonal()[k - count]
                peaked = np.where(np.arange(count) == k, np.log(peak / unit), corners)
                starts = np.vstack([starts, peaked])
        starts[:, count - size :] -= np.log(np.linalg.norm(self.axes, axis=0))
        return np.pad(starts, [(0, 0), (0, len(pairs(size)))])

    def modes(self) -> sampler.Modes:
        """Return the local maxima that matter."""
        if not self.model.scale_priors:
            return sampler.Modes(np.empty((1, 0)), np.empty((1, 0, 0)), np.zeros(1))
        return sampler.find_modes(self.log_density, self.starts())

    def sample(
        self, chains: int, draws: int, rng: np.random.Generator, enough: float = GOOD_RUN
    ) -> tuple[Draws, float]:
        """Return draws, chain after chain, and roughly the share of them that is effective."""
        efficiency = 0.0
        for view, points, share in self._runs(chains, draws, rng):
            if share > efficiency:
                best, kept, efficiency = view, points, share
            if efficiency > enough:
                break
        beta = []
        for batch in self._batches(kept):
            coefficients = self.likelihood.integrate(*best.unpack(batch))[1]
            beta.append(coefficients(rng.standard_normal((len(self.normals), len(batch)))))
        return Draws(np.vstack(beta), *best.unpack(kept)), efficiency

    def _runs(
        self, chains: int, draws: int, rng: np.random.Generator
    ) -> Iterator[tuple["Posterior", np.ndarray, float]]:
        """Yield runs of the sampler from cheap to costly, each with its coordinates."""
        if not self.model.scale_priors:
            yield self, np.empty((chains * draws, 0)), 1.0
            return
        views = [self]
        # The data have a simple shape in the whitened effects, and typed priors in the reported
        # ones. Either can dominate, so both get their turn.
        if self.model.effect_count > 1 and not self.model.is_orthogonalised:
            views.insert(0, copy(self))
            views[0].axes = self.model.whitener
        runs = [sampler.runs(view.log_density, view.starts(), chains, draws, rng) for view in views]
        for _ in sampler.THINNINGS:
            for view, run in zip(views, runs, strict=True):
                yield view, *next(run)

    def _split(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the columns for log σ, for the log sds, and for -log √(1 - partial²)."""
        end = len(self.model.scale_priors)
        start = end - self.model.effect_count
        return points[:, :start], points[:, start:end], np.log(np.cosh(points[:, end:]))

    def _batches(self, points: np.ndarray) -> Iterator[np.ndarray]:
        step = min(2500, 2_000_000 // (len(self.normals) + 1) ** 2 + 1)
        for start in range(0, len(points), step):
            batch = points[start : start + step]
            yield batch
            self.progress(len(batch))
