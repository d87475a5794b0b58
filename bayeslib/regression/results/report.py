"""A fit in a paragraph."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import pandas as pd

from ...arguments import tails
from ...tables import round_table
from ..model import Model
from ..model.families import IDENTITY
from .effects import average_outcome, contrasts
from .predict import describe, table
from .scenarios import outcome_name

if TYPE_CHECKING:
    from .fit import Fit

FAMILY_NAMES = {
    "normal": "Normal",
    "student_t": "Student-t",
    "bernoulli": "Bernoulli",
    "poisson": "Poisson",
    "negative_binomial": "negative binomial",
}
MOST_DEFAULTS_LISTED = 6


def write_report(fit: "Fit", model: Model, level: float) -> str:
    """Say what was fitted and how, what was found, and every reason to doubt it."""
    methods = [*_model(model), *_priors(fit, model), *_sampling(fit)]
    return " ".join([*methods, *_results(fit, model, level), _checks(fit)])


def _model(model: Model) -> Iterator[str]:
    design, family = model.design, model.family
    link = "" if family.link is IDENTITY else f" with a {family.link.name} link"
    trials = f", with the trials in {design.trials}" if design.trials else ""
    groups = _and(f"{len(each.labels):,} groups of {each.name}" for each in design.groupings)
    yield (
        f"We fitted a Bayesian {FAMILY_NAMES.get(family.name, family.name)} regression{link}, "
        f"{design.formula.strip()}, to {len(design.y):,} rows{groups and f' in {groups}'}{trials}, "
        "using bayeslib."
    )
    yield from design.left_out
    yield from (f"We took {name} to be known, at {value:g}." for name, value in model.known.items())


def _priors(fit: "Fit", model: Model) -> Iterator[str]:
    priors = fit.prior_summary()["prior"]
    typed = [f"{prior} for {name}" for name, prior in priors.items() if model.is_typed(str(name))]
    rest = [
        f"{prior} for {name}" for name, prior in priors.items() if not model.is_typed(str(name))
    ]
    if typed:
        yield f"We chose the prior{'s' * (len(typed) > 1)} {_and(typed)}."
    if rest:
        which = "All other priors" if typed else "The priors"
        listed = f": {_and(rest)}" if len(rest) <= MOST_DEFAULTS_LISTED else ""
        yield f"{which} were the package's weak defaults, scaled to the data{listed}."
    yield from fit.prior_problems


def _sampling(fit: "Fit") -> Iterator[str]:
    summary = fit.summary()
    how = "PyMC's NUTS" if fit.sampler == "pymc" else "the package's own sampler"
    chains = f"{fit.chains} chain{'s' * (fit.chains > 1)}"
    drawn = f"We took {len(fit.draws(summary.index[0])):,} draws in {chains} with {how}"
    if fit.problems:
        yield f"{drawn}, and the sampling had problems."
        yield from fit.problems
    else:
        yield f"{drawn}; no R-hat was above 1.01, and no bulk effective sample size below 400."


def _results(fit: "Fit", model: Model, level: float) -> Iterator[str]:
    yield f"Estimates are posterior means, with {level * 100:g}% equal-tailed credible intervals."
    design, effects = model.design, _with_intervals(fit.effects(level=level))
    rows = "the rows, each in its own group" if design.groupings else "the rows"
    if effects:
        words = [each.in_words for name in design.predictors for each in contrasts(design, name)]
        *most, last = (
            f"by {size} {per}" for size, per in zip(effects.values(), words, strict=True)
        )
        changes = "; ".join([*most, f"and {last}"]) if most else last
        held = ", with the other predictors held fixed" * (len(design.predictors) > 1)
        yield f"Averaged over {rows}{held}, the {outcome_name(model)} differed {changes}."
    else:
        values = describe(average_outcome(fit._predictor)[None], tails(level))
        (average,) = _with_intervals(table(values, tails(level), None)).values()
        yield f"Averaged over {rows}, the {outcome_name(model)} was {average}."
    estimates = _with_intervals(fit.summary(level))
    # The population's slope is less certain than the average slope of the groups at hand.
    varying = {name for grouping in design.groupings for name in grouping.names} - {"Intercept"}
    others = [
        f"{'the population coefficient of ' * (name in varying)}{name} was {value}"
        for name, value in estimates.items()
        if name in varying or name not in design.names
    ]
    if others:
        yield f"On the model's own scale, {_and(others)}."


def _checks(fit: "Fit") -> str:
    checks = fit.check()
    flagged, doubts = checks.index[checks["flagged"]], fit.problems + fit.prior_problems
    caution = "so these results should be read with caution"
    if len(flagged):
        return f"Posterior predictive checks flagged {_and(flagged)}, {caution}."
    if doubts:
        return (
            f"Posterior predictive checks added no flag, but the problems above stand, {caution}."
        )
    return f"Posterior predictive checks for {_and(checks.index)} flagged nothing."


def _with_intervals(estimates: pd.DataFrame) -> dict[str, str]:
    rows = round_table(estimates.iloc[:, :4]).itertuples()
    return {name: f"{mean} ({low} to {high})" for name, mean, _, low, high in rows}


def _and(items: Iterable[str]) -> str:
    *most, last = list(items) or [""]
    return f"{', '.join(most)} and {last}" if most else last
