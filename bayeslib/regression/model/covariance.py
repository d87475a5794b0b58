"""Small covariance matrices, one for each draw, by their sds and partial correlations."""

from itertools import combinations

import numpy as np


def pairs(size: int) -> list[tuple[int, int]]:
    """List the pairs of effects, in the order in which their correlations are kept."""
    return list(combinations(range(size), 2))


def cholesky_factor(sds: np.ndarray, partials: np.ndarray) -> np.ndarray:
    """Build draws × effects × effects from rows of sds and of partial correlations, if any.

    Unlike correlations, partial correlations give a valid matrix for any values in (-1, 1).
    """
    root = sds[:, :, None] * np.eye(sds.shape[1])
    for (column, row), partial in zip(pairs(sds.shape[1]), partials.T, strict=False):
        root[:, row, column] = root[:, row, row] * partial
        root[:, row, row] *= np.sqrt((1 - partial) * (1 + partial))
    return root


def sds_and_correlations(root: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Describe the covariances ``root @ root.T``, with one row for each draw."""
    sds = np.sqrt(np.einsum("sij,sij->si", root, root))
    unit = root / sds[..., None]
    products = [np.einsum("sj,sj->s", unit[:, a], unit[:, b]) for a, b in pairs(root.shape[1])]
    return sds, np.reshape(products, (len(products), len(root))).T.clip(-1, 1)
