"""Find the numbers in a text, with the precision to which each is written."""

import re
from dataclasses import dataclass
from decimal import Decimal

# Digits within a name (beta_1, H0) are no number, and a hyphen after a word or number is no sign.
NUMBER = re.compile(
    r"(?:(?<![\w.)\]}−-])[-−])?(?<![A-Za-z_\d])(?<!\d\.)"
    r"(?:\d{1,3}(?:(?:,|\{,\})\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d+)?"
)


@dataclass(frozen=True)
class Numeral:
    text: str
    start: int = 0

    @property
    def end(self):
        return self.start + len(self.text)

    @property
    def decimal(self):
        return Decimal(re.sub(r"[{,}]", "", self.text).replace("−", "-"))

    @property
    def value(self):
        return float(self.decimal)

    @property
    def unit(self):
        """The size of one step in the last digit."""
        return float(Decimal(1).scaleb(self.decimal.as_tuple().exponent))


def numerals(text):
    return [Numeral(match[0], match.start()) for match in NUMBER.finditer(text)]


def wording(text):
    """The text with its numbers and spacing taken out."""
    return " ".join(NUMBER.sub("#", text).split())
