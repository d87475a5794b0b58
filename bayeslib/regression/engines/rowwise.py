"""The engine for the other families, which sums a log density over the rows at every point.

One random intercept is integrated out of each group by adaptive Gauss–Hermite quadrature.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from scipy.special import roots_hermitenorm

from ..model import Model
from ..model.families import NORMAL, Family
from ..model.least_squares import membership
from . import target
from .coefficients import Coefficients
from .draws import Deviations, Draws, Request, Restriction
from .scales import ScaleValues

MAX_ROWS = 2_000_000
# Blocks of rows × points of about this size stay in the processor's cache.
BLOCK_ROWS, BLOCK_SIZE = 512, 32_000
# Rules of quadrature, from cheap to costly: the nodes, and Newton's steps to centre them.
RULES = [(3, 0), (5, 0), (7, 0), (7, 1), (11, 1), (17, 2), (31, 4), (61, 8), (121, 30)]
# A rule is accurate if its error in the log density varies over the posterior by less than this.
TOLERANCE = 0.03


def serves(model: Model) -> bool:
    """Any family without groups, and a discrete one with a random intercept."""
    terms = [grouping.names for grouping in model.design.groupings]
    # A Student-t integrand can have several peaks, where the quadrature expects one.
    fits = not terms or (terms == [("Intercept",)] and model.family.is_discrete)
    return fits and model.family is not NORMAL and len(model.design.y) <= MAX_ROWS


def sample(model: Model, request: Request) -> Draws:
    """Sample the coefficients and the scales together."""
    kind = QuadratureLikelihood if model.groups else RowLikelihood
    return target.sample(model, kind(model, request.restriction), request)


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

        self.sampled, self.ends = coefficients.size, (noise / 3, 2 * model.scales.spread)
        self.batch = int(np.clip(2e7 // fit.rows, 64, 2500))
        self.is_costly = fit.rows * (1 + 4 * len(model.groups)) > 2000
        self.blocks = [self.block(rows) for rows in self._cuts()]
        # A normaliser that depends on the point is computed once for each distinct response.
        self.distinct, self.counts = np.unique(self.y + 1j * self.trials, return_counts=True)
        if not self.family.is_discrete:
            self.distinct, self.counts = self.distinct[:1], np.array([fit.rows])

    def block(self, rows: slice) -> Block:
        """Gather a run of rows."""
        codes = self.codes[rows] - self.codes[rows.start]
        total = membership(codes) if codes[-1] > 15 else np.eye(codes[-1] + 1)[:, codes]
        y, trials = self.y[rows, None], self.trials[rows, None]
        return Block(self.family, y, trials, self.columns[rows], np.bincount(codes), total)

    def log_density(self, z: np.ndarray, scales: ScaleValues) -> np.ndarray:
        prior, y, trials = self.coefficients.normal_prior, self.distinct.real, self.distinct.imag
        total = -np.sum((prior[:, -1] - z @ prior[:, :-1].T) ** 2, axis=1) / 2
        for part in _parts(len(z) if scales.own else 1, len(y)):
            own = {name: values[part] for name, values in scales.own.items()}
            normaliser = self.family.log_normaliser(y[:, None], trials[:, None], **own)
            total[part if own else slice(None)] += self.counts @ np.atleast_2d(normaliser)
        weights = np.vstack([z.T, np.ones(len(z))])
        for number, block in enumerate(self.blocks):
            for part in _parts(len(z), len(block.y)):
                own = {name: values[part] for name, values in scales.own.items()}
                precision = scales.roots[0][part, 0, 0] ** -2 if scales.roots else None
                total[part] += self._log_kernel(number, weights[:, part], own, precision)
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
        return _square_root(columns.T @ (weight[:, None] * columns))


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
        return _square_root(columns.T @ weighted - absorbed.T @ absorbed)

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
    drawn: dict[int, np.ndarray] = field(default_factory=dict)

    def __call__(self, k: int, codes: np.ndarray) -> np.ndarray:
        return np.array([[self._group(code) for code in codes]])

    @np.errstate(all="ignore")
    def _group(self, code: int) -> np.ndarray:
        if code in self.drawn:
            return self.drawn[code]
        block = self.likelihood.block(slice(*self.likelihood.codes.searchsorted([code, code + 1])))
        rng, u = np.random.default_rng([self.seed, code]), np.empty(self.weights.shape[1])
        for part in _parts(len(u), len(block.y)):
            weights, precision = self.weights[:, part], self.scales.roots[0][part, 0, 0] ** -2
            own = {name: values[part] for name, values in self.scales.own.items()}
            guess = self.likelihood.guess(slice(code, code + 1), weights, precision)
            u[part] = _reject(block, guess, block.columns @ weights, own, precision, rng)
        if len(self.drawn) * len(u) < 25_000_000:
            self.drawn[code] = u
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


def _parts(points: int, rows: int) -> list[slice]:
    step = max(BLOCK_SIZE // rows, 8)
    return [slice(start, start + step) for start in range(0, points, step)]


@cache
def _gauss_hermite(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return nodes, and log weights that integrate a function near a standard Normal's shape."""
    nodes, weights = roots_hermitenorm(count)
    return nodes, np.log(weights / weights.sum()) + nodes**2 / 2


def _square_root(matrix: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(np.nan_to_num(matrix, posinf=0, neginf=0))
    return np.sqrt(values.clip(0))[:, None] * vectors.T
