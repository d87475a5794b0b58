"""Small covariance matrices, many at a time.

`factor` and `invert` take a matrix as nested lists whose entries are whole arrays. For up to
three rows that is far quicker than batched `numpy.linalg`, and it works on PyMC's tensors too.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np


def pairs(size: int) -> list[tuple[int, int]]:
    """List the pairs of effects, in the order in which their correlations are kept."""
    return list(combinations(range(size), 2))


def factor(sds: Sequence[Any], partials: Sequence[Any]) -> list[list[Any]]:
    """Build a covariance matrix's Cholesky factor from its sds and partial correlations.

    Unlike correlations, partial correlations give a valid matrix for any values in (-1, 1).
    """
    left = list(sds)
    rows = [[0 * sd for sd in sds] for _ in sds]
    for (column, row), partial in zip(pairs(len(sds)), partials, strict=True):
        rows[row][column] = left[row] * partial
        left[row] = left[row] * ((1 - partial) * (1 + partial)) ** 0.5
    for row, rest in enumerate(left):
        rows[row][row] = rest
    return rows


def stacked_factor(sds: np.ndarray, partials: np.ndarray) -> np.ndarray:
    """Apply `factor` to each row of draws, giving an array of draws × effects × effects."""
    count, size = sds.shape
    rows = np.reshape(factor(list(sds.T), list(partials.T)), (size, size, count))
    return np.ascontiguousarray(rows.transpose(2, 0, 1))


def partial_shapes(eta: float, size: int) -> np.ndarray:
    """Under LKJ(eta) the partial correlations are independent Beta(a, a) on (-1, 1): give a."""
    return np.array([eta + (size - 2 - column) / 2 for column, _ in pairs(size)])


def sds_and_correlations(root: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Describe the covariances ``root @ root.T``, with one row for each draw."""
    sds = np.sqrt(np.einsum("sij,sij->si", root, root))
    unit = root / sds[..., None]
    products = [np.einsum("sj,sj->s", unit[:, a], unit[:, b]) for a, b in pairs(root.shape[1])]
    return sds, np.reshape(products, (len(products), len(root))).T.clip(-1, 1)


def invert(lower: list[list[Any]]) -> tuple[list[list[Any]], Any]:
    """Return a symmetric matrix's inverse and determinant. Row i holds entries 0 to i."""
    determinant = lower[0][0]
    inverse = [[1 / determinant]]
    for *edge, corner in lower[1:]:
        solved = multiply(inverse, edge)
        pivot = corner - dot(edge, solved)
        border = [-entry / pivot for entry in solved]
        inverse = [
            [entry - solved[i] * border[j] for j, entry in enumerate(row)]
            for i, row in enumerate(inverse)
        ]
        inverse.append([*border, 1 / pivot])
        determinant = determinant * pivot
    return inverse, determinant


def multiply(lower: list[list[Any]], vector: Sequence[Any]) -> list[Any]:
    """Multiply a vector by a symmetric matrix, kept as `invert` keeps it."""
    span = range(len(lower))
    return [dot([lower[max(i, j)][min(i, j)] for j in span], vector) for i in span]


def dot(left: Sequence[Any], right: Sequence[Any]) -> Any:
    """Return the sum of the entries' products."""
    first, *others = (a * b for a, b in zip(left, right, strict=True))
    return sum(others, first)
