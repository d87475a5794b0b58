"""`regress`: check the arguments, build the model, choose a sampler and report any trouble."""

import os
import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
from tqdm import tqdm

from ..arguments import count, positive
from ..priors import Prior
from .design import build_design
from .fit import Fit
from .likelihood import group_statistics
from .model import build_model
from .posterior import Posterior
from .predict import Predictor
from .prior_checks import conflicts, data_alone

QUIET_SECONDS = 3
# PyMC takes over when a smaller share than this of the NumPy sampler's draws is effective.
HAND_OVER = 0.2


def regress(
    formula: str,
    data: pd.DataFrame,
    priors: Mapping[str, Prior] | None = None,
    *,
    sigma: float | None = None,
    autoscale: bool = False,
    draws: int = 1000,
    chains: int = 4,
    seed: int | None = None,
    sampler: str = "auto",
) -> Fit:
    """Fit a Bayesian linear regression, with or without group-level intercepts and slopes.

    Parameters
    ----------
    formula
        Such as ``"rides ~ temp_feel + weekend"`` or ``"weight ~ week + (1 + week | id)"``.
    data
        The columns that the formula names. Rows with blanks are dropped, with a warning.
    priors
        Priors by the names in the summary. ``Intercept_centered`` is the mean response at
        average predictors, and ``cor(id)`` takes `lkj`. The rest get weak defaults.
    sigma
        The residual standard deviation, if it is known.
    autoscale
        Rescale typed priors as rstanarm does: a slope's scale by sd(y) / sd(x), and those of
        ``Intercept_centered`` and ``sigma`` by sd(y).
    draws, chains
        The number of draws kept in each chain, and the number of chains.
    seed
        Makes the fit and its predictions reproducible.
    sampler
        ``"auto"`` uses NumPy when every coefficient has a Normal prior, and otherwise PyMC.
        ``"numpy"`` and ``"pymc"`` insist on one.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import bayeslib as bl
    >>> priors = {"temp_feel": bl.normal(0, 1000)}
    >>> fit = bl.regress("rides ~ temp_feel + weekend", bl.load_bikes(), priors, seed=1)
    >>> fit.summary().index.tolist()
    ['Intercept', 'temp_feel', 'weekend', 'sigma']
    >>> float(fit.draws("temp_feel").mean().round(-1))
    80.0
    """
    draws, chains = count("draws", draws, least=10), count("chains", chains, least=1)
    rng = np.random.default_rng(None if seed is None else count("seed", seed))
    sigma = None if sigma is None else positive("sigma", sigma)
    priors = {} if priors is None else priors
    if not isinstance(priors, Mapping):
        raise TypeError("priors must be a dict, such as {'week': bl.normal(0, 10)}")
    if sampler not in ("auto", "numpy", "pymc"):
        raise ValueError(f"sampler must be 'auto', 'numpy' or 'pymc', not {sampler!r}")

    model = build_model(build_design(formula, data), priors, sigma, autoscale)
    others = [key for key, prior in model.coefficient_priors.items() if prior.family != "normal"]
    if others and sampler == "numpy":
        raise ValueError(f"sampler='numpy' needs Normal priors on {others}; use sampler='auto'.")
    statistics = group_statistics(model) if model.design.groups else None

    with tqdm(
        desc="Sampling",
        unit=" steps",
        delay=QUIET_SECONDS,
        leave=False,
        disable=bool(os.environ.get("TQDM_DISABLE")),
    ) as bar:
        alone = data_alone(model, statistics, bar.update) if priors else {}
        for key in conflicts(model, alone):
            warnings.warn(
                f"The prior {model.priors[key]} on {key!r} is in sharp conflict with the data. "
                "It is used as given: check its location, scale and units.",
                stacklevel=2,
            )
        use_pymc, diverging = bool(others) or sampler == "pymc", None
        if not use_pymc:
            # About two proposals and one draw of the coefficients for each draw that is kept.
            bar.total = bar.n + 3 * chains * draws + 6000
            posterior = Posterior(model, statistics, progress=bar.update)
            sampled, efficiency = posterior.sample(chains, draws, rng)
            use_pymc = efficiency < HAND_OVER and sampler == "auto"
        if use_pymc:
            from .pymc_sampler import TUNE, sample

            bar.total = bar.n + chains * (TUNE + draws)
            sampled, diverging = sample(model, statistics, alone, chains, draws, rng, bar.update)

    predictor = Predictor(model, sampled, statistics, seed=int(rng.integers(2**62)))
    fit = Fit("pymc" if use_pymc else "numpy", chains, predictor, diverging)
    for problem in fit.problems:
        warnings.warn(problem, stacklevel=2)
    return fit
