"""The likelihood of σ and Σ, once Normal coefficients and the group effects are integrated out.

Both classes reduce the data to sufficient statistics. `integrate` takes many values of σ and of
Σ's root at once. It returns their log likelihoods, up to a constant that no prior affects, and a
function that turns standard Normal noise into draws of β given those values.

A sum of squares in β is kept as a block [A | c] that stands for |c - Aβ|², and is squared only
after a change of coordinates has removed the large terms that would cancel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from .covariance import invert
from .design import Design
from .model import Model, centering

type Integral = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]

# Temporary arrays of this many numbers stay in the processor's cache.
CACHE_SIZE = 16_000
# What is left of a column counts as rounding error below this share of its length.
NEGLIGIBLE = 1e-10


@dataclass(frozen=True, eq=False)
class GroupStatistics:
    """The centred [X, y], split into what each group's own Z can explain and the rest."""

    R: np.ndarray  # groups × effects × effects: a group's whitened Z is Q @ R
    between: np.ndarray  # effects × groups × columns: Q.T @ [X, y]
    within: np.ndarray  # the triangular factor of what is left
    noise: float  # a first estimate of σ


def group_statistics(model: Model) -> GroupStatistics:
    """Run Gram-Schmidt in all groups at once."""
    design, groups, size = model.design, model.design.groups, model.effect_count
    assert groups is not None
    rows, codes = len(design.y), groups.codes
    table = np.column_stack([groups.Z @ np.linalg.inv(model.whitener), design.X, design.y])
    if design.has_intercept:
        table[:, size + 1 :] -= design.means[1:]
    member = sparse.csr_array((np.ones(rows), (codes, np.arange(rows))))
    lengths = np.sqrt(member @ table[:, :size] ** 2)
    parts = np.empty((size, len(groups.labels), table.shape[1]))
    for k in range(size):
        length = np.sqrt(member @ table[:, k] ** 2)
        length[length <= NEGLIGIBLE * lengths[:, k]] = np.inf
        unit = table[:, [k]] / length[codes, None]
        parts[k] = member @ (unit * table)
        table -= unit * parts[k][codes]
    R = np.triu(parts[..., :size].transpose(1, 0, 2))
    within = np.linalg.qr(table[:, size:], mode="r")

    directions, shares, _ = np.linalg.svd(within[:, :-1] @ np.linalg.inv(design.R[:-1, :-1]))
    rank = int(np.sum(shares > NEGLIGIBLE**0.5))
    residual = float(np.linalg.norm(within[:, -1] @ directions[:, rank:]))
    spare = rows - np.count_nonzero(R.diagonal(axis1=1, axis2=2)) - rank
    noise = residual / spare**0.5 if spare > 0 else abs(design.R[-1, -1]) / rows**0.5
    return GroupStatistics(R, parts[..., size:], within, model.sigma or noise)


def centred(model: Model, beta: np.ndarray) -> np.ndarray:
    """Return draws of β as coefficients of the centred y on the centred X."""
    return beta @ centering(model.design).T - _offset(model.design)


def _prior_block(model: Model, means: np.ndarray, sds: np.ndarray) -> np.ndarray:
    """Write Normal priors on ``contrasts @ β`` as a block in the centred coordinates."""
    design = model.design
    matrix = model.contrasts @ _uncentering(model)
    return np.column_stack([matrix, means - model.contrasts @ _offset(design)]) / sds[:, None]


def _uncentering(model: Model) -> np.ndarray:
    return 2 * np.eye(len(model.design.names)) - centering(model.design)


def _offset(design: Design) -> np.ndarray:
    offset = np.zeros(len(design.names))
    offset[: design.has_intercept] = design.means[-1]
    return offset


class PlainLikelihood:
    """No groups: β = origin + basis @ γ, where the entries of γ are independent given σ."""

    def __init__(self, model: Model, means: np.ndarray, sds: np.ndarray) -> None:
        design, prior = model.design, _prior_block(model, means, sds)
        inverse = solve_triangular(design.R[:-1, :-1], np.eye(len(means)))
        least_squares = inverse @ design.R[:-1, -1]
        left, self.strengths, right = np.linalg.svd(prior[:, :-1] @ inverse)
        self.gaps = left.T @ (prior[:, -1] - prior[:, :-1] @ least_squares)
        self.origin = _offset(design) + _uncentering(model) @ least_squares
        self.basis = _uncentering(model) @ inverse @ right.T
        self.squares = design.R[-1, -1] ** 2
        self.spare = len(design.y) - len(means)
        self.noise = model.sigma or (self.squares / self.spare) ** 0.5

    def integrate(self, sigma: np.ndarray, root: np.ndarray) -> Integral:
        ratios = self.strengths[:, None] * sigma
        inflation = 1 + ratios**2
        deviance = np.sum(np.log(inflation) + self.gaps[:, None] ** 2 / inflation, axis=0)
        deviance += 2 * self.spare * np.log(sigma) + self.squares / sigma**2

        def coefficients(noise: np.ndarray) -> np.ndarray:
            gamma = sigma * (ratios * self.gaps[:, None] / inflation + noise / inflation**0.5)
            return self.origin + gamma.T @ self.basis.T

        return -deviance / 2, coefficients


