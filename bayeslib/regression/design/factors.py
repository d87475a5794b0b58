"""One factor of a formula, such as ``x`` or ``np.log(x / z)``: what it reads, and its values.

Every column gets an alias before Python sees it, so that no name can clash with another, with a
keyword or with a function.
"""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS

from .labels import as_labels, codes_among, is_labels

MAX_COEFFICIENTS = 150
BASES = ("poly", "bs", "cr", "cs", "cc")
REMEMBERING = ("center", "scale", "standardize", *BASES)
CONTRASTS = ("Treatment", "Sum", "Poly", "Helmert", "Diff")
UFUNCS = ("log", "log2", "log10", "log1p", "exp", "exp2", "sqrt")
ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)
BUILTINS = {f.__name__: f for f in (abs, round, pow, min, max, sum, len, range, list, dict)}
TYPES = {kind.__name__: kind for kind in (int, float, str, bool)}


@dataclass(frozen=True)
class Categories:
    """A factor's values as labels, with the contrasts and the order of levels that C() gave."""

    values: pd.Categorical
    contrasts: Any = None


@dataclass(frozen=True)
class Numbers:
    """A factor's values as columns, by the suffix of each one's name."""

    columns: dict[str, np.ndarray]
    spans_intercept: bool = False


def _categories(values: Any, contrasts: Any = None, *, levels: Iterable | None = None) -> Any:
    """Be a formula's C(). A single label in place of contrasts is the reference level."""
    labels = as_labels(pd.Series(values))
    if levels is not None:
        known = pd.Index(levels)
        labels = pd.Categorical.from_codes(codes_among("the column", labels, known), known)
    if np.isscalar(contrasts):
        contrasts = TRANSFORMS["Treatment"](contrasts)
    elif isinstance(contrasts, dict | list | np.ndarray):
        contrasts = TRANSFORMS["contr"].custom(contrasts)
    return Categories(labels, contrasts() if callable(contrasts) else contrasts)


def _number(value: Any) -> Any:
    """Prepare a value for arithmetic, in which True + True is 2, and not True."""
    if isinstance(value, pd.Series) and is_labels(value):
        value = value.astype(object).infer_objects()
    return value.astype(float) if getattr(value, "dtype", np.dtype(float)).kind in "biu" else value


