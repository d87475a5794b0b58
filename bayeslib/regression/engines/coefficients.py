"""Coordinates z for the coefficients, in which a rough posterior is a standard Normal.

The centred X has the coefficients ``origin + basis @ z``. Quantities with bounds come first in z,
then those with other priors than the Normal, then the rest. A restriction's rows take the place
of some coefficients: an equality has no coordinate at all, and an interval is a bound.

A sum of squares is kept as a block [A | c], which stands for |c - Az|².
"""

from itertools import combinations

import numpy as np
from scipy.linalg import solve_triangular

from ...priors import Prior
from ..model import Model
from ..model.families import LOG_2PI, softplus
from .draws import Restriction


class Coefficients:
    """The coordinates, and the priors in them. `data` is a rough block for the centred X."""

    def __init__(self, model: Model, data: np.ndarray, restriction: Restriction | None) -> None:
        priors = list(model.coefficient_priors.values())
        self.others = {k: prior for k, prior in enumerate(priors) if prior.family != "normal"}
        self.medians, self.widths = np.transpose([_median_and_width(prior) for prior in priors])

        # The residuals' size if the coefficients sat at their priors' medians.
        fit, gaps = model.scales.fit, model.to_beta @ self.medians - model.scales.estimate
        misfit = np.linalg.norm(fit.R[:-1, :-1] @ fit.centering @ gaps) / fit.rows**0.5
        self.misfit = max(float(misfit), model.scales.spread)

        quantities, lower, upper, is_special = _quantities(model, restriction)
        is_fixed, is_bounded = lower == upper, np.isfinite(lower) | np.isfinite(upper)
        order = np.lexsort([~is_special, ~is_bounded, ~is_fixed])
        fixed = int(is_fixed.sum())
        self.bounded, self.special = int(is_bounded.sum()) - fixed, int(is_special.sum()) - fixed
        self.size, self.order = len(priors) - fixed, order[fixed:]
        self.lower, self.upper = (ends[self.order[: self.bounded]] for ends in (lower, upper))
        self.is_plain = np.all(quantities == np.eye(len(priors)), axis=1)[self.order]

        # The rough posterior of the ordered quantities is N(centre, root @ root.T).
        to_contrasts = np.linalg.inv(quantities)[:, order]
        to_centred = model.scales.fit.centering @ model.to_beta
        normal = np.column_stack([np.eye(len(priors))[model.is_normal], model.normal_means])
        normal = solve_triangular(model.normal_root, normal, lower=True)
        data = np.column_stack([data[:, :-1] @ to_centred, data[:, -1]])
        stand_ins = self._stand_ins(model.contrasts @ model.scales.estimate)
        centre, root = _solved(_composed(np.vstack([data, normal, stand_ins]), 0, to_contrasts))
        missed = lower[order[:fixed]] - centre[:fixed]
        centre += root[:, :fixed] @ solve_triangular(root[:fixed, :fixed], missed, lower=True)
        centre[:fixed] = lower[order[:fixed]]
        self.centre, self.root = centre[fixed:], root[fixed:, fixed:]
        self.sds = np.linalg.norm(self.root, axis=1)

        self.contrast_origin = to_contrasts @ centre
        self.contrast_basis = to_contrasts @ root[:, fixed:]
        self.origin = to_centred @ self.contrast_origin
        self.basis = to_centred @ self.contrast_basis
        self.normal_prior = _composed(normal, self.contrast_origin, self.contrast_basis)
        volume = np.log(self.root.diagonal()).sum() - np.linalg.slogdet(quantities)[1]
        normaliser = np.log(abs(model.normal_root.diagonal())).sum() + len(normal) * LOG_2PI / 2
        self.log_constant = volume - normaliser

    def in_z(self, block: np.ndarray) -> np.ndarray:
        """Rewrite a block for the centred X in these coordinates."""
        return _composed(block, self.origin, self.basis)

    def place(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn unbounded points into leading entries of z; also give their log prior density.

        That leaves out the squares of `normal_prior`, which an engine may integrate.
        """
        z, log_prior = points, np.full(len(points), self.log_constant)
        if count := self.bounded:
            values, log_slopes = self._squashed(points)
            z, log_prior = points.copy(), log_prior + log_slopes.sum(axis=1)
            z[:, :count] = (values - self.centre[:count]) @ np.linalg.inv(self._corner).T
        if self.others:
            contrasts = self.contrasts(points, z)
            for prior in dict.fromkeys(self.others.values()):
                shared = [k for k, other in self.others.items() if other == prior]
                log_prior += prior.evaluate("logpdf", contrasts[:, shared]).sum(axis=1)
        return z, log_prior

    def contrasts(self, points: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Return the quantities that have priors."""
        values = self.contrast_origin + z @ self.contrast_basis[:, : z.shape[1]].T
        if self.bounded:
            # Taken directly, a tiny positive value is not lost in rounding.
            plain = np.flatnonzero(self.is_plain[: self.bounded])
            values[:, self.order[plain]] = self._squashed(points)[0][:, plain]
        return values

    def local_axes(self, point: np.ndarray, information: np.ndarray) -> np.ndarray:
        """Return axes that whiten the density near a point. AᵀA of `information` is in z."""
        size, count, points = len(point), self.bounded, point[None]
        stand_ins = self._stand_ins(self.contrasts(points, self.place(points)[0])[0])
        block = np.vstack([information, stand_ins[:, :-1] @ self.contrast_basis[:, :size]])
        if count:
            slopes = np.exp(self._squashed(points)[1]).T
            block[:, :count] @= np.linalg.solve(self._corner, slopes * self._corner)
            # Against a bound, the map's own curvature keeps the density about one sd wide.
            block = np.vstack(
                [block, (1 - slopes) * (self.root / self.sds[:, None])[:count, :size]]
            )
        return _solved(np.column_stack([block, np.zeros(len(block))]))[1]

    def starts(self, size: int, anchor: np.ndarray) -> np.ndarray:
        """Start at z = `anchor`, and at the peaks of priors that lie far from it."""
        count, centre = self.bounded, self.centre + self.root @ anchor
        targets = centre.copy()
        room = np.minimum(self.sds[:count] / 10, (self.upper - self.lower) / 2)
        targets[:count] = np.clip(targets[:count], self.lower + room, self.upper - room)
        outside = np.flatnonzero(targets != centre).tolist()
        medians, widths = self.medians[self.order], self.widths[self.order]
        is_far = self.is_plain & (abs(medians - centre) > 2 * widths)
        is_far[:count] &= (self.lower < medians[:count]) & (medians[:count] < self.upper)
        peaks = [j for j in np.argsort(widths / self.sds).tolist() if is_far[j] and j < size]
        subsets = [chosen for number in range(4) for chosen in combinations(peaks[:3], number)]
        starts = []
        for chosen in dict.fromkeys([*subsets, tuple(peaks)]):
            values, held = targets.copy(), sorted({*outside, *chosen})
            values[list(chosen)] = medians[list(chosen)]
            # The shortest move to those values leaves the others at their conditional means.
            z = anchor + np.linalg.lstsq(self.root[held], (values - centre)[held])[0]
            reached = (self.centre + self.root @ z)[:count]
            is_inside = (self.lower < reached) & (reached < self.upper)
            unbounded = self._unsquashed(np.where(is_inside, reached, values[:count]))
            z[:count] = np.linalg.solve(self._corner, unbounded - self.centre[:count])
            starts.append(z[:size])
        return np.array(starts)

    @property
    def _corner(self) -> np.ndarray:
        return self.root[: self.bounded, : self.bounded]

    def _squashed(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Bend the leading quantities into their bounds, and give the log slopes of that map.

        Far inside, it changes nothing. Within an sd of a bound, it turns into an exponential.
        """
        count = self.bounded
        free, sds = self.centre[:count] + points[:, :count] @ self._corner.T, self.sds[:count]
        below, above = (self.lower - free) / sds, (free - self.upper) / sds
        bend = softplus(-abs(below)) - softplus(-abs(above))
        narrowing = np.log(-np.expm1((self.lower - self.upper) / sds))
        log_slopes = narrowing - softplus(below) - softplus(above)
        return np.clip(free, self.lower, self.upper) + sds * bend, log_slopes

    def _unsquashed(self, values: np.ndarray) -> np.ndarray:
        sds = self.sds[: self.bounded]
        gaps = np.array([self.lower - values, values - self.upper]) / sds
        return values + sds * np.subtract(*np.log(-np.expm1(gaps)))

    def _stand_ins(self, contrasts: np.ndarray) -> np.ndarray:
        """Return a block of Normals like the other priors, widened to reach these values."""
        keys = list(self.others)
        sds = np.hypot(self.widths, contrasts - self.medians)[keys]
        return np.column_stack([np.eye(len(contrasts))[keys], self.medians[keys]]) / sds[:, None]


def _median_and_width(prior: Prior) -> tuple[float, ...]:
    if prior.family == "normal":
        return tuple(prior.parameters.values())
    low, median, high = np.clip(prior.evaluate("ppf", [0.16, 0.5, 0.84]), -1e50, 1e50)
    return median, max((high - low) / 2, 1e-50)


def _quantities(model: Model, restriction: Restriction | None) -> tuple[np.ndarray, ...]:
    """Return the matrix from contrasts to quantities, their bounds, and which need sampling."""
    priors = model.coefficient_priors.values()
    matrix, is_special = np.eye(len(priors)), ~model.is_normal
    lower = np.array([0 if prior.is_positive else -np.inf for prior in priors])
    upper = np.full(len(priors), np.inf)
    if restriction is None:
        return matrix, lower, upper, is_special
    # A row displaces a coefficient with a Normal prior if it can, and a positive one last.
    preference = np.linalg.norm(model.scales.fit.inverse, axis=1)
    preference *= np.select([lower == 0, is_special], [1e-18, 1e-9], 1)
    rows = restriction.weights @ model.to_beta
    for row, low, high in zip(rows, restriction.lower, restriction.upper, strict=True):
        k = np.argmax(abs(np.linalg.solve(matrix.T, row)) * preference)
        if low < high and np.count_nonzero(row) == 1 and lower[k] == 0:
            low, high = (max(low, 0), high) if row[k] > 0 else (low, min(high, 0))
        matrix[k], lower[k], upper[k], is_special[k], preference[k] = row, low, high, True, 0
    return matrix, lower, upper, is_special


def _composed(block: np.ndarray, origin: np.ndarray | float, basis: np.ndarray) -> np.ndarray:
    """Rewrite a block in x as one in z, where x = origin + basis @ z."""
    A, c = block[..., :-1], block[..., -1:]
    return np.concatenate([A @ basis, c - np.sum(A * origin, axis=-1, keepdims=True)], axis=-1)


def _solved(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a block's minimum, and the lower Cholesky factor of the inverse of AᵀA."""
    size = block.shape[1] - 1
    R = np.linalg.qr(np.column_stack([block[:, :-1][:, ::-1], block[:, -1]]), mode="r")[:size]
    R *= np.sign(R.diagonal())[:, None]
    inverse = solve_triangular(R[:, :-1], np.eye(size), check_finite=False)
    return (inverse @ R[:, -1])[::-1].copy(), inverse[::-1, ::-1].copy()
