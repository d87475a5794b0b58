"""Judging and rewriting prose, without a kernel."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcheck.claims import judge, rewritten
from nbcheck.kernel import query
from nbcheck.prose import checks_in

NAMES = {"p": 0.95713, "pair": (24, 192), "n": 3}


def answers(text, **names):
    return [json.loads(eval(query(check), NAMES | names)) for check in checks_in(text)]


@pytest.mark.parametrize(
    "text",
    [
        "It is 0.957<!--= p:.3f -->, or 95.7%<!--= p -->, not −0.96<!--= -p -->.",
        "About 0.95<!--= p ± 0.01 --> and 960<!--= 1000 * p ± 5 -->.",
        r"So $\text{Beta}(24, 192)$<!--= pair --> at 95%, in [Chapter 3](03_x.ipynb).",
        r"So $\sigma^2 = 3^2$<!--= n -->, and $w = 1 - 2 x_{0i}^{-1}$.",
        "Three<!--= n --> of 24 in 1 and 3<!--= pair[0], None, n --><!-- constant: 1 -->.",
        "She has 0.15 for 1,000 days.<!-- given: 0.15, 1000 from Wrobel -->",
        "$$\na = 5\n$$\n\n<!-- constant: 5 -->",
        r"It is $9.6 \times 10^{-8}$<!--= p / 1e7 -->, or 9.57 × 10⁻⁸<!--= p / 1e7 -->.",
        "<!-- hint: Try 3. --><!--= n -->",
        "It is likely.<!-- true: p > 0.9 -->",
    ],
)
def test_true_prose_passes_and_is_left_alone(text):
    assert judge(text, answers(text)) == []
    assert rewritten(text, answers(text)) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("It is 0.958<!--= p -->.", "prose says 0.958, but `p` is 0.95713"),
        ("It is 1.0<!--= p:.3f -->.", "prose says 1.0"),
        ("It is 0.94<!--= p ± 0.01 -->.", "within 0.01"),
        ("It is 0.957<!--= p * float('nan') -->.", "is nan"),
        ("It is 2<!--= n - 0.6 -->.", "prose says 2"),
        ("It is four<!--= n -->.", "prose says four"),
        ("It is ??<!--= n -->.", "prose says ??"),
        ("$(24, 191)$<!--= pair -->", "prose says 191"),
        ("It is 0.957.", "0.957 is tied to nothing"),
        ("With 4 chains.", "4 is tied to nothing"),
        ("A mean of 0.", "0 is tied to nothing"),
        (r"$\text{Beta}(1, a)$", "1 is tied to nothing"),
        ("So $a = 2$.", "2 is tied to nothing"),
        ("A prior sd of 2.5.", "2.5 is tied to nothing"),
        ("Its table 54.17.", "54.17 is tied to nothing"),
        (r"So $\pi\le0.15$.", "0.15 is tied"),
        ("Both 500 and 0.957<!--= p -->.", "500 is tied"),
        ("<!-- hint: Try 0.5. -->", "0.5 is tied"),
        ("We take 0.15.<!-- given: 0.15 -->", "names no source"),
        ("We take 0.15. She takes 0.15<!-- given: 0.15 from Wrobel -->.", "0.15 is tied"),
        ("She takes 0.15<!-- given: 0.15 from Wrobel -->. We take 0.15.", "0.15 is tied"),
        ("We take 7. So be it.<!-- constant: 7 -->", "not in the sentence"),
        ("We take 7<!--= 7 -->.", "can never change"),
        ("Nothing<!--= p -->", "1 values for 0 numbers"),
        ("It is unlikely.<!-- true: p < 0.5 -->", "is not true"),
        ("It is so.<!-- true: p -->", "is not true"),
        ("It is so.<!-- ture: p < 0.5 -->", "no check"),
    ],
)
def test_false_or_unchecked_prose_fails(text, message):
    assert message in "\n".join(judge(text, answers(text)))


@pytest.mark.parametrize(
    ("old", "options", "value", "new"),
    [
        ("0.957", "", 0.81234, "0.812"),
        ("95.7%", "", 0.81234, "81.2%"),
        ("4", "", 2.5, "2.5"),
        ("2.5", "", 4, "4"),
        ("0.10", "", 0.2, "0.20"),
        ("0.04", "", 0.00031234, "0.0003"),
        ("940", "", -1234.567, "−1,235"),
        ("$940$", "", -1234.567, "$-1{,}235$"),
        ("`f(940)`", "", 1234, "`f(1234)`"),
        ("2018", "", 2020, "2020"),
        ("Ten", "", 12, "Twelve"),
        ("ten", "", 25, "25"),
        ("2,230", " ± 15", 2240.1, "2,230"),
        ("2,230", " ± 15", 2468.1, "2,470"),
        ("54.2", " ± 0.2", 61.234, "61.2"),
        ("191", " ± 0.35", 191.48, "191.5"),
        (r"$2.49 \times 10^{-7}$", "", 3.14159e-12, r"$3.14 \times 10^{-12}$"),
        ("??", "", 0.0123456, "0.0123"),
        ("??", ":.2g", 9999.2, "10,000"),
        ("??", ":.1e", 0.00012345, "1.2 × 10⁻⁴"),
        ("??%", ":.1%", 0.12345678, "12.3%"),
        ("??", " ± 0.02", 0.12345678, "0.12"),
    ],
)
def test_a_number_is_rewritten_in_its_own_format(old, options, value, new):
    text = f"It is {old}<!--= x{options} -->."
    assert rewritten(text, answers(text, x=value)) == f"It is {new}<!--= x{options} -->."


@given(
    st.sampled_from(["7", "0.25", "−1,200", "$a = 3$", "12.5%", "??", "ten", "2.5 × 10⁻⁷"]),
    st.sampled_from(["", ":.2f", ":,.0f", ":.3g", " ± 0.5"]),
    st.integers(-(10**7), 10**7) | st.floats(-1e7, 1e7).filter(lambda x: abs(x) > 1e-9),
)
def test_a_rewritten_number_passes(old, options, value):
    text = f"It is {old}<!--= x{options} -->."
    new = rewritten(text, answers(text, x=value))
    assert judge(new, answers(new, x=value)) == []
