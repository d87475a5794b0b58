"""Compare fits by leave-one-out cross-validation."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from arviz_stats import compare as compare_elpds
from arviz_stats.base import array_stats
from arviz_stats.utils import ELPDData
from xarray import DataArray

from ..design import Design
from ..model import Model
from .fit import Fit

NUMBERS, LEAST_DRAWS = 20_000_000, 400
# If no importance weight of a row is this many times their mean, there is no tail to smooth.
MILD = 10


def compare(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """Rank fits of one response by how well each predicts a row that it has not seen.

    Parameters
    ----------
    fits
        Two or more fits to the same rows, by name. ``y`` can be compared with ``np.log(y)``.

    Returns
    -------
    pandas.DataFrame
        The table of `arviz.compare`, best first. ``elpd_diff`` is a fit's shortfall in log
        predictive density, ``dse`` is its standard error, and the ``diag`` columns hold cautions.

    Examples
    --------
    >>> import bayeslib as bl
    >>> formulas = {"mean": "rides ~ 1", "line": "rides ~ temp_feel"}
    >>> fits = {name: bl.regress(each, bl.load_bikes(), seed=1) for name, each in formulas.items()}
    >>> bl.compare(fits).index.tolist()
    ['line', 'mean']
    """
    if not isinstance(fits, Mapping) or not all(isinstance(fit, Fit) for fit in fits.values()):
        raise TypeError("fits must be a dict of fits, such as {'line': fit_1, 'curve': fit_2}")
    if len(fits) < 2:
        raise ValueError("A comparison needs at least two fits.")
    models = {name: fit._model for name, fit in fits.items()}
    first, *others = models
    for other in others:
        _require_comparable(f"{first!r} and {other!r}", models[first], models[other])
    scores = {name: _leave_one_out(fit) for name, fit in fits.items()}
    if any(model.family.is_discrete for model in models.values()):
        for name in (name for name, model in models.items() if not model.family.is_discrete):
            # A density stands in for a count's probability only if it spreads over several counts.
            if _scored(models[name]).max() <= 1 or scores[name].elpd_i.max() > np.log(0.5):
                raise ValueError(
                    f"{name!r} gives densities, which on counts this small cannot be compared with "
                    "the probabilities that another of the fits gives. Leave it out."
                )
    return compare_elpds(scores, round_to=2)


def _require_comparable(both: str, one: Model, other: Model) -> None:
    if not _same_rows(one.design, other.design):
        raise ValueError(
            f"{both} were fitted to different rows ({len(one.design.y):,} and "
            f"{len(other.design.y):,}), or in a different order. Fit both to one table, after "
            "dropping each row that has a blank in a column that either uses."
        )
    if not np.allclose(_scored(one), _scored(other), rtol=1e-12, atol=0):
        raise ValueError(
            f"{both} predict different values ({one.design.response} and {other.design.response}). "
            "Use the same rows of one column in both. Write any transform in the formula, as in "
            "np.log(y) ~ x; it must be smooth and one-to-one, and of that column alone."
        )


def _same_rows(one: Design, other: Design) -> bool:
    """Go by the rows' labels or, since an index may have been reset, by all that they hold."""
    shared = one.table.columns.intersection(other.table.columns)
    alike = [np.array_equal(one.table[name], other.table[name]) for name in shared]
    return one.index.equals(other.index) or (len(one.y) == len(other.y) and all(alike))


def _scored(model: Model) -> np.ndarray:
    """Return the values of which the log likelihood is a density or a probability."""
    design = model.design
    if model.family.is_discrete or design.response_labels or design.log_jacobian is None:
        return design.y
    return design.table[design.response_columns[0]].to_numpy(float)


def _leave_one_out(fit: Fit) -> ELPDData:
    """Do what `arviz.loo` does, a block of rows at a time."""
    predictor = fit._predictor.thinned(NUMBERS, LEAST_DRAWS)
    count, size = len(predictor.beta), len(predictor.model.design.y)
    efficiency = min(fit._diagnostics["ess_bulk"].mean() / count, 1)
    elpd, fitted, pareto_k = np.zeros((3, size))
    for rows, density in predictor.log_likelihood():
        low, high = density.min(axis=1), density.max(axis=1)
        mean_weight = np.exp(low[:, None] - density).mean(axis=1)  # as a share of the largest
        elpd[rows] = low - np.log(mean_weight)
        fitted[rows] = high + np.log(np.exp(density - high[:, None]).mean(axis=1))
        if (wild := mean_weight < 1 / MILD).any():
            smoothed = array_stats.loo(density[wild, None], r_eff=efficiency)
            elpd[rows[wild]], pareto_k[rows[wild]] = smoothed[:2]
    good_k = min(1 - 1 / np.log10(count), 0.7)
    return ELPDData(
        elpd=elpd.sum(),
        se=np.sqrt(size * elpd.var()),
        p=np.sum(fitted - elpd),
        n_samples=count,
        n_data_points=size,
        scale="log",
        warning=bool(pareto_k.max() > good_k),
        good_k=good_k,
        elpd_i=DataArray(elpd),
        pareto_k=DataArray(pareto_k),
    )
