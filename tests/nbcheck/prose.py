"""Read a page's prose: the numbers that it shows, and the comments that answer for them."""

import re
from dataclasses import dataclass, field, replace

from .numerals import PLACEHOLDER, WORDS, Numeral, numerals

COMMENT = re.compile(r"<!--\s*(.*?)\s*-->", re.S)
_CHECK = re.compile(r"=(?P<code>.*?)(?::(?P<format>[,.\d]+[feg%]))?\s*(?:±(?P<within>.*))?", re.S)
_FORMULA = re.compile(
    r"(?P<code>```.*?```|`[^`]+`)|(?P<math>\$\$.*?\$\$|(?<!\\)\$[^$]+\$|\\begin.*?\\end\{\w+)", re.S
)
# Addresses, labels, numbering, cross-references and LaTeX commands state nothing.
_NOT_PROSE = re.compile(
    r"\]\([^)\s]*\)|https?://\S+|^\s*:(?:label|name|class):.*$|^:::+\{solution-start\}.*$"
    r"|^[ \t]*\d+\.(?= )|\\\\\[\w+\]|\\(?!times ?10\^)[A-Za-z]+"
    r"|\b(?:[Cc]hapter|[Ss]ection|[Ee]xercise|Figure|Table)"
    r"(?:s \d[\d.]*(?:(?:, | and | to |–)\d[\d.]*)*| \d[\d.]*)",
    re.M,
)
_SCRIPT = re.compile(r"(?:\^\d|[_^]\{[^{}]*\})")
_SPELLED = re.compile(rf"{re.escape(PLACEHOLDER)}|\b(?:{'|'.join(WORDS)})(?=\0)", re.I)
_SENTENCE_END = re.compile(r"[.?!][\"”)*\0]*\s+(?![a-z])|\n\s*\n|\n\s*(?:[-*]|\d+\.) ")


@dataclass(frozen=True)
class Check:
    """A comment's expression, and the numbers since the check before. A claim needs none."""

    code: str
    start: int
    before: tuple[Numeral, ...] | None = None
    format: str | None = None
    within: str | None = None


@dataclass
class Passage:
    """A Markdown cell, a caption or an alt text, and what the kernel said of each of its checks."""

    index: int
    holder: dict
    key: str
    answers: dict = field(default_factory=dict)

    @property
    def text(self):
        return self.holder.get(self.key, "")

    @property
    def name(self):
        kind = {"source": "Prose", "caption": "Caption", "alt": "Alt text"}[self.key]
        return f"{kind} {self.index + 1}"


def passages(cell, index):
    if cell["cell_type"] != "code":
        return [Passage(index, cell, "source")]
    options = cell["metadata"].get("mystnb", {})
    return [
        Passage(index, options.get("figure", {}), "caption"),
        Passage(index, options.get("image", {}), "alt"),
    ]


def checks_in(text):
    shown, checks, since = shown_numbers(text), [], 0
    for comment in COMMENT.finditer(text):
        if comment[1].startswith("true:"):
            checks.append(Check(comment[1].removeprefix("true:").strip(), comment.start()))
        elif match := _CHECK.fullmatch(comment[1]):
            before = tuple(n for n in shown if since <= n.start < comment.start())
            code = match["code"].strip()
            checks.append(Check(code, comment.start(), before, match["format"], match["within"]))
            since = comment.end()
    return checks


def shown_numbers(text):
    """The numbers that a reader sees, but for a formula's small indices and powers."""
    text = _without_comments(text)
    formulas = list(_FORMULA.finditer(text))
    scripts = [range(*match.span()) for match in _SCRIPT.finditer(text)]
    visible = _NOT_PROSE.sub(lambda match: " " * len(match[0]), text)
    spelled = [Numeral(match[0], match.start()) for match in _SPELLED.finditer(visible)]
    found = []
    for number in sorted(numerals(visible) + spelled, key=lambda number: number.start):
        if not (_is_small(number) and any(number.start in span for span in scripts)):
            around = (f.lastgroup for f in formulas if f.start() < number.start < f.end())
            found.append(replace(number, setting=next(around, "text")))
    return found


def is_notation(number, text):
    """Whether a number is the 95% of an interval, or the 0, 1 or 2 of a formula's algebra."""
    before, after = text[: number.start], text[number.end :]
    if number.text in ("95", "2.5", "97.5"):
        return after.startswith(("%", r"\%"))
    # Beta(1, 1) and a = 2 give values, where 1 - p and 2 \sigma do not.
    ends = re.match(r"\s*(?:\^2\s*)?(?:[,.)$`\n]|\\[\\r]|$)", after)
    is_value = re.search(r"(?:[=,]|[\w}](?:\\!)?(?:\\left)?\()(?:\s|\\[ ,;])*$", before) and ends
    return number.setting != "text" and _is_small(number) and not is_value


def sentence_before(position, text):
    """Where the sentence that leads up to a comment starts and ends."""
    lead = _without_comments(text)[:position].rstrip("\0 \n")
    lead = _FORMULA.sub(lambda match: "X" * len(match[0]), lead)
    return max((match.end() for match in _SENTENCE_END.finditer(lead)), default=0), len(lead)


def excerpt(position, text):
    start, end = sentence_before(position, text)
    return " ".join(_without_comments(text)[start:end].replace("\0", "").split())[-120:]


def _is_small(number):
    return number.text.lstrip("-") in ("0", "1", "2")


def _without_comments(text):
    """Fill each comment with NULs, so that nothing moves. The site shows a hint, so that stays."""
    return COMMENT.sub(lambda c: c[0] if c[1].startswith("hint:") else "\0" * len(c[0]), text)
