"""Prior distributions for `regress`, with their parameters named as in the book."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from scipy import stats

from .arguments import finite, positive


@dataclass(frozen=True)
class Kind:
    """All that differs between families of priors: their twins in SciPy and in PyMC."""

    scipy: Any
    scipy_arguments: Callable[..., tuple[float, ...]]
    pymc: str
    pymc_arguments: tuple[str, ...]
    is_positive: bool = True


KINDS = {
    "normal": Kind(
        stats.norm, lambda mean, sd: (mean, sd), "Normal", ("mu", "sigma"), is_positive=False
    ),
    "student_t": Kind(
        stats.t,
        lambda df, loc, scale: (df, loc, scale),
        "StudentT",
        ("nu", "mu", "sigma"),
        is_positive=False,
    ),
    "half_normal": Kind(stats.halfnorm, lambda scale: (0, scale), "HalfNormal", ("sigma",)),
    "exponential": Kind(stats.expon, lambda rate: (0, 1 / rate), "Exponential", ("lam",)),
    "gamma": Kind(
        stats.gamma, lambda shape, rate: (shape, 0, 1 / rate), "Gamma", ("alpha", "beta")
    ),
    "inv_gamma": Kind(
        stats.invgamma, lambda shape, scale: (shape, 0, scale), "InverseGamma", ("alpha", "beta")
    ),
}


@dataclass(frozen=True, repr=False)
class Prior:
    """A family and its parameters. Make one with `normal`, `gamma` and their like.

    Examples
    --------
    >>> prior = gamma(shape=7.5, rate=2)
    >>> prior
    gamma(shape=7.5, rate=2)
    >>> float(prior.distribution().mean())
    3.75
    """

    family: str
    parameters: dict[str, float]

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={value:z.6g}" for name, value in self.parameters.items())
        return f"{self.family}({listed})"

    def __hash__(self) -> int:
        return hash((self.family, *self.parameters.values()))

    @property
    def kind(self) -> Kind:
        """The record of its family. LKJ has none, as it is the prior of a whole matrix."""
        if self.family not in KINDS:
            raise ValueError(f"{self} is not the distribution of a single number")
        return KINDS[self.family]

    @property
    def is_positive(self) -> bool:
        """Whether the family allows positive values only."""
        return self.family in KINDS and self.kind.is_positive

    def distribution(self) -> Any:
        """Return the prior as a frozen SciPy distribution."""
        family, arguments = self.in_scipy()
        return family(*arguments)

    def in_scipy(self) -> tuple[Any, tuple[float, ...]]:
        """Return SciPy's family and its arguments, which is far quicker than freezing them."""
        return self.kind.scipy, self.kind.scipy_arguments(**self.parameters)

    def evaluate(self, method: str, values: Any) -> Any:
        """Call a method of the SciPy distribution, such as ``"logpdf"``, without freezing it."""
        family, arguments = self.in_scipy()
        return getattr(family, method)(values, *arguments)

    def widened(self, factor: float) -> "Prior":
        """Return the prior with its scale multiplied by `factor`, and its location unchanged."""
        factors = {"sd": factor, "scale": factor, "rate": 1 / factor}
        scaled = {name: value * factors.get(name, 1) for name, value in self.parameters.items()}
        return replace(self, parameters=scaled)


def normal(mean: float, sd: float) -> Prior:
    """A Normal prior, by its mean and standard deviation (not its variance).

    On ``sigma`` or a group-level sd it is cut off at zero.

    Examples
    --------
    >>> normal(0, 1000)
    normal(mean=0, sd=1000)
    """
    return Prior("normal", {"mean": finite("mean", mean), "sd": positive("sd", sd)})


def student_t(df: float, loc: float, scale: float) -> Prior:
    """A Student-t prior: a Normal's shape with heavier tails, the heavier the smaller `df`.

    On ``sigma`` or a group-level sd it is cut off at zero.

    Examples
    --------
    >>> student_t(3, 0, 10)
    student_t(df=3, loc=0, scale=10)
    """
    return Prior(
        "student_t",
        {"df": positive("df", df), "loc": finite("loc", loc), "scale": positive("scale", scale)},
    )


def half_normal(scale: float) -> Prior:
    """The positive half of a Normal with mean 0 and standard deviation `scale`.

    Examples
    --------
    >>> half_normal(5)
    half_normal(scale=5)
    """
    return Prior("half_normal", {"scale": positive("scale", scale)})


def exponential(rate: float) -> Prior:
    """An Exponential prior, with mean ``1 / rate``.

    Examples
    --------
    >>> float(exponential(0.25).distribution().mean())
    4.0
    """
    return Prior("exponential", {"rate": positive("rate", rate)})


def gamma(shape: float, rate: float) -> Prior:
    """A Gamma prior, with mean ``shape / rate``.

    Examples
    --------
    >>> gamma(7.5, 1)
    gamma(shape=7.5, rate=1)
    """
    return Prior("gamma", {"shape": positive("shape", shape), "rate": positive("rate", rate)})


def inv_gamma(shape: float, scale: float) -> Prior:
    """An inverse-gamma prior. Under the key ``sigma`` it is on σ itself, not on σ².

    Examples
    --------
    >>> inv_gamma(0.001, 0.001)
    inv_gamma(shape=0.001, scale=0.001)
    """
    return Prior(
        "inv_gamma", {"shape": positive("shape", shape), "scale": positive("scale", scale)}
    )


def lkj(eta: float) -> Prior:
    """The LKJ prior on a correlation matrix: flat at ``eta=1``, nearer zero for larger `eta`.

    Examples
    --------
    >>> lkj(2)
    lkj(eta=2)
    """
    return Prior("lkj", {"eta": positive("eta", eta)})
