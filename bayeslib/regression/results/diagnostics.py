"""Whether the sampling can be trusted."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from ..engines import Draws


def diagnose(named: dict[str, np.ndarray], chains: int) -> pd.DataFrame:
    """Tabulate each parameter's Monte Carlo error, bulk effective sample size and R-hat."""
    values = np.reshape(list(named.values()), (len(named), chains, -1))
    # ArviZ takes draws that span less than 1e-15 for a constant, whatever their units.
    sds = values.std(axis=(1, 2), keepdims=True)
    values = values / np.where(sds > 0, sds, 1)
    columns = {
        "mcse": array_stats.mcse(values) * sds.ravel(),
        "ess_bulk": array_stats.ess(values),
        # ArviZ wants two chains. Given a single one twice, it compares the two halves.
        "r_hat": array_stats.rhat(values if chains > 1 else values.repeat(2, axis=1)),
    }
    return pd.DataFrame(columns, index=list(named))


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