def _limited(basis: Callable) -> Callable:
    """Make a spline or polynomial refuse too many columns before it computes any."""
    signature = inspect.signature(basis)

    def limited(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        size = max(given.get("df") or 0, given.get("degree", 0), np.size(given.get("knots")))
        if size > MAX_COEFFICIENTS:
            raise ValueError(
                f"it needs at least {size:,} coefficients. The limit is {MAX_COEFFICIENTS}. "
                "A lower df or degree, such as 5, follows most curves."
            )
        return basis(*args, **kwargs)

    return limited


FUNCTIONS = {
    **{name: TRANSFORMS[name] for name in ("np", "contr", "I", *REMEMBERING, *CONTRASTS)},
    **{name: _limited(TRANSFORMS[name]) for name in BASES},
    **{name: getattr(np, name) for name in UFUNCS},
    **BUILTINS,
    **TYPES,
    "exp10": lambda x: 10.0**x,
    "offset": TRANSFORMS["I"],
    "C": _categories,
    "_number": _number,
}


@dataclass(frozen=True)
class Factor:
    """A factor. In its `code`, ``_0`` stands for the first of its `columns`, and so on.

    Transforms such as center() keep in `memory` what they took from the first rows they saw.
    """

    name: str
    code: str
    columns: tuple[str, ...]
    memory: defaultdict = field(default_factory=lambda: defaultdict(dict), compare=False)

    @property
    def is_offset(self) -> bool:
        return self.code.startswith("offset(")

    @property
    def declares_categories(self) -> bool:
        """Whether this is C() of a plain column."""
        return self.code.startswith(("C(_0)", "C(_0,"))

    def takes_as_number(self, column: str) -> bool:
        """Whether `column` stands bare or enters arithmetic, unlike in C(x) or ``x == 'a'``."""
        alias = f"_{self.columns.index(column)}" if column in self.columns else "none"
        return self.code == alias or f"_number({alias})" in self.code

    def compute(self, frame: pd.DataFrame) -> Any:
        """Run the code on the rows of `frame`, and return whatever it gives."""
        scope = {f"_{i}": frame[column] for i, column in enumerate(self.columns)}
        if self.code == "_0":
            return scope["_0"]
        try:
            with np.errstate(all="ignore"):
                return eval(self.code, {**FUNCTIONS, **scope, "_memory": self.memory})
        except Exception as error:  # the expression is the user's, and may raise anything
            raise ValueError(f"Cannot compute {self.name}: {error}") from error

    def evaluate(self, frame: pd.DataFrame) -> Numbers | Categories:
        """Compute the factor as finite numbers or as labels, one for each row."""
        values = self._classify(self.compute(frame))
        columns = [values.values] if isinstance(values, Categories) else values.columns.values()
        for column in columns:
            if column.shape != (len(frame),):
                raise ValueError(f"{self.name} must give one value for each row.")
            bad = column.isna() if isinstance(values, Categories) else ~np.isfinite(column)
            if bad.any():
                rows = frame.index[bad]
                inputs = ", ".join(f"{c} = {frame.at[rows[0], c]}" for c in self.columns)
                raise ValueError(
                    f"{self.name!r} is infinite or undefined in {len(rows):,} of the rows, first "
                    f"in row {rows[0]} (counting from 0), where {inputs}. Correct or remove those "
                    "rows, or change the term."
                )
        return values

    def _classify(self, values: Any) -> Numbers | Categories:
        # formulaic's transforms wrap their values, to say more about them.
        about = getattr(values, "__formulaic_metadata__", None)
        values = getattr(values, "__wrapped__", values)
        if isinstance(values, Categories):
            return values
        if np.ndim(values) == 2:
            names = (about and about.column_names) or range(np.shape(values)[1])
            values = dict(zip(names, np.asarray(values, dtype=float).T, strict=True))
        if isinstance(values, dict):
            columns = {f"[{key}]": np.asarray(column) for key, column in values.items()}
            return Numbers(columns, bool(about and about.spans_intercept))
        column = values if isinstance(values, pd.Series) else pd.Series(np.atleast_1d(values))
        if self.code != "_0" and column.dtype.kind == "O":
            # Numbers that an expression makes of labels, as by g.map(...), are numbers.
            inferred = column.astype(object).infer_objects()
            column = column if inferred.dtype.kind == "O" else inferred
        if column.dtype.kind in "fiub":
            return Numbers({"": column.to_numpy(bool if column.dtype == bool else float)})
        if is_labels(column) or pd.api.types.infer_dtype(column) == "string":
            return Categories(as_labels(column))
        raise ValueError(
            f"{self.name!r} holds dates or other values that are not numbers. Turn them into "
            "numbers, such as the days since the first, or ask for categories with C()."
        )

    def is_row_by_row(self, frame: pd.DataFrame, values: Numbers | Categories) -> bool:
        """Tell whether the factor's `values` are free of the other rows, unlike x - x.mean().

        Such a factor gives itself away when a row with an extreme input or result stands alone.
        """
        if self.code == "_0" or self.declares_categories:
            return True
        results = [values.values] if isinstance(values, Categories) else values.columns.values()
        arrays = [next(iter(results)), *(frame[column].array for column in self.columns)]
        ranks = [getattr(array, "codes", array) for array in arrays]
        for row in {int(row) for rank in ranks for row in (rank.argmin(), rank.argmax())}:
            try:
                alone = self.evaluate(frame.iloc[row : row + 1])
            except ValueError:
                return False
            parts = [alone.values] if isinstance(alone, Categories) else alone.columns.values()
            for part, whole in zip(parts, results, strict=False):
                noise = 1e-9 * np.abs(whole).max() if whole.dtype == float else None
                if part[0] != whole[row] and (noise is None or abs(part[0] - whole[row]) > noise):
                    return False
        return True


def expression(source: str, quoted: list[str], find: Callable, header: Collection) -> Factor:
    """Make a factor of Python `source`, in which ``_q0_`` stands for ``quoted[0]``, and so on."""

    def as_written(text: str) -> str:
        return re.sub(r"\b_q(\d+)_\b", lambda match: quoted[int(match[1])], text)

    tree = ast.parse(source.strip(), mode="eval")
    name = as_written(ast.unparse(tree))
    if any(isinstance(node, ast.BitXor) for node in ast.walk(tree)):
        raise ValueError(f"In Python ^ is not a power. Write {name.replace('^', '**')}.")
    rewriter = _Rewriter(name, lambda word: find(as_written(word).strip("`")), header)
    return Factor(name, ast.unparse(rewriter.visit(tree)), tuple(rewriter.columns))


class _Rewriter(ast.NodeTransformer):
    """Alias the columns, make numbers of what enters arithmetic, and give transforms a memory."""

    def __init__(self, name: str, find: Callable[[str], str], header: Collection) -> None:
        self.name, self.find, self.header = name, find, header
        self.columns: dict[str, str] = {}
        self.memories = 0

    def number(self, node: ast.expr) -> ast.expr:
        return ast.Call(ast.Name("_number"), [node], [])

    def visit_Name(self, node: ast.Name) -> ast.Name:
        if node.id in TYPES and node.id not in self.header:
            return node
        return ast.Name(self.columns.setdefault(self.find(node.id), f"_{len(self.columns)}"))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return node if ast.unparse(node.value) in ("np", "contr") else self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ARITHMETIC):
            node.left, node.right = self.number(node.left), self.number(node.right)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.USub):
            node.operand = self.number(node.operand)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        called = ast.unparse(node.func)
        if not isinstance(node.func, ast.Name):
            node.func = self.visit(node.func)
        elif called not in FUNCTIONS:
            raise ValueError(
                f"{self.name} calls a function that formulas do not know. They know C() for "
                "categories, I() for arithmetic, offset(), center(), scale(), poly(), bs(), cr(), "
                "and NumPy's functions, as in np.log(). A column's name can stand between "
                "backticks, and the trials of a binomial go in trials=."
            )

        def option(value: ast.expr) -> ast.expr:
            is_contrast = called == "C" and ast.unparse(value) in CONTRASTS
            return value if is_contrast else self.visit(value)

        node.args = [*map(self.visit, node.args[:1]), *map(option, node.args[1:])]
        node.keywords = [ast.keyword(given.arg, option(given.value)) for given in node.keywords]
        is_ufunc = isinstance(getattr(np, called.removeprefix("np."), None), np.ufunc)
        if called in REMEMBERING or (is_ufunc and not re.search("logical|bitwise|invert", called)):
            node.args = [self.number(argument) for argument in node.args]
        if called in REMEMBERING:
            self.memories += 1
            memory = ast.Subscript(ast.Name("_memory"), ast.Constant(self.memories))
            node.keywords.append(ast.keyword("_state", memory))
        return node
