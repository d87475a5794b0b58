"""Windows reads and writes cp1252 unless told otherwise. Ruff sees only some of such calls."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]
ARGUMENTS_BEFORE_ENCODING = {"read_text": 0, "write_text": 1}


def lines_without_encoding(source):
    return [
        call.lineno
        for call in ast.walk(ast.parse(source))
        if isinstance(call, ast.Call)
        and len(call.args) == ARGUMENTS_BEFORE_ENCODING.get(getattr(call.func, "attr", None))
        and "encoding" not in [keyword.arg for keyword in call.keywords]
    ]


def test_a_call_without_an_encoding_is_seen():
    source = "(a / b).read_text()\na.write_text(b)\na.read_text('utf-8')\na.read_text(encoding=c)"
    assert lines_without_encoding(source) == [1, 2]


def test_every_text_file_is_opened_with_an_encoding():
    assert not [
        f"{path.relative_to(ROOT)}:{line}"
        for folder in ("bayeslib", "docs", "tests")
        for path in (ROOT / folder).rglob("*.py")
        for line in lines_without_encoding(path.read_text(encoding="utf-8"))
    ]