class GroupedLikelihood:
    """With groups: the between part of group j has covariance σ²(I + Rⱼ Λ Rⱼᵀ), Λ = Σ / σ²."""

    def __init__(
        self, model: Model, means: np.ndarray, sds: np.ndarray, statistics: GroupStatistics
    ) -> None:
        design, prior, size = model.design, _prior_block(model, means, sds), len(means)
        self.rows, self.noise, R = len(design.y), statistics.noise, statistics.R

        # A rough fit gives coordinates γ in which the posterior is near a standard Normal.
        spreads = np.sqrt(self.noise**2 + design.R[-1, -1] ** 2 / self.rows * (R**2).sum(2).T)
        blocks = [statistics.within / self.noise, *statistics.between / spreads[..., None], prior]
        rough = np.linalg.qr(np.vstack(blocks), mode="r")
        change = np.eye(size + 1)
        change[:-1, :-1] = solve_triangular(rough[:size, :size], np.eye(size))
        change[:-1, -1] = -change[:-1, :-1] @ rough[:size, -1]
        self.origin = _offset(design) - _uncentering(model) @ change[:-1, -1]
        self.basis = _uncentering(model) @ change[:-1, :-1]
        self.within, self.between = statistics.within @ change, statistics.between @ change
        self.R = R
        self.constant = np.log(abs(rough.diagonal()[:size] * sds)).sum()

        # Groups with the same R share their covariance, so a balanced study costs one group.
        _, first, kind, self.counts = np.unique(
            R.round(11), axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        member = sparse.csr_array((np.ones(len(R)), (kind.ravel(), np.arange(len(R)))))
        self.kernels = kernels(R[first])
        self.lower = row, column = np.tril_indices(size + 1)
        self.fixed = np.array([(a.T @ a)[self.lower] for a in (self.within, prior @ change)])
        self.products = []
        for i, one in enumerate(self.between):
            for j, other in enumerate(self.between[: i + 1]):
                product = one[:, row] * other[:, column]
                if i != j:
                    product += other[:, row] * one[:, column]
                self.products.append(member @ product)

    def integrate(self, sigma: np.ndarray, root: np.ndarray) -> Integral:
        relative = relative_covariance(sigma, root)
        sums = np.tile(self.fixed[0], (len(sigma), 1))
        deviance = 2 * (self.rows * np.log(sigma) + self.constant)
        # With many coefficients the matrix products dominate, and they want longer batches.
        step = max(CACHE_SIZE // len(self.counts), min(sums.shape[1] // 8, 256), 4)
        for start in range(0, len(sigma), step):
            part = slice(start, start + step)
            inverse, determinant = invert(group_covariances(relative[part], self.kernels))
            deviance[part] += np.log(determinant) @ self.counts
            entries = (entry for row in inverse for entry in row)
            for entry, product in zip(entries, self.products, strict=True):
                sums[part] += entry @ product

        size = len(self.origin)
        L = np.zeros((size + 1, size + 1, len(sigma)))
        L[self.lower] = (sums / sigma[:, None] ** 2 + self.fixed[1]).T
        # Cholesky's steps, written out because numpy.linalg fails a whole batch for one bad point.
        for k in range(size + 1):
            L[k:, k] -= np.einsum("ijs,js->is", L[k:, :k], L[k, :k])
            L[k:, k] /= np.sqrt(L[k, k])
        deviance += 2 * np.log(L.diagonal()[:, :-1]).sum(axis=1) + L[-1, -1] ** 2

        def coefficients(noise: np.ndarray) -> np.ndarray:
            gamma = L[-1, :-1] + noise
            for k in reversed(range(size)):
                gamma[k] /= L[k, k]
                gamma[:k] -= L[k, :k] * gamma[k]
            return self.origin + gamma.T @ self.basis.T

        return -deviance / 2, coefficients


def relative_covariance(sigma: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Return Λ = Σ / σ², flattened to one row for each draw."""
    scaled = root / sigma[:, None, None]
    return np.einsum("sik,sjk->sij", scaled, scaled).reshape(len(sigma), -1)


def kernels(R: np.ndarray) -> list[list[np.ndarray]]:
    """Return the matrices that take a flattened Λ to each entry of R Λ Rᵀ, in every group."""
    return [
        [np.einsum("ga,gb->abg", R[:, i], R[:, j]).reshape(-1, len(R)).copy() for j in range(i + 1)]
        for i in range(R.shape[1])
    ]


def group_covariances(relative: Any, kernels: list[list[np.ndarray]]) -> list[list[Any]]:
    """Return I + R Λ Rᵀ for every group, as `invert` takes it."""
    return [[*(relative @ k for k in row[:-1]), relative @ row[-1] + 1] for row in kernels]
