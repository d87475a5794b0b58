"""The engine for every model: PyMC's NUTS, on the model that ``fit.to_pymc()`` returns."""

import os
import sys
from dataclasses import dataclass

import numpy as np

from ..model import Model
from ..model.labels import suffixes
from .draws import Draws, Request

TUNE = 500
MAX_ROWS = 200_000
MAX_GROUP_EFFECTS = 10_000


def serves(model: Model) -> bool:
    """Any model within the limits."""
    effects = sum(len(each.labels) * len(each.names) for each in model.design.groupings)
    return len(model.design.y) <= MAX_ROWS and effects <= MAX_GROUP_EFFECTS


@dataclass(frozen=True, eq=False)
class StoredDeviations:
    """Each term's effects × groups × draws, as NUTS drew them."""

    terms: list[np.ndarray]

    def __call__(self, k: int, codes: np.ndarray, stride: int) -> np.ndarray:
        return self.terms[k][:, codes, ::stride]


def sample(model: Model, request: Request) -> Draws:
    """Run NUTS."""
    import pymc as pm  # Slow to import, and most fits never need it.

    from .pymc_model import starts, written_out

    chains, count, initial = request.chains, request.chains * request.draws, starts(model)
    roots = [f"root{suffix}" for suffix in suffixes(model)]
    deviations = [f"deviation{suffix}" for suffix in suffixes(model)]
    request.progress(planned=chains * (TUNE + request.draws))
    tree = pm.sample(
        request.draws,
        tune=TUNE,
        chains=chains,
        # Elsewhere a new process would run the caller's script again from its first line.
        cores=min(chains, os.cpu_count() or 1) if sys.platform == "linux" else 1,
        nuts_sampler="pymc",
        target_accept=0.9,
        init="adapt_diag",
        initvals=[initial[chain % len(initial)] for chain in range(chains)],
        var_names=["beta", *model.own_priors, *roots, *deviations],
        random_seed=request.rng,
        quiet=True,
        compute_convergence_checks=False,
        callback=lambda **_: request.progress(done=1),
        model=written_out(model),
    )
    if tree.posterior.sizes["chain"] * tree.posterior.sizes["draw"] < count:
        raise KeyboardInterrupt  # PyMC catches it, and returns what it has.
    found = {name: v.values.reshape(count, *v.shape[2:]) for name, v in tree.posterior.items()}
    known = {name: np.full(count, value) for name, value in model.known.items()}
    return Draws(
        beta=found["beta"],
        own=known | {name: found[name] for name in model.own_priors},
        roots=tuple(found[name] for name in roots),
        deviations=StoredDeviations([found[name].T for name in deviations]),
        diverging=tree.sample_stats["diverging"].values,
    )
