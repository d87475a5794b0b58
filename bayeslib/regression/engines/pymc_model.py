"""The model written out in PyMC, row by row. It shares no arithmetic with the NumPy engines."""

from contextlib import suppress
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ...priors import Prior
from ..model import GroupPrior, Model
from ..model.families import LOG
from ..model.labels import coordinates, response_name, suffixes
from ..model.least_squares import least_squares, split_by_group


def written_out(model: Model) -> pm.Model:
    """Build the model, with the variable names of ``fit.to_arviz()``."""
    design, rows = model.design, model.design.rows
    with pm.Model(coords=coordinates(model)) as built:
        beta = pm.Deterministic("beta", _add_coefficients(model), dims="term")
        own = {name: _add(name, prior, is_scale=True) for name, prior in model.own_priors.items()}
        eta = pt.dot(np.ascontiguousarray(rows.X), beta)
        if design.has_offset:
            eta += rows.offset
        sds, correlations, pinned = [], [], _pinned_effects(model)
        for k, (group, suffix) in enumerate(zip(model.groups, suffixes(model), strict=True)):
            # The effects are sampled as their priors have them, and rotated back for the reader.
            back, lower = np.linalg.inv(group.rotation), _add_covariance(group, suffix)
            Z = rows.Z[k] @ back
            # Only one term can take over the population's coefficients: the first that is pinned.
            typical = np.linalg.lstsq(Z, rows.X)[0] * (not any(map(any, pinned[:k])))
            effects = _add_effects(lower, pt.dot(typical, beta), pinned[k], suffix)
            for z, effect in zip(Z.T, effects, strict=True):
                eta += z * effect[rows.codes[k]]

            dims = (f"group{suffix}", f"effect{suffix}")
            deviation = pm.Deterministic(
                f"deviation{suffix}", pt.stack(effects).T @ back.T, dims=dims
            )
            with suppress(ValueError):  # Under a spline, a group has no coefficient of its own.
                own_effects = deviation + pt.dot(design.shared_terms(k), beta)
                pm.Deterministic(f"group_effect{suffix}", own_effects, dims=dims)
            root = pm.Deterministic(f"root{suffix}", back @ pt.stacklists(lower))
            covariance = root @ root.T
            sds.append(sd := pt.sqrt(pt.diag(covariance)))
            correlations += [covariance[a, b] / (sd[a] * sd[b]) for a, b in group.pairs]
        if sds:
            pm.Deterministic("sd", pt.concatenate(sds), dims="effect")
        if correlations:
            pm.Deterministic("cor", pt.stack(correlations), dims="pair")
        family, arguments = model.family.in_pymc(pm, eta, rows.trials, **own, **model.known)
        family(response_name(model), **arguments, observed=design.y, dims="row")

    # PyMC would start a vague gamma or inverse-gamma prior far from the data, and can stay there.
    for name, (prior, value) in _scale_starts(model, model.scales.noise).items():
        if prior.parameters.get("shape", np.inf) <= 1 and model.sources.get(name) != "default":
            built.set_initval(built[name], value)
    return built


def starts(model: Model) -> list[dict[str, Any]]:
    """Return one start where the data point, and one at the Normal priors' centres.

    NUTS stays in the mode where it starts, and a prior in conflict with the data makes two.
    With chains from both, R-hat tells.
    """
    contrasts, scales = model.contrasts @ model.scales.estimate, model.scales
    both: list[dict[str, Any]] = [
        {name: value for name, (_, value) in _scale_starts(model, size).items()}
        for size in (scales.noise, scales.spread)
    ]
    at_data = both[0]
    if model.is_normal.any():
        gaps = contrasts[model.is_normal] - model.normal_means
        at_data["whitened"] = np.linalg.solve(_normal_axes(model), gaps)
    floors = scales.noise * np.linalg.norm(scales.fit.inverse, axis=1) / 10
    for k, prior in enumerate(model.coefficient_priors.values()):
        if prior.family != "normal":
            floor = floors[k] if prior.is_positive else -np.inf
            at_data[f"coefficient_{k}"] = max(contrasts[k], floor)
    return both


def _scale_starts(model: Model, size: float) -> dict[str, tuple[Prior, float]]:
    typical = model.family.typical(size)
    found = {name: (prior, typical[name]) for name, prior in model.own_priors.items()}
    for group, suffix in zip(model.groups, suffixes(model), strict=True):
        for j, prior in enumerate(group.sds.values()):
            found[f"sd{suffix}_{j}"] = prior, size / group.whitener[j, j] / 2
    return found


