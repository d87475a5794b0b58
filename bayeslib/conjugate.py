"""The three conjugate models, whose posteriors have a closed form."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd
from scipy import stats

from .arguments import Distribution, count, finite, positive, tails


@dataclass(frozen=True, repr=False)
class Update:
    """A prior, and the posterior that the data turn it into.

    Attributes
    ----------
    prior, posterior
        Frozen SciPy distributions of the parameter.
    likelihood
        The likelihood scaled to an area of 1, as a frozen distribution; None without data.
    symbol
        The parameter's letter, for axis labels.
    """

    prior: Distribution
    posterior: Distribution
    likelihood: Distribution | None
    symbol: str
    _parameters: dict[str, tuple[float, float]]
    _mode: Callable[[float, float], float]
    _predictive: Callable[[int], Distribution]

    def summary(self) -> pd.DataFrame:
        """Tabulate the parameters, mean, mode, variance and sd of prior and posterior.

        The mode is NaN where there is no single one.
        """
        table = pd.DataFrame(self._parameters, index=["prior", "posterior"])
        both = (self.prior, self.posterior)
        modes = list(map(self._mode, *self._parameters.values()))
        table["mean"] = [each.mean() for each in both]
        table["mode"] = modes
        table["var"] = [each.var() for each in both]
        table["sd"] = table["var"] ** 0.5
        return table

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return the equal-tailed credible interval, as (lower, upper)."""
        lower, upper = self.posterior.ppf(tails(level))
        return float(lower), float(upper)

    def predictive(self, n: int = 1) -> Distribution:
        """Return the distribution of the successes, mean or total of `n` new observations."""
        return self._predictive(count("n", n, least=1))

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def beta_binomial(a: float, b: float, y: int, n: int) -> Update:
    """Update a Beta(`a`, `b`) prior for a probability with `y` successes in `n` trials.

    Examples
    --------
    >>> beta_binomial(a=4, b=12, y=20, n=200).posterior.args
    (24.0, 192.0)
    """
    a, b, y, n = positive("a", a), positive("b", b), count("y", y), count("n", n)
    if y > n:
        raise ValueError(f"y must be at most n, but there are y={y} successes in n={n} trials")
    new_a, new_b = a + y, b + (n - y)
    return Update(
        prior=stats.beta(a, b),
        posterior=stats.beta(new_a, new_b),
        likelihood=stats.beta(y + 1, n - y + 1) if n else None,
        symbol="π",
        _parameters={"a": (a, new_a), "b": (b, new_b)},
        _mode=_beta_mode,
        _predictive=partial(stats.betabinom, a=new_a, b=new_b),
    )


def normal_normal(prior_mean: float, prior_sd: float, sigma: float, y_bar: float, n: int) -> Update:
    """Update a Normal prior for a mean with `n` observations whose average is `y_bar`.

    `sigma` is the known sd of a single observation. Neither it nor `prior_sd` is a variance.

    Examples
    --------
    >>> update = normal_normal(prior_mean=0, prior_sd=4000, sigma=500, y_bar=9999.2, n=10)
    >>> [round(bound) for bound in update.interval()]
    [9674, 10293]
    """
    prior_mean, y_bar, n = finite("prior_mean", prior_mean), finite("y_bar", y_bar), count("n", n)
    prior_sd, sigma = positive("prior_sd", prior_sd), positive("sigma", sigma)
    # Precisions add. In this form, no extreme sd overflows.
    narrowing = math.hypot(1, math.sqrt(n) * prior_sd / sigma)
    prior_weight = narrowing**-2
    mean, sd = prior_weight * prior_mean + (1 - prior_weight) * y_bar, prior_sd / narrowing
    return Update(
        prior=stats.norm(prior_mean, prior_sd),
        posterior=stats.norm(mean, sd),
        likelihood=stats.norm(y_bar, sigma / math.sqrt(n)) if n else None,
        symbol="μ",
        # A Normal's parameters are its mean and sd, so the summary holds each once.
        _parameters={"mean": (prior_mean, mean), "sd": (prior_sd, sd)},
        _mode=lambda mean, sd: mean,
        _predictive=lambda new: stats.norm(mean, math.hypot(sd, sigma / math.sqrt(new))),
    )


def gamma_poisson(shape: float, rate: float, sum_y: int, n: int) -> Update:
    """Update a Gamma(`shape`, `rate`) prior for a Poisson mean with `n` counts totalling `sum_y`.

    Examples
    --------
    >>> print(f"{gamma_poisson(shape=3, rate=1, sum_y=11, n=4).posterior.mean():.1f}")
    2.8
    """
    shape, rate = positive("shape", shape), positive("rate", rate)
    sum_y, n = count("sum_y", sum_y), count("n", n)
    if sum_y and not n:
        raise ValueError(f"sum_y must be 0 when n is 0, not {sum_y}")
    new_shape, new_rate = shape + sum_y, rate + n
    return Update(
        prior=stats.gamma(shape, scale=1 / rate),
        posterior=stats.gamma(new_shape, scale=1 / new_rate),
        likelihood=stats.gamma(sum_y + 1, scale=1 / n) if n else None,
        symbol="λ",
        _parameters={"shape": (shape, new_shape), "rate": (rate, new_rate)},
        _mode=lambda shape, rate: max(shape - 1, 0) / rate,
        _predictive=lambda new: stats.nbinom(new_shape, new_rate / (new_rate + new)),
    )


def _beta_mode(a: float, b: float) -> float:
    if a > 1 and b > 1:
        return (a - 1) / (a + b - 2)
    if a == b or max(a, b) < 1:  # Flat, or with a peak at each end.
        return math.nan
    return float(a > b)
