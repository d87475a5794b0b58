"""Whether the sampling can be trusted."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import ndtri

from ..engines import Draws


def diagnose(named: dict[str, np.ndarray], chains: int) -> pd.DataFrame:
    """Tabulate each parameter's Monte Carlo error, bulk effective sample size and R-hat."""
    values = np.reshape(list(named.values()), (len(named), chains, -1))
    # ArviZ takes draws that span less than 1e-15 for a constant, whatever their units.
    sds = values.std(axis=(1, 2), keepdims=True)
    values = values / np.where(sds > 0, sds, 1)
    folded = abs(values - np.median(values, axis=(1, 2), keepdims=True))
    scores = _normal_scores(np.array([values, folded]))
    # ArviZ wants two chains. Given a single one twice, it compares the two halves.
    paired = scores if chains > 1 else scores.repeat(2, axis=2)
    columns = {
        "mcse": array_stats.mcse(values) * sds.ravel(),
        "ess_bulk": array_stats.ess(scores[0], method="mean"),
        "r_hat": array_stats.rhat(paired, method="split").max(axis=0),
    }
    return pd.DataFrame(columns, index=list(named))


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Replace chains × draws by the Normal scores of their ranks, as ArviZ does.

    Left to ArviZ, this step would take longer than the sampling.
    """
    count = values.shape[-2] * values.shape[-1]
    # Tied draws share their mean rank, so the table goes in half steps.
    table = ndtri((np.arange(2 * count - 1) / 2 + 5 / 8) / (count + 1 / 4))
    scores = np.empty(values.shape)
    for draws, own in zip(values.reshape(-1, count), scores.reshape(-1, count), strict=True):
        order = draws.argsort()
        edges = np.flatnonzero(np.r_[True, np.diff(draws[order]) != 0, True])
        own[order] = table[edges[:-1] + edges[1:] - 1].repeat(np.diff(edges))
    return scores


def sampling_problems(table: pd.DataFrame, draws: Draws) -> list[str]:
    """Say what is wrong, given that table."""
    checks = {
        "R-hat is above 1.01": table["r_hat"] <= 1.01,
        "The effective sample size is below 400": table["ess_bulk"] >= 400,
    }
    found = [
        f"{problem} for {', '.join(table.index[~passed])}: try more draws."
        for problem, passed in checks.items()
        if not passed.all()
    ]
    if draws.diverging is not None and draws.diverging.any():
        found.append("NUTS had divergences: try more informative priors or a simpler model.")
    return found + list(draws.doubts)
