"""Choose the family, and hold the response to it."""

import numpy as np

from ..design import Design, listing
from .families import FAMILIES, LOGIT, NORMAL, Family, is_count


def choose_family(name: str | None, design: Design, known_sigma: bool) -> Family:
    """Return the named family. With no name it is the Normal, unless the response says not."""
    if name is None:
        if not known_sigma:
            _refuse_to_guess(design)
        name = NORMAL.name
    if not isinstance(name, str) or name not in FAMILIES:
        raise ValueError(f"family must be one of {listing(FAMILIES)}, not {name!r:.60}")
    family = FAMILIES[name]
    if design.trials is not None and not family.has_trials:
        raise ValueError(f'trials= goes with family="binomial", not with "{name}".')
    if design.trials is None and family.has_trials:
        raise ValueError(
            'family="binomial" needs the column that holds each row\'s number of trials, as in '
            'trials="n". For one yes or no in each row, use family="bernoulli".'
        )
    if known_sigma and "sigma" not in family.typical(1):
        raise ValueError(f'family="{name}" has no σ, so leave out sigma=.')
    _check_values(family, design)
    return family


def _refuse_to_guess(design: Design) -> None:
    y = design.y
    if design.trials is not None:
        found, choices = "comes with trials", {"binomial": "successes out of those trials"}
    elif y.min() >= 0 and np.all((y == 0) | (y == 1)):
        found, choices = "is a yes or a no", {"bernoulli": "the probability of a yes"}
    elif np.mean(y == 0) >= 0.1 and is_count(y).all():
        found = f"looks like counts, {np.mean(y == 0):.0%} of them zero"
        choices = {"negative_binomial": "most counts", "poisson": "counts as steady as chance"}
    else:
        return
    calls = choices | {"normal": "a straight line all the same, which can predict the impossible"}
    raise ValueError(
        f"The response {design.response!r} {found}, so say which family to fit:"
        + "".join(
            f'\n  bl.regress({design.formula!r}, data, family="{name}")  # for {use}'
            for name, use in calls.items()
        )
    )


def _check_values(family: Family, design: Design) -> None:
    y, trials = design.y, design.rows.trials
    if design.trials is not None:
        check_trials(design.trials, trials, design.positions)
    needs = f'family="{family.name}" needs {family.allowed}'
    _require(family.is_valid(y, trials), design.response, y, design.positions, needs)
    if family.is_discrete and (not y.any() or (family.link is LOGIT and np.all(y == trials))):
        value = "its trials" if family.has_trials and y.any() else f"{y[0]:g}"
        raise ValueError(
            f"{design.response!r} is {value} in every row, from row {design.positions[0]} on, so "
            "there is nothing to explain. For such a rate alone, use bl.beta_binomial or "
            "bl.gamma_poisson."
        )


def check_trials(column: str, trials: np.ndarray, positions: np.ndarray) -> None:
    """Refuse numbers of trials that are negative or fractional."""
    _require(is_count(trials), column, trials, positions, "Trials are whole numbers from 0 up")


def _require(
    valid: np.ndarray, column: str, values: np.ndarray, positions: np.ndarray, needs: str
) -> None:
    if not valid.all():
        first = valid.argmin()
        raise ValueError(
            f"{needs}, but {column!r} is {values[first]:.12g} in row {positions[first]} "
            f"(counting from 0). That goes for {np.sum(~valid):,} of the rows."
        )
