"""The model in PyMC: written out row by row for the reader, and in reduced form for NUTS."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from ..priors import Prior
from .covariance import dot, factor, invert, multiply, pairs, partial_shapes
from .export import coordinates, response_name
from .likelihood import GroupedLikelihood, GroupStatistics, group_covariances, kernels
from .model import Draws, Model
from .posterior import Posterior

TUNE = 1000
FAMILIES = {
    "normal": (pm.Normal, "mu", "sigma"),
    "student_t": (pm.StudentT, "nu", "mu", "sigma"),
    "half_normal": (pm.HalfNormal, "sigma"),
    "exponential": (pm.Exponential, "lam"),
    "gamma": (pm.Gamma, "alpha", "beta"),
    "inv_gamma": (pm.InverseGamma, "alpha", "beta"),
}


def _family(prior: Prior) -> tuple[Any, dict[str, np.ndarray]]:
    family, *names = FAMILIES[prior.family]
    # As arrays, the numbers are never narrowed to single precision.
    return family, dict(zip(names, map(np.array, prior.parameters.values()), strict=True))


def _variable(name: str, prior: Prior, is_scale: bool = False) -> Any:
    family, arguments = _family(prior)
    if is_scale and not prior.is_positive:
        return pm.Truncated(name, family.dist(**arguments), lower=0)
    return family(name, **arguments)


def _scales(model: Model) -> tuple[Any, Any]:
    """Add σ, the sds and the partial correlations; return σ and the whitened Σ's root."""
    priors, size = list(model.scale_priors.values()), model.effect_count
    sigma = model.sigma or _variable("sigma", priors.pop(0), is_scale=True)
    if not size:
        return sigma, None
    sds = [_variable(f"sd_{k}", prior, is_scale=True) for k, prior in enumerate(priors)]
    shapes = partial_shapes(model.eta, size)
    partials = [2 * pm.Beta(f"partial_{k}", a, a) - 1 for k, a in enumerate(shapes)]
    root = pt.stack([pt.stack(row) for row in factor(sds, partials)])
    return sigma, model.whitener @ np.linalg.inv(model.frame) @ root


def _scale_values(model: Model, sigma: float, root: np.ndarray) -> dict[str, float]:
    """Return the values of `_scales`'s variables that give this σ and root."""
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
        contrasts = pt.stack([_variable(f"coefficient_{k}", prior) for k, prior in priors])
        beta = pm.Deterministic("beta", np.linalg.inv(model.contrasts) @ contrasts, dims="term")
        mu = design.X @ beta
        sigma, root = _scales(model)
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

    start = _scale_values(model, draws.sigma[0], draws.root[0])
    # PyMC would start a vague gamma or inverse-gamma prior far from the data, and can stay there.
    for (name, value), prior in zip(start.items(), model.scale_priors.values(), strict=False):
        if prior.parameters.get("shape", np.inf) <= 1:
            built.set_initval(built[name], value)
    return built


def _normal_stand_in(prior: Prior, values: Any) -> tuple[float, float]:
    """Return a Normal that covers both a prior's bulk and the values that the data favour."""
    if prior.family == "normal":
        return prior.parameters["mean"], prior.parameters["sd"]
    with np.errstate(all="ignore"):
        low, middle, high = np.clip(prior.distribution().ppf([0.16, 0.5, 0.84]), -1e50, 1e50)
    return middle, float(np.hypot((high - low) / 2, middle - values.mean()))


def _log_likelihood(likelihood: Any, model: Model, gamma: Any, sigma: Any, root: Any) -> Any:
    """The likelihood from sufficient statistics, with the group effects integrated out."""
    deviance = 2 * len(model.design.y) * pt.log(sigma)
    if not isinstance(likelihood, GroupedLikelihood):
        return -(deviance + (likelihood.squares + pt.sum(gamma**2)) / sigma**2) / 2
    relative = (root @ root.T).ravel() / sigma**2
    inverse, determinant = invert(group_covariances(relative, kernels(likelihood.R)))
    within, *between = (
        block[:, -1] - block[:, :-1] @ gamma for block in [likelihood.within, *likelihood.between]
    )
    squares = pt.sum(within**2) + pt.sum(dot(between, multiply(inverse, between)))
    return -(deviance + pt.sum(pt.log(determinant)) + squares / sigma**2) / 2


