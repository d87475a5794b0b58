"""Which numbers an answer box accepts, from the question's words and the answer that is printed."""

import re
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal
from typing import NamedTuple

NUMBER = re.compile(r"[-+]?([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d+)?(e[-+]?\d+)?%?")
COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
STEPS = {
    "thousandth": "0.001",
    "hundredth": "0.01",
    "tenth": "0.1",
    "quarter": "0.25",
    "half": "0.5",
    "five": "5",
    "ten": "10",
    "fifty": "50",
    "hundred": "100",
    "thousand": "1000",
}
PRECISION = re.compile(
    rf"\b(?P<count>{'|'.join(COUNTS)}|\d)\s+(?P<digits>decimal|significant)"
    r"|(?:to|give)\s+the\s+nearest\s+(?P<nearest>\d[\d,]*(?:\.\d+)?|[a-z]+)"
    r"|whole\s+(?:number|percent)"
)


class MalformedExercise(ValueError):
    """The exercise and its solution don't add up to one way of answering."""


class Accepted(NamedTuple):
    low: Decimal
    high: Decimal
    in_percent: bool


def accepted_range(question: str, output: str, tolerance: object = 0) -> Accepted:
    """The entries that round as the answer does, at the precision that the question asks for.

    A reader's own draws may put a sampled answer anywhere within its tolerance, so those values
    and their roundings pass too.
    """
    text = output.strip().replace("−", "-")
    if not NUMBER.fullmatch(text):
        raise MalformedExercise(f"its answer cell must print one number, not {output!r}")
    if not isinstance(tolerance, int | float) or not tolerance >= 0:
        raise MalformedExercise(f"its answer's tolerance must be a number >= 0, not {tolerance!r}")
    answer, noise = Decimal(text.replace(",", "").removesuffix("%")), Decimal(str(tolerance))
    last_digit = Decimal(1).scaleb(int(answer.as_tuple().exponent))
    step = _step_asked(question, answer) or last_digit
    if step < last_digit:
        raise MalformedExercise(f"it asks for the nearest {step}, but its answer prints {text}")
    if 0 < abs(answer) < step / 2:
        raise MalformedExercise(f"it asks for the nearest {step}, which rounds {text} to 0")
    if noise >= step / 2:
        raise MalformedExercise(
            f"its answer's tolerance, {noise}, must be under half of the {step} that it is "
            "rounded to: draw more, or ask for fewer digits"
        )

    def rounded(value: Decimal) -> list[Decimal]:
        """Twice, because people round a tie both ways."""
        return [
            (value / step).to_integral_value(tie) * step for tie in (ROUND_HALF_DOWN, ROUND_HALF_UP)
        ]

    # Printed with spare digits, the answer stands for anything that rounds to those.
    margin = max(noise, last_digit / 2 if last_digit < step else Decimal(0))
    ends = [answer - margin, answer + margin]
    ends += [*rounded(ends[0]), *rounded(ends[1])]
    ends += [rounded(answer)[1] - step / 2, rounded(answer)[1] + step / 2]
    return Accepted(min(ends), max(ends), text.endswith("%"))


def _step_asked(question: str, answer: Decimal) -> Decimal | None:
    """0.01 for "two decimals", 100 for "to the nearest hundred", and 1 for any other unit."""
    steps = set()
    for phrase in PRECISION.finditer(question.lower()):
        if phrase["count"]:
            count = COUNTS.get(phrase["count"]) or int(phrase["count"])
            start = answer.adjusted() + 1 if phrase["digits"] == "significant" else 0
            steps.add(Decimal(10) ** (start - count))
        elif (unit := phrase["nearest"] or "one")[0].isdigit():
            steps.add(Decimal(unit.replace(",", "")))
        else:
            steps.add(Decimal(STEPS.get(unit, 1)))
    if len(steps) > 1:
        raise MalformedExercise(f"it asks for more than one precision: {sorted(map(str, steps))}")
    return steps.pop() if steps else None
