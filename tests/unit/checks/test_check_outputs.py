"""The comparison of stored and fresh outputs, without a kernel."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_output

from nbcheck.numerals import numerals
from nbcheck.outputs import compare_cell

SAMPLED = {"tags": ["sampled"]}
ROW = {"mean": 54.2, "sd": 1.0, "mcse": 0.01, "ess_bulk": 9000, "r_hat": 1.0}


def printed(text, name="stdout"):
    return new_output("stream", name=name, text=text)


def shown(frame):
    return new_output("display_data", {"text/plain": repr(frame), "text/html": frame._repr_html_()})


def table(**changes):
    return shown(pd.DataFrame([ROW | changes], index=["slope"]))


def problems(stored, fresh, **metadata):
    cell = new_code_cell("x", execution_count=1, outputs=[stored], metadata=metadata)
    return "\n".join(compare_cell(cell, [fresh]))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("from −1,873.75 to 1e-3", [-1873.75, 0.001]),
        ("weeks 1-9, beta_1, H0", [1, 9]),
        ("(24, 192) and 9{,}984.", [24, 192, 9984]),
    ],
)
def test_numbers_are_read_as_people_write_them(text, values):
    assert [number.value for number in numerals(text)] == values


@given(st.integers(-(10**9), 10**9), st.integers(0, 6))
def test_one_step_in_the_last_printed_digit_fails(digits, decimals):
    old, new = (printed(f"x {value / 10**decimals:.{decimals}f}") for value in (digits, digits + 1))
    assert not problems(old, old)
    assert "must be exact" in problems(old, new)


def test_rounding_noise_in_a_whole_float_passes():
    assert not problems(printed("0.1111111111111111"), printed("0.1111111112111111"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"mean": 54.4, "sd": 1.1, "mcse": 0.012, "ess_bulk": 7000, "r_hat": 1.01}, ""),
        ({"mean": 54.5}, "row 'slope', column 'mean': stored 54.2, new 54.5"),
        ({"sd": 1.3}, "column 'sd'"),
        ({"r_hat": 1.02}, "must lie between"),
        ({"ess_bulk": 300}, "must lie between"),
        ({"ess_bulk": 3000}, "factor of 2"),
        ({"mean": float("nan")}, "the text differs"),
    ],
)
def test_a_sampled_table_is_held_to_a_quarter_of_each_sd(changes, message):
    found = problems(table(), table(**changes), **SAMPLED)
    assert message in found
    assert bool(found) == bool(message)


def test_the_plain_twin_of_a_table_is_checked_too():
    stored = table()
    stored.data["text/plain"] = stored.data["text/plain"].replace("54.2", "55.2")
    assert "stored 55.2" in problems(stored, table(), **SAMPLED)


def test_a_sampled_number_is_exact_until_it_declares_a_tolerance():
    old, new = printed("odds 0.045\ndraws 4000"), printed("odds 0.047\ndraws 4000")
    assert problems(old, new, **SAMPLED)
    assert not problems(old, new, tolerance={"odds": 0.003}, **SAMPLED)
    assert problems(old, new, tolerance={"odds": 0.001}, **SAMPLED)
    assert problems(old, new, tolerance={"draws": 1}, **SAMPLED)
    assert "not tagged" in problems(old, old, tolerance=0.003)
    assert "matches no" in problems(old, old, tolerance={"oods": 0.003}, **SAMPLED)


def test_a_tolerance_never_covers_a_label():
    old, new = (shown(pd.DataFrame({"kg": [1.5]}, index=[week])) for week in (1, 2))
    assert "must be exact" in problems(old, new, tolerance=5, **SAMPLED)


@pytest.mark.parametrize(
    "line", ["week {}: 31.5 kg", "P(slope > {}) = 0.86", "{}0% interval 1.5", "after {} weeks 31.5"]
)
def test_nor_a_label_on_a_printed_line(line):
    old, new = (printed(line.format(number)) for number in (8, 9))
    assert "must be exact" in problems(old, new, tolerance=50, **SAMPLED)
    moved = printed(line.format(8)[:-1] + "7" if line[-1].isdigit() else "week 8: 32.5 kg")
    assert not problems(old, moved, tolerance=50, **SAMPLED)


@pytest.mark.parametrize("labels", [(8, 9), ("Normal(0, 8)", "Normal(0, 9)")])
def test_nor_a_label_in_a_column(labels):
    old, new = (shown(pd.DataFrame([{"prior": label, **ROW, "sd": 50}])) for label in labels)
    assert "must be exact" in problems(old, new, **SAMPLED)


def test_a_warning_may_arrive_before_or_after_printed_text():
    outputs = [printed("1"), printed("Warning: blanks", "stderr")]
    assert not compare_cell(new_code_cell("x", execution_count=1, outputs=outputs), outputs[::-1])


def test_hidden_rows_other_words_and_new_warnings_fail():
    long = shown(pd.DataFrame({"x": range(500)}))
    assert "hides rows" in problems(long, long)
    assert "text differs" in problems(printed("inside"), printed("outside"))
    assert "other kinds" in problems(printed("1"), printed("1", "stderr"))
