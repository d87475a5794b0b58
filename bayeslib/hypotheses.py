"""Three Bayesian hypothesis tests, on exact distributions or on draws."""

import html
import math
import warnings
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit

from .arguments import Distribution, distribution_or_draws, finite, probability, tails
from .probabilities import OPPOSITE, Bound, Estimate, density_at, odds_outside
from .tables import printable


@dataclass(frozen=True, repr=False)
class HypothesisTest:
    """The result of a test. Every number is for the alternative against the null.

    The prior's numbers and the Bayes factor are None when no prior was given. Odds beyond the
    range of a float become 0 or infinity; their logs, and the printed result, stay exact.

    Attributes
    ----------
    mcse
        The Monte Carlo error of the log Bayes factor, or of the log posterior odds when there is
        no prior. It allows for autocorrelated draws, and is 0 for exact distributions.
    bound
        ``"at least"`` or ``"at most"`` when the draws are too few for a figure. The Bayes factor
        is then a bound in that direction, which holds with 99% confidence. Where neither the
        prior's draws nor the posterior's reach the boundary, it is at least 0, or at most infinity.
    bounded
        Whose odds and probabilities are bounds too, in that case: the ``"posterior"``'s, in the
        same direction, or the ``"prior"``'s, in the other.
    """

    null: str
    alternative: str
    log_posterior_odds: float
    log_prior_odds: float | None
    mcse: float = field(default=0.0, kw_only=True)
    bound: Bound | None = field(default=None, kw_only=True)
    bounded: tuple[str, ...] = field(default=("posterior",), kw_only=True)

    @property
    def posterior_prob(self) -> float:
        """The probability of the alternative, given the data."""
        return float(expit(self.log_posterior_odds))

    @property
    def prior_prob(self) -> float | None:
        """The probability of the alternative, before the data."""
        return None if self.log_prior_odds is None else float(expit(self.log_prior_odds))

    @property
    def posterior_odds(self) -> float:
        """The odds of the alternative, given the data."""
        return _exp(self.log_posterior_odds)

    @property
    def prior_odds(self) -> float | None:
        """The odds of the alternative, before the data."""
        return None if self.log_prior_odds is None else _exp(self.log_prior_odds)

    @property
    def log_bayes_factor(self) -> float | None:
        """The natural log of the Bayes factor."""
        prior = self.log_prior_odds
        return None if prior is None else self.log_posterior_odds - prior

    @property
    def bayes_factor(self) -> float | None:
        """Posterior odds over prior odds. Above 1, the data favour the alternative."""
        return None if self.log_bayes_factor is None else _exp(self.log_bayes_factor)

    def _bound_on(self, stage: str) -> Bound | None:
        if stage not in self.bounded:
            return None
        return self.bound if stage == "posterior" else OPPOSITE.get(self.bound)

    def _table(self) -> pd.DataFrame:
        stages = {"prior": self.log_prior_odds, "posterior": self.log_posterior_odds}
        rows = {}
        for stage, odds in stages.items():
            if odds is not None:
                bound = self._bound_on(stage)
                null = _from_log(log_expit(-odds), OPPOSITE.get(bound))
                rows[stage] = [null, _from_log(log_expit(odds), bound), _from_log(odds, bound)]
        return pd.DataFrame(rows, index=["P(null)", "P(alternative)", "odds of alternative"]).T

    def _findings(self) -> list[str]:
        odds, factor = self.log_posterior_odds, self.log_bayes_factor
        favoured = _favoured(odds, self.mcse, self._bound_on("posterior"))
        findings = [f"The posterior favours {favoured}."]
        if self.bound and factor is not None and math.isinf(factor):
            findings.append("The draws set no limit on the Bayes factor.")
        elif factor is not None:
            findings.append(
                f"Bayes factor for the alternative: {_from_log(factor, self.bound)}. "
                f"The data favour {_favoured(factor, self.mcse, self.bound)}."
            )
        if self.bound:
            findings.append(_ONLY_A_BOUND)
        if self.mcse:
            quantity = "posterior odds" if factor is None else "Bayes factor"
            findings.append(f"Monte Carlo error of the log {quantity}: {self.mcse:.2g}.")
        return findings

    def _heading(self) -> str:
        return f"Null: {self.null}. Alternative: {self.alternative}."

    def __repr__(self) -> str:
        return printable("\n".join([self._heading(), self._table().to_string(), *self._findings()]))

    def _repr_html_(self) -> str:
        first, *rest = (
            f"<p>{html.escape(line)}</p>" for line in [self._heading(), *self._findings()]
        )
        return "\n".join([first, self._table().to_html(border=0), *rest])


