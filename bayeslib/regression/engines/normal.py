"""The engine for a Normal response, which needs only sufficient statistics.

Coefficients with Normal priors integrate out exactly, and so do the group effects. Columns are
ordered as: what is integrated, what is sampled, the response. With v = (-sampled z, 1), the last
two kinds then combine into one response.
"""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from ..model import Model
from ..model.families import LOG_2PI, NORMAL
from ..model.least_squares import membership, noise_within, split_by_group
from . import target
from .coefficients import Coefficients
from .draws import Deviations, Draws, Request, Restriction
from .scales import ScaleValues
from .small_matrices import Symmetric, invert, multiply
from .threads import single_threaded_blas

# Groups in the further terms, which are handled as coefficients that share a variance.
MAX_FURTHER_GROUPS = 500
# Temporary arrays of this many numbers stay in the processor's cache.
CACHE_SIZE = 16_000


def serves(model: Model) -> bool:
    """A Normal response with any one grouping term, and further ones of intercepts alone."""
    groupings = model.design.groupings
    if model.family is not NORMAL or len(groupings) < 2:
        return model.family is NORMAL
    *further, main = (groupings[k] for k in _main_term_last(model))
    columns = sum(len(grouping.labels) for grouping in further)
    # Groups of an intercept alone are pooled by their size; with slopes, each costs a product.
    distinct = 100 if main.names == ("Intercept",) else len(main.labels) * len(main.names) ** 2
    return (
        all(grouping.names == ("Intercept",) for grouping in further)
        and columns <= MAX_FURTHER_GROUPS
        and columns * len(model.design.y) <= 2e7
        and distinct * (columns + len(model.design.names)) ** 2 <= 5e7
    )


def sample(model: Model, request: Request) -> Draws:
    """Sample the scales, and any coefficients with other priors; then draw the rest exactly."""
    kind = GroupedLikelihood if model.groups else PlainLikelihood
    groups = sum(len(grouping.labels) for grouping in model.design.groupings)
    with nullcontext() if groups > 100 else single_threaded_blas():
        return target.sample(model, kind(model, request.restriction), request)


def _main_term_last(model: Model) -> list[int]:
    groupings = model.design.groupings
    ranks = [(grouping.names != ("Intercept",), len(grouping.labels)) for grouping in groupings]
    return sorted(range(len(ranks)), key=ranks.__getitem__)


def _combining(z: np.ndarray) -> np.ndarray:
    """Return v for each point."""
    return np.column_stack([-z, np.ones(len(z))])


class PlainLikelihood(target.Likelihood):
    """No groups. In suitable axes, the integrated coefficients are independent given σ."""

    def __init__(self, model: Model, restriction: Restriction | None) -> None:
        fit = model.scales.fit
        data = fit.R.copy()
        data[:, -1] += data[:, 0] * fit.shift[-1]
        self.coefficients = coefficients = Coefficients(
            model, data / model.scales.noise, restriction
        )
        self.sampled, size = coefficients.special, coefficients.size - coefficients.special
        self.ends = model.scales.noise, coefficients.misfit

        order = np.r_[self.sampled : coefficients.size, : self.sampled, -1]
        R = np.linalg.qr(coefficients.in_z(data)[:, order], mode="r")
        prior = coefficients.normal_prior[:, order]
        inverse = solve_triangular(R[:size, :size], np.eye(size))
        self.estimate, self.residuals = inverse @ R[:size, size:], R[size:, size:]
        left, strengths, right = np.linalg.svd(prior[:, :size] @ inverse)
        self.strengths = np.pad(strengths, (0, len(left) - size))[:, None]
        self.gaps = left.T @ (prior[:, size:] - prior[:, :size] @ self.estimate)
        self.axes, self.spare = inverse @ right.T, fit.rows - size
        self.constant = self.spare * LOG_2PI + 2 * np.log(abs(R.diagonal()[:size])).sum()

    def log_density(self, z: np.ndarray, scales: ScaleValues) -> np.ndarray:
        sigma, v = scales.own["sigma"], _combining(z).T
        inflation = 1 + (self.strengths * sigma) ** 2
        deviance = np.sum(np.log(inflation) + (self.gaps @ v) ** 2 / inflation, axis=0)
        deviance += np.sum((self.residuals @ v) ** 2, axis=0) / sigma**2
        return -(deviance + 2 * self.spare * np.log(sigma) + self.constant) / 2

    def information(self, z: np.ndarray, scales: ScaleValues) -> np.ndarray:
        sigma = scales.own["sigma"]
        from_prior = self.gaps / np.hypot(1, self.strengths * sigma)
        return np.vstack([self.residuals / sigma, from_prior])[:, :-1]

    def complete(self, z: np.ndarray, scales: ScaleValues, rng: np.random.Generator) -> np.ndarray:
        sigma, v, size = scales.own["sigma"], _combining(z).T, len(self.axes)
        ratios = self.strengths[:size] * sigma
        inflation, noise = 1 + ratios**2, rng.standard_normal(ratios.shape)
        moves = sigma * (ratios * (self.gaps[:size] @ v) / inflation + noise / inflation**0.5)
        return np.column_stack([z, (self.estimate @ v + self.axes @ moves).T])


