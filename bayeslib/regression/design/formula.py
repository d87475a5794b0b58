"""Read a formula into its terms, and refuse spellings that would fit another model."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser

from .expressions import LETTER, PIECE, read_factor
from .factors import MAX_COEFFICIENTS, Factor

# A term is a product of factors, and the intercept is the product of none.
Term = tuple[Factor, ...]

TOO_MANY = (
    f"The formula has too many terms. The limit is {MAX_COEFFICIENTS} coefficients. Name the "
    "predictors and interactions that matter."
)
PARSER = DefaultFormulaParser()
# These look at a formula whose factors have become f0, f1, ..., with a space after every token.
GROUP_TERM = re.compile(r"(?:^|\+ )\( ((?:[^()|]|\([^()|]*\))+)(\|\|?) ([^()|]*)\) (?=[-+]|$)")
ARITHMETIC = {
    r"(f\d+|\([^f.(]*f\d+[^f.)]*\)) (?:\^|\*\*) (\S+)": "For a power, write I({0}**{1}).",
    r"(f\d+) [*:] \1 ": "For a square, write I({0}**2).",
    r"(?<![f\d.])(?<!\^ )(?<!\*\* )([\d.]*\d) [*:] (\S+)": "For a multiple, write I({0} * {1}).",
    r"(\S+) [*:] (\.?\d\S*)": "For a multiple, write I({0} * {1}).",
    r"\([^)]*( 0|- 1) ": "For a shift, write I(x - 1); for no intercept, start with 0 +.",
    r"[/%]": "For a ratio, write I(a / b); for b nested in a, write a + a:b.",
}


@dataclass(frozen=True)
class GroupTerm:
    """``(varying | by)``, where `by` holds one plain column, or several for ``a:b``."""

    varying: list[Term]
    by: Term
    correlated: bool


@dataclass(frozen=True)
class Formula:
    """The parts of ``response ~ fixed + offset(...) + (varying | group)``."""

    response: Factor
    fixed: list[Term]
    offsets: list[Factor]
    groups: list[GroupTerm]

    @property
    def predictors(self) -> list[Factor]:
        return factors_in(self.fixed + [term for group in self.groups for term in group.varying])


def term_name(term: Term) -> str:
    """Name a term as the summary does."""
    return ":".join(factor.name for factor in term) or "Intercept"


def factors_in(terms: Iterable[Iterable[Factor]]) -> list[Factor]:
    """List each factor once."""
    return list(dict.fromkeys(factor for term in terms for factor in term))


def parse(formula: str, data: pd.DataFrame, trials: str | None = None) -> Formula:
    """Split `formula` into its parts, with the columns of `data` that each one reads.

    Examples
    --------
    >>> parsed = parse("y ~ a * b + (1 | g)", pd.DataFrame(columns=["y", "a", "b", "g"]))
    >>> [term_name(term) for term in parsed.fixed], term_name(parsed.groups[0].by)
    (['Intercept', 'a', 'b', 'a:b'], 'g')
    """
    if not isinstance(formula, str):
        raise TypeError(f"formula must be text such as 'y ~ x', not {type(formula).__name__}")
    spelled = (c for c in map(str, data.columns) if c in re.sub("`[^`]*`", "", formula))
    name = max(
        (c for c in spelled if not re.fullmatch(rf"\s*{LETTER}*\s*", c)), key=len, default=""
    )
    hint = name and f"Write the column {name!r} between backticks: `{name}`."
    try:
        return _parse(formula, data, trials, hint)
    except (FormulaicError, SyntaxError, RecursionError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else "check its signs and brackets"
        raise ValueError(
            f"Cannot read the formula {formula!r}: {reason.rstrip('?')}. {hint}".strip()
        ) from None


def _tokens(formula: str) -> list[tuple[str, bool]]:
    """Cut a formula into tokens, and mark the factors: names, whole calls, and code in braces."""
    tokens: list[tuple[str, bool]] = []
    depth, joins = 0, False
    for piece in PIECE.finditer(formula):
        text = piece[0]
        if depth or (joins and (text in "([" or piece["attribute"])):
            tokens[-1] = (tokens[-1][0] + text, True)
            depth += (text in "([{") - (text in ")]}")
        else:
            depth, joins = int(text == "{"), text == "{" or bool(piece["name"])
            tokens += [] if text.isspace() else [(text, joins)]
    return tokens


def _parse(formula: str, data: pd.DataFrame, trials: str | None, hint: str) -> Formula:
    tokens = _tokens(formula)
    if tokens.count(("~", False)) != 1 or "~" in (tokens[0][0], tokens[-1][0]):
        raise ValueError(f"A formula has the form 'response ~ terms', unlike {formula!r}.")
    if not tokens[0][1] or tokens[1][0] != "~":
        advice = hint or "Put arithmetic inside I(), as in I(a - b) ~ x."
        raise ValueError(f"Exactly one response must stand before the ~. {advice}")
    aliases: dict[Factor, str] = {}
    text = ""
    for token, is_factor in tokens:
        if is_factor:
            token = aliases.setdefault(read_factor(token, data, hint), f"f{len(aliases)}")
        text += f"{token} "
        if len(aliases) > 2 * MAX_COEFFICIENTS:
            raise ValueError(TOO_MANY)
    factors = {alias: factor for factor, alias in aliases.items()}
    text = text.removeprefix("f0 ~ ")
    bars, text = GROUP_TERM.findall(text), GROUP_TERM.sub("", text)
    if "|" in text:
        raise ValueError("Add each grouping term in brackets of its own: y ~ x + (1 + x | id).")

    # A dot stands for the columns that have no other part to play.
    labels = [factors[alias] for *_, by in bars for alias in by.split() if alias in factors]
    offsets = [factor for factor in aliases if factor.is_offset]
    taken = {trials, *(c for factor in (factors["f0"], *labels, *offsets) for c in factor.columns)}
    others = [(Factor(str(c), "_0", (c,)),) for c in data.columns if c not in taken]
    known: dict[str, list] = {alias: [(factor,)] for alias, factor in factors.items()}
    known |= {"1": [()], ".": others}

    groups = []
    for effects, bar, by in bars:
        if not re.fullmatch(r"f\d+ ([:/] f\d+ )*", by) or any(f.code != "_0" for f in labels):
            advice = hint or "For crossed groups, write (1 | a) + (1 | b)."
            raise ValueError(f"Columns must follow the |, as in (1 | id) or (1 | a/b). {advice}")
        varying = _terms(effects, known, hint)
        nest: Term = ()
        for level in by.split("/"):
            nest += tuple(factors[alias] for alias in re.findall(r"f\d+", level))
            groups.append(GroupTerm(varying, nest, correlated=bar == "|"))
        if not varying:
            raise ValueError(f"The grouping term has no effects. Write (1 | {nest[0].name}).")
    terms = _terms(text, known, hint)
    fixed = [term for term in terms if not (len(term) == 1 and term[0].is_offset)]
    parts = Formula(factors["f0"], fixed, offsets, groups)
    if len(terms) - len(fixed) < len(offsets) or set(offsets) & set(parts.predictors):
        raise ValueError("Add an offset as a term of its own: y ~ x + offset(np.log(exposure)).")
    if not fixed:
        raise ValueError("The formula has no fixed terms. Keep the intercept, as in 'y ~ 1'.")
    return parts


def _terms(text: str, known: dict[str, list], hint: str) -> list[Term]:
    """Expand a sum of terms. In formulas, arithmetic signs mean something else, or nothing."""
    for pattern, advice in ARITHMETIC.items():
        if found := re.search(pattern, text):
            advice = advice.format(*(part.replace(" ", "") for part in found.groups()))
            advice = re.sub(r"\bf\d+", lambda alias: term_name(known[alias[0]][0]), advice)
            raise ValueError(f"Outside I(), a formula does no arithmetic. {hint or advice}")

    def expand(node: Any) -> list[Term]:
        if not hasattr(node, "operator") or node.operator.symbol == ".":
            token = getattr(node, "token", ".")
            if token not in known:
                raise SyntaxError(f"{token} is no term. Put arithmetic inside I()")
            return known[token]
        sign, (*first, last) = node.operator.symbol, node.args
        left = expand(first[0]) if first else []
        if sign in ("**", "^"):
            if not re.fullmatch(r"[1-9]\d*", getattr(last, "token", "")):
                raise SyntaxError(f"the order of an interaction must follow {sign}")
            terms = left
            for _ in range(min(int(last.token), len(left)) - 1):
                terms = _distinct(a + b for a, b in product(terms, left))
            return terms
        right = expand(last)
        if sign == "-":
            kept = [term for term in left if set(term) not in map(set, right)]
            if kept == left and right and right != [()] and " . " not in f" {text}":
                advice = hint or "For a difference, write I(a - b)."
                raise ValueError(f"The - only leaves {term_name(right[0])!r} out. {advice}")
            return kept
        both = [] if sign == "+" else _distinct(a + b for a, b in product(left, right))
        return both if sign == ":" else _distinct(left + right + both)

    return sorted(expand(PARSER.get_ast(text)), key=len)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    """Drop repeats, such as b:a after a:b, and stop early if the terms multiply out of hand."""
    found: dict[frozenset, Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
        if len(found) > 2 * MAX_COEFFICIENTS:
            raise ValueError(TOO_MANY)
    return list(found.values())
