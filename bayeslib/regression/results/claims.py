"""Read a claim such as ``"a - b > 2"``."""

import ast
import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..design import listing
from ..model import CENTERED, Model

FORMS = "Write it like 'a > 0', 'a - b > 2', '-1 < a < 1', 'a != 0' or 'a = b'."
SIGNS = {"≠": "!=", "≤": "<=", "≥": ">=", "−": "-"}


@dataclass(frozen=True, eq=False)
class Claim:
    """That ``weights @ parameters`` lies between the bounds or, if not `inside`, that it doesn't.

    An equality has equal bounds, and may have several rows.
    """

    text: str
    names: list[str]
    weights: np.ndarray  # rows × names
    lower: np.ndarray
    upper: np.ndarray
    inside: bool

    @property
    def is_equality(self) -> bool:
        """Whether it is written with = or !=."""
        return bool(np.all(self.lower == self.upper))

    def in_words(self) -> tuple[str, str]:
        """Say its opposite, and then the claim."""
        subjects = [_sum_in_words(row, self.names) for row in self.weights]
        if self.is_equality:
            each = list(zip(subjects, self.lower, strict=True))
            inside = " and ".join(f"{subject} equals {x:z.10g}" for subject, x in each)
            outside = " or ".join(f"{subject} differs from {x:z.10g}" for subject, x in each)
        else:
            low, high = (f"{bound[0]:z.10g}" for bound in (self.lower, self.upper))
            words = f"between {low} and {high}", f"not between {low} and {high}"
            if np.isinf(self.upper[0]):
                words = f"above {low}", f"at most {low}"
            elif np.isinf(self.lower[0]):
                words = f"below {high}", f"at least {high}"
            inside, outside = (f"{subjects[0]} is {phrase}" for phrase in words)
        return (outside, inside) if self.inside else (inside, outside)


def parse_claim(text: str, model: Model) -> Claim:
    """Read a claim about the rows of a model's summary, or about its terms."""
    if not isinstance(text, str):
        raise TypeError(f"claim must be text such as 'a > 0', not {type(text).__name__}")
    design = model.design
    names = [*design.names, *[CENTERED] * design.has_intercept, *model.scale_priors]
    names += [name for group in model.groups for name in group.correlation_names]
    # A side of the comparison is a matrix: a row for each quantity, and a constant at the end.
    unit = np.eye(len(names) + 1)
    meanings = {term: unit[columns] for term, columns in design.terms.items()}
    meanings |= {name: unit[[k]] for k, name in enumerate(names)}
    signs, sides = _comparison(text, meanings)

    is_equality = signs <= {ast.Eq} or (signs == {ast.NotEq} and len(sides) == 2)
    first_named = next((side for side in sides if side[:, :-1].any()), sides[0])
    if signs <= {ast.Gt, ast.GtE}:
        sides.reverse()
    elif not (is_equality or signs <= {ast.Lt, ast.LtE}):
        raise ValueError(f"Cannot read the claim {text!r}. {FORMS}")
    if len({len(side) for side in sides} - {1}) > is_equality:
        raise ValueError(
            f"In {text!r} a term has several coefficients, which can only be tested together by "
            f"= or !=. Otherwise name one of {listing(design.names, 50)}."
        )
    gaps = np.vstack([above - below for below, above in pairwise(sides)])
    weights, lower = gaps[:, :-1], -gaps[:, -1]
    upper = lower.copy() if is_equality else np.full(1, np.inf)
    if not is_equality and len(gaps) > 1:
        if len(gaps) > 2 or weights.sum(axis=0).any() or lower[0] >= -lower[1]:
            raise ValueError(f"An interval needs a smaller and a larger number as ends. {FORMS}")
        weights, lower, upper = weights[:1], lower[:1], -lower[1:]
    if np.linalg.matrix_rank(weights) < len(weights) or not np.isfinite(gaps).all():
        raise ValueError(f"The claim {text!r} says nothing about a parameter. {FORMS}")

    used = np.flatnonzero(weights.any(axis=0))
    # A lone name gets a weight of 1. A sum is turned round so that it reads as it was written.
    divisor = 1 if np.any(weights[0] * first_named[0, :-1] > 0) else -1
    divisor = weights[0, used[0]] if len(used) == 1 else divisor
    lower, upper = np.sort([lower / divisor, upper / divisor], axis=0)
    chosen = [names[k] for k in used]
    return Claim(text, chosen, weights[:, used] / divisor, lower, upper, signs != {ast.NotEq})


def _comparison(text: str, meanings: dict[str, np.ndarray]) -> tuple[set[type], list[np.ndarray]]:
    """Return a comparison's signs and sides. Any name is first swapped for one Python can read."""
    spelled = sorted(meanings, key=len, reverse=True)

    def pattern(name: str) -> str:
        loose = r"\s*".join(re.escape(piece) for piece in re.findall(r"\w+|\S", name))
        bare = "" if re.fullmatch(r"[\d.]+", name) else rf"|(?<![\w.]){loose}(?![\w.\[])"
        return f"(`{re.escape(name)}`{bare})"

    code = re.sub("|".join(map(pattern, spelled)), lambda found: f" _{found.lastindex} ", text)
    code = re.sub(r"(?<![<>!=])=(?!=)", "==", code.translate(str.maketrans(SIGNS))).strip()
    aliases = {f"_{number}": meanings[name] for number, name in enumerate(spelled, 1)}
    one = np.eye(meanings[spelled[0]].shape[1])[-1:]

    def linear(node: ast.expr) -> np.ndarray:
        match node:
            case ast.Name(name) if name in aliases:
                return aliases[name]
            case ast.Constant(int(number) | float(number)):
                return number * one
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return linear(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                return linear(left) + linear(right) * (-1 if isinstance(sign, ast.Sub) else 1)
            case ast.BinOp(left, ast.Mult() | ast.Div() as sign, right):
                a, b = linear(left), linear(right)
                a_is_number, b_is_number = (not side[:, :-1].any() for side in (a, b))
                if isinstance(sign, ast.Mult) and (a_is_number or b_is_number):
                    return b * a[0, -1] if a_is_number else a * b[0, -1]
                if b_is_number and b[0, -1]:
                    return a / b[0, -1]
        raise SyntaxError

    try:
        tree = ast.parse(code, mode="eval").body
        if isinstance(tree, ast.Compare):
            return set(map(type, tree.ops)), [*map(linear, [tree.left, *tree.comparators])]
    except (SyntaxError, ValueError):
        pass
    raise ValueError(
        f"Cannot read the claim {text!r}: it must compare sums and multiples of these names: "
        f"{listing(meanings, 50)}. {FORMS}"
    )


def _sum_in_words(weights: np.ndarray, names: list[str]) -> str:
    parts = [
        f"{'+-'[int(weight < 0)]} {'' if abs(weight) == 1 else f'{abs(weight):.10g} × '}{name}"
        for weight, name in sorted(zip(weights, names, strict=True), key=lambda pair: pair[0] < 0)
        if weight
    ]
    return " ".join(parts).removeprefix("+ ")
