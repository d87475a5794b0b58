"""Integrate one random intercept out of each group, by adaptive Gauss–Hermite quadrature."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from scipy.special import roots_hermitenorm

from ..model import Model
from ..model.least_squares import membership
from .draws import Deviations, Restriction
from .row_sums import BLOCK_ROWS, Block, RowLikelihood, parts, square_root
from .scales import ScaleValues

# Rules of quadrature, from cheap to costly: the nodes, and Newton's steps to centre them.
RULES = [(3, 0), (5, 0), (7, 0), (7, 1), (11, 1), (17, 2), (31, 4), (61, 8), (121, 30)]
# A rule is accurate if its error in the log density varies over the posterior by less than this.
TOLERANCE = 0.03


class QuadratureLikelihood(RowLikelihood):
    """One random intercept.

    Near an anchor, each group's best intercept is about linear in z. That guess centres the
    nodes, and costlier rules improve it by Newton's method.
    """

    rule, level = (3, 30), -1

    def __init__(self, model: Model, restriction: Restriction | None) -> None:
        super().__init__(model, restriction)
        self._anchor(np.zeros(self.sampled), self.family.typical(1), 1)

    def sharpen(self, z: np.ndarray, scales: ScaleValues) -> bool:
        if self.level < 0:
            own = {name: values[0] for name, values in scales.own.items()}
            self._anchor(z[0], own, scales.roots[0][0, 0, 0] ** -2)
        before, finer = self.level, {}
        for self.level in range(max(before, 0), len(RULES)):
            nodes = next(count for count in (15, 41, 251) if count > 2 * RULES[self.level][0])
            if nodes not in finer:
                self.rule = (nodes, 30)
                finer[nodes] = self.log_density(z, scales)
            self.rule = RULES[self.level]
            errors = (finer[nodes] - self.log_density(z, scales))[np.isfinite(finer[nodes])]
            # The first choice has a margin, so that the check on the draws seldom undoes it.
            self.is_accurate = bool(errors.std() < TOLERANCE / (1 + (before < 0)))
            if self.is_accurate:
                break
        # An error that is the same everywhere matters only to the marginal likelihood.
        self.shortfall = float(np.median(errors))
        return self.level != before

    def deviations(self, z: np.ndarray, scales: ScaleValues, seed: int) -> Deviations:
        return InterceptDraws(self, np.vstack([z.T, np.ones(len(z))]), scales, seed)

    def guess(self, groups: slice, weights: np.ndarray, precision: Any) -> tuple[Any, Any]:
        """Return these groups' best intercepts and the curvature there, as the anchor predicts."""
        weight = self.group_weights[groups, None] + precision
        return self.pulls[groups] @ weights / weight, weight

    def _cuts(self) -> list[slice]:
        firsts = np.flatnonzero(np.diff(self.codes, prepend=-1))
        starts = firsts[np.unique(firsts // BLOCK_ROWS, return_index=True)[1]]
        self.first_groups = np.append(self.codes[starts], len(firsts))
        return list(map(slice, starts, [*starts[1:], len(self.y)]))

    def _log_kernel(self, number: int, weights: Any, own: Any, precision: Any) -> np.ndarray:
        block, (nodes, log_weights) = self.blocks[number], _gauss_hermite(self.rule[0])
        given = block.columns @ weights, own, precision
        guess = self.guess(slice(*self.first_groups[number : number + 2]), weights, precision)
        u, weight = block.climb(*guess, self.rule[1], *given)
        sd = weight**-0.5
        terms = np.array([block.log_integrand(u + node * sd, *given) for node in nodes])
        terms += log_weights[:, None, None]
        top = terms.max(axis=0)
        integrals = top + np.log(np.exp(terms - top).sum(axis=0) * sd * precision**0.5)
        return integrals.sum(axis=0)

    def _at_best_intercepts(self, eta: np.ndarray, own: Any, precision: float) -> tuple[Any, ...]:
        """Return the matrix that sums by group, the best intercepts, and each row's weight."""
        total, sizes = membership(self.codes), np.bincount(self.codes)
        everything = Block(self.family, self.y, self.trials, eta, sizes, total)
        u = everything.climb(np.zeros(len(sizes)), None, 100, eta, own, precision)[0]
        eta = eta + u[self.codes]
        return total, u, self.family.slope_and_weight(self.y, eta, self.trials, **own)[1]

    def _curvature(self, columns: Any, eta: Any, own: Any, precision: float) -> np.ndarray:
        total, _, weight = self._at_best_intercepts(eta, own, precision)
        weighted = weight[:, None] * columns
        absorbed = total @ weighted / np.sqrt(total @ weight + precision)[:, None]
        return square_root(columns.T @ weighted - absorbed.T @ absorbed)

    def _anchor(self, z: np.ndarray, own: Any, precision: float) -> None:
        total, u, weight = self._at_best_intercepts(self.columns @ np.append(z, 1), own, precision)
        self.group_weights = total @ weight
        pulls = -(total @ (weight[:, None] * self.columns[:, :-1]))
        self.pulls = np.column_stack([pulls, u * (self.group_weights + precision) - pulls @ z])


@dataclass(frozen=True, eq=False)
class InterceptDraws:
    """Draws each group's intercept exactly, given all else, and remembers up to 200 MB of them."""

    likelihood: QuadratureLikelihood
    weights: np.ndarray
    scales: ScaleValues
    seed: int
    drawn: dict[tuple[int, int], np.ndarray] = field(default_factory=dict)

    def __call__(self, k: int, codes: np.ndarray, stride: int) -> np.ndarray:
        return np.array([[self._group(code, stride) for code in codes]])

    @np.errstate(all="ignore")
    def _group(self, code: int, stride: int) -> np.ndarray:
        if (code, stride) in self.drawn:
            return self.drawn[code, stride]
        block = self.likelihood.block(slice(*self.likelihood.codes.searchsorted([code, code + 1])))
        rng, wanted = np.random.default_rng([self.seed, code]), np.arange(self.weights.shape[1])
        u = np.empty(len(wanted[::stride]))
        for part in parts(len(u), len(block.y)):
            some = wanted[::stride][part]
            weights, precision = self.weights[:, some], self.scales.roots[0][some, 0, 0] ** -2
            own = {name: values[some] for name, values in self.scales.own.items()}
            guess = self.likelihood.guess(slice(code, code + 1), weights, precision)
            u[part] = _reject(block, guess, block.columns @ weights, own, precision, rng)
        if len(self.drawn) * len(wanted) < 25_000_000:
            self.drawn[code, stride] = u
        return u


def _reject(
    block: Block, guess: Any, eta: Any, own: Any, precision: Any, rng: np.random.Generator
) -> np.ndarray:
    """Draw from a concave log density, by rejection under its tangents an sd from the peak."""
    given = eta, own, precision
    peak, weight = block.climb(guess[0], guess[1], 100, *given)
    left, right = peak - weight**-0.5, peak + weight**-0.5
    rise, fall = (block.slope_and_weight(u, *given)[0][0] for u in (left, right))
    low, high = (block.log_integrand(u, *given)[0] for u in (left, right))
    corner = left[0] + (high - low - fall * (right - left)[0]) / (rise - fall)
    roof = low + rise * (corner - left[0])
    result, waiting = np.full(len(corner), np.nan), np.arange(len(corner))
    for _ in range(10_000):
        is_right = rng.random(len(waiting)) * (rise - fall)[waiting] < rise[waiting]
        drop, bid = rng.standard_exponential((2, len(waiting)))
        u = corner[waiting] - drop / np.where(is_right, fall[waiting], rise[waiting])
        rest = eta[:, waiting], {name: v[waiting] for name, v in own.items()}, precision[waiting]
        is_kept = block.log_integrand(u[None], *rest)[0] + bid > roof[waiting] - drop
        result[waiting[is_kept]], waiting = u[is_kept], waiting[~is_kept]
        if not len(waiting):
            return result
    raise ValueError("A group's effect cannot be drawn: try sampler='pymc'.")


@cache
def _gauss_hermite(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes, and log weights that integrate a function near a standard Normal's shape."""
    nodes, weights = roots_hermitenorm(count)
    return nodes, np.log(weights / weights.sum()) + nodes**2 / 2