@dataclass(frozen=True, repr=False)
class IntervalTest(HypothesisTest):
    """The result of `rope_test`: a `HypothesisTest`, and a verdict by credible interval.

    Attributes
    ----------
    verdict
        Whether the equal-tailed credible interval at `level` lies wholly ``"inside"`` or
        ``"outside"`` the null interval; otherwise ``"undecided"``.
    """

    level: float
    verdict: Literal["inside", "outside", "undecided"]

    @property
    def prob_inside(self) -> float:
        """The share of the whole posterior that lies inside the null interval."""
        return float(expit(-self.log_posterior_odds))

    def _findings(self) -> list[str]:
        verdict = f"Verdict by the {self.level * 100:g}% equal-tailed interval: {self.verdict}."
        return [*super()._findings(), verdict]


def one_sided_test(
    posterior: Any,
    threshold: float,
    *,
    prior: Any = None,
    alternative: Literal["greater", "less"] = "greater",
) -> HypothesisTest:
    """Test whether a parameter lies above, or below, a threshold.

    Parameters
    ----------
    posterior, prior
        Each a frozen SciPy distribution or an array of draws. The Bayes factor needs the prior.
    threshold
        The boundary between the hypotheses. It belongs to the null.
    alternative
        The side of the threshold that the alternative claims.

    Examples
    --------
    >>> from scipy import stats
    >>> test = one_sided_test(stats.beta(24, 192), 0.15, prior=stats.beta(4, 12))
    >>> round(test.posterior_prob, 3), round(test.bayes_factor, 4)
    (0.043, 0.0097)
    """
    if alternative not in ("greater", "less"):
        raise ValueError(f"alternative must be 'greater' or 'less', not {alternative!r}")
    sources = _sources(posterior, prior, threshold=threshold)
    if alternative == "greater":
        null, signs = (-math.inf, threshold), "≤>"
    else:
        null, signs = (threshold, math.inf), "≥<"
    null_text, alternative_text = (f"parameter {sign} {threshold:.10g}" for sign in signs)
    return _warn_of_bound(HypothesisTest(null_text, alternative_text, **_odds(sources, *null)))


def rope_test(
    posterior: Any, lower: float, upper: float, *, prior: Any = None, level: float = 0.95
) -> IntervalTest:
    """Test the null that a parameter lies in a region of practical equivalence (a ROPE).

    Parameters
    ----------
    posterior, prior
        Each a frozen SciPy distribution or an array of draws. The Bayes factor needs the prior.
    lower, upper
        The ends of the null interval.
    level
        The level of the credible interval that gives the verdict.

    Examples
    --------
    >>> from scipy import stats
    >>> test = rope_test(stats.beta(24, 192), 0.05, 0.25)
    >>> round(test.prob_inside, 4), test.verdict
    (0.9998, 'inside')
    """
    if finite("lower", lower) >= finite("upper", upper):
        raise ValueError(f"lower must be below upper, but lower={lower} and upper={upper}")
    sources = _sources(posterior, prior, lower=lower, upper=upper)
    posterior, shares = sources["posterior"], tails(level)
    is_draws = isinstance(posterior, np.ndarray)
    low, high = np.quantile(posterior, shares) if is_draws else posterior.ppf(shares)
    verdict: Literal["inside", "outside", "undecided"] = "undecided"
    if lower <= low and high <= upper:
        verdict = "inside"
    elif high < lower or upper < low:
        verdict = "outside"
    null = f"parameter between {lower:.10g} and {upper:.10g}"
    alternative, odds = "parameter outside that interval", _odds(sources, lower, upper)
    return _warn_of_bound(IntervalTest(null, alternative, **odds, level=level, verdict=verdict))


def point_null_test(
    posterior: Any, value: float, *, prior: Any, prior_null: float = 0.5
) -> HypothesisTest:
    """Test the null that a parameter equals `value`, by the Savage–Dickey density ratio.

    Parameters
    ----------
    posterior, prior
        The parameter's distributions under the alternative: each a frozen SciPy distribution or
        an array of draws. The result depends on the prior's width, however much data there is.
    value
        The value that the null claims.
    prior_null
        The probability of the null before the data.

    Examples
    --------
    >>> from scipy import stats
    >>> test = point_null_test(stats.beta(24, 192), 0.15, prior=stats.beta(4, 12))
    >>> round(test.bayes_factor, 3)
    0.857
    """
    if prior is None:
        raise ValueError("prior is required: a point null is tested by the prior's density")
    prior_odds = -float(logit(probability("prior_null", prior_null)))
    sources = _sources(posterior, prior, value=value)
    factor = ratio(density_at(sources["prior"], value), density_at(sources["posterior"], value))
    null, alternative = f"parameter = {value:.10g}", f"parameter ≠ {value:.10g}"
    odds = prior_odds + factor.log
    return _warn_of_bound(
        HypothesisTest(null, alternative, odds, prior_odds, mcse=factor.mcse, bound=factor.bound)
    )


