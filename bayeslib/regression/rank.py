"""Factor a design, and refuse one whose coefficients or noise the data cannot tell apart."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack, solve_triangular

from .columns import listing

# What rounding can leave of an exact dependence, as a share of the numbers that cancel in it.
ROUNDING = 1e-13
# A predictor is redundant when the others leave less than this share of its spread. That admits a
# raw cubic in calendar years, and refuses a copy in other units saved to ten digits.
REDUNDANT = 1e-8
# Squares and products of larger or smaller numbers leave the range of a float.
MAGNITUDE = 1e100


def factorise(X: np.ndarray, y: np.ndarray, has_intercept: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the means of ``[X, y]``, and its QR factor R, centred if there is an intercept.

    Examples
    --------
    >>> means, R = factorise(np.ones((4, 1)), np.array([2.0, 4.0, 2.0, 4.0]), True)
    >>> means, R.diagonal()
    (array([1., 3.]), array([2., 2.]))
    """
    n, p = X.shape
    means = np.append(np.ones(n) @ X / n, y.mean())
    shift = np.append(0, means[1:]) if has_intercept else np.zeros(p + 1)
    R = np.zeros((p + 1, p + 1))
    # Blocks that fit in the processor's cache, each folded into the factor of those before it.
    step = max(2048, 4 * p)
    for row in range(0, n, step):
        rows = slice(row, row + step)
        block = np.empty((p + 1 + len(y[rows]), p + 1), order="F")
        block[: p + 1], block[p + 1 :, :p], block[p + 1 :, p] = R, X[rows], y[rows]
        block[p + 1 :] -= shift
        R = np.triu(lapack.dgeqrf(block, lwork=64 * (p + 1), overwrite_a=True)[0][: p + 1])
    return means, R * np.where(R.diagonal() < 0, -1, 1)[:, None]


def check_rank(
    names: Sequence[str], means: np.ndarray, R: np.ndarray, n: int, has_intercept: bool
) -> None:
    """Name the first column of ``[X, y]`` that adds nothing to those before it."""
    spread = np.hypot.reduce(R, axis=0)
    size = np.hypot(spread, means * np.sqrt(n) * has_intercept)
    for j in range(has_intercept, len(names)):
        name, is_response = names[j], j == len(R) - 1
        if size[j] == 0 and ":" in name:
            raise ValueError(
                f"No row has the combination {name!r}, so that cell of the interaction is empty. "
                "Merge categories, or drop the interaction."
            )
        if spread[j] <= ROUNDING * size[j]:
            remedy = "There is nothing to explain." if is_response else "Drop it from the formula."
            raise ValueError(
                f"{name!r} is constant: it is {means[j]:g} in every row used. {remedy}"
            )
        if not 1 / MAGNITUDE < size[j] < MAGNITUDE:
            raise ValueError(
                f"{name!r} is too large or too small to compute with. Change its units."
            )
        shares = np.abs(solve_triangular(R[:j, :j], R[:j, j], check_finite=False))
        noise = ROUNDING * (size[j] + shares @ size[:j])
        if R[j, j] > max(noise, 0 if is_response else REDUNDANT * spread[j]):
            continue
        used = [names[k] for k in range(j) if shares[k] * spread[k] > 1e-6 * spread[j]]
        if is_response:
            raise ValueError(
                f"The fit is exact: {name!r} can be computed from {listing(used)}, which leaves "
                "no noise to estimate. Is a predictor the response in another form?"
            )
        remedy = "Drop one of them."
        if ":" in name and "[" in name:
            remedy = "If a cell of the interaction is empty, merge categories or drop the term."
        elif name.startswith(("cr(", "cc(", "cs(")):
            remedy = "Beside an intercept, this spline needs constraints='center'."
        raise ValueError(
            f"{name!r} is collinear with {listing(used)}: it repeats what they hold, so their "
            f"effects cannot be told apart. {remedy}"
        )


def fits_within_groups(X: np.ndarray, y: np.ndarray, Z: np.ndarray, codes: np.ndarray) -> bool:
    """Tell whether X, with each group's own effects, gives y exactly, with rows to spare."""
    left = np.column_stack([Z, X, y])
    size = np.hypot.reduce(left, axis=0)
    left /= np.where(size > 0, size, 1)
    spare = len(y)
    # Gram-Schmidt in all groups at once: take each column of Z out of the columns after it.
    for k in range(Z.shape[1]):
        z = left[:, k]
        squares = np.bincount(codes, z * z)
        varies = squares > ROUNDING**2
        spare -= int(varies.sum())
        for column in left.T[k + 1 :]:
            column -= (
                z * (np.bincount(codes, z * column) / np.where(varies, squares, np.inf))[codes]
            )
    basis, strength, _ = np.linalg.svd(left[:, Z.shape[1] : -1], full_matrices=False)
    basis = basis[:, strength > ROUNDING]
    residual = left[:, -1] - basis @ (basis.T @ left[:, -1])
    return bool(spare > basis.shape[1] and np.linalg.norm(residual) < ROUNDING)
