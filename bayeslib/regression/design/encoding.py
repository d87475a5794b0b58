"""Turn terms into the columns of a matrix, in the same way for fitting and for predicting."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from formulaic.transforms.contrasts import TreatmentContrasts

from .factors import Categories, Factor, Numbers
from .formula import Term, factors_in, term_name
from .labels import codes_among
from .messages import listing

RESERVED = ("Intercept", "Intercept_centered")

Values = dict[Factor, Numbers | Categories]
# A block of columns is a product of factors. Those marked True are reduced: they give up a column,
# such as the reference level's, because earlier blocks hold it already.
Block = dict[Factor, bool]


@dataclass(frozen=True)
class Coding:
    """The columns that one factor gives, reduced or not, and the suffix of each one's name.

    For labels, `contrasts` has a row for each level. For True/False it has two, and a share in
    between mixes them. Numbers have none, and are picked by suffix.
    """

    suffixes: list[str]
    contrasts: np.ndarray | None = None
    levels: pd.Index | None = None

    def columns(self, name: str, values: Numbers | Categories) -> list[np.ndarray]:
        if isinstance(values, Categories):
            assert self.contrasts is not None
            codes = codes_among(name, values.values, self.levels)
            # Contrasts are mostly 0, 1 and -1, which take an eighth of the memory as bytes.
            small = self.contrasts.astype(np.int8)
            return list((small if (small == self.contrasts).all() else self.contrasts).T[:, codes])
        if self.contrasts is None:
            return [values.columns[suffix] for suffix in self.suffixes]
        return [no + (yes - no) * values.columns[""] for no, yes in self.contrasts.T]


@dataclass(frozen=True)
class Encoder:
    """Terms, with the categories, means and knots that they took from the fitted rows."""

    names: tuple[str, ...]
    terms: dict[str, list[int]]
    blocks: list[dict[Factor, Coding]]

    @property
    def factors(self) -> list[Factor]:
        return factors_in(map(tuple, self.blocks))

    def encode(self, frame: pd.DataFrame, values: Values | None = None) -> np.ndarray:
        """Return the matrix of the rows in `frame`, whose factors' `values` may be at hand."""
        matrix = np.ones((len(frame), len(self.names)), order="F")
        if not len(frame):
            return matrix
        values = values or {factor: factor.evaluate(frame) for factor in self.factors}
        targets = iter(matrix.T)
        for block in self.blocks:
            columns = [coding.columns(f.name, values[f]) for f, coding in block.items()]
            for parts, target in zip(_combinations(columns), targets, strict=False):
                for part in parts:
                    target *= part
        return matrix


def learn(
    terms: list[Term], frame: pd.DataFrame, limit: int, too_many: str
) -> tuple[Encoder, np.ndarray]:
    """Return an encoder and the matrix of `frame`, unless that has more than `limit` columns."""
    values: Values = {}
    for factor in factors_in(terms):
        values[factor] = factor.evaluate(frame)
        if not factor.is_row_by_row(frame, values[factor]):
            raise ValueError(
                f"{factor.name} depends on the other rows, so it would mean something else in a "
                "prediction. Use center() or scale(), which remember the fitted data, or compute "
                "it as a column of its own first."
            )

    def require_room(count: int, term: Term) -> None:
        if count > limit:
            need = f"With {term_name(term)!r}, the terms need at least {count:,} coefficients."
            raise ValueError(f"{need} {too_many}")

    names: list[str] = []
    positions, blocks = {}, []
    spanned: set[frozenset] = set()
    for term in terms:
        start = len(names)
        # A term spans every combination of its levels, whichever terms hold the columns.
        require_room(math.prod(_width(factor, values[factor]) for factor in term), term)
        for block in _blocks(term, values, spanned):
            codings = {f: _coding(f, values[f], reduced) for f, reduced in block.items()}
            parts = [[f.name + suffix for suffix in c.suffixes] for f, c in codings.items()]
            names += [":".join(combination) or "Intercept" for combination in _combinations(parts)]
            blocks.append(codings)
        require_room(len(names), term)
        positions[term_name(term)] = list(range(start, len(names)))
    for name in names[() in terms :]:
        if name in RESERVED or names.count(name) > 1:
            raise ValueError(
                f"The term {name!r} clashes with a parameter of that name. Rename the column."
            )
    encoder = Encoder(tuple(names), positions, blocks)
    return encoder, encoder.encode(frame, values)


def _combinations(lists: list[list]) -> list[tuple]:
    """Combine one item of each list in every way, with the first list changing fastest, as in R."""
    return [combination[::-1] for combination in product(*reversed(lists))]


def _is_flag(values: Numbers) -> bool:
    return "" in values.columns and values.columns[""].dtype == bool


def _spans_intercept(values: Numbers | Categories) -> bool:
    return isinstance(values, Categories) or values.spans_intercept or _is_flag(values)


def _width(factor: Factor, values: Numbers | Categories) -> int:
    if isinstance(values, Numbers):
        return 2 if _is_flag(values) else len(values.columns)
    levels = values.values.categories
    if len(levels) == 1:
        raise ValueError(f"{factor.name!r} is constant: it is {listing(levels)} in every row used.")
    return len(levels)


def _blocks(term: Term, values: Values, spanned: set[frozenset]) -> list[Block]:
    """Cover what a term adds to the `spanned` products of factors, in as few blocks as can be.

    Labels span an intercept and their reduced columns, so ``a:b`` spans 1, a, b and a:b, each
    reduced. Of those that are new, two that differ in one factor join up, with that one whole.
    """
    choices = [(True, False) if _spans_intercept(values[factor]) else (True,) for factor in term]
    subsets = [[f for f, on in zip(term, c, strict=True) if on] for c in product(*choices)]
    blocks: list[Block] = []
    for subset in sorted(subsets, key=len):
        if frozenset(subset) in spanned:
            continue
        spanned.add(frozenset(subset))
        block = {factor: _spans_intercept(values[factor]) for factor in subset}
        while joins := [
            (other, factor)
            for other, factor in product(blocks, block)
            if block[factor] and other == {f: block[f] for f in block if f != factor}
        ]:
            other, factor = joins[0]
            blocks.remove(other)
            block[factor] = False
        blocks.append(block)
    return blocks


def _coding(factor: Factor, values: Numbers | Categories, reduced: bool) -> Coding:
    if isinstance(values, Numbers):
        if not _is_flag(values):
            return Coding(list(values.columns)[reduced:])
        return Coding([""] if reduced else ["[False]", "[True]"], np.eye(2)[:, reduced:])
    levels = values.values.categories
    # C() of a True/False column names its levels 0 and 1, as it does if they are stored so.
    labels = levels.astype(int) if factor.declares_categories and levels.dtype == bool else levels
    contrasts = values.contrasts or TreatmentContrasts()
    try:
        matrix = contrasts.get_coding_matrix(labels.tolist(), reduced)
    except (ValueError, AttributeError) as error:
        raise ValueError(
            f"Cannot code {factor.name}, whose levels are {listing(levels)}. Name one of them as "
            f"the reference, or give contrasts such as contr.sum. ({error})"
        ) from error
    pattern = contrasts.get_factor_format(labels, reduced)
    fields = contrasts.get_coding_column_names(labels.tolist(), reduced)
    suffixes = [pattern.format(name="", field=field) for field in fields]
    return Coding(suffixes, matrix.to_numpy(float), levels)