def _add(name: str, prior: Prior, is_scale: bool = False) -> Any:
    """Add a variable with this prior, cut off at zero if it is a scale."""
    family = getattr(pm, prior.kind.pymc)
    # As arrays, the numbers are never narrowed to single precision.
    values = map(np.array, prior.parameters.values())
    arguments = dict(zip(prior.kind.pymc_arguments, values, strict=True))
    if is_scale and not prior.is_positive:
        return pm.Truncated(name, family.dist(**arguments), lower=0)
    return family(name, **arguments)


def _normal_axes(model: Model) -> np.ndarray:
    """Return a root of the Normal priors' covariance, along which the data are uncorrelated too."""
    fit = model.scales.fit
    columns = (fit.R[:-1, :-1] @ fit.centering @ model.to_beta)[:, model.is_normal]
    # Where the data inform all directions alike, the first stays along the centred intercept.
    strengths = columns @ model.normal_root * np.linspace(1.01, 1, len(model.normal_root))
    return model.normal_root @ np.linalg.svd(strengths)[2].T


def _add_coefficients(model: Model) -> Any:
    beta: Any = model.to_beta[:, model.is_normal] @ model.normal_means
    if model.is_normal.any():
        whitened = pm.Normal("whitened", size=len(model.normal_means))
        beta += pt.dot(model.to_beta[:, model.is_normal] @ _normal_axes(model), whitened)
    for k, prior in enumerate(model.coefficient_priors.values()):
        if prior.family != "normal":
            beta = beta + model.to_beta[:, k] * _add(f"coefficient_{k}", prior)
    return beta


def _add_covariance(group: GroupPrior, suffix: str) -> list[list[Any]]:
    """Add the sds and the partial correlations, and return their Cholesky factor."""
    sds = [_add(f"sd{suffix}_{j}", p, is_scale=True) for j, p in enumerate(group.sds.values())]
    lower = [[sd * float(i == j) for j in range(len(sds))] for i, sd in enumerate(sds)]
    for j, ((first, second), a) in enumerate(zip(group.pairs, group.shapes, strict=True)):
        partial = 2 * pm.Beta(f"partial{suffix}_{j}", a, a) - 1
        lower[second][first] = lower[second][second] * partial
        lower[second][second] *= pt.sqrt(1 - partial**2)
    return lower


def _add_effects(lower: list[list[Any]], typical: Any, pinned: Any, suffix: str) -> list[Any]:
    """Add a term's effects, and return each one's deviations.

    NUTS does best on a group's own coefficients where its rows pin them down, and on
    standardised deviations where they don't.
    """
    standard: list[Any] = []
    deviations = []
    for j, (row, is_pinned) in enumerate(zip(lower, pinned, strict=True)):
        expected = sum(row[i] * standard[i] for i in range(j))
        name, dims = f"effect{suffix}_{j}", f"group{suffix}"
        if is_pinned:
            own = pm.Normal(name, typical[j] + expected, row[j], dims=dims)
            deviations.append(own - typical[j])
            standard.append((deviations[j] - expected) / row[j])
        else:
            standard.append(pm.Normal(name, dims=dims))
            deviations.append(expected + row[j] * standard[j])
    return deviations


def _pinned_effects(model: Model) -> list[np.ndarray]:
    """Tell for each effect whether groups differ by clearly more than noise, by a rough ANOVA."""
    design, rows = model.design, model.design.rows
    y = design.y / np.maximum(rows.trials, 1)
    y = np.log(y + 0.5) - rows.offset if model.family.link is LOG else y
    fit = least_squares(rows.X, y, design.has_intercept)
    left, spare, between = y - rows.X @ (fit.uncentering @ fit.centred_estimate), len(y), []
    for Z, codes in zip(rows.Z, rows.codes, strict=True):
        split = split_by_group(Z, codes, left)
        left, spare = split.within[:, 0], spare - (len(y) - split.spare)
        between.append(split.between[..., 0])
    noise = np.sum(left**2) / spare if spare > 0 else np.inf
    noise = model.known["sigma"] ** 2 if model.known else noise
    # With few groups the ratio is itself uncertain, and must be larger.
    return [np.mean(each**2, axis=1) > (2 + 20 / each.shape[1]) * noise for each in between]
