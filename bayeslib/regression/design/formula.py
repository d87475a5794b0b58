"""Read a formula into its terms, and refuse spellings that would fit another model."""

import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import NoReturn

import pandas as pd

from .columns import find_column
from .factors import MAX_COEFFICIENTS, Factor, expression

# A term is a product of factors, and the intercept is the product of none.
Term = tuple[Factor, ...]

LETTER = r"""[^\s~+\-*/:^|&()\[\]{},;=<>!%@"`]"""
PIECE = re.compile(
    rf"""(?P<name>`[^`]+`)
    |(?P<literal>r?"(?:\\.|[^"\\])*"|r?'(?:\\.|[^'\\])*'
        |(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!{LETTER}))
    |(?P<word>(?![.']){LETTER}+)
    |(?P<attribute>\.[^\W\d][\w.]*)
    |\*\*|\|\||\s+|.""",
    re.VERBOSE,
)
SYNTAX = {"and", "or", "not", "in", "is", "if", "else", "True", "False", "None"}
OWN_BRACKETS = "Add each grouping term in brackets of its own: y ~ x + (1 + x | id)."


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
    return _Parser(formula, data, trials).parse()


def term_name(term: Term) -> str:
    """Name a term as the summary does."""
    return ":".join(factor.name for factor in term) or "Intercept"


def factors_in(terms: Iterable[Term]) -> list[Factor]:
    """List each factor once."""
    return list(dict.fromkeys(factor for term in terms for factor in term))


