"""The faults that `Fit.check` looks for: how each is measured, and what to try against it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import stats

from ..design import Design
from ..model import Model
from ..model.families import LOGIT, NORMAL, POISSON
from .predict import Predictor

TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Residuals:
    """Responses, real or replicated, against draws of the parameters. Arrays are draws × rows."""

    model: Model
    y: np.ndarray
    eta: np.ndarray
    own: dict[str, np.ndarray]
    groups: list[np.ndarray]  # for each term, its groups' first effects in units of their sd

    @cached_property
    def standard(self) -> np.ndarray:
        """The response less its mean, in units of its sd or of σ."""
        family, trials = self.model.family, self.model.design.rows.trials
        mean = family.mean(self.eta, trials)
        if not family.is_discrete:
            return (self.y - mean) / self.own["sigma"]
        return (self.y - mean) / np.sqrt(family.variance(mean, trials, **self.own) + TINY)

    @cached_property
    def clipped(self) -> np.ndarray:
        """The same, held within three, so that no single row decides a measure."""
        return self.standard.clip(-3, 3)

    @cached_property
    def score(self) -> np.ndarray:
        """How hard each row pulls on its linear predictor, with a length of one for each draw."""
        family, trials = self.model.family, self.model.design.rows.trials
        return _unit(family.slope_and_weight(self.y, self.eta, trials, **self.own)[0])


class Fault(NamedTuple):
    """A measure with one value for each draw, and advice for each side on which it is a fault."""

    name: str
    measure: Callable[[Residuals], np.ndarray]
    if_high: str
    if_low: str = ""


def faults_for(predictor: Predictor, typical_eta: np.ndarray) -> list[Fault]:
    """List the faults that this model can have."""
    model = predictor.model
    noise = _of_counts(model) if model.family.is_discrete else _of_measurements(model)
    return [*noise, *_of_the_mean(predictor, typical_eta), *_of_the_order(model.design)]


def curved_columns(design: Design) -> list[str]:
    """List the predictors in which there can be a curve."""
    numbers = [name for name in design.predictors if design.table[name].dtype == float]
    return [n for n in numbers if n not in design.categorical and design.table[n].nunique() > 2]


def is_yes_or_no(model: Model) -> bool:
    """Tell whether no response can be above one."""
    return model.family.link is LOGIT and model.design.rows.trials.max() == 1


def _of_measurements(model: Model) -> Iterator[Fault]:
    design, y = model.design, model.design.y
    can_log = y.min() > 0 and not design.transform
    log = "take the log of the response" if can_log else "transform the response"
    heavy = 'use family="student_t"' if model.family is NORMAL else "look for a missing predictor"
    yield Fault(
        "skew",
        lambda r: _moment(r.clipped, 3),
        f"Large residuals lie mostly above: {log}.",
        "Large residuals lie mostly below: look for a ceiling, or a missing predictor.",
    )
    yield Fault(
        "tails",
        lambda r: np.log(_moment(r.standard, 4) / 3),
        f"Too many extreme rows: look them up, or {heavy}.",
        "Too few extreme rows: look for a missing category, or for bounds.",
    )
    if "sigma" in model.known:
        wrong = "The noise is not of the size given: leave out sigma=."
        yield Fault("size of the noise", lambda r: np.abs(r.clipped).mean(axis=1), wrong, wrong)

    # The spread may follow a term, or grow towards both of its ends.
    terms = design.rows.X.T[np.ptp(design.rows.X, axis=0) > 0]
    columns = _centred_unit(np.vstack([terms, np.abs(terms - np.median(terms, 1, keepdims=True))]))

    def unevenness(r: Residuals) -> np.ndarray:
        size = _centred_unit(np.abs(r.clipped))
        with_mean = np.vecdot(size, _centred_unit(r.eta - r.eta[:, :1]))
        return np.abs(np.column_stack([with_mean, size @ columns.T])).max(axis=1)

    if len(columns) or design.groupings:
        advice = f"The noise changes with the mean or a predictor: {log}, or fit parts separately."
        yield Fault("uneven spread", unevenness, advice)
    # Data that stay above zero, or within a share's or a percentage's range, may have to.
    if y.min() >= 0 and (not design.transform or design.transform.name in ("sqrt", "log1p")):
        top = next((bound for bound in (1, 100) if 0.8 * bound < y.max() <= bound), np.inf)
        where = "below 0" if np.isinf(top) else f"outside 0 to {top}"
        advice = f"The model predicts values {where}, unlike the data: {log}, or change the family."
        yield Fault("impossible values", lambda r: ((r.y < 0) | (r.y > top)).mean(1), "", advice)


def _of_counts(model: Model) -> Iterator[Fault]:
    if is_yes_or_no(model):
        return

    def zeros(r: Residuals) -> np.ndarray:
        share = np.mean(r.y == 0, axis=1)
        # A negative binomial can match excess zeros by widening, but then has too many ones.
        return share - np.mean(r.y == 1, axis=1) if "alpha" in r.own else share

    def dispersion(r: Residuals) -> np.ndarray:
        return np.mean(r.standard.clip(-5, 5) ** 2, axis=1)

    wider = "add a predictor, or a grouping term with a group for each row"
    wider = 'use family="negative_binomial"' if model.family is POISSON else wider
    yield Fault("overdispersion", dispersion, f"The counts vary more than predicted: {wider}.")
    steadier = 'The counts vary less than predicted: if zeros are not the cause, try "normal".'
    yield Fault("underdispersion", dispersion, "", steadier)
    apart = "Mend any overdispersion first; then model zero against the rest separately."
    yield Fault("excess zeros", zeros, apart)
    yield Fault("too few zeros", zeros, "", "If a zero cannot be recorded, model the count less 1.")


def _of_the_mean(predictor: Predictor, typical_eta: np.ndarray) -> Iterator[Fault]:
    """Correlate the residuals with polynomials in each predictor, and in the prediction."""
    design, family = predictor.model.design, predictor.model.family
    X, trials = design.rows.X, design.rows.trials
    own = {name: np.median(values) for name, values in predictor.own.items()}
    weight = family.slope_and_weight(family.mean(typical_eta, trials), typical_eta, trials, **own)[
        1
    ]
    root = np.sqrt(weight / weight.mean() + 1e-12)[:, None]

    def among_rows(basis: np.ndarray) -> Callable[[Residuals], np.ndarray]:
        directions = basis / root
        return lambda r: np.linalg.norm(r.score @ directions, axis=1)

    def among_groups(basis: np.ndarray, k: int) -> Callable[[Residuals], np.ndarray]:
        return lambda r: np.linalg.norm(_unit(r.groups[k]) @ basis, axis=1)

    fitted = _basis(X * root)
    # A curve in a predictor that belongs to a group, as a school's size does, ends up in the
    # groups' intercepts. So it is looked for there, in the term with the fewest groups.
    terms = sorted(range(len(design.groupings)), key=predictor.seen)
    terms = [k for k in terms if design.groupings[k].names[0] == "Intercept"]
    for name in curved_columns(design):
        x = design.table[name].rank().to_numpy()
        for k in terms:
            _, firsts, codes = np.unique(
                design.rows.codes[k], return_index=True, return_inverse=True
            )
            if np.array_equal(x, x[firsts][codes]):
                shared = X[firsts][:, (X[firsts][codes] == X).all(axis=0)]
                basis = _basis(_bends(x[firsts]), _basis(shared))
                measure = among_groups(basis, k)
                break
        else:
            basis = _basis(_bends(x) * root, fitted)
            measure = among_rows(basis)
        if basis.size:
            term = name if str(name).isidentifier() else f"`{name}`"
            advice = f"Let it bend, or bend more: try a log, I({term}**2) or bs({term}, df=5)."
            yield Fault(f"curve in {name}", measure, advice)
    advice = "Predictions run high in one range and low in another: add a curve or an interaction."
    yield Fault("calibration", among_rows(_basis(_bends(typical_eta) * root)), advice)


def _of_the_order(design: Design) -> Iterator[Fault]:
    # Neighbours are rows of one group, in the finest grouping that has three rows to a group.
    sizeable = [codes for codes in design.rows.codes if 3 * (codes.max() + 1) <= len(codes)]
    groups = max(sizeable, key=np.max, default=np.zeros(len(design.y), int))
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)

    def correlation(r: Residuals) -> np.ndarray:
        values = r.clipped[:, order]
        means = np.add.reduceat(values, sizes.cumsum() - sizes, axis=1) / sizes
        values = _unit(values - means.repeat(sizes, axis=1))
        return np.vecdot(values[:, 1:], values[:, :-1])

    # A table that is sorted by the response says nothing of the order in which rows arose.
    steps = np.diff(design.y)
    if (steps > 0).any() and (steps < 0).any():
        alike = "Neighbouring rows err together: add a term for time, or a grouping term."
        opposed = "Neighbouring rows err in opposite ways: look for pairs, or for differencing."
        yield Fault("serial correlation", correlation, alike, opposed)


def _bends(x: np.ndarray) -> np.ndarray:
    """Return powers of the rank of x: up to the third, or with enough values the fifth."""
    return np.vander(2 * stats.rankdata(x) / (len(x) + 1) - 1, 4 if len(x) < 100 else 6)


def _basis(columns: np.ndarray, beyond: np.ndarray | None = None) -> np.ndarray:
    """Return orthonormal columns that span what these add to the orthonormal ones, `beyond`."""
    columns = _unit(columns.T).T
    if beyond is not None:
        columns = columns - beyond @ (beyond.T @ columns)
    directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return directions[:, lengths > (1e-12 if beyond is None else 1e-6)]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.vecdot(rows, rows) + TINY)[:, None]


def _centred_unit(rows: np.ndarray) -> np.ndarray:
    return _unit(rows - rows.mean(axis=1, keepdims=True))


def _moment(rows: np.ndarray, order: int) -> np.ndarray:
    """Return each row's third or fourth standardised moment, far faster than `scipy.stats`."""
    scores = _centred_unit(rows) * np.sqrt(rows.shape[1])
    squares = scores * scores
    return np.vecdot(squares, scores if order == 3 else squares) / rows.shape[1]
