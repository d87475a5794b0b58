"""A likelihood that is a sum over the rows, taken a block at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model import Model
from ..model.families import Family
from ..model.least_squares import membership, trimmed_fit
from . import target
from .coefficients import Coefficients
from .draws import Restriction
from .scales import ScaleValues
from .threads import in_threads

# Blocks of rows × points of about this size stay in the processor's cache.
BLOCK_ROWS, BLOCK_SIZE = 512, 32_000


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows, as columns that broadcast against rows × points. `total` sums them by group."""

    family: Family
    y: np.ndarray
    trials: np.ndarray
    columns: np.ndarray  # times (z, 1), the linear predictor without the group's intercept
    sizes: np.ndarray
    total: Any

    def log_kernel(self, eta: np.ndarray, own: dict[str, np.ndarray]) -> np.ndarray:
        return self.total @ self.family.log_kernel(self.y, eta, self.trials, **own)

    def log_integrand(self, u: Any, eta: Any, own: Any, precision: Any) -> np.ndarray:
        """Return the kernel of each group's rows and of its intercept `u`."""
        return self.log_kernel(eta + u.repeat(self.sizes, axis=0), own) - precision * u**2 / 2

    def slope_and_weight(self, u: Any, eta: Any, own: Any, precision: Any) -> tuple[Any, Any]:
        """Return that one's slope and downward curvature in `u`."""
        eta = eta + u.repeat(self.sizes, axis=0)
        slope, weight = self.family.slope_and_weight(self.y, eta, self.trials, **own)
        return self.total @ slope - precision * u, self.total @ weight + precision

    def climb(self, u: Any, weight: Any, steps: int, *given: Any) -> tuple[Any, Any]:
        """Take up to `steps` of Newton's steps from `u`; return it, and the curvature there."""
        for _ in range(steps):
            slope, weight = self.slope_and_weight(u, *given)
            # On a logit or log link, a step damped like this never overshoots far.
            u = u + np.sign(slope) * np.log1p(abs(slope / weight))
            if not np.any(slope**2 > 0.01 * weight):
                break
        return u, weight


class RowLikelihood(target.Likelihood):
    """No groups."""

    def __init__(self, model: Model, restriction: Restriction | None) -> None:
        design, fit, self.family = model.design, model.scales.fit, model.family
        codes = design.rows.codes[0] if model.groups else np.zeros(fit.rows, dtype=np.intp)
        order = np.argsort(codes, kind="stable")
        self.codes, self.y, self.trials = codes[order], design.y[order], design.rows.trials[order]
        centred, offset = design.rows.X[order] - fit.shift[:-1], design.rows.offset[order]

        estimate, noise = fit.centering @ model.scales.estimate, model.scales.noise
        typical = self.family.typical(noise) | model.known
        rough = self._curvature(centred @ fit.inverse, centred @ estimate + offset, typical, 1)
        rough = rough @ fit.R[:-1, :-1]
        rough = np.column_stack([rough, rough @ estimate])
        self.coefficients = coefficients = Coefficients(model, rough, restriction)
        self.columns = centred @ np.column_stack([coefficients.basis, coefficients.origin])
        self.columns[:, -1] += offset

        self.sampled, self.ends = coefficients.size, (noise / 3, coefficients.misfit)
        self.batch = int(np.clip(2e7 // fit.rows, 64, 2500))
        self.is_costly = fit.rows * (1 + 4 * len(model.groups)) > 2000
        self.blocks = [self.block(rows) for rows in self._cuts()]
        # A normaliser that depends on the point is computed once for each distinct response.
        self.distinct, self.counts = np.unique(self.y + 1j * self.trials, return_counts=True)
        if not self.family.is_discrete:
            self.distinct, self.counts = self.distinct[:1], np.array([fit.rows])
            # With heavy tails, a fit that ignores a cluster of outliers can be a second mode.
            z, sd = trimmed_fit(self.columns[:, :-1], self.y - self.columns[:, -1])
            if np.linalg.norm(z) > 2 * len(z) ** 0.5 and sd > 1e-12 * noise:
                self.further_anchors, self.ends = (z,), (sd, coefficients.misfit)

    def block(self, rows: slice) -> Block:
        """Gather a run of rows."""
        codes = self.codes[rows] - self.codes[rows.start]
        total = membership(codes) if codes[-1] > 15 else np.eye(codes[-1] + 1)[:, codes]
        y, trials = self.y[rows, None], self.trials[rows, None]
        return Block(self.family, y, trials, self.columns[rows], np.bincount(codes), total)

    def log_density(self, z: np.ndarray, scales: ScaleValues) -> np.ndarray:
        prior, y, trials = self.coefficients.normal_prior, self.distinct.real, self.distinct.imag
        total = -np.sum((prior[:, -1] - z @ prior[:, :-1].T) ** 2, axis=1) / 2
        for part in parts(len(z) if scales.own else 1, len(y)):
            own = {name: values[part] for name, values in scales.own.items()}
            normaliser = self.family.log_normaliser(y[:, None], trials[:, None], **own)
            total[part if own else slice(None)] += self.counts @ np.atleast_2d(normaliser)
        weights = np.vstack([z.T, np.ones(len(z))])
        tasks = [(k, p) for k, block in enumerate(self.blocks) for p in parts(len(z), len(block.y))]

        @np.errstate(all="ignore")
        def work(task: tuple[int, slice]) -> np.ndarray:
            number, part = task
            own = {name: values[part] for name, values in scales.own.items()}
            precision = scales.roots[0][part, 0, 0] ** -2 if scales.roots else None
            return self._log_kernel(number, weights[:, part], own, precision)

        for (_, part), values in zip(tasks, in_threads(work, tasks), strict=True):
            total[part] += values
        return total

    def information(self, z: np.ndarray, scales: ScaleValues) -> np.ndarray:
        precision = scales.roots[0][0, 0, 0] ** -2 if scales.roots else 0
        eta = self.columns @ np.append(z, 1)
        data = self._curvature(self.columns[:, :-1], eta, scales.own, precision)
        return np.vstack([data, self.coefficients.normal_prior[:, :-1]])

    def _cuts(self) -> list[slice]:
        return [slice(start, start + BLOCK_ROWS) for start in range(0, len(self.y), BLOCK_ROWS)]

    def _log_kernel(self, number: int, weights: Any, own: Any, precision: Any) -> np.ndarray:
        block = self.blocks[number]
        return block.log_kernel(block.columns @ weights, own)[0]

    def _curvature(self, columns: Any, eta: Any, own: Any, precision: float) -> np.ndarray:
        weight = self.family.slope_and_weight(self.y, eta, self.trials, **own)[1]
        return square_root(columns.T @ (weight[:, None] * columns))


def parts(points: int, rows: int) -> list[slice]:
    """Cut the points into runs that make a block with this many rows."""
    step = max(BLOCK_SIZE // rows, 8)
    return [slice(start, start + step) for start in range(0, points, step)]


def square_root(matrix: np.ndarray) -> np.ndarray:
    """Return an A whose AᵀA is the matrix."""
    values, vectors = np.linalg.eigh(np.nan_to_num(matrix, posinf=0, neginf=0))
    return np.sqrt(values.clip(0))[:, None] * vectors.T
