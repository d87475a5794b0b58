"""What an answer box accepts. tests/browser types into every box of the book."""

from decimal import Decimal

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from booksite.marking import MalformedExercise, accepted_range

# The question's words, and the digits that round() takes for them.
ASKED = {
    "Give three decimals.": 3,
    "Give it to 2 decimal places.": 2,
    "What is it, to the nearest tenth of a kg?": 1,
    "Give a whole number of steps.": 0,
    "What is it, to the nearest\nride?": 0,
    "Give it to the nearest hundred.": -2,
    "How wide is it, to the nearest 1,000?": -3,
}


def accepts(accepted, entry):
    return accepted.low <= Decimal(str(entry)) <= accepted.high


@given(st.floats(-1e7, 1e7), st.sampled_from(sorted(ASKED)), st.integers(0, 2))
def test_the_value_and_its_roundings_pass_and_the_next_step_fails(value, question, spare):
    digits = ASKED[question]
    step = 10.0**-digits
    assume(abs(value) > step)
    accepted = accepted_range(question, f"{value:,.{max(digits + spare, 0)}f}")
    assert accepts(accepted, value)
    for finer in range(digits, 6):
        assert accepts(accepted, round(value, finer))
    for wrong in (value - 1.6 * step, value + 1.6 * step, -value):
        assert not accepts(accepted, wrong)


@pytest.mark.parametrize(
    ("question", "printed", "tolerance", "right", "wrong"),
    [
        ("Give it to the nearest hundred.", "200", 0, [163.2, 200, 249], [100, 300]),
        ("How wide, to the nearest 500?", "2087", 0, [2087.3, 2090, 2100, 2000], [1500, 2500]),
        ("Give two significant figures.", "0.01234", 0, [0.012, 0.01234], [0.01, 0.013]),
        ("Which is the smallest study?", "360", 0, [360], [350, 361]),
        ("How far is the nearest subway? Give one decimal.", "1.24", 0, [1.2], [1, 1.3]),
        ("Give two decimals.", "0.089", 0.003, [0.09, 0.087], [0.08, 0.1]),
        ("Give two decimals.", "0.086", 0.003, [0.08, 0.083, 0.09], [0.079, 0.1]),
        ("Give two decimals.", "0.125", 0, [0.12, 0.13], [0.11, 0.14]),
    ],
)
def test_worked_cases(question, printed, tolerance, right, wrong):
    accepted = accepted_range(question, printed, tolerance)
    assert [entry for entry in [*right, *wrong] if accepts(accepted, entry)] == right


def test_a_percentage_is_marked_in_percent():
    assert accepted_range("Give it to the nearest percent.", "9%") == (8.5, 9.5, True)


@pytest.mark.parametrize(
    ("question", "printed", "tolerance", "cause"),
    [
        ("Give two decimals.", "0.09", 0.011, "must be under half"),
        ("Give two decimals.", "0.1", 0, "but its answer prints 0.1"),
        ("Give it to the nearest percent.", "0.09", 0, "rounds 0.09 to 0"),
        ("Give one decimal, and then a whole number.", "3.1", 0, "more than one precision"),
    ],
)
def test_a_box_that_would_mark_badly_is_refused(question, printed, tolerance, cause):
    with pytest.raises(MalformedExercise, match=cause):
        accepted_range(question, printed, tolerance)