def _distinct(terms: Iterable[Term]) -> list[Term]:
    """Drop repeats, such as b:a after a:b, and stop early if the terms multiply out of hand."""
    found: dict[frozenset, Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
        if len(found) > 2 * MAX_COEFFICIENTS:
            raise ValueError(
                f"The formula has over {len(found) - 1} terms. The limit is {MAX_COEFFICIENTS} "
                "coefficients. Name the predictors and interactions that matter."
            )
    return list(found.values())


def _interact(left: list[Term], right: list[Term]) -> list[Term]:
    return _distinct(a + b for a, b in product(left, right))


class _Parser:
    """Recursive descent through the operators, from the loosest to the tightest: + -, *, :, **."""

    def __init__(self, formula: str, data: pd.DataFrame, trials: str | None) -> None:
        self.formula, self.data, self.trials = formula, data, trials
        self.header = set(data.columns)
        odd = [c for c in data.columns if isinstance(c, str) and re.search(r"\w\W|\W\w", c.strip())]
        bare = [c for c in odd if c in re.sub("`[^`]*`", "", formula) and re.search(r"[^\d.]", c)]
        name = max((c for c in bare if not re.fullmatch(f"{LETTER}+", c)), key=len, default="")
        self.hint = name and f"Write the column {name!r} between backticks: `{name}`."
        self.tokens: list[Factor | str] = []
        self.position = 0
        self.groups: list[GroupTerm] = []

    def refuse(self, problem: str, advice: str = "") -> NoReturn:
        raise ValueError(f"{problem} {self.hint or advice}".strip()) from None

    def unreadable(self, reason: str) -> NoReturn:
        self.refuse(f"Cannot read the formula {self.formula!r}: {reason}.")

    def no_arithmetic(self, advice: str) -> NoReturn:
        self.refuse("Outside I(), a formula does no arithmetic.", advice)

    def find(self, name: str) -> str:
        return find_column(self.data, name, self.hint)

    def scan(self) -> list[Factor | str]:
        """Cut the text into factors, numbers and operators."""
        # Each token is a list of pieces. A call takes in all up to its closing bracket.
        tokens: list[list[re.Match]] = []
        depth, joins = 0, False
        for piece in PIECE.finditer(self.formula):
            text = piece[0]
            if depth or (joins and (text in "([" or piece["attribute"])):
                tokens[-1].append(piece)
                depth += (text in "([{") - (text in ")]}")
                joins = True
            elif text.isspace():
                joins = False
            else:
                tokens.append([piece])
                depth, joins = int(text == "{"), piece.lastgroup in ("name", "word")
        texts = [token[0][0] for token in tokens]
        if texts.count("~") != 1 or "~" in (texts[0], texts[-1]):
            self.refuse(f"A formula has the form 'response ~ terms', unlike {self.formula!r}.")
        if "%" in texts:
            self.no_arithmetic("For b nested in a, write a + a:b.")
        return [self.token(pieces) for pieces in tokens]

    def token(self, pieces: list[re.Match]) -> Factor | str:
        first = pieces[0]
        if len(pieces) == 1:
            if first.lastgroup not in ("name", "word"):
                return first[0]
            return Factor(first[0].strip("`"), "_0", (self.find(first[0].strip("`")),))
        quoted: list[str] = []
        source = ""
        for piece in pieces[1:-1] if first[0] == "{" and pieces[-1][0] == "}" else pieces:
            name = piece["name"] or (piece["word"] and self.unsafe_name(piece))
            if name:
                source += f"_q{len(quoted)}_"
                quoted.append(name)
            source += piece[0].removeprefix(name or "").replace("\n", " ")
        try:
            return expression(source, quoted, self.find, self.header)
        except SyntaxError as error:
            self.unreadable(error.msg)

    def unsafe_name(self, word: re.Match) -> str:
        """Return the start of a word such as ``m².abs``, if it is a name that Python would spoil."""
        called = self.formula.startswith("(", word.end())
        name = word[0].rpartition(".")[0] if called and "." in word[0] else word[0]
        while "." in name and name.casefold() not in {str(c).casefold() for c in self.header}:
            name = name.rpartition(".")[0]
        safe = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        return "" if safe or name in SYNTAX else name

    def peek(self) -> Factor | str:
        return self.tokens[self.position] if self.position < len(self.tokens) else ""

    def take(self, *symbols: str) -> str:
        """Step over the next token and return it, if it is one of `symbols`."""
        token = self.peek()
        if isinstance(token, str) and token in symbols:
            self.position += 1
            return token
        return ""

    def text(self, start: int, end: int) -> str:
        return "".join(t if isinstance(t, str) else t.name for t in self.tokens[start:end])

    def parse(self) -> Formula:
        self.tokens = self.scan()
        response = self.tokens[0]
        if self.tokens[1] != "~" or not isinstance(response, Factor):
            advice = "Put arithmetic inside I(), as in I(a - b) ~ x."
            self.refuse("Exactly one response must stand before the ~.", advice)
        self.position = 2
        terms = self.sum(outermost=True)
        if self.peek() in ("|", "||"):
            self.refuse(OWN_BRACKETS)
        if self.peek():
            self.unreadable(f"{self.text(self.position, self.position + 1)!r} is out of place")
        offsets = [term[0] for term in terms if len(term) == 1 and term[0].is_offset]
        fixed = [term for term in terms if len(term) != 1 or not term[0].is_offset]
        varying = [term for group in self.groups for term in group.varying]
        if any(factor.is_offset for factor in (response, *factors_in(fixed + varying))):
            self.refuse("Add an offset as a term of its own: y ~ x + offset(np.log(exposure)).")
        if not fixed:
            self.refuse("The formula has no fixed terms. Keep the intercept, as in 'y ~ 1'.")
        return Formula(response, fixed, offsets, self.groups)

    def sum(self, outermost: bool = False, varying: bool = False) -> list[Term]:
        """Read terms joined by + and -. The fixed and the varying ones start with an intercept."""
        has_intercept = outermost or varying
        terms: list[Term] = [()] if has_intercept else []
        sign = self.take("+", "-") or "+"
        while sign:
            if sign == "+" and self.take("-"):
                sign = "-"
            if outermost and sign == "+" and self.at_group_term():
                self.group_term()
            elif has_intercept and self.take("0"):
                terms = [term for term in terms if term] if sign == "+" else _distinct([(), *terms])
            elif sign == "+":
                terms = _distinct(terms + self.product())
            else:
                dropped = self.product()
                gone = {frozenset(term) for term in dropped}
                kept = [term for term in terms if frozenset(term) not in gone]
                if (
                    kept == terms
                    and "." not in self.tokens
                    and not (has_intercept and () in dropped)
                ):
                    problem = f"The - before {term_name(dropped[0])!r} only leaves that term out."
                    self.refuse(problem, "For a difference, write I(a - b).")
                terms = kept
            sign = self.take("+", "-")
        return sorted(terms, key=len) if has_intercept else terms

    def product(self, sign: str = "*") -> list[Term]:
        """Read ``a * b`` or, one level down, ``a:b``."""
        terms: list[Term] = []
        before = ""
        while not before or self.take(sign):
            start = self.position
            more = self.product(":") if sign == "*" else self.power()
            text = self.text(start, self.position)
            if before and text == before and len(more) == 1:
                self.no_arithmetic(f"For a square, write I({text}**2).")
            if before and "1" in (before, text):
                self.no_arithmetic(f"For a multiple, write I({before} * {text}).")
            both = _interact(terms, more) if before else more
            terms, before = _distinct(terms + more + both) if sign == "*" else both, text
        if self.peek() == "/":
            self.no_arithmetic("For a ratio, write I(a / b); for b nested in a, write a + a:b.")
        return terms

    def power(self) -> list[Term]:
        start = self.position
        base = terms = self.atom()
        if self.take("**", "^"):
            order = self.text(self.position, self.position + 1)
            # (a + b)**2 is the usual way to ask for interactions, so it stands.
            if len(factors_in(base)) < 2 or not order.isdecimal() or not int(order):
                written = self.text(start, self.position - 1)
                self.no_arithmetic(f"For a power, write I({written}**{order}).")
            self.position += 1
            for _ in range(min(int(order), len(base)) - 1):
                terms = _interact(terms, base)
        return terms

    def atom(self) -> list[Term]:
        token = self.peek()
        self.position += 1
        if isinstance(token, Factor):
            return [(token,)]
        if token == "1":
            return [()]
        if token == ".":
            return self.other_columns()
        if token == "(":
            terms = self.sum()
            if self.peek() in ("|", "||"):
                self.refuse(OWN_BRACKETS)
            if not self.take(")"):
                self.unreadable("a bracket is not closed")
            return terms
        if token[:1].isdigit():
            self.no_arithmetic("For a multiple, write I(2 * x); for a shift, I(x + 2).")
        self.unreadable(f"{token!r} is out of place" if token else "it ends too soon")

    def other_columns(self) -> list[Term]:
        """Expand ``.`` to the columns that are no response, trials, offset or group."""
        taken, after_bar = {self.trials}, False
        for i, token in enumerate(self.tokens):
            after_bar = token in ("|", "||") or (after_bar and token != ")")
            if isinstance(token, Factor) and (i == 0 or after_bar or token.is_offset):
                taken.update(token.columns)
        others = (column for column in self.data.columns if column not in taken)
        return _distinct((Factor(str(c), "_0", (self.find(c),)),) for c in others)

    def at_group_term(self) -> bool:
        """Tell whether a bracket opens here that holds a bar."""
        depth = 0
        for token in self.tokens[self.position :]:
            depth += (token == "(") - (token == ")")
            if depth <= 0 or token in ("|", "||"):
                break
        return depth == 1

    def group_term(self) -> None:
        """Read ``(varying | a/b:c)``, which stands for one term by a and one by a:b:c."""
        self.take("(")
        varying = self.sum(varying=True)
        bar = self.take("|", "||")
        by: Term = ()
        sign = bar
        while sign:
            column = self.peek()
            if not isinstance(column, Factor) or column.code != "_0":
                break
            self.position += 1
            by, sign = (*by, column), self.take(":", "/")
            if sign != ":":
                self.groups.append(GroupTerm(varying, by, correlated=bar == "|"))
        if sign or not bar or not self.take(")"):
            advice = "For crossed groups, write (1 | a) + (1 | b)."
            self.refuse("Columns must follow the |, as in (1 | id) or (1 | school/class).", advice)
        if self.peek() not in ("", "+", "-"):
            self.refuse(OWN_BRACKETS)
        if not varying:
            self.refuse(f"The grouping term has no effects. Write (1 | {term_name(by)}).")