def sample(
    model: Model,
    statistics: GroupStatistics | None,
    alone: dict[str, np.ndarray],
    chains: int,
    draws: int,
    rng: np.random.Generator,
    progress: Callable[[int], object],
) -> tuple[Draws, np.ndarray]:
    """Run NUTS; return its draws, chain after chain, and which of them diverged."""
    priors = list(model.coefficient_priors.values())
    normals = [
        _normal_stand_in(prior, alone.get(key)) for key, prior in model.coefficient_priors.items()
    ]
    posterior = Posterior(model, statistics, np.array(normals))
    likelihood, size = posterior.likelihood, len(priors)

    # The stand-in's Normal posterior at its best mode gives starting values, and coordinates in
    # which NUTS meets no narrow ridges. Positive coefficients come first, and stay as they are.
    sigma_0, root_0 = posterior.unpack(np.tile(posterior.best_mode(), (size + 1, 1)))
    spanned = likelihood.integrate(sigma_0, root_0)[1](np.eye(size, size + 1, 1))
    spanned = spanned @ model.contrasts.T
    order = np.argsort([not prior.is_positive for prior in priors], kind="stable")
    centre, lower = spanned[0, order], np.linalg.qr((spanned[1:] - spanned[0])[:, order], "r").T
    bounded = sum(prior.is_positive for prior in priors)
    start: dict[str, Any] = _scale_values(model, sigma_0[0], root_0[0])

    with pm.Model() as reduced:
        parts, shift = [], centre[bounded:]
        if bounded:
            parts.append(pt.stack([_variable(f"positive_{k}", priors[k]) for k in order[:bounded]]))
            for k, value, row in zip(order[:bounded], centre, lower, strict=False):
                width = np.linalg.norm(row)
                start[f"positive_{k}"] = max(value, min(abs(normals[k][0]) + 1e-3 * width, width))
            pull = lower[bounded:, :bounded] @ np.linalg.inv(lower[:bounded, :bounded])
            shift = shift + pull @ (parts[0] - centre[:bounded])
        if bounded < size:
            parts.append(shift + lower[bounded:, bounded:] @ pm.Flat("free", size=size - bounded))
            for position, k in enumerate(order[bounded:]):
                family, arguments = _family(priors[k])
                pm.Potential(f"prior_{k}", pm.logp(family.dist(**arguments), parts[-1][position]))
        to_beta = np.linalg.inv(model.contrasts)[:, order]
        beta = pm.Deterministic("beta", to_beta @ pt.concatenate(parts))
        sigma, root = _scales(model)
        if root is not None:
            pm.Deterministic("root", root)
        gamma = np.linalg.inv(likelihood.basis) @ (beta - likelihood.origin)
        pm.Potential("data", _log_likelihood(likelihood, model, gamma, sigma, root))

    tree = pm.sample(
        draws,
        tune=TUNE,
        chains=chains,
        cores=1,
        nuts_sampler="pymc",
        target_accept=0.95,
        init="adapt_diag",
        initvals=start,
        random_seed=rng,
        quiet=True,
        compute_convergence_checks=False,
        callback=lambda **_: progress(1),
        model=reduced,
    )
    count = chains * draws
    found = {name: v.values.reshape(count, *v.shape[2:]) for name, v in tree.posterior.items()}
    sigmas = found["sigma"] if model.sigma is None else np.full(count, model.sigma)
    roots = found.get("root", np.empty((count, 0, 0)))
    return Draws(found["beta"], sigmas, roots), tree.sample_stats["diverging"].values
