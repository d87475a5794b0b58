"""The model written out in PyMC, row by row, for the reader to extend."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ..priors import Prior
from .covariance import factor, pairs, partial_shapes
from .export import coordinates, response_name
from .model import Draws, Model

FAMILIES = {
    "normal": (pm.Normal, "mu", "sigma"),
    "student_t": (pm.StudentT, "nu", "mu", "sigma"),
    "half_normal": (pm.HalfNormal, "sigma"),
    "exponential": (pm.Exponential, "lam"),
    "gamma": (pm.Gamma, "alpha", "beta"),
    "inv_gamma": (pm.InverseGamma, "alpha", "beta"),
}


def in_pymc(prior: Prior) -> tuple[Any, dict[str, np.ndarray]]:
    """Return PyMC's family for a prior, and its arguments."""
    family, *names = FAMILIES[prior.family]
    # As arrays, the numbers are never narrowed to single precision.
    return family, dict(zip(names, map(np.array, prior.parameters.values()), strict=True))


def add_variable(name: str, prior: Prior, is_scale: bool = False) -> Any:
    """Add a variable with this prior, cut off at zero if it is a scale."""
    family, arguments = in_pymc(prior)
    if is_scale and not prior.is_positive:
        return pm.Truncated(name, family.dist(**arguments), lower=0)
    return family(name, **arguments)


def add_scales(model: Model) -> tuple[Any, Any]:
    """Add σ, the sds and the partial correlations; return σ and the whitened Σ's root."""
    priors, size = list(model.scale_priors.values()), model.effect_count
    sigma = model.sigma or add_variable("sigma", priors.pop(0), is_scale=True)
    if not size:
        return sigma, None
    sds = [add_variable(f"sd_{k}", prior, is_scale=True) for k, prior in enumerate(priors)]
    shapes = partial_shapes(model.eta, size)
    partials = [2 * pm.Beta(f"partial_{k}", a, a) - 1 for k, a in enumerate(shapes)]
    root = pt.stack([pt.stack(row) for row in factor(sds, partials)])
    return sigma, model.whitener @ np.linalg.inv(model.frame) @ root


def scale_values(model: Model, sigma: float, root: np.ndarray) -> dict[str, float]:
    """Return the values of `add_scales`'s variables that give this σ and root."""
    values = {"sigma": sigma} if model.sigma is None else {}
    upper = np.linalg.qr((model.frame @ np.linalg.inv(model.whitener) @ root).T, mode="r")
    lower = upper.T * np.sign(upper.diagonal())
    values |= {f"sd_{k}": float(np.linalg.norm(row)) for k, row in enumerate(lower)}
    for k, (column, row) in enumerate(pairs(len(lower))):
        values[f"partial_{k}"] = (1 + lower[row, column] / np.linalg.norm(lower[row, column:])) / 2
    return values


def written_out(model: Model, draws: Draws) -> pm.Model:
    """Build the model with every row and group in it. The draws guide its parameterisation."""
    design, groups, size = model.design, model.design.groups, model.effect_count
    with pm.Model(coords=coordinates(model)) as built:
        priors = enumerate(model.coefficient_priors.values())
        contrasts = pt.stack([add_variable(f"coefficient_{k}", prior) for k, prior in priors])
        beta = pm.Deterministic("beta", np.linalg.inv(model.contrasts) @ contrasts, dims="term")
        mu = design.X @ beta
        sigma, root = add_scales(model)
        if groups:
            unwhiten = np.linalg.inv(model.whitener)
            covariance = (unwhiten @ root) @ (unwhiten @ root).T
            sd = pm.Deterministic("sd", pt.sqrt(pt.diag(covariance)), dims="effect")
            if size > 1:
                cors = [covariance[a, b] / (sd[a] * sd[b]) for a, b in pairs(size)]
                pm.Deterministic("cor", pt.stack(cors), dims="pair")
            typical = model.whitener @ model.shared_terms @ beta
            # NUTS does best on a group's own coefficients where its rows pin them down, and
            # on standardised deviations where they don't.
            signal = draws.root.diagonal(axis1=1, axis2=2) / draws.sigma[:, None]
            pinned = np.quantile(signal, 0.05, axis=0) ** 2 * len(design.y) > len(groups.labels)
            standard: list[Any] = []
            for k in range(size):
                if pinned[k]:
                    mean = typical[k] + sum(root[k, j] * standard[j] for j in range(k))
                    own = pm.Normal(f"group_{k}", mean, root[k, k], dims="group")
                    standard.append((own - mean) / root[k, k])
                else:
                    standard.append(pm.Normal(f"group_{k}", 0, 1, dims="group"))
            deviation = (unwhiten @ root @ pt.stack(standard)).T
            own = deviation + model.shared_terms @ beta
            pm.Deterministic("group_effect", own, dims=("group", "effect"))
            mu += (groups.Z * deviation[groups.codes]).sum(axis=1)
        pm.Normal(response_name(model), mu, sigma, observed=design.y, dims="row")

    start = scale_values(model, draws.sigma[0], draws.root[0])
    # PyMC would start a vague gamma or inverse-gamma prior far from the data, and can stay there.
    for (name, value), prior in zip(start.items(), model.scale_priors.values(), strict=False):
        if prior.parameters.get("shape", np.inf) <= 1:
            built.set_initval(built[name], value)
    return built
