"""All that differs between kinds of response: one record for each family.

Methods take arrays that broadcast against each other. `eta` is the linear predictor, `mean` is the
expected response, and a family's own parameters, such as `sigma`, come by name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln, logit, ndtri, stdtrit

from ...priors import Prior, exponential, gamma, inv_gamma

LOG_2PI = np.log(2 * np.pi)


def softplus(x: Any) -> Any:
    """Return log(1 + eˣ), several times faster than `numpy.logaddexp`."""
    if np.max(x, initial=0) < 700:
        result = np.exp(x)
        return np.log1p(result, out=result)
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


def logistic(x: Any) -> Any:
    """Return 1 / (1 + e⁻ˣ), several times faster than `scipy.special.expit`."""
    return 1 / (1 + np.exp(np.minimum(-x, 700.0)))


@dataclass(frozen=True)
class Link:
    """The map from a rate or a mean to the linear predictor, and back."""

    name: str
    apply: Callable[[Any], Any]
    inverse: Callable[[Any], Any]
    scale: str  # completes "Coefficients are ..."


IDENTITY = Link("identity", np.asarray, np.asarray, "in the response's units")
LOGIT = Link("logit", logit, logistic, "on the log-odds scale")
LOG = Link("log", np.log, np.exp, "on the scale of the log of the mean")


class Family:
    """What every family has. Its log density is `log_kernel` plus `log_normaliser`."""

    name: str
    link: Link
    allowed = "finite numbers"
    is_discrete = False
    has_trials = False
    # Gives the response at a quantile `u`, in the families for which that is cheap.
    quantile: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A copied or unpickled fit refers to the same record, so that `is` compares families.
        return _named, (self.name,)

    def default_priors(self, noise: float) -> dict[str, Prior]:
        """Name the family's own parameters. `noise` is the residual sd of least squares."""
        return {}

    def typical(self, noise: float) -> dict[str, float]:
        """Return values of its own parameters from which a search can start."""
        return {}

    def is_valid(self, y: Any, trials: Any) -> Any:
        """Tell which responses the family can produce."""
        return np.isfinite(y)

    def mean(self, eta: Any, trials: Any) -> Any:
        """Return the expected response."""
        return self.link.inverse(eta) * trials if self.has_trials else self.link.inverse(eta)

    def log_density(self, y: Any, eta: Any, trials: Any, **own: Any) -> Any:
        """Return the log density, or log probability, of each response."""
        return self.log_kernel(y, eta, trials, **own) + self.log_normaliser(y, trials, **own)

    # (y, eta, trials, **own) → the part of the log density that depends on eta
    log_kernel: Callable[..., Any]
    # (y, trials, **own) → the rest, which engines compute once for each distinct response
    log_normaliser: Callable[..., Any]
    # (y, eta, trials, **own) → the log density's slope in eta, and its downward curvature
    slope_and_weight: Callable[..., tuple[Any, Any]]
    # (mean, trials, **own) → the response's variance, or NaN if it may have none
    variance: Callable[..., Any]
    # (rng, mean, trials, **own) → one response for each mean
    draw: Callable[..., Any]
    # (pm, eta, trials, **own) → PyMC's distribution and its arguments
    in_pymc: Callable[..., tuple[Any, dict[str, Any]]]


class Normal(Family):
    name, link = "normal", IDENTITY

    def default_priors(self, noise: float) -> dict[str, Prior]:
        # With a mean of one residual sd, 95% intervals on a few rows would cover only 89%.
        return {"sigma": exponential(1 / (5 * noise))}

    def typical(self, noise: float) -> dict[str, float]:
        return {"sigma": noise}

    def log_kernel(self, y: Any, eta: Any, trials: Any, sigma: Any) -> Any:
        return (y - eta) ** 2 * (-0.5 / sigma**2)

    def log_normaliser(self, y: Any, trials: Any, sigma: Any) -> Any:
        return -np.log(sigma) - LOG_2PI / 2

    def slope_and_weight(self, y: Any, eta: Any, trials: Any, sigma: Any) -> tuple[Any, Any]:
        return (y - eta) / sigma**2, np.ones_like(eta) / sigma**2

    def variance(self, mean: Any, trials: Any, sigma: Any) -> Any:
        return sigma**2

    def quantile(self, u: Any, mean: Any, sigma: Any) -> Any:
        return mean + sigma * ndtri(u)

    def draw(self, rng: np.random.Generator, mean: Any, trials: Any, sigma: Any) -> Any:
        return mean + sigma * rng.standard_normal(mean.shape)

    def in_pymc(self, pm: Any, eta: Any, trials: Any, sigma: Any) -> Any:
        return pm.Normal, {"mu": eta, "sigma": sigma}


