"""Turn the text of one factor into code.

Every column gets an alias before Python sees it, so that its name can clash with nothing.
"""

import ast
import builtins
import re

import numpy as np
import pandas as pd

from .columns import find_column
from .factors import CONTRASTS, FUNCTIONS, REMEMBERING, Factor

TYPES = ("int", "float", "str", "bool")
SYNTAX = ("and", "or", "not", "in", "is", "if", "else", "True", "False", "None")
LOGICAL = re.compile("logical|bitwise|invert")

LETTER = r"""[^\s~+\-*/:^|&()\[\]{},;=<>!%@"`]"""
PIECE = re.compile(
    rf"""(?P<text>r?"[^"]*"|r?'[^']*')
    |(?P<number>(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!{LETTER}))
    |(?P<name>`[^`]+`|(?![.']){LETTER}+)
    |(?P<attribute>\.[^\W\d][\w.]*)
    |\*\*|\|\||\s+|.""",
    re.VERBOSE,
)


def read_factor(text: str, data: pd.DataFrame, hint: str) -> Factor:
    """Make a factor of a column's name, a call, or an expression in braces."""
    if PIECE.fullmatch(text):
        return Factor(text.strip("`"), "_0", (find_column(data, text.strip("`"), hint),))
    written: dict[str, str] = {}

    def alias(piece: re.Match) -> str:
        name = _column_in(piece, data) if piece["name"] else ""
        return (name and written.setdefault(name, f"_{len(written)}")) + piece[0][len(name) :]

    source = PIECE.sub(alias, text)
    tree = ast.parse(f"({source[1:-1]})" if source[0] + source[-1] == "{}" else source, mode="eval")
    names = list(written)
    text_or_alias = re.compile(r"""("[^"]*"|'[^']*')|\b_(\d+)\b""")
    name = text_or_alias.sub(lambda found: found[1] or names[int(found[2])], ast.unparse(tree))
    _prepare(tree, name)
    columns = [find_column(data, column.strip("`"), hint) for column in names]
    return Factor(name, ast.unparse(tree), tuple(columns))


def _column_in(word: re.Match, data: pd.DataFrame) -> str:
    """Return the column that a word starts with, unless it is a function, an option or syntax."""
    name, before, after = word[0], word.string[: word.start()], word.string[word.end() :]
    if name[0] == "`":
        return name
    if re.match(r"\s*(\(|=[^=])", after):
        name = name.rpartition(".")[0]
    header = {str(column).strip().casefold() for column in data.columns}
    while "." in name and name.casefold() not in header:
        name = name.rpartition(".")[0]
    is_contrast = name in CONTRASTS and re.search(r"\bC\(.*,\s*(contrasts\s*=\s*)?$", before)
    is_type = name in TYPES and (name not in header or before.endswith("astype("))
    is_module = name in ("np", "contr") and name != word[0]
    return "" if is_contrast or is_type or is_module or name in SYNTAX else name


def _prepare(tree: ast.Expression, name: str) -> None:
    """Make numbers of whatever enters arithmetic, and give each remembering call its memory."""

    def number(node: ast.expr) -> ast.expr:
        return ast.Call(ast.Name("_number"), [node], [])

    for key, node in enumerate(list(ast.walk(tree.body))):
        _refuse_slips(node, name)
        match node:
            case ast.BinOp() if not _is_and_or(node):
                node.left, node.right = number(node.left), number(node.right)
            case ast.UnaryOp(op=ast.USub()):
                node.operand = number(node.operand)
            case ast.Call(func=ast.Name(id=called)) if called in REMEMBERING:
                node.args[:1] = node.args[:1] if called == "C" else map(number, node.args[:1])
                memory = ast.Subscript(ast.Name("_memory"), ast.Constant(key))
                node.keywords.append(ast.keyword("_state", memory))
            case ast.Call() if (ufunc := _ufunc(node)) and not LOGICAL.search(ufunc.__name__):
                node.args = [number(argument) for argument in node.args]


def _is_and_or(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr)


def _ufunc(call: ast.Call) -> np.ufunc | None:
    function = vars(np).get(ast.unparse(call.func).removeprefix("np."))
    return function if isinstance(function, np.ufunc) else None


def _refuse_slips(node: ast.AST, name: str) -> None:
    """Refuse what is right in R or in plain words, but something else in Python."""
    match node:
        case ast.BitXor():
            raise ValueError(f"In Python ^ is not a power. Write {name.replace('^', '**')}.")
        case ast.Compare() if any(map(_is_and_or, (node.left, *node.comparators))):
            raise ValueError(f"In {name}, put each comparison in brackets: I((a > 1) & b).")
        case ast.BoolOp() | ast.Not():
            raise ValueError(f"In {name}, write &, | and ~ for and, or and not: I((a > 1) & ~b).")
        case ast.Call(func=ast.Name(id=called)) if called not in FUNCTIONS | vars(builtins):
            raise ValueError(
                f"{name} calls {called}(), which formulas do not know. They know C() for "
                "categories, I() for arithmetic, offset(), center(), scale(), poly(), bs(), cr(), "
                "and NumPy's functions, as in np.log(). A column's name can stand between "
                "backticks, and a binomial's trials go in trials=."
            )
        case ast.Call() if (ufunc := _ufunc(node)) and len(node.args) > ufunc.nin:
            raise ValueError(f"{name} gives {ufunc.__name__}() more than its {ufunc.nin} inputs.")
