"""Find the numbers and claims in a cell's prose, and judge them against computed values."""

import re
from dataclasses import dataclass

from .numerals import Numeral, numerals

_COMMENT = re.compile(r"<!--(.*?)-->", re.S)
# Addresses, labels, list numbering and LaTeX commands state nothing.
_NOT_PROSE = re.compile(
    r"\]\([^)\s]*\)|https?://\S+|^\s*:(?:label|name|class):.*$|^:::+\{solution-start\}.*$"
    r"|^[ \t]*\d+\.(?= )|\\\\\[\w+\]|\\[A-Za-z]+",
    re.M,
)
_CHECK = re.compile(r"=(?P<code>.*?)(?::(?P<format>[,.\d]+[fe%]))?\s*(?:±(?P<within>.*))?", re.S)
_KINDS = ("=", "true:", "given:", "hint:", "correct:")
_CONVENTIONS = {95, 2.5, 97.5}


@dataclass(frozen=True)
class Check:
    """A comment's expression, and the numbers since the comment before. A claim needs none."""

    code: str
    before: tuple[Numeral, ...] | None = None
    format: str | None = None
    within: str | None = None

    @property
    def query(self):
        """An expression for the kernel, whose value is [[values], [tolerance]]."""
        parts = f"(({self.code}), ({self.within or 0}))"
        return f"[[float(v) for v in __import__('numpy').ravel(p)] for p in {parts}]"

    def literals(self, values):
        """The numbers that this check holds: the last few, one for each value."""
        return (self.before or ())[-len(values) :]


def prose_of(cell):
    """A markdown cell's text, or a code cell's caption and alt text."""
    return "\n\n".join(figure_texts(cell)) if cell["cell_type"] == "code" else cell["source"]


def figure_texts(cell):
    options = cell["metadata"].get("mystnb", {})
    return options.get("figure", {}).get("caption", ""), options.get("image", {}).get("alt", "")


def given_numbers(cells):
    """The inputs and quoted figures that a notebook declares, without their signs."""
    return {
        abs(number.decimal)
        for cell in cells
        for comment in _COMMENT.findall(prose_of(cell))
        if comment.strip().startswith("given:")
        for number in numerals(comment)
    }


def checks_in(text):
    shown, checks, since = _shown_numbers(text), [], 0
    for comment in _COMMENT.finditer(text):
        body = comment[1].strip()
        if body.startswith("true:"):
            checks.append(Check(body.removeprefix("true:").strip()))
        elif match := _CHECK.fullmatch(body):
            before = tuple(n for n in shown if since <= n.start < comment.start())
            checks.append(Check(match["code"].strip(), before, match["format"], match["within"]))
            since = comment.end()
    return checks


def judge(text, results, given):
    """Return what is wrong with a text, given the value of each of its checks' queries."""
    held = set()
    problems = [
        f"<!--{comment}--> is no check; a comment begins with one of {', '.join(_KINDS)}"
        for comment in _COMMENT.findall(text)
        if not comment.strip().startswith(_KINDS)
    ]
    for check, (values, (within,)) in zip(checks_in(text), results, strict=True):
        if check.before is None:
            if not values or any(value != 1 for value in values):
                problems.append(f"the claim `{check.code}` is not true")
            continue
        literals = check.literals(values)
        if len(literals) != len(values) or not values:
            problems.append(
                f"`{check.code}` gives {len(values)} values for {len(literals)} numbers"
            )
            continue
        held.update(literals)
        for literal, value in zip(literals, values, strict=True):
            scale = scale_of(literal, text)
            if not _agrees(literal, value * scale, within * scale, check.format):
                problems.append(
                    f"prose says {literal.text}, but `{check.code}` is {value * scale:.8g}"
                    + (f" (must agree within {within * scale:.3g})" if within else "")
                )
    return problems + [
        f"{number.text} is neither checked nor given, in {_around(number, text)!r}"
        for number in _shown_numbers(text)
        if number not in held and not _needs_no_check(number, given)
    ]


def scale_of(literal, text):
    """A number written as a percentage is checked against a share."""
    return 100 if text[literal.end :].startswith(("%", r"\%")) else 1


def _agrees(literal, value, within, format_):
    if within:
        return abs(literal.value - value) <= within
    unit = literal.unit
    if format_:  # The format says how many digits the literal must have.
        unit = min(unit, numerals(format(value, format_.replace("%", "f")))[0].unit)
    return abs(literal.value - value) <= unit / 2 * (1 + 1e-6)


def _shown_numbers(text):
    def blank(match):
        return re.sub(r"[^\n]", " ", match[0])

    # The site shows an exercise's hint, so that comment is prose too.
    text = _COMMENT.sub(lambda c: c[0] if c[1].strip().startswith("hint:") else blank(c), text)
    return numerals(_NOT_PROSE.sub(blank, text))


def _needs_no_check(number, given):
    size = abs(number.decimal)
    return size in given or size in _CONVENTIONS or (size <= 10 and number.unit == 1)


def _around(number, text):
    return " ".join(text[max(0, number.start - 30) : number.end + 15].split())
