"""Symmetric matrices of up to three rows, as nested lists whose entries are whole arrays.

Row i holds entries 0 to i. At this size that is far quicker than batched `numpy.linalg`.
"""

from collections.abc import Sequence

import numpy as np

type Symmetric = list[list[np.ndarray]]


def invert(matrix: Symmetric) -> tuple[Symmetric, np.ndarray]:
    """Return the inverse and the determinant."""
    determinant = matrix[0][0]
    inverse = [[1 / determinant]]
    for *edge, corner in matrix[1:]:
        solved = multiply(inverse, edge)
        pivot = corner - _dot(edge, solved)
        border = [-entry / pivot for entry in solved]
        inverse = [
            [entry - solved[i] * border[j] for j, entry in enumerate(row)]
            for i, row in enumerate(inverse)
        ]
        inverse.append([*border, 1 / pivot])
        determinant = determinant * pivot
    return inverse, determinant


def multiply(matrix: Symmetric, vector: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Multiply a vector by the matrix."""
    span = range(len(matrix))
    return [_dot([matrix[max(i, j)][min(i, j)] for j in span], vector) for i in span]


def _dot(left: Sequence[np.ndarray], right: Sequence[np.ndarray]) -> np.ndarray:
    first, *others = (a * b for a, b in zip(left, right, strict=True))
    return sum(others, first)
