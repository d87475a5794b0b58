"""Turn terms into the columns of a matrix, in the same way for fitting and for predicting."""

import math
from dataclasses import dataclass
from itertools import compress, product

import numpy as np
import pandas as pd
from formulaic.transforms.contrasts import TreatmentContrasts

from .factors import Factor, Values
from .formula import Term, factors_in, term_name
from .labels import codes_among, is_labels
from .messages import listing

RESERVED = ("Intercept", "Intercept_centered")

# A block of columns is a product of factors. Those marked True are reduced: they give up the
# reference level's column, because earlier blocks hold it already.
Block = dict[Factor, bool]


@dataclass(frozen=True)
class Encoder:
    """Blocks of columns, and the fitted levels of each factor that holds labels or True/False."""

    blocks: list[Block]
    levels: dict[Factor, pd.Index]

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """Return the matrix of one or more new rows."""
        values = {factor: factor.evaluate(frame) for factor in factors_in(self.blocks)}
        return _multiply([c for block in self.blocks for c in self.columns(block, values)], frame)

    def columns(self, block: Block, values: dict[Factor, Values]) -> list[dict[str, np.ndarray]]:
        """List a block's columns, each as the named arrays whose product it is."""
        coded = []
        for factor, reduced in block.items():
            columns = self._code(factor, values[factor], reduced)
            coded.append([(factor.name + suffix, column) for suffix, column in columns.items()])
        # The first factor changes fastest, as in R.
        return [dict(reversed(parts)) for parts in product(*reversed(coded))]

    def _code(self, factor: Factor, values: Values, reduced: bool) -> Values:
        if factor not in self.levels:
            return values
        if not is_labels(values[""]):
            return values if reduced else {"[False]": 1 - values[""], "[True]": values[""]}
        levels = self.levels[factor]
        codes = codes_among(factor.name, values[""], levels)
        # C() of a True/False column names its levels 0 and 1, as it does if they are stored so.
        is_flag = levels.dtype == bool and factor.is_c_of_column
        names = (levels.astype(int) if is_flag else levels).tolist()
        contrasts = factor.memory[0].get("contrasts") or TreatmentContrasts()
        try:
            matrix = contrasts.get_coding_matrix(names, reduced).to_numpy(float)
        except (ValueError, AttributeError) as error:
            raise ValueError(
                f"Cannot code {factor.name}, whose levels are {listing(levels)}. Name one of them "
                "as the reference, or give contrasts such as contr.sum."
            ) from error
        # Contrasts are mostly 0, 1 and -1, which take an eighth of the memory as bytes.
        matrix = matrix.astype(np.int8) if np.isin(matrix, [-1, 0, 1]).all() else matrix
        pattern = contrasts.get_factor_format(names, reduced)
        fields = enumerate(contrasts.get_coding_column_names(names, reduced))
        return {pattern.format(name="", field=field): matrix[codes, j] for j, field in fields}


def learn(
    terms: list[Term], frame: pd.DataFrame, limit: int, too_many: str
) -> tuple[Encoder, np.ndarray, tuple[str, ...], dict[str, list[int]]]:
    """Return an encoder, the matrix of `frame`, its columns' names, and each term's positions."""
    values = {factor: factor.evaluate(frame) for factor in factors_in(terms)}
    encoder = Encoder([], {})
    for factor in values:
        first, *_ = values[factor].values()
        if not factor.is_row_by_row(frame, values[factor]):
            raise ValueError(
                f"{factor.name} depends on the other rows, so it would mean something else in a "
                "prediction. Use center() or scale(), which remember the fitted data, or compute "
                "it as a column of its own first."
            )
        if is_labels(first) and len(first.categories) == 1:
            raise ValueError(f"{factor.name!r} is constant: it is {first[0]!r} in every row used.")
        if is_labels(first) or first.dtype == bool:
            encoder.levels[factor] = getattr(first, "categories", pd.Index([False, True]))

    columns: list[dict[str, np.ndarray]] = []
    positions = {}
    spanned: set[frozenset] = set()
    for term in terms:
        start = len(columns)
        # A term spans every combination of its levels, so too many are known before any is made.
        count = math.prod(len(encoder.levels.get(factor, values[factor])) for factor in term)
        for block in _blocks(term, encoder.levels, spanned) if count <= limit else ():
            encoder.blocks.append(block)
            columns += encoder.columns(block, values)
        if (count := max(count, len(columns))) > limit:
            need = f"With {term_name(term)!r}, the terms need at least {count:,} coefficients."
            raise ValueError(f"{need} {too_many}")
        positions[term_name(term)] = list(range(start, len(columns)))
    names = tuple(":".join(parts) or "Intercept" for parts in columns)
    for name in names[() in terms :]:
        if name in RESERVED or names.count(name) > 1:
            raise ValueError(f"The term {name!r} clashes with a parameter. Rename the column.")
    return encoder, _multiply(columns, frame), names, positions


def _multiply(columns: list[dict[str, np.ndarray]], frame: pd.DataFrame) -> np.ndarray:
    matrix = np.ones((len(frame), len(columns)), order="F")
    for target, parts in zip(matrix.T, columns, strict=True):
        for part in parts.values():
            target *= part
    return matrix


def _blocks(term: Term, levels: dict[Factor, pd.Index], spanned: set[frozenset]) -> list[Block]:
    """Cover what a term adds to the `spanned` products of factors, in few blocks.

    Labels span an intercept and their reduced columns, so ``a:b`` spans 1, a, b and a:b, each
    reduced. Of those that are new, two that differ in one factor join up, with that one whole.
    """
    choices = product(*((True, False) if factor in levels else (True,) for factor in term))
    blocks: list[Block] = []
    for subset in sorted((list(compress(term, choice)) for choice in choices), key=len):
        if frozenset(subset) in spanned:
            continue
        spanned.add(frozenset(subset))
        block = {factor: factor in levels for factor in subset}
        while joins := [(b, f) for b in blocks for f in block if {f: True} | b == block != b]:
            other, factor = joins[0]
            blocks.remove(other)
            block[factor] = False
        blocks.append(block)
    return blocks
