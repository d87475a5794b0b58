"""What the NumPy engines share: from a likelihood to a target density, and from that to draws."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...probabilities import Estimate
from ..model import Model
from . import metropolis
from .coefficients import Coefficients
from .draws import Deviations, Draws, Request
from .metropolis import Run
from .modes import Modes, find_modes
from .scales import Scales, ScaleValues

# Shares of a run's draws that are effective: enough to stop, and too few to trust.
GOOD_RUN, POOR_RUN = 0.5, 0.2


class Likelihood(ABC):
    """The data's density, times the squares of the Normal priors on the coefficients.

    It is a function of the scales and of the first `sampled` entries of z. Everything else,
    group effects included, is integrated out.
    """

    coefficients: Coefficients
    sampled: int
    ends: tuple[float, float]  # a small and a large scale, from which to search
    further_anchors: tuple[np.ndarray, ...] = ()  # values of z, beside zero, to search from
    batch = 2500  # how many points to take at once
    is_costly = False  # whether a draw is dear beside the sampler's own work
    is_accurate = True
    shortfall = 0.0  # what an approximate log density lacks at every point

    @abstractmethod
    def log_density(self, z: np.ndarray, scales: ScaleValues) -> np.ndarray:
        """Return its log at each point."""

    @abstractmethod
    def information(self, z: np.ndarray, scales: ScaleValues) -> np.ndarray:
        """Return an A whose AᵀA is about its downward curvature in z, at a single point."""

    def complete(self, z: np.ndarray, scales: ScaleValues, rng: np.random.Generator) -> np.ndarray:
        """Draw the rest of z, and after it any group effects that go with it."""
        return z

    def deviations(self, z: np.ndarray, scales: ScaleValues, seed: int) -> Deviations | None:
        """Return what draws the group effects, given complete draws of all else."""
        return None

    def sharpen(self, z: np.ndarray, scales: ScaleValues) -> bool:
        """Make any approximation accurate at these points. Tell whether that changed it."""
        return False


@dataclass(frozen=True, eq=False)
class Target:
    """The joint density of data and parameters. A point holds the scales, and then coefficients."""

    scales: Scales
    likelihood: Likelihood
    request: Request

    def unpack(self, points: np.ndarray) -> tuple[np.ndarray, ScaleValues]:
        """Return the sampled part of z, and the scales."""
        z = self.likelihood.coefficients.place(points[:, self.scales.size :])[0]
        return z, self.scales.values(points)

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Return its log, or -inf for a far-flung point that overflows."""
        parts = []
        for batch in self.batches(points):
            z, log_prior = self.likelihood.coefficients.place(batch[:, self.scales.size :])
            scales = self.scales.values(batch)
            log_prior += self.scales.log_prior(batch, scales)
            parts.append(log_prior + self.likelihood.log_density(z, scales))
        values = np.concatenate(parts)
        return np.where(np.isfinite(values), values, -np.inf)

    def batches(self, points: np.ndarray) -> Iterator[np.ndarray]:
        """Hand out points a batch at a time, and report progress."""
        for start in range(0, len(points), self.likelihood.batch):
            yield (batch := points[start : start + self.likelihood.batch])
            self.request.progress(done=len(batch))

    def modes(self, starts: np.ndarray) -> Modes:
        """Climb from these points."""
        logs, coefficients = self.scales.size, self.likelihood.coefficients
        awkward = coefficients.special if coefficients.special <= 8 else coefficients.bounded
        return find_modes(self.log_density, starts, self._local_axes, logs, logs + awkward)

    def runs(self) -> Iterator[Run]:
        """Yield runs of the sampler, from cheap to costly."""
        likelihood, request = self.likelihood, self.request
        if not self.scales.size + likelihood.sampled:
            nowhere = np.empty((request.chains * request.draws, 0))
            yield Run(nowhere, 1, Estimate(self.log_density(nowhere[:1])[0], 0))
            return
        scales = self.scales.starts(*likelihood.ends)
        anchors = [np.zeros(likelihood.coefficients.size), *likelihood.further_anchors]
        coefficients = np.vstack(
            [likelihood.coefficients.starts(likelihood.sampled, z) for z in anchors]
        )
        modes = self.modes(np.array([np.r_[a, b] for a in scales for b in coefficients]))
        if likelihood.sharpen(*self.unpack(modes.nearby(24, request.rng))):
            modes = self.modes(modes.points)
        while True:
            for run in metropolis.runs(self.log_density, modes, request, likelihood.is_costly):
                if likelihood.sharpen(*self.unpack(_spanning(run.points, self.scales.size))):
                    break
                yield run
            else:
                return

    def _local_axes(self, points: np.ndarray) -> np.ndarray:
        logs = self.scales.size
        axes = np.tile(np.eye(points.shape[1]), (len(points), 1, 1))
        for point, own in zip(points, axes, strict=True) if self.likelihood.sampled else ():
            information = self.likelihood.information(*self.unpack(point[None]))
            found = self.likelihood.coefficients.local_axes(point[logs:], information)
            if np.isfinite(found).all() and found.diagonal().all():
                own[logs:, logs:] = found
        return axes


def _spanning(points: np.ndarray, logs: int) -> np.ndarray:
    """Pick draws that span the last scale, or the first coefficient, out to its far quantiles."""
    shares = np.r_[0.001, 0.005, np.linspace(0.02, 0.98, 25), 0.995, 0.999]
    return points[np.argsort(points[:, max(logs - 1, 0)])[(shares * len(points)).astype(int)]]


@np.errstate(all="ignore")
def sample(model: Model, likelihood: Likelihood, request: Request) -> Draws:
    """Sample a model whose likelihood is this."""
    targets = [Target(Scales(model, whitened=True), likelihood, request)]
    # The data have a simple shape in the whitened effects, and typed priors in the reported
    # ones. Either can dominate, so both get their turn.
    if any(group.pairs and not group.is_orthogonalised for group in model.groups):
        targets.append(Target(Scales(model, whitened=False), likelihood, request))
    tried = []
    for target, run in _in_turn(targets):
        tried.append((target, run))
        if run.efficiency > GOOD_RUN or request.is_rough or not likelihood.is_accurate:
            break
    target, run = max(tried, key=lambda pair: pair[1].efficiency)

    rng, batches = request.rng, target.batches(run.points)
    request.progress(planned=len(run.points))
    z = np.vstack([likelihood.complete(*target.unpack(batch), rng) for batch in batches])
    coefficients, scales = likelihood.coefficients, target.scales.values(run.points)
    contrasts = coefficients.contrasts(
        run.points[:, target.scales.size :], z[:, : coefficients.size]
    )
    pairs = zip(model.groups, scales.roots, strict=True)
    doubts = {
        "The NumPy sampler's draws are poor": not run.efficiency >= POOR_RUN,
        "The quadrature over the group effects is inaccurate": not likelihood.is_accurate,
    }
    return Draws(
        beta=contrasts @ model.to_beta.T,
        own=scales.own,
        roots=tuple(np.linalg.inv(group.whitener) @ root for group, root in pairs),
        deviations=likelihood.deviations(z, scales, int(rng.integers(2**62))),
        evidence=Estimate(run.integral.log + likelihood.shortfall, run.integral.mcse),
        doubts=tuple(f"{doubt}: try sampler='pymc'." for doubt, holds in doubts.items() if holds),
    )


def _in_turn(targets: list[Target]) -> Iterator[tuple[Target, Run]]:
    waiting = [(target, target.runs()) for target in targets]
    for target, runs in waiting:
        if run := next(runs, None):
            yield target, run
            waiting.append((target, runs))
