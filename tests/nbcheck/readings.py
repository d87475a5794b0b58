"""Read each number that an output shows, and decide how far a new run may move it."""

import html
import re
from dataclasses import dataclass, replace

from .numerals import Numeral, numerals

SD_SHARE = 0.25
# Diagnostics differ from run to run by more than any digit shows, so they are held to bounds.
BOUNDS = {"ess": (400, float("inf")), "r_hat": (0.99, 1.01), "mcse": (0, float("inf"))}
DIAGNOSTIC_FACTOR = 2

_PIECE = re.compile(r"<style.*?</style>|<(/?\w+)([^>]*)>|([^<]+)", re.S)


@dataclass(frozen=True)
class Reading:
    """A number, and where it stands: in a table's row and column, or on a line of text."""

    numeral: Numeral
    row: str = ""
    column: str = ""
    line: str = ""
    sd: float | None = None
    is_label: bool = False

    @property
    def place(self):
        if self.line:
            return f"in {self.line[:50]!r}"
        return f"row {self.row!r}, column {self.column!r}"

    def answers_to(self, key):
        if self.line:
            return self.line.startswith(key)
        return key in (f"{self.row}/{self.column}", self.column, self.row)


@dataclass(frozen=True)
class Rule:
    """How a number is held: "exact", or by its row's "sd", as "declared", or within "bounds"."""

    kind: str = "exact"
    tolerance: float = 0
    bounds: tuple = ()


def read_text(text, start=0):
    """The numbers in plain text, each placed by its line."""
    readings = []
    for line in re.finditer(r".+", text):
        sd = re.search(r"\(sd ([\d,.]+)\)", line[0])
        for number in numerals(line[0]):
            readings.append(
                Reading(
                    replace(number, start=start + line.start() + number.start),
                    line=line[0].strip(),
                    sd=sd and Numeral(sd[1]).value,
                    is_label=_is_label(number, line[0]),
                )
            )
    return readings


def _is_label(number, text):
    """Whether a number says what a value is of: "week 9: …", "P(μ > 75)", "95% interval"."""
    before, after = text[: number.start], text[number.end :]
    if re.search(r"\w\([^)]*$", before) or re.match(r"%[ \w-]* (?:interval|quantile)", after):
        return True
    if ": " in text:
        return ": " not in before
    # With no colon to part them, a whole number that a word follows leads up to the value.
    return bool(number.unit == 1 and re.match(r" (?!to |and )[^\W\d].*\d", after))


def read_html(source):
    """The numbers that HTML shows. Those in a table's headers are labels."""
    readings, columns, row, cell, in_head, position = [], [], [], None, False, 0
    for piece in _PIECE.finditer(source):
        tag, text = piece[1], piece[3]
        if tag in ("thead", "/thead"):
            in_head = tag == "thead"
            columns = [] if in_head else columns
        elif tag in ("th", "td"):
            cell = {"tag": tag, "text": "", "start": piece.end()}
            row.append(cell)
        elif tag in ("/th", "/td"):
            cell = None
        elif tag == "/tr":
            if in_head:
                columns = columns or [html.unescape(each["text"]).strip() for each in row]
            readings += _read_row(row, columns, position)
            row, position = [], 0 if in_head else position + 1
        elif text and cell:
            cell["text"] += text
        elif text:
            readings += read_text(_without_entities(text), piece.start())
    return readings


def visible_text(source):
    return html.unescape(" ".join(piece[3] or "" for piece in _PIECE.finditer(source)))


def _without_entities(text):
    return re.sub(r"&#\w+;", lambda entity: " " * len(entity[0]), text)


def _read_row(row, columns, position):
    label = " ".join(html.unescape(cell["text"]).strip() for cell in row if cell["tag"] == "th")
    # Counted from the right, since a label that spans rows leaves the later ones short.
    named = list(zip(([""] * len(row) + columns)[-len(row) :], row, strict=True))
    sds = [numerals(cell["text"]) for name, cell in named if name == "sd" and cell["tag"] == "td"]
    sd = sds[0][0].value if sds and sds[0] else None
    # A row that is only numbered is named by its first cell.
    first = next((cell for cell in row if cell["tag"] == "td"), None)
    is_unnamed = label in ("", str(position)) and len(row) > 2
    readings = []
    for name, cell in named:
        for number in numerals(_without_entities(cell["text"])):
            names_row = is_unnamed and cell is first and number.unit == 1
            is_label = cell["tag"] == "th" or names_row or _is_label(number, cell["text"])
            number = replace(number, start=cell["start"] + number.start)
            readings.append(Reading(number, label, name, sd=sd, is_label=is_label))
    return readings


def rule_for(reading, metadata):
    """A number is exact unless its cell is tagged `sampled` and something says how it may vary."""
    if not is_sampled(metadata) or reading.is_label:
        return Rule()
    declared = metadata.get("tolerance", {})
    if isinstance(declared, dict):
        for key in (f"{reading.row}/{reading.column}", reading.column, *declared):
            if key in declared and reading.answers_to(key):
                return Rule("declared", declared[key]) if declared[key] else Rule()
    for name, bounds in BOUNDS.items():
        if reading.column.startswith(name):
            return Rule("bounds", bounds=bounds)
    if not isinstance(declared, dict):
        return Rule("declared", declared)
    return Rule("sd", SD_SHARE * reading.sd) if reading.sd else Rule()


def is_sampled(metadata):
    return "sampled" in metadata.get("tags", [])
