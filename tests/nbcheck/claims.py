"""Judge a passage of prose by the values of its checks, and bring its numbers up to date."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

from .numerals import NUMBER, PLACEHOLDER, Numeral, numerals
from .prose import COMMENT, Check, checks_in, excerpt, is_notation, sentence_before, shown_numbers

_KINDS = ("=", "true:", "given:", "constant:", "hint:", "correct:")
# A value with so few digits is an input, or as good as one, and rounding would misquote it.
SHORT = 4


@dataclass(frozen=True)
class Tie:
    """A number in prose, and the value that it stands for, in the same units."""

    check: Check
    number: Numeral
    value: float
    within: float
    scale: int

    @property
    def holds(self):
        if self.number.text == PLACEHOLDER:
            return False
        gap = abs(self.number.value - self.value)
        if self.within:
            return gap <= self.within
        if self.check.format or self._is_short:
            return self.number.decimal == self._rounded()
        return gap <= self.number.unit / 2 * (1 + 1e-6)

    def renewed(self):
        return self.number.restyled(self._rounded(), (self.check.format or "").endswith("e"))

    @property
    def _is_short(self):
        return math.isclose(self.value, float(f"{self.value:.{SHORT}g}"), rel_tol=1e-12)

    def _rounded(self):
        if self.check.format:
            return Decimal(format(self.value, self.check.format.replace("%", "f").strip(",")))
        if not math.isfinite(self.value):
            return Decimal(self.value)
        is_new = self.number.text == PLACEHOLDER
        _, digits, exponent = (Decimal(0) if is_new else self.number.decimal).as_tuple()
        if self.number.is_scientific:
            return Decimal(f"{self.value:.{len(digits) - 1}e}")
        if self.within:
            # As coarse as it was (54.2, or 1,300), and as fine as its tolerance needs.
            zeros = exponent or self.number.decimal.normalize().as_tuple().exponent
            needed = -math.floor(math.log10(self.within))
            places = needed if is_new else max(-zeros, needed)
        elif isinstance(self.value, int):
            places = 0
        else:
            # A value that has shrunk must not become 0.00.
            kept = SHORT if self._is_short else 3 if is_new else min(2, len(digits))
            brief = Decimal(f"{self.value:{'' if self._is_short else '#'}.{kept}g}")
            places = max(-exponent, -brief.as_tuple().exponent)
        return Decimal(f"{round(self.value, places):.{max(places, 0)}f}")


def ties(text, answers):
    """Pair the last few numbers before each check with its values. A None skips a number."""
    for position, check in enumerate(checks_in(text)):
        values, tolerances = answers[position].get("values", []), answers[position].get("within")
        if check.before and 0 < len(values) <= len(check.before):
            numbers = check.before[-len(values) :]
            for number, value, within in zip(numbers, values, tolerances, strict=True):
                # A number written as a percentage is checked against a share.
                scale = 100 if text[number.end :].startswith(("%", r"\%")) else 1
                if value is not None:
                    yield Tie(check, number, value * scale, within * scale, scale)


def rewritten(text, answers):
    """The text, with a new number wherever the old one no longer holds."""
    for tie in reversed(list(ties(text, answers))):
        if not tie.holds and math.isfinite(tie.value):
            text = text[: tie.number.start] + tie.renewed() + text[tie.number.end :]
    return text


def judge(text, answers):
    """Return what is wrong with a text, given the kernel's answer to each of its checks."""
    problems, covered = [], set()
    for position, check in enumerate(checks_in(text)):
        if fault := _fault(check, answers[position]):
            problems.append(f"{fault}, after “{excerpt(check.start, text)}”")
            covered.update(check.before or ())  # One message is enough.
    for tie in ties(text, answers):
        covered.add(tie.number)
        if not tie.holds:
            within = f" (must agree within {tie.within:.3g})" if tie.within else ""
            problems.append(
                f"prose says {tie.number.text}, but `{tie.check.code}` is {tie.value:.8g}{within}"
            )
    shown = shown_numbers(text)
    for comment in COMMENT.finditer(text):
        if not comment[1].startswith(_KINDS):
            problems.append(f"{comment[0]} is no check; one begins with {', '.join(_KINDS)}")
        elif comment[1].startswith(("given:", "constant:")):
            declared, faults = _declared(comment, shown, text)
            covered.update(declared)
            problems += faults
    return problems + [
        f"{number.text} is tied to nothing, in “{excerpt(number.end, text)}”"
        for number in shown
        if number not in covered and not is_notation(number, text) and not number.text.isalpha()
    ]


def _fault(check, answer):
    if "error" in answer:
        return f"`{check.code}` raises {answer['error']}"
    values = answer["values"]
    if not re.search(r"[^\s,()\[\]]", NUMBER.sub("", check.code)):
        return f"`{check.code}` can never change; name the variable that holds it"
    if check.before is None:
        is_true = values and all(value is True for value in values)
        return None if is_true else f"the claim `{check.code}` is not true"
    if not 0 < len(values) <= len(check.before):
        return f"`{check.code}` gives {len(values)} values for {len(check.before)} numbers"
    return None


def _declared(comment, shown, text):
    """The numbers that a `given` or a `constant` covers in its sentence, and its faults."""
    listed, _, source = comment[1].partition(" from ")
    sizes = {abs(number.decimal) for number in numerals(listed)}
    start, end = sentence_before(comment.start(), text)
    found = [n for n in shown if start <= n.start < end and abs(n.decimal) in sizes]
    faults = []
    if comment[1].startswith("given:") and not source:
        faults.append(
            f"{comment[0]} names no source. Tie an input to its variable; "
            "a quotation is written <!-- given: 22.22 from the UBC lecture -->"
        )
    elif absent := sizes - {abs(number.decimal) for number in found}:
        faults.append(f"{comment[0]} lists {min(absent)}, which is not in the sentence before it")
    return found, faults
