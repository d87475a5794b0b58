"""A fit as an ArviZ DataTree. Terms and labels go in coordinates, where any text is allowed."""

import re
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from arviz_base import from_dict

from .design import NewRows
from .model import Model, covariance_names
from .predict import Predictor

if TYPE_CHECKING:
    from xarray import DataTree

DIMS = {
    "beta": ["term"],
    "sd": ["effect"],
    "cor": ["pair"],
    "group_effect": ["group", "effect"],
}
TAKEN = {"chain", "draw", "sample", "row", "sigma", "term", "effect", "pair", "group", *DIMS}


def response_name(model: Model) -> str:
    """Name the response as the formula does, or ``y`` where ArviZ or PyMC would trip on that."""
    name = model.design.response
    numbered = re.fullmatch(r"(coefficient|sd|partial|group)_\d+|.*__", name)
    return name if name.isidentifier() and name not in TAKEN and not numbered else "y"


def coordinates(model: Model) -> dict[str, Any]:
    """Label the dimensions. A row's label is its position in the caller's data."""
    design, groups = model.design, model.design.groups
    coords: dict[str, Any] = {"term": list(design.names), "row": design.rows}
    if groups:
        labels = np.asarray(groups.labels)
        coords["group"] = labels if labels.dtype.kind in "iuf" else [str(x) for x in groups.labels]
        coords["effect"] = list(groups.names)
        if model.effect_count > 1:
            coords["pair"] = [",".join(pair) for pair in combinations(groups.names, 2)]
    return coords


def to_datatree(
    predictor: Predictor,
    chains: int,
    diverging: np.ndarray | None,
    predictive: bool,
    log_likelihood: bool,
    group_effects: bool,
) -> "DataTree":
    """Gather the posterior and the observed data, and whatever else is asked for."""
    model, draws = predictor.model, predictor.draws
    design, groups, name = model.design, model.design.groups, response_name(model)
    named = model.reported(draws)
    posterior = {"beta": draws.beta.copy()}
    if model.sigma is None:
        posterior["sigma"] = draws.sigma.copy()
    for variable, keys in zip(["sd", "cor"], covariance_names(design), strict=True):
        if keys:
            posterior[variable] = np.column_stack([named[key] for key in keys])
    if group_effects and groups:
        posterior["group_effect"] = np.vstack(list(predictor.own_effects())).transpose(2, 0, 1)

    sampled = {"posterior": posterior}
    Z, codes = (groups.Z, groups.codes) if groups else (None, None)
    rows = NewRows(X=design.X, Z=Z, codes=codes, complete=np.ones(len(design.y), dtype=bool))
    if predictive:
        sampled["posterior_predictive"] = {name: predictor.simulate(rows, True, predictor.seed + 1)}
    if log_likelihood:
        # The Normal's log density, in place: SciPy's makes several copies of draws × rows.
        density, sigma = predictor.simulate(rows, False, 0), draws.sigma[:, None]
        density -= design.y
        density *= density
        density *= -0.5 / sigma**2
        density -= np.log(sigma * np.sqrt(2 * np.pi))
        sampled["log_likelihood"] = {name: density}
    tree = {
        group: {key: v.reshape(chains, -1, *v.shape[1:]) for key, v in variables.items()}
        for group, variables in sampled.items()
    }
    tree["observed_data"] = {name: design.y.copy()}
    if diverging is not None:
        tree["sample_stats"] = {"diverging": diverging.copy()}
    return from_dict(
        tree, sample_dims=["chain", "draw"], coords=coordinates(model), dims=DIMS | {name: ["row"]}
    )
