"""A fit as an ArviZ DataTree."""

from typing import TYPE_CHECKING

import numpy as np
from arviz_base import from_dict

from ..model.labels import coordinates, response_name, suffixes
from .predict import Predictor

if TYPE_CHECKING:
    from xarray import DataTree


def to_datatree(
    predictor: Predictor,
    chains: int,
    seed: int,
    predictive: bool,
    log_likelihood: bool,
    group_effects: bool,
) -> "DataTree":
    """Gather the posterior and the observed data, and whatever else is asked for."""
    model, draws = predictor.model, predictor.draws
    design, name, named = model.design, response_name(model), draws.reported(model)
    if predictive or log_likelihood:
        way_round = "fit.check() and bl.compare() need no such array; or fit with fewer draws."
        predictor.require_room(len(design.y), "rows", way_round)
    dims = {"beta": ["term"], "sd": ["effect"], "cor": ["pair"], name: ["row"]}
    posterior = {"beta": draws.beta.copy()} | {key: named[key].copy() for key in model.own_priors}
    sds = [named[key] for group in model.groups for key in group.sds]
    correlations = [named[key] for group in model.groups for key in group.correlation_names]
    posterior |= {key: np.column_stack(v) for key, v in [("sd", sds), ("cor", correlations)] if v}
    for k, suffix in enumerate(suffixes(model)) if group_effects else ():
        count = predictor.seen(k) * len(model.groups[k].sds)
        predictor.require_room(count, "group effects", "fit.group_effects() summarises them.")
        effects = np.vstack(list(predictor.group_effects(k)))
        posterior[f"group_effect{suffix}"] = effects.transpose(2, 0, 1)
        dims[f"group_effect{suffix}"] = [f"group{suffix}", f"effect{suffix}"]

    sampled, observed = {"posterior": posterior}, design.y.copy()
    if predictive:
        sampled["posterior_predictive"] = {name: predictor.simulate(design.rows, True, seed)}
    if model.family.is_discrete:
        # ArviZ goes by the type to choose bars over curves.
        observed = observed.astype(np.int64)
        if predictive:
            replicates = sampled["posterior_predictive"][name]
            sampled["posterior_predictive"][name] = replicates.clip(max=2**62).astype(np.int64)
    if log_likelihood:
        density = np.empty((len(design.y), len(draws.beta)))
        for rows, values in predictor.log_likelihood():
            density[rows] = values
        sampled["log_likelihood"] = {name: density.T}
    tree = {
        group: {key: v.reshape(chains, -1, *v.shape[1:]) for key, v in variables.items()}
        for group, variables in sampled.items()
    }
    tree["observed_data"] = {name: observed}
    if draws.diverging is not None:
        tree["sample_stats"] = {"diverging": draws.diverging.copy()}
    return from_dict(tree, sample_dims=["chain", "draw"], coords=coordinates(model), dims=dims)