class StudentT(Family):
    name, link = "student_t", IDENTITY

    def default_priors(self, noise: float) -> dict[str, Prior]:
        return NORMAL.default_priors(noise) | {"nu": gamma(2, 0.1)}

    def typical(self, noise: float) -> dict[str, float]:
        return {"sigma": noise, "nu": 5}

    def log_kernel(self, y: Any, eta: Any, trials: Any, sigma: Any, nu: Any) -> Any:
        return np.log1p((y - eta) ** 2 * (1 / (nu * sigma**2))) * (-(nu + 1) / 2)

    def log_normaliser(self, y: Any, trials: Any, sigma: Any, nu: Any) -> Any:
        return _log_rising(nu / 2, 0.5) - np.log(sigma) - LOG_2PI / 2

    def slope_and_weight(self, y: Any, eta: Any, trials: Any, sigma: Any, nu: Any) -> Any:
        # An outlier's true curvature is negative, so this is one that is right on average.
        weight = (nu + 1) / (nu * sigma**2 + (y - eta) ** 2)
        return weight * (y - eta), weight * (nu + 1) / (nu + 3)

    def variance(self, mean: Any, trials: Any, sigma: Any, nu: Any) -> Any:
        return np.full_like(sigma, np.nan)

    def quantile(self, u: Any, mean: Any, sigma: Any, nu: Any) -> Any:
        return mean + sigma * stdtrit(nu, u)

    def draw(self, rng: np.random.Generator, mean: Any, trials: Any, sigma: Any, nu: Any) -> Any:
        return mean + sigma * rng.standard_t(nu, mean.shape)

    def in_pymc(self, pm: Any, eta: Any, trials: Any, sigma: Any, nu: Any) -> Any:
        return pm.StudentT, {"mu": eta, "sigma": sigma, "nu": nu}


class Binomial(Family):
    name, link = "binomial", LOGIT
    allowed = "whole numbers from 0 up to the row's trials"
    is_discrete = has_trials = True

    def is_valid(self, y: Any, trials: Any) -> Any:
        return is_count(y) & (y <= trials)

    def log_kernel(self, y: Any, eta: Any, trials: Any) -> Any:
        return y * eta - trials * softplus(eta)

    def log_normaliser(self, y: Any, trials: Any) -> Any:
        return gammaln(trials + 1) - gammaln(y + 1) - gammaln(trials - y + 1)

    def slope_and_weight(self, y: Any, eta: Any, trials: Any) -> tuple[Any, Any]:
        p = logistic(eta)
        mean = trials * p
        return y - mean, mean * (1 - p)

    def variance(self, mean: Any, trials: Any) -> Any:
        return mean * (1 - mean / np.maximum(trials, 1))

    def draw(self, rng: np.random.Generator, mean: Any, trials: Any) -> Any:
        return rng.binomial(np.asarray(trials, dtype=np.int64), mean / np.maximum(trials, 1))

    def in_pymc(self, pm: Any, eta: Any, trials: Any) -> Any:
        return pm.Binomial, {"n": trials.astype(np.int64), "logit_p": eta}


class Bernoulli(Binomial):
    name, has_trials = "bernoulli", False
    allowed = "0 and 1, True and False, or two labels"

    def log_kernel(self, y: Any, eta: Any, trials: Any) -> Any:
        return y * eta - softplus(eta)

    def quantile(self, u: Any, mean: Any) -> Any:
        return (u > 1 - mean).astype(float)

    def draw(self, rng: np.random.Generator, mean: Any, trials: Any) -> Any:
        return self.quantile(rng.random(mean.shape), mean)

    def in_pymc(self, pm: Any, eta: Any, trials: Any) -> Any:
        return pm.Bernoulli, {"logit_p": eta}


