"""NUTS for any priors, on sufficient statistics and with the group effects integrated out.

Normal stand-ins for the coefficients' priors give an approximate posterior in NumPy. It supplies
starting values, and coordinates in which NUTS meets no narrow ridges. It changes no density.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats
from scipy.special import logsumexp

from ..priors import Prior
from .covariance import dot, invert, multiply
from .likelihood import GroupedLikelihood, GroupStatistics, group_covariances, kernels
from .model import Draws, Model
from .posterior import Posterior
from .pymc_model import add_scales, add_variable, in_pymc, scale_values

TUNE = 1000


@dataclass(frozen=True, eq=False)
class Start:
    """A mode of an approximate posterior, where the contrasts are ``centre + spread @ noise``."""

    posterior: Posterior
    scales: dict[str, float]
    centre: np.ndarray
    spread: np.ndarray
    log_mass: float  # around this mode, under the real priors


def _stand_ins(prior: Prior, favoured: Any) -> list[tuple[float, ...]]:
    """Return a Normal like the prior, and one that also covers the values the data favour."""
    if prior.family == "normal":
        return [prior.in_scipy()[1]] * 2
    with np.errstate(all="ignore"):
        low, middle, high = np.clip(prior.distribution().ppf([0.16, 0.5, 0.84]), -1e50, 1e50)
    width = max((high - low) / 2, 1e-6 * favoured.std())
    close = prior.in_scipy()[1] if prior.family == "half_normal" else (middle, width)
    return [close, (middle, np.hypot(width, middle - favoured.mean()))]


def _starts(
    model: Model, statistics: GroupStatistics | None, alone: dict[str, np.ndarray]
) -> list[Start]:
    """Return every mode that may matter, best first.

    NUTS stays in the mode where it starts, and a prior in conflict with the data makes two.
    """
    priors, found = model.coefficient_priors, []
    size = len(priors)
    noise = np.random.default_rng(0).standard_normal((size, 4000))
    stand_ins = np.array([_stand_ins(prior, alone.get(key)) for key, prior in priors.items()])
    for normals in stand_ins.swapaxes(0, 1):
        posterior = Posterior(model, statistics, normals)
        modes = posterior.modes()
        for point, log_mass in zip(modes.points, modes.log_masses, strict=True):
            sigma, root = posterior.unpack(np.tile(point, (size + 1, 1)))
            beta = posterior.likelihood.integrate(sigma, root)[1](np.eye(size, size + 1, 1))
            centre, spread = model.contrasts @ beta[0], model.contrasts @ (beta[1:] - beta[0]).T
            trials = zip(priors.values(), normals, centre[:, None] + spread @ noise, strict=True)
            ratio = sum(p.distribution().logpdf(x) - stats.norm.logpdf(x, *n) for p, n, x in trials)
            scales = scale_values(model, sigma[0], root[0])
            found.append(Start(posterior, scales, centre, spread, log_mass + logsumexp(ratio)))
    found.sort(key=lambda start: -start.log_mass)
    return [start for start in found if start.log_mass >= found[0].log_mass - 6]


def _times(matrix: np.ndarray, vector: Any) -> Any:
    """Multiply a vector, or each row of an array. Numba compiles this faster than it does `@`."""
    return (matrix * vector[..., None, :]).sum(axis=-1)


def _add_coefficients(
    model: Model, starts: list[Start]
) -> tuple[Callable[[Any], Any], list[dict[str, Any]]]:
    """Add β's variables. Return β as a function of them, and their values at each start.

    A positive coefficient is a variable with its own prior, so that PyMC keeps it positive. The
    others are a linear function of those and of `free`, which is near a standard Normal.
    """
    priors = list(model.coefficient_priors.values())
    order = np.argsort([not prior.is_positive for prior in priors], kind="stable")
    cut = sum(prior.is_positive for prior in priors)
    centre, lower = starts[0].centre[order], np.linalg.qr(starts[0].spread[order].T, mode="r").T
    pull = np.vstack([np.eye(cut), lower[cut:, :cut] @ np.linalg.inv(lower[:cut, :cut])])
    offset = centre - pull @ centre[:cut]

    def mapped(matrix: np.ndarray, variables: Any) -> Any:
        """Return `matrix` times the ordered contrasts, for PyMC's variables or for their draws."""
        total = matrix @ offset
        for k, column in zip(order, (matrix @ pull).T, strict=False):
            total = total + column * variables[f"positive_{k}"][..., None]
        if cut < len(priors):
            total = total + _times(matrix @ lower[:, cut:], variables["free"])
        return total

    added = {f"positive_{k}": add_variable(f"positive_{k}", priors[k]) for k in order[:cut]}
    if cut < len(priors):
        added["free"] = pm.Flat("free", size=len(priors) - cut)
    for k, row in zip(order[cut:], np.eye(len(priors))[cut:], strict=True):
        family, arguments = in_pymc(priors[k])
        pm.Potential(f"prior_{k}", pm.logp(family.dist(**arguments), mapped(row[None], added)))

    values: list[dict[str, Any]] = []
    for start in starts:
        inside = np.maximum(start.centre, 0.1 * np.linalg.norm(start.spread, axis=1))
        values.append({f"positive_{k}": inside[k] for k in order[:cut]})
        if cut < len(priors):
            values[-1]["free"] = np.linalg.solve(lower, start.centre[order] - centre)[cut:]
    to_beta = np.linalg.inv(model.contrasts)[:, order]
    return partial(mapped, to_beta), values


def _log_likelihood(posterior: Posterior, beta: Any, sigma: Any, root: Any) -> Any:
    likelihood = posterior.likelihood
    gamma = _times(np.linalg.inv(likelihood.basis), beta - likelihood.origin)
    deviance = 2 * len(posterior.model.design.y) * pt.log(sigma)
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
    starts = _starts(model, statistics, alone)
    with pm.Model() as reduced:
        beta_of, values = _add_coefficients(model, starts)
        sigma, root = add_scales(model)
        if root is not None:
            pm.Deterministic("root", root)
        pm.Potential("data", _log_likelihood(starts[0].posterior, beta_of(reduced), sigma, root))
    # Chains are spread over the modes, so that R-hat tells when more than one matters.
    initial = [start.scales | own for start, own in zip(starts, values, strict=True)]
    tree = pm.sample(
        draws,
        tune=TUNE,
        chains=chains,
        cores=1,
        nuts_sampler="pymc",
        target_accept=0.95,
        init="adapt_diag",
        initvals=[initial[chain % len(initial)] for chain in range(chains)],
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
    return Draws(beta_of(found), sigmas, roots), tree.sample_stats["diverging"].values
