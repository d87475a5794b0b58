"""`regress`: the four steps, in order."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..arguments import count, positive
from ..priors import Prior
from . import engines
from .design import build_design, warn
from .model import build_model
from .results import Fit, prior_problems


def regress(
    formula: str,
    data: pd.DataFrame,
    priors: Mapping[str, Prior] | None = None,
    *,
    family: str | None = None,
    trials: str | None = None,
    sigma: float | None = None,
    autoscale: bool = False,
    draws: int = 1000,
    chains: int = 4,
    seed: int | None = None,
    sampler: str = "auto",
) -> Fit:
    """Fit a Bayesian regression, with or without group-level intercepts and slopes.

    Parameters
    ----------
    formula
        Such as ``"rides ~ temp_feel + weekend"`` or ``"weight ~ week + (1 + week | id)"``.
    data
        The columns that the formula names. Rows with blanks are dropped, with a warning.
    priors
        Priors by the names in the summary. ``Intercept_centered`` is the intercept at average
        predictors, and ``cor(id)`` takes `lkj`. The rest get weak defaults.
    family
        ``"normal"``, ``"student_t"``, ``"bernoulli"``, ``"binomial"``, ``"poisson"`` or
        ``"negative_binomial"``. If it is left out, a response that looks like a yes or a no,
        or like counts with many zeros, is refused, and any other is Normal.
    trials
        The column that holds each row's number of trials, for the binomial family.
    sigma
        The residual standard deviation, if it is known.
    autoscale
        Rescale typed priors as rstanarm does: a slope's scale by sd(y) / sd(x), and those of
        ``Intercept_centered`` and ``sigma`` by sd(y). On a logit or log link, sd(y) is 1.
    draws, chains
        The number of draws kept in each chain, and the number of chains.
    seed
        Makes the fit and its predictions reproducible.
    sampler
        ``"auto"`` uses NumPy for the models that it serves well, and otherwise PyMC.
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

    with engines.single_threaded_blas():
        design = build_design(formula, data, trials)
        model = build_model(design, priors, family, sigma, autoscale)
    with engines.progress_bar() as progress:
        request = engines.Request(chains, draws, rng, progress)
        used, sampled = engines.sample(model, request, sampler)
        cautions = prior_problems(model, request)
    fit = Fit(used, chains, cautions, model, sampled, int(rng.integers(2**62)))
    for problem in fit.prior_problems + fit.problems:
        warn(problem)
    return fit
