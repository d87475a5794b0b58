"""Maximum likelihood on a logit or log link, and the coefficients for which there is none."""

import numpy as np

from ..design import Design
from .families import BINOMIAL, LOGIT, POISSON, Family
from .least_squares import LeastSquares


def likeliest(design: Design, family: Family, fit: LeastSquares) -> tuple[np.ndarray, list[str]]:
    """Return rough coefficients of the centred X, and the names of any that run off to infinity.

    That happens under separation: when a predictor sorts the outcomes perfectly, or a category
    has no events. Every step of Newton's method then moves some row by 1 or more.
    """
    y, rows = design.y, design.rows
    plain = BINOMIAL if family.link is LOGIT else POISSON
    columns = (rows.X - fit.shift[:-1]) @ fit.inverse
    eta = family.link.apply((y + 0.5) / (rows.trials + (family.link is LOGIT)))
    path = []
    for _ in range(18):
        slope, weight = plain.slope_and_weight(y, eta, rows.trials)
        working = columns.T @ (weight * (eta - rows.offset) + slope)
        path.append(np.linalg.lstsq(columns.T @ (weight[:, None] * columns), working, 1e-15)[0])
        before, eta = eta, np.minimum(columns @ path[-1] + rows.offset, 700)
        if len(path) > 1 and np.max(abs(eta - before)[rows.trials > 0]) < 0.3:
            return fit.inverse @ path[-1], []
    # Only rows at an end of the response's range can run off; others were merely slow.
    at_an_end = (y == 0) | ((y == rows.trials) & (family.link is LOGIT))
    if np.any(abs(eta - before)[~at_an_end] > 0.3):
        return fit.inverse @ path[0], []
    to_beta = fit.uncentering @ fit.inverse
    drift = abs(to_beta @ (path[-1] - path[-2])) / np.linalg.norm(to_beta, axis=1)
    runaways = np.flatnonzero(drift > 0.01 * drift.max())
    return fit.inverse @ path[0], [design.names[k] for k in runaways]
