"""Read a formula, and turn its terms into columns in the same way for fitting and predicting."""

import ast
import builtins
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from formulaic import Formula, ModelSpec, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser.algos.tokenize import tokenize
from formulaic.parser.types import Factor, Token
from formulaic.transforms import TRANSFORMS
from formulaic.utils.code import sanitize_variable_names
from formulaic.utils.stateful_transforms import stateful_eval

from .columns import as_labels, is_labels, listing

# formulaic lacks sqrt, and its exp10 raises x to the tenth power.
FUNCTIONS = {**TRANSFORMS, "sqrt": np.sqrt, "exp10": lambda x: 10**x}
NOT_COLUMNS = ("np", "contr", "int", "float", "str", "bool", "Treatment", "Sum", "Poly", "Helmert")
ELSEWHERE = "Write such a model in PyMC, or try Bambi."
# formulaic holds several copies of what it encodes, so it is given this many cells at a time.
CHUNK_CELLS = 500_000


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


@dataclass(frozen=True)
class Encoder:
    """Terms, with the categories, means and knots that they took from the fitted rows."""

    spec: ModelSpec
    levels: dict[str, pd.Index]

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """Check new rows and return their matrix."""
        for factor in factors_in(self.spec.formula) if len(frame) else ():
            values = evaluate(factor, frame, self.spec.transform_state)
            if factor.expr in self.levels:
                _require_known(factor.expr, values, self.levels[factor.expr])
        return _fill(np.empty((len(frame), len(self.spec.column_names))), self.spec, frame, 0)


def learn(
    terms: SimpleFormula, frame: pd.DataFrame, limit: int, too_many: str
) -> tuple[Encoder, np.ndarray]:
    """Return an encoder and the matrix of `frame`, unless that has more than `limit` columns."""
    state: dict[str, Any] = {}
    levels, widths = {}, {}
    for factor in factors_in(terms):
        values = evaluate(factor, frame, state)
        if factor.eval_method is Factor.EvalMethod.PYTHON:
            _require_row_by_row(factor, frame, state, values)
        if isinstance(values, pd.Categorical):
            levels[factor.expr] = values.categories
            if len(values.categories) == 1:
                only = listing(values.categories)
                raise ValueError(f"{factor.expr!r} is constant: it is {only} in every row used.")
        widths[factor.expr] = (
            len(levels[factor.expr]) - 1 if factor.expr in levels else values.size // len(frame)
        )
    # At least this many columns for each term; formulaic gives the exact count below.
    sizes = {str(term): math.prod(widths.get(f.expr, 1) for f in term.factors) for term in terms}
    count = sum(sizes.values())
    if count <= limit:
        known = {
            name: (Factor.Kind.CATEGORICAL, {"categories": list(levels[name])}) for name in levels
        }
        spec = ModelSpec(
            terms, output="numpy", na_action="ignore", transform_state=state, encoder_state=known
        )
        first = spec.get_model_matrix(frame.iloc[:1000], context=CONTEXT)
        count = first.shape[1]
    if count > limit:
        widest = max(sizes, key=sizes.__getitem__)
        cause = f", most for {widest!r}" if sizes[widest] > count / 2 else ""
        raise ValueError(f"The terms need at least {count:,} coefficients{cause}. {too_many}")
    matrix = np.empty((len(frame), count))
    matrix[: len(first)] = first
    return Encoder(first.model_spec, levels), _fill(matrix, first.model_spec, frame, len(first))


def evaluate(
    factor: Factor, frame: pd.DataFrame, state: dict[str, Any]
) -> np.ndarray | pd.Categorical:
    """Compute one factor, as finite numbers or as labels. Its transforms remember in `state`."""
    name = factor.expr
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        values = frame[name]
        if is_labels(values):
            return values.array
    else:
        try:
            with np.errstate(all="ignore"):
                scope = {**CONTEXT, **{column: frame[column] for column in columns_in(factor)}}
                values = stateful_eval(name, scope, None, state, None)
        except Exception as error:  # the expression is the user's, and may raise anything
            raise ValueError(f"Cannot compute {name}: {error}") from error
    metadata = getattr(values, "__formulaic_metadata__", None)
    values = getattr(values, "__wrapped__", values)
    if isinstance(values, dict):
        values = np.column_stack(list(values.values()))
    if np.shape(values)[:1] != (len(frame),):
        raise ValueError(f"{name} must give one value for each row.")
    text = isinstance(values, pd.Series) and values.dtype.kind == "O"
    if text or (metadata and metadata.kind is Factor.Kind.CATEGORICAL):
        values = as_labels(pd.Series(values))
        bad = values.isna()
    else:
        values = np.asarray(values)
        if values.dtype.kind not in "fiub":
            raise ValueError(
                f"{name!r} holds dates or other values that are not numbers. Turn them into "
                "numbers, such as the days since the first, or ask for categories with C()."
            )
        bad = ~np.isfinite(values)
    if bad.any():
        rows = frame.index[bad.reshape(len(frame), -1).any(axis=1)]
        inputs = ", ".join(f"{c} = {frame.at[rows[0], c]}" for c in columns_in(factor))
        raise ValueError(
            f"{name!r} is infinite or undefined in {len(rows):,} of the rows, first in row "
            f"{rows[0]} (counting from 0), where {inputs}. Correct or remove those rows, or "
            "change the term."
        )
    return values


def _categories(values: Any, *args: Any, levels: Iterable[Any] | None = None, **kwargs: Any) -> Any:
    """Be formulaic's C(), but refuse a value outside `levels`, which it takes for the baseline."""
    if levels is not None:
        _require_known("the column", values, pd.Index(levels))
    return FUNCTIONS["C"](values, *args, levels=levels, **kwargs)


CONTEXT = {**FUNCTIONS, "C": _categories}


def _require_known(name: str, values: Any, levels: pd.Index) -> None:
    known = set(levels)
    if unseen := [value for value in pd.Series(values).unique() if value not in known]:
        raise ValueError(
            f"Unknown category in {name}: {listing(unseen)}. "
            f"The known ones are {listing(levels, 50)}."
        )


def _require_row_by_row(
    factor: Factor, frame: pd.DataFrame, state: dict[str, Any], values: np.ndarray | pd.Categorical
) -> None:
    """Refuse a factor such as ``I(x - x.mean())``, which new rows would compute differently.

    It gives itself away when a row with an extreme input or result is computed alone.
    """
    arrays = [values, *(frame[name].array for name in columns_in(factor))]
    ranks = [np.asarray(getattr(a, "codes", a)).reshape(len(frame), -1)[:, 0] for a in arrays]
    for row in {int(row) for rank in ranks for row in (rank.argmin(), rank.argmax())}:
        try:
            alone = evaluate(factor, frame.iloc[row : row + 1], state)
            if isinstance(values, pd.Categorical):
                same = alone[0] == values[row]
            else:
                noise = 1e-9 * float(np.abs(values).max())
                same = np.allclose(alone[0], values[row], rtol=0, atol=noise)
        except ValueError:
            same = False
        if not same:
            raise ValueError(
                f"{factor.expr} depends on the other rows, so it would mean something else in a "
                "prediction. Use center() or scale(), which remember the fitted data, or compute "
                "it as a column of its own first."
            )


def _fill(matrix: np.ndarray, spec: ModelSpec, frame: pd.DataFrame, start: int) -> np.ndarray:
    step = CHUNK_CELLS // matrix.shape[1]
    for row in range(start, len(frame), step):
        chunk = spec.get_model_matrix(frame.iloc[row : row + step], context=CONTEXT)
        matrix[row : row + step] = chunk.__wrapped__
    return matrix
