"""Average effects. Each is a difference between two predictions for the same rows."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..design import Design
from ..model.families import IDENTITY
from .diagnostics import diagnose
from .predict import Predictor, describe, table
from .scenarios import find_predictor, levels_of, outcome, outcome_name, rows_with, span, split

NUMBERS, LEAST_DRAWS = 20_000_000, 400
MOST_LEVELS = 500


class Contrast(NamedTuple):
    """The change in prediction as a column goes from `before` to `after`, per `step`."""

    name: str
    in_words: str
    before: Any
    after: Any
    step: np.ndarray | float = 1.0


def average_effects(
    predictor: Predictor, chains: int, name: str | None, by: str | None, tails: tuple[float, float]
) -> pd.DataFrame:
    """Tabulate the effects of one predictor column, or of all."""
    design = predictor.model.design
    columns = design.predictors if name is None else [find_predictor(design, name)]
    parts, labels = split(design, by, MOST_LEVELS)
    thinned = cache(lambda: predictor.thinned(NUMBERS, LEAST_DRAWS))
    names, tables = [], []
    for column, contrast in ((c, each) for c in columns for each in contrasts(design, c)):
        draws = _average(predictor, thinned, column, contrast, parts)
        whole_chains = chains if draws.shape[1] % chains == 0 else 1
        with np.errstate(all="ignore"):  # An effect can be exactly zero within a level of `by`.
            diagnostics = diagnose({str(k): row for k, row in enumerate(draws)}, whole_chains)
        tables.append(table(describe(draws, tails), tails, diagnostics.index).join(diagnostics))
        names.append(contrast.name)
    if not tables:
        tables = [table(np.empty((0, 4)), tails, []).assign(mcse=0.0, ess_bulk=0.0, r_hat=0.0)]
    index = pd.Index(names) if by is None else pd.MultiIndex.from_product([names, labels])
    return pd.concat(tables).set_axis(index).rename_axis(columns=outcome_name(predictor.model))


def average_outcome(predictor: Predictor) -> np.ndarray:
    """Return draws of the prediction itself, averaged over the fitted rows."""
    few, rows = predictor.thinned(NUMBERS, LEAST_DRAWS), predictor.model.design.rows
    return np.sum([outcome(few, eta).sum(axis=0) for _, eta in few.linear(rows)], 0) / len(rows.X)


def contrasts(design: Design, name: str) -> Iterator[Contrast]:
    """Yield what stands for one predictor column in the table of effects."""
    if levels := levels_of(design, name):
        is_flag = levels == [0, 1] and design.table[name].dtype != "category"
        for level in levels[1:]:
            label = name if is_flag else f"{name}[T.{level}]"
            yield Contrast(label, f"for {name} = {level} against {levels[0]}", levels[0], level)
    elif has_slope(design, name):
        yield _nudged(design, name, 1e-4)
    else:
        ends = design.table[name].min(), design.table[name].max()
        yield Contrast(f"{name}[{span(*ends)}]", f"as {name} goes from {span(*ends)}", *ends)


def _nudged(design: Design, name: str, share: float) -> Contrast:
    """Move each value a little both ways, but not out of the fitted range, where splines end."""
    x = design.table[name].to_numpy()
    # Near zero the step shrinks with the value, for the sake of logarithms.
    step = share * np.abs(x).clip(1e-6 * x.std(), x.std())
    low, high = np.clip([x - step, x + step], x.min(), x.max())
    return Contrast(name, f"per unit of {name}", low, high, high - low)


def has_slope(design: Design, name: str) -> bool:
    """Tell a number that acts smoothly from a date, or from one that acts in steps like x > 5."""
    factors = [factor for factor in design.parts.predictors if name in factor.columns]
    if design.table[name].dtype != float or design.table[name].nunique() == 1:
        return False
    if all(factor.code == "_0" for factor in factors):
        return True
    encoders = (design.encoder, *(grouping.encoder for grouping in design.groupings))
    if any(factor in encoder.levels for encoder in encoders for factor in factors):
        return False

    def steepness(share: float) -> float:
        *_, low, high, step = _nudged(design, name, share)
        before, after = rows_with(design, name, low), rows_with(design, name, high)
        change = np.hstack([after.X, *after.Z]) - np.hstack([before.X, *before.Z])
        return np.sum(np.abs(change).sum(axis=1) / step)

    # A true slope does not depend on the size of the step.
    return bool(abs(steepness(2e-4) - (fine := steepness(1e-4))) < 0.01 * fine)


def _average(
    predictor: Predictor,
    thinned: Callable[[], Predictor],
    column: str,
    contrast: Contrast,
    parts: np.ndarray,
) -> np.ndarray:
    """Return the draws of an effect, in each part of the rows."""
    model, shares = predictor.model, 1 / (np.bincount(parts)[parts] * contrast.step)
    before, after = (rows_with(model.design, column, x) for x in (contrast.before, contrast.after))
    weights = sparse.csc_array((shares, (parts, np.arange(len(parts)))))
    is_linear = model.family.link is IDENTITY and not model.design.transform
    if is_linear and all(map(np.array_equal, before.Z, after.Z)):
        # The groups' effects cancel, and the rows can be averaged before any draw is used.
        shift = weights @ (after.offset - before.offset)
        return weights @ (after.X - before.X) @ predictor.beta.T + shift[:, None]
    few = thinned()
    total = np.zeros((weights.shape[0], len(few.beta)))
    for (rows, start), (_, end) in zip(few.linear(before), few.linear(after), strict=True):
        total += weights[:, rows] @ (outcome(few, end) - outcome(few, start))
    return total
