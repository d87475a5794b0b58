"""A first look at the data by least squares: its scales, and what it cannot tell apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular

from ..design import listing

# What rounding can leave of an exact dependence, as a share of the numbers that cancel in it.
ROUNDING = 1e-13
# A predictor is redundant when the others leave less than this share of its spread. That admits a
# raw cubic in calendar years, and refuses a copy in other units saved to ten digits.
REDUNDANT = 1e-8
# Squares and products of larger or smaller numbers leave the range of a float.
MAGNITUDE = 1e100


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The triangular QR factor `R` of ``[X, y]``, after taking `shift` from each row.

    With an intercept, the shift centres the other columns. Without one, it is zero.
    """

    rows: int
    means: np.ndarray
    shift: np.ndarray
    R: np.ndarray

    @cached_property
    def inverse(self) -> np.ndarray:
        """The inverse of X's part of R. The centred X times this has orthonormal columns."""
        return solve_triangular(self.R[:-1, :-1], np.eye(len(self.R) - 1))

    @cached_property
    def centering(self) -> np.ndarray:
        """The matrix that takes β to the coefficients of the centred X."""
        matrix = np.eye(len(self.R) - 1)
        matrix[0] += self.shift[:-1]
        return matrix

    @property
    def uncentering(self) -> np.ndarray:
        """The inverse of `centering`."""
        return 2 * np.eye(len(self.centering)) - self.centering

    @property
    def centred_estimate(self) -> np.ndarray:
        """The least-squares coefficients of the centred X."""
        estimate = self.inverse @ self.R[:-1, -1]
        estimate[0] += self.shift[-1]
        return estimate

    @property
    def residual_sd(self) -> float:
        """The usual estimate of σ."""
        return float(self.R[-1, -1] / max(self.rows - len(self.inverse), 1) ** 0.5)


def least_squares(X: np.ndarray, y: np.ndarray, has_intercept: bool) -> LeastSquares:
    """Factor ``[X, y]``.

    Examples
    --------
    >>> fit = least_squares(np.ones((4, 1)), np.array([2.0, 4.0, 2.0, 4.0]), True)
    >>> fit.centred_estimate, fit.R.diagonal()
    (array([3.]), array([2., 2.]))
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
    return LeastSquares(n, means, shift, R * np.where(R.diagonal() < 0, -1, 1)[:, None])


def check_rank(names: Sequence[str], fit: LeastSquares, has_intercept: bool) -> None:
    """Name the first column of ``[X, y]`` that adds nothing to those before it.

    The response is checked only if `names` ends with it.
    """
    R = fit.R
    spread = np.hypot.reduce(R, axis=0)
    size = np.hypot(spread, fit.shift * np.sqrt(fit.rows))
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
                f"{name!r} is constant: it is {fit.means[j]:g} in every row used. {remedy}"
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


def trimmed_fit(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Fit the half of the rows that can be fitted best; give its coefficients and a rough σ.

    The search starts once from all rows, and once from the half with the least leverage.
    """
    X, y = X[:: 1 + len(y) // 5000], y[:: 1 + len(y) // 5000]
    half, found = (len(y) + X.shape[1] + 1) // 2, []
    leverage = np.sum(np.linalg.qr(X)[0] ** 2, axis=1)
    for rows in (np.arange(len(y)), np.argsort(leverage)[:half]):
        for _ in range(4):
            coefficients = np.linalg.lstsq(X[rows], y[rows])[0]
            gaps = abs(y - X @ coefficients)
            rows = np.argsort(gaps)[:half]
        found.append((coefficients, float(gaps[rows[-1]])))
    return min(found, key=lambda fit: fit[1])


def membership(codes: np.ndarray) -> sparse.csr_array:
    """Return the matrix that sums rows within their groups."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


@dataclass(frozen=True, eq=False)
class GroupSplit:
    """Columns, split into what each group's own Z can explain and the rest."""

    R: np.ndarray  # groups × effects × effects: a group's Z is Q @ R
    between: np.ndarray  # effects × groups × columns: Q.T @ columns
    within: np.ndarray  # rows × columns: what is left

    @property
    def spare(self) -> int:
        """The degrees of freedom within groups."""
        return len(self.within) - int(np.count_nonzero(self.R.diagonal(axis1=1, axis2=2)))


def split_by_group(Z: np.ndarray, codes: np.ndarray, *columns: np.ndarray) -> GroupSplit:
    """Run Gram-Schmidt in all groups at once."""
    table, size, member = np.column_stack([Z, *columns]), Z.shape[1], membership(codes)
    lengths = np.sqrt(member @ Z**2)
    parts = np.empty((size, len(lengths), table.shape[1]))
    for k in range(size):
        length = np.sqrt(member @ table[:, k] ** 2)
        length[length <= 1e-10 * lengths[:, k]] = np.inf
        unit = table[:, [k]] / length[codes, None]
        parts[k] = member @ (unit * table)
        table -= unit * parts[k][codes]
    R = np.triu(parts[..., :size].transpose(1, 0, 2))
    return GroupSplit(R, parts[..., size:], table[:, size:])


def noise_within(within: np.ndarray, lengths: np.ndarray, spare: int) -> float | None:
    """Estimate σ from what groups leave of ``[X, y]``, or None if no degree of freedom is left.

    `lengths` are those that X's columns had before, and show what is mere rounding.
    """
    scaled = within[:, :-1] / np.where(lengths > 0, lengths, 1)
    basis, strength, _ = np.linalg.svd(scaled, full_matrices=False)
    basis = basis[:, strength > 100 * ROUNDING]
    residual = within[:, -1] - basis @ (basis.T @ within[:, -1])
    spare -= basis.shape[1]
    return float(np.linalg.norm(residual) / spare**0.5) if spare > 0 else None
