"""Split a formula into its parts, and refuse spellings that would fit another model."""

import ast
import builtins
import re
from dataclasses import dataclass

import numpy as np
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.types import Factor, Token
from formulaic.transforms import TRANSFORMS
from formulaic.utils.code import sanitize_variable_names

# formulaic lacks sqrt, and its exp10 raises x to the tenth power.
FUNCTIONS = {**TRANSFORMS, "sqrt": np.sqrt, "exp10": lambda x: 10**x}
NOT_COLUMNS = ("np", "contr", "int", "float", "str", "bool", "Treatment", "Sum", "Poly", "Helmert")
ELSEWHERE = "Write such a model in PyMC, or try Bambi."


@dataclass(frozen=True)
class Parts:
    """The pieces of ``response ~ fixed + (varying | group)``, and the columns that they read.

    `declared` holds the columns written as ``C(x)`` or ``I(x)``: their type is not questioned.
    """

    response: Factor
    fixed: SimpleFormula
    varying: SimpleFormula | None
    group: str | None
    predictors: tuple[str, ...]
    declared: frozenset[str]


def parse(formula: str, columns: list[str]) -> Parts:
    """Split `formula`, and refuse spellings that would fit another model than they suggest.

    Examples
    --------
    >>> parts = parse("weight ~ week + (1 + week | id)", ["id", "week", "weight"])
    >>> parts.fixed, parts.varying, parts.group
    (1 + week, 1 + week, 'id')
    """
    if not isinstance(formula, str):
        raise TypeError(f"formula must be text such as 'y ~ x', not {type(formula).__name__}")
    try:
        return _parse(formula, columns)
    except (FormulaicError, SyntaxError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else str(error).splitlines()[0]
        hint = backtick_hint(formula, columns)
        raise ValueError(f"Cannot read the formula {formula!r}: {reason} {hint}".strip()) from None


def backtick_hint(formula: str, columns: list[str]) -> str:
    """Advise backticks, if the formula spells out a column that needs them."""
    for name in sorted(columns, key=len, reverse=True):
        odd = not name.isidentifier() and name == name.strip() and any(map(str.isalpha, name))
        if odd and name in formula and f"`{name}`" not in formula:
            return f"Write the column {name!r} between backticks: `{name}`."
    return ""


def columns_in(factor: Factor) -> list[str]:
    """Name the columns that one factor, such as ``x`` or ``np.log(x / z)``, reads."""
    if factor.eval_method is not Factor.EvalMethod.PYTHON:
        return [factor.expr] if factor.eval_method is Factor.EvalMethod.LOOKUP else []
    quoted: dict[str, str] = {}
    nodes = list(ast.walk(ast.parse(sanitize_variable_names(factor.expr, {}, quoted))))
    calls = {node.func for node in nodes if isinstance(node, ast.Call)}
    if any(isinstance(node, ast.BitXor) for node in nodes):
        raise ValueError(f"In Python ^ is not a power. Write {factor.expr.replace('^', '**')}.")
    names = []
    for node in nodes:
        if not isinstance(node, ast.Name):
            continue
        if node not in calls:
            if node.id not in NOT_COLUMNS:
                names.append(quoted.get(node.id, node.id))
        elif node.id == "Q" or not (node.id in FUNCTIONS or hasattr(builtins, node.id)):
            raise ValueError(
                f"{factor.expr} calls {node.id}(), which formulas do not know. They know C() for "
                "categories, I() for arithmetic, center(), scale(), poly(), bs(), cr(), and "
                "NumPy's functions, as in np.log(). A column's name can stand between backticks."
            )
    return names


def factors_in(*formulas: SimpleFormula | None) -> list[Factor]:
    """List each factor once, leaving out the intercept."""
    factors = (factor for terms in formulas for term in terms or () for factor in term.factors)
    return [f for f in dict.fromkeys(factors) if f.eval_method is not Factor.EvalMethod.LITERAL]


def _parse(formula: str, columns: list[str]) -> Parts:
    tokens = [piece for token in tokenize(formula) for piece in _spell(token)]
    if tokens.count("~") != 1 or tokens[0] == "~" or tokens[-1] == "~":
        raise ValueError(f"A formula has the form 'response ~ terms', unlike {formula!r}.")
    left, right = tokens[: tokens.index("~")], tokens[tokens.index("~") + 1 :]
    hint = backtick_hint(formula, columns)
    responses = factors_in(_terms(left, [], hint)) if len(left) == 1 else []
    if not responses:
        advice = hint or "Put arithmetic inside I(), as in I(a - b) ~ x."
        raise ValueError(f"Exactly one response must stand before the ~. {advice}")
    right, inside, group = _cut_group(right, hint)
    others = [name for name in columns if name not in (*columns_in(responses[0]), group)]
    fixed = _terms(right, others, hint)
    varying = None if group is None else _terms(inside, others, hint)
    factors = factors_in(fixed, varying)
    declared = {
        name
        for factor in (*responses, *factors)
        for name in columns_in(factor)
        if factor.expr.replace("`", "").startswith((f"C({name})", f"C({name},", f"I({name})"))
    }
    predictors = tuple(dict.fromkeys(name for factor in factors for name in columns_in(factor)))
    for factor in (*responses, *factors):
        for name in set(FUNCTIONS) & {*predictors, *columns_in(responses[0]), group}:
            if re.search(rf"(?<![\w.]){name}\(", factor.expr) and name in columns:
                raise ValueError(f"The column {name!r} clashes with {name}(). Rename the column.")
    return Parts(responses[0], fixed, varying, group, predictors, frozenset(declared))


def _spell(token: Token) -> list[str]:
    """Write a token out again, quoted, so that a column's name is never taken for an operator."""
    if token.kind is Token.Kind.OPERATOR:
        # The tokenizer joins neighbouring operators, as in "~ -1".
        return [*token.token.replace("**", "^")] if token.token != "in" else ["/"]
    if token.kind is Token.Kind.NAME and not token.token.isidentifier():
        return [f"`{token}`"]
    if token.kind is Token.Kind.PYTHON and token.source and token.source_start is not None:
        return [f"{{{token}}}" if token.source[token.source_start] == "{" else token.token]
    return [token.token]


def _opening(tokens: list[str], position: int) -> int | None:
    """Find the bracket that is still open at `position`."""
    depth = 0
    for index in reversed(range(position)):
        depth += (tokens[index] == ")") - (tokens[index] == "(")
        if depth < 0:
            return index
    return None


def _cut_group(tokens: list[str], hint: str) -> tuple[list[str], list[str], str | None]:
    """Return the fixed terms, the varying terms and the group's column."""
    if "|" not in tokens:
        return tokens, [], None
    bar = tokens.index("|")
    if tokens[bar + 1 : bar + 2] == ["|"]:
        raise ValueError(f"Uncorrelated group effects (||) are not supported. {ELSEWHERE}")
    if tokens.count("|") > 1:
        raise ValueError(f"Only one grouping term is supported. {ELSEWHERE}")
    start = _opening(tokens, bar)
    if start is not None and (tokens[bar + 2 : bar + 3] != [")"] or tokens[bar + 1][-1] in ")}"):
        advice = hint or f"Nested and crossed groups are not supported. {ELSEWHERE}"
        raise ValueError(f"The name of one column must follow the |, as in (1 | id). {advice}")
    before, after = tokens[:start], tokens[bar + 3 :]
    added = before[-1:] in ([], ["+"]) and after[:1] in ([], ["+"], ["-"])
    if start is None or start + 1 == bar or not added or _opening(tokens, start) is not None:
        raise ValueError("Add the grouping term in brackets of its own: y ~ x + (1 + x | id).")
    return before[:-1] + after, tokens[start + 1 : bar], tokens[bar + 1].strip("`")


def _is_variable(token: str) -> bool:
    return token[0] in "`{_" or token[0].isalpha()


def _terms(tokens: list[str], available: list[str], hint: str) -> SimpleFormula:
    """Parse a sum of terms. In formulas, arithmetic signs mean something else, or nothing."""
    for i in range(1, len(tokens) - 1):
        a, sign, b = tokens[i - 1 : i + 2]
        base = tokens[_opening(tokens, i - 1) : i] if a == ")" else [a]
        advice = ""
        # (a + b)**2 is the usual way to ask for interactions, so it stands.
        if sign == "^" and "." not in base and len(set(filter(_is_variable, base))) < 2:
            advice = f"For a power, write I({''.join(base)}**{b})."
        elif sign in ("*", ":") and a == b != ".":
            advice = f"For a square, write I({a}**2)."
        elif sign in ("*", ":") and (a[0].isdigit() or b[0].isdigit()):
            advice = f"For a multiple, write I({a} * {b})."
        elif sign == "/":
            advice = "For a ratio, write I(a / b); for b nested in a, write a + a:b."
        if advice:
            raise ValueError(f"Outside I(), a formula does no arithmetic. {hint or advice}")
    text = " ".join(tokens).replace("`.`", ".") or "1"
    context = {"__formulaic_variables_available__": available}
    terms = Formula(text, _context=context)
    if not isinstance(terms, SimpleFormula):
        raise ValueError(f"Cannot read {text!r} as a sum of terms.")
    if "-" in tokens:
        every = factors_in(Formula(text.replace(" - ", " + "), _context=context))
        lost = [f.expr for f in every if f not in factors_in(terms)]
        if lost and not ("." in tokens and set(lost) <= set(available)):
            advice = hint or "For a difference, write I(a - b)."
            raise ValueError(f"The - before {lost[0]!r} only leaves that term out. {advice}")
    return terms