class Poisson(Family):
    name, link = "poisson", LOG
    allowed = "whole numbers from 0 up"
    is_discrete = True

    def is_valid(self, y: Any, trials: Any) -> Any:
        return is_count(y)

    def log_kernel(self, y: Any, eta: Any, trials: Any) -> Any:
        return y * eta - np.exp(eta)

    def log_normaliser(self, y: Any, trials: Any) -> Any:
        return -gammaln(y + 1)

    def slope_and_weight(self, y: Any, eta: Any, trials: Any) -> tuple[Any, Any]:
        mean = np.exp(eta)
        return y - mean, mean

    def variance(self, mean: Any, trials: Any) -> Any:
        return mean

    def draw(self, rng: np.random.Generator, mean: Any, trials: Any) -> Any:
        # NumPy refuses a mean past 10¹⁸, where the noise is lost in rounding anyway.
        return np.where(mean < 1e18, rng.poisson(np.fmin(mean, 1e18)), mean)

    def in_pymc(self, pm: Any, eta: Any, trials: Any) -> Any:
        return pm.Poisson, {"mu": pm.math.exp(eta)}


class NegativeBinomial(Family):
    name, link = "negative_binomial", LOG
    allowed, is_discrete = Poisson.allowed, True

    def default_priors(self, noise: float) -> dict[str, Prior]:
        # Its long tail leaves room for counts that are nearly Poisson.
        return {"alpha": inv_gamma(0.4, 0.3)}

    def typical(self, noise: float) -> dict[str, float]:
        return {"alpha": 2}

    def is_valid(self, y: Any, trials: Any) -> Any:
        return is_count(y)

    def log_kernel(self, y: Any, eta: Any, trials: Any, alpha: Any) -> Any:
        return y * eta - (y + alpha) * softplus(eta - np.log(alpha))

    def log_normaliser(self, y: Any, trials: Any, alpha: Any) -> Any:
        return _log_rising(alpha, y) - gammaln(y + 1)

    def slope_and_weight(self, y: Any, eta: Any, trials: Any, alpha: Any) -> tuple[Any, Any]:
        return BINOMIAL.slope_and_weight(y, eta - np.log(alpha), y + alpha)

    def variance(self, mean: Any, trials: Any, alpha: Any) -> Any:
        return mean + mean**2 / alpha

    def draw(self, rng: np.random.Generator, mean: Any, trials: Any, alpha: Any) -> Any:
        return POISSON.draw(rng, mean / alpha * rng.standard_gamma(alpha, mean.shape), trials)

    def in_pymc(self, pm: Any, eta: Any, trials: Any, alpha: Any) -> Any:
        return pm.NegativeBinomial, {"mu": pm.math.exp(eta), "alpha": alpha}


NORMAL, BINOMIAL, POISSON = Normal(), Binomial(), Poisson()
FAMILIES = {
    family.name: family
    for family in (NORMAL, StudentT(), Bernoulli(), BINOMIAL, POISSON, NegativeBinomial())
}


def _named(name: str) -> Family:
    return FAMILIES[name]


def is_count(y: np.ndarray) -> np.ndarray:
    """Tell which values are whole numbers from zero up."""
    return (y >= 0) & (y == np.floor(y))


def _log_rising(a: Any, k: Any) -> Any:
    """Return log(Γ(a + k) / (Γ(a) aᵏ)), in a form that keeps its digits when `a` is huge."""
    return (a + k - 0.5) * np.log1p(k / a) - k + _stirling_error(a + k) - _stirling_error(a)


def _stirling_error(x: Any) -> np.ndarray:
    """Return what Stirling's formula lacks of log Γ(x)."""
    x = np.atleast_1d(x)
    inverse_square = 1 / (x * x)
    error = (1 / 12 - inverse_square * (1 / 360 - inverse_square / 1260)) / x
    small = x[x < 10]
    error[x < 10] = gammaln(small) - (small - 0.5) * np.log(small) + small - LOG_2PI / 2
    return error
