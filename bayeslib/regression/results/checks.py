"""Posterior predictive checks: measure each fault in the data, and in replicates of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from .faults import Fault, Residuals, faults_for
from .predict import BLOCK_SIZE, NOISE, Predictor

NUMBERS, LEAST_DRAWS, MOST_DRAWS = 2_000_000, 50, 4000
# The chance of any flag at all when the model is right. The checks share it equally.
FALSE_ALARMS = 0.03
# A Student-t with these degrees of freedom has a tail as long as that of a skewed measure.
TAIL_DEGREES = 15


@dataclass(frozen=True, eq=False)
class Replicates:
    """Some draws of the linear predictor, and a data set `y` made by each: both draws × rows."""

    predictor: Predictor
    eta: np.ndarray
    y: np.ndarray
    seed: int

    @cached_property
    def typical_eta(self) -> np.ndarray:
        """Each row's linear predictor without its groups, whose effects echo the row's noise."""
        rows = self.predictor.model.design.rows
        # Unlike a matrix product, this sum gives equal rows exactly equal results.
        return np.sum(rows.X * self.predictor.beta.mean(axis=0), axis=1) + rows.offset

    def residuals(self, draws: slice = slice(None)) -> tuple[Residuals, Residuals]:
        """Return the residuals of the data under these draws, and those of their replicates."""
        predictor, rng = self.predictor, np.random.default_rng([self.seed, draws.start or 0])
        model, eta = predictor.model, self.eta[draws]
        own = {name: values[draws, None] for name, values in predictor.own.items()}
        real, made_up = [], []
        for k, root in enumerate(predictor.draws.roots):
            first_effect = predictor.deviations(k, np.arange(predictor.seen(k)))[0].T[draws]
            real.append(first_effect / np.linalg.norm(root[draws, 0], axis=1, keepdims=True))
            made_up.append(rng.standard_normal(first_effect.shape))
        observed = np.broadcast_to(model.design.y, eta.shape)
        return (
            Residuals(model, observed, eta, own, real),
            Residuals(model, self.y[draws], eta, own, made_up),
        )


def replicate(predictor: Predictor, seed: int) -> Replicates:
    """Make up data sets for the fitted rows, in their own groups: fewer for a long table."""
    design, family = predictor.model.design, predictor.model.family
    few = predictor.thinned(min(NUMBERS, MOST_DRAWS * len(design.y)), LEAST_DRAWS)
    eta, y = np.empty((2, len(few.beta), len(design.y)))
    rng = np.random.default_rng([seed, NOISE])
    for rows, values in few.linear(design.rows):
        trials = design.rows.trials[rows]
        eta[:, rows] = values.T
        y[:, rows] = family.draw(rng, few.mean(values, trials), trials[:, None], **few.own).T
    return Replicates(few, eta, y, seed)


def run_checks(replicates: Replicates) -> pd.DataFrame:
    """Tabulate every fault that suits the model."""
    faults = faults_for(replicates.predictor, replicates.typical_eta)
    count, rows = replicates.eta.shape
    step = max(BLOCK_SIZE // rows, 4)
    blocks = []
    for start in range(0, count, step):
        both = replicates.residuals(slice(start, start + step))
        blocks.append([[fault.measure(each) for fault in faults] for each in both])
    real, made_up = np.concatenate(blocks, axis=-1)
    judged = zip(faults, real.mean(axis=1), made_up, strict=True)
    table = [_judge(*each, FALSE_ALARMS / len(faults)) for each in judged]
    return pd.DataFrame(table, index=[fault.name for fault in faults])


def _judge(fault: Fault, data: float, replicates: np.ndarray, chance: float) -> dict[str, Any]:
    """Flag a fault if replicates go as far as the data, on a side that counts, only by `chance`."""
    count, mean, sd = len(replicates), replicates.mean(), replicates.std(ddof=1)
    side = 1 if data > mean else -1
    tail = np.mean(side * replicates >= side * data - 1e-12)
    if not tail:
        # Past the last replicate, a Student-t fitted to them tells how far past.
        distance = abs(data - mean) / sd if sd else np.inf
        tail = min(1 / (count + 1), stats.t.sf(distance, TAIL_DEGREES))
    advice = fault.if_high if side > 0 else fault.if_low
    sides = bool(fault.if_high) + bool(fault.if_low)
    flagged = bool(advice and tail * sides < chance)
    measures = {"data": data, "replicates": mean, "sd": sd}
    return measures | {"flagged": flagged, "advice": advice if flagged else ""}