class GroupedLikelihood(target.Likelihood):
    """The main term's group j has a between part with covariance σ²(I + Rⱼ Λ Rⱼᵀ), Λ = Σ / σ².

    Each further term adds a column for each of its groups.
    """

    def __init__(self, model: Model, restriction: Restriction | None) -> None:
        design, fit, rows = model.design, model.scales.fit, model.design.rows
        *further, self.main = _main_term_last(model)
        self.unwhiten = np.linalg.inv(model.groups[self.main].whitener)
        indicators = [membership(rows.codes[k]).T.toarray() for k in further]
        columns = [*indicators, rows.X - fit.shift[:-1], design.y - rows.offset]
        split = split_by_group(rows.Z[self.main] @ self.unwhiten, rows.codes[self.main], *columns)
        within, self.R, self.rows = np.linalg.qr(split.within, mode="r"), split.R, fit.rows
        lengths = np.sqrt(np.sum(within**2, axis=0) + np.sum(split.between**2, axis=(0, 1)))
        noise = model.known.get("sigma") or noise_within(within, lengths[:-1], split.spare)
        noise, sd = noise or model.scales.noise, model.scales.noise

        # A rough fit, with every sd as large as least squares allows, sets the coordinates.
        extra = sum(block.shape[1] for block in indicators)
        spreads = np.sqrt(noise**2 + sd**2 * (self.R**2).sum(axis=2).T)
        rough = [
            np.eye(extra, len(lengths)) / sd,
            within / noise,
            *split.between / spreads[..., None],
        ]
        rough_block = np.linalg.qr(np.vstack(rough), mode="r")[extra:, extra:]
        self.coefficients = coefficients = Coefficients(model, rough_block, restriction)
        self.sampled, self.ends = coefficients.special, (noise, coefficients.misfit)
        self.integrated = extra + coefficients.size - self.sampled
        order = np.r_[self.sampled : coefficients.size, : self.sampled, -1]

        def in_order(block: np.ndarray) -> np.ndarray:
            in_z = coefficients.in_z(block[..., extra:])[..., order]
            return np.concatenate([block[..., :extra], in_z], axis=-1)

        edges = np.cumsum([0, *(block.shape[1] for block in indicators)])
        self.further = dict(zip(further, map(np.arange, edges, edges[1:]), strict=False))
        self.between = in_order(split.between)
        prior = np.pad(coefficients.normal_prior[:, order], [(0, 0), (extra, 0)])
        self._pool(in_order(within), prior)

    def _pool(self, within: np.ndarray, prior: np.ndarray) -> None:
        """Keep the lower triangles of the products that each point's matrix is a sum of."""
        size = within.shape[1]
        lower = np.tril_indices(size)
        self.within, self.prior = (within.T @ within)[lower], (prior.T @ prior)[lower]
        self.prior[-1] += 1  # Keeps the last pivot positive even in an exact fit.
        self.places = np.zeros((size, size), dtype=np.intp)
        self.places[lower] = np.arange(len(lower[0]))
        # Groups with the same R share their covariance, so a balanced study costs one group.
        _, first, kinds, self.counts = np.unique(
            self.R.round(11), axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        # Many large products are read from memory once a batch, so they want long batches.
        self.batch = min(2500, 500_000 // size**2 + 16 + min(len(first) // 8, 160))
        self.is_costly = size > 40
        self.kernels, member = _kernels(self.R[first]), membership(kinds.ravel())
        self.products = []
        for i, one in enumerate(self.between):
            for j, other in enumerate(self.between[: i + 1]):
                product = np.empty((len(first), len(self.prior)))
                for k, places in enumerate(self.places):
                    part = one[:, [k]] * other[:, : k + 1] + other[:, [k]] * one[:, : k + 1]
                    product[:, places[: k + 1]] = member @ part / (1 + (i == j))
                self.products.append(product)

    def _factored(self, scales: ScaleValues) -> tuple[np.ndarray, np.ndarray]:
        """Return the Cholesky factor of each point's sums of squares, and its other deviance."""
        sigma = scales.own["sigma"]
        relative = _relative_covariance(sigma, scales.roots[self.main])
        sums, deviance = np.tile(self.within, (len(sigma), 1)), 2 * self.rows * np.log(sigma)
        # With many coefficients the matrix products dominate, and they want longer batches.
        step = max(CACHE_SIZE // len(self.counts), min(sums.shape[1] // 8, 256), 4)
        for start in range(0, len(sigma), step):
            part = slice(start, start + step)
            inverse, determinant = invert(_group_covariances(relative[part], self.kernels))
            deviance[part] += np.log(determinant) @ self.counts
            entries = (entry for row in inverse for entry in row)
            for entry, product in zip(entries, self.products, strict=True):
                sums[part] += entry @ product
        sums *= sigma[:, None] ** -2
        sums += self.prior
        for k, columns in self.further.items():
            sd = scales.roots[k][:, 0]
            sums[:, self.places.diagonal()[columns]] += sd**-2
            deviance += len(columns) * (2 * np.log(sd[:, 0]) + LOG_2PI)
        return _cholesky(sums.take(self.places, axis=1)), deviance

    def log_density(self, z: np.ndarray, scales: ScaleValues) -> np.ndarray:
        (L, deviance), size = self._factored(scales), self.integrated
        left_over = np.einsum("si,sij->sj", _combining(z), L[:, size:, size:])
        deviance += 2 * np.log(L.diagonal(axis1=1, axis2=2)[:, :size]).sum(axis=1)
        return -(deviance + np.sum(left_over**2, axis=1) - 1 + (self.rows - size) * LOG_2PI) / 2

    def information(self, z: np.ndarray, scales: ScaleValues) -> np.ndarray:
        return self._factored(scales)[0][0, self.integrated : -1, self.integrated : -1].T

    def complete(self, z: np.ndarray, scales: ScaleValues, rng: np.random.Generator) -> np.ndarray:
        L, size = self._factored(scales)[0], self.integrated
        drawn = np.einsum("si,sij->sj", _combining(z), L[:, size:, :size])
        drawn += rng.standard_normal(drawn.shape)
        for k in reversed(range(size)):
            drawn[:, k] /= L[:, k, k]
            drawn[:, :k] -= L[:, k, :k] * drawn[:, [k]]
        extra = size + self.sampled - self.coefficients.size
        return np.column_stack([z, drawn[:, extra:], drawn[:, :extra]])

    def deviations(self, z: np.ndarray, scales: ScaleValues, seed: int) -> Deviations:
        size = self.coefficients.size
        in_order = np.column_stack([z[:, size:], z[:, self.sampled : size], z[:, : self.sampled]])
        further = {k: in_order[:, columns].T for k, columns in self.further.items()}
        sigma, root = scales.own["sigma"], scales.roots[self.main]
        given = _combining(in_order).T
        return GroupDraws(self.R, self.between, given, sigma, root, self.unwhiten, further, seed)


@dataclass(frozen=True, eq=False)
class GroupDraws:
    """Draws the main term's effects exactly, given all else. The further terms' are at hand."""

    R: np.ndarray
    between: np.ndarray
    given: np.ndarray  # between @ given is what the main term and the noise must explain
    sigma: np.ndarray
    root: np.ndarray
    unwhiten: np.ndarray
    further: dict[int, np.ndarray]
    seed: int

    def __call__(self, k: int, codes: np.ndarray, stride: int) -> np.ndarray:
        if k in self.further:
            return self.further[k][None, codes, ::stride]
        sigma, root = self.sigma[::stride], self.root[::stride]
        size, R = len(self.unwhiten), self.R[codes]
        streams = [np.random.default_rng([self.seed, code]) for code in codes]
        first, second = np.stack([rng.normal(size=(2, size, len(sigma))) for rng in streams], 2)
        effects = np.einsum("ijs,jgs->igs", root.transpose(1, 2, 0).copy(), first)
        # Matheron's rule: move a prior draw by what its simulated data miss of the real data.
        misses = self.between[:, codes] @ self.given[:, ::stride]
        misses -= np.einsum("gij,jgs->igs", R, effects) + sigma * second
        relative = _relative_covariance(sigma, root)
        inverse = invert(_group_covariances(relative, _kernels(R)))[0]
        solved = multiply([[entry.T for entry in row] for row in inverse], list(misses))
        pulls = np.einsum("gji,jgs->igs", R, np.array(solved))
        effects += np.einsum("ijs,jgs->igs", relative.T.copy().reshape(size, size, -1), pulls)
        return np.tensordot(self.unwhiten, effects, 1)


def _cholesky(matrices: np.ndarray) -> np.ndarray:
    """Factor each matrix, or give NaN for it. NumPy fails a whole batch for one bad point."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.full_like(matrices, np.nan)
        return np.concatenate([_cholesky(half) for half in np.array_split(matrices, 2)])


def _relative_covariance(sigma: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Return Λ = Σ / σ², flattened to one row for each draw."""
    scaled = root / sigma[:, None, None]
    return np.einsum("sik,sjk->sij", scaled, scaled).reshape(len(sigma), -1)


def _kernels(R: np.ndarray) -> Symmetric:
    """Return the matrices that take a flattened Λ to each entry of R Λ Rᵀ, in every group."""
    return [
        [np.einsum("ga,gb->abg", R[:, i], R[:, j]).reshape(-1, len(R)).copy() for j in range(i + 1)]
        for i in range(R.shape[1])
    ]


def _group_covariances(relative: np.ndarray, kernels: Symmetric) -> Symmetric:
    """Return I + R Λ Rᵀ for every group."""
    return [[*(relative @ k for k in row[:-1]), relative @ row[-1] + 1] for row in kernels]
