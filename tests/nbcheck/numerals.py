"""Find the numbers in a text, with the precision to which each is written, and write new ones."""

import re
from dataclasses import dataclass
from decimal import Decimal

_RAISED, _LEVEL = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"
_POWER = rf"e[-+]?\d+| ?\\times ?10\^(?:\{{-?\d+\}}|\d)| × 10[{_RAISED}]+"
# Digits within a name (beta_1, H0) are no number, and a hyphen after a word or number is no sign.
NUMBER = re.compile(
    r"(?:(?<![\w.)\]}−-])[-−])?(?<![A-Za-z_\d])(?<!\d\.)"
    rf"(?:\d{{1,3}}(?:(?:,|\{{,\}})\d{{3}})+(?!\d)|\d+)(?:\.\d+)?(?:{_POWER})?"
)
PLACEHOLDER = "??"
WORDS = [
    *("zero", "one", "two", "three", "four", "five", "six"),
    *("seven", "eight", "nine", "ten", "eleven", "twelve"),
]


@dataclass(frozen=True)
class Numeral:
    """A number as it is written: in digits, as a word, or as a placeholder."""

    text: str
    start: int = 0
    setting: str = "text"  # Or "math", or "code".

    @property
    def end(self):
        return self.start + len(self.text)

    @property
    def decimal(self):
        if self.text == PLACEHOLDER:
            return Decimal("nan")
        if self.text.lower() in WORDS:
            return Decimal(WORDS.index(self.text.lower()))
        plain = self.text.translate(str.maketrans(f"−{_RAISED}", f"-{_LEVEL}", "{,} "))
        return Decimal(re.sub(r"\\times10\^|×10", "e", plain))

    @property
    def value(self):
        return float(self.decimal)

    @property
    def unit(self):
        """The size of one step in the last digit."""
        return float(Decimal(1).scaleb(self.decimal.as_tuple().exponent))

    @property
    def is_scientific(self):
        return bool(re.search(_POWER, self.text))

    def restyled(self, number, scientific=False):
        """Write another Decimal in the way that this one is written."""
        if self.text.lower() in WORDS and number in range(len(WORDS)):
            word = WORDS[int(number)]
            return word.capitalize() if self.text.istitle() else word
        if scientific or self.is_scientific:
            digits, power = f"{number:e}".replace("+", "").split("e")
            raised = power.translate(str.maketrans(_LEVEL, _RAISED))
            endings = {"text": f" × 10{raised}", "math": rf" \times 10^{{{power}}}"}
            written = digits + endings.get(self.setting, f"e{power}")
        else:
            comma = {"text": ",", "math": "{,}", "code": ""}[self.setting]
            is_ungrouped = re.match(r"[-−]?\d{4}", self.text)
            written = f"{number:z,f}".replace(",", "" if is_ungrouped else comma)
        return written.replace("-", "−") if self.setting == "text" else written


def numerals(text):
    return [Numeral(match[0], match.start()) for match in NUMBER.finditer(text)]


def wording(text):
    """The text with its numbers and spacing taken out."""
    return " ".join(NUMBER.sub("#", text).split())