_ONLY_A_BOUND = "The draws can't resolve this test: too few reach its boundary, so this is a bound."


def _sources(posterior: Any, prior: Any, **points: float) -> dict[str, Distribution | np.ndarray]:
    """Check prior and posterior, and that the points leave both hypotheses possible."""
    given = {"posterior": posterior} if prior is None else {"prior": prior, "posterior": posterior}
    sources = {name: distribution_or_draws(name, each) for name, each in given.items()}
    values = {argument: finite(argument, point) for argument, point in points.items()}
    for name, source in sources.items():
        if isinstance(source, np.ndarray):
            # Sorting is no sampler's doing, and would pass for extreme autocorrelation.
            if (source[1:] >= source[:-1]).all() or (source[1:] <= source[:-1]).all():
                sources[name] = np.random.default_rng(0).permutation(source)
            continue
        low, high = source.support()
        # An interval may reach one end of the support, but not both.
        has_inner = any(low < value < high for value in values.values())
        for argument, value in values.items():
            if not (has_inner and low <= value <= high):
                raise ValueError(
                    f"{argument} must lie inside the {name}'s support, "
                    f"{low:g} to {high:g}, not at {value:g}"
                )
    return sources


def _odds(sources: dict[str, Any], lower: float, upper: float) -> dict[str, Any]:
    """Return the numbers of a test whose null is [lower, upper], as a result's fields."""
    return fields_for({stage: odds_outside(each, lower, upper) for stage, each in sources.items()})


def fields_for(odds: dict[str, Estimate]) -> dict[str, Any]:
    """Turn the ``"posterior"`` odds, and any ``"prior"`` odds, into a result's fields."""
    posterior, prior = odds["posterior"], odds.get("prior", Estimate(0.0))
    factor = ratio(posterior, prior)
    # Where the factor has only its trivial bound, so have the prior odds.
    prior_odds = -factor.log if math.isinf(factor.log) and prior.bound else prior.log
    return {
        "log_posterior_odds": posterior.log,
        "log_prior_odds": prior_odds if "prior" in odds else None,
        "mcse": factor.mcse,
        "bound": factor.bound,
        "bounded": tuple(stage for stage, each in odds.items() if each.bound),
    }


def ratio(top: Estimate, bottom: Estimate) -> Estimate:
    """Divide one estimate by another."""
    if top.bound and top.bound == bottom.bound:
        # Two bounds in one direction leave their ratio free: at least 0, or at most infinity.
        return Estimate(-math.inf if top.bound == "at least" else math.inf, bound=top.bound)
    mcse = math.hypot(top.mcse, bottom.mcse)
    return Estimate(top.log - bottom.log, mcse, top.bound or OPPOSITE.get(bottom.bound))


def _warn_of_bound[Test: HypothesisTest](test: Test) -> Test:
    """Tell those who read one number, and never print the result."""
    if test.bound:
        advice = "For a figure, use more draws or an exact distribution."
        warnings.warn(f"{_ONLY_A_BOUND} {advice}", stacklevel=3)
    return test


def _exp(log: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(log))


def _from_log(log: float, bound: Bound | None) -> str:
    """Print exp(`log`) to four digits, even where a float could not hold it."""
    if abs(log) < 700 or math.isinf(log):
        number = f"{math.exp(log):#.4g}".rstrip(".")
    else:
        exponent, rest = divmod(log / math.log(10), 1)
        number = f"{10**rest:.3f}e{exponent:+.0f}"
    return f"{bound} {number}" if bound else number


def _favoured(log_odds: float, mcse: float, bound: Bound | None) -> str:
    if bound == ("at most" if log_odds > 0 else "at least") or abs(log_odds) < 2 * mcse:
        return "neither hypothesis for certain"
    if abs(log_odds) < 1e-9:
        return "neither hypothesis"
    return "the alternative" if log_odds > 0 else "the null"
