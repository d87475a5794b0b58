import pytest
from nbformat.v4 import new_markdown_cell

from nbcheck import prose


def problems(text):
    results = [
        eval(check.query, {"p": 0.95713, "pair": (24, 192)}) for check in prose.checks_in(text)
    ]
    return "\n".join(prose.judge(text, results, prose.given_numbers([new_markdown_cell(text)])))


@pytest.mark.parametrize(
    "text",
    [
        "It is 0.957<!--= p:.3f -->, or 95.7%<!--= p -->, not −0.96<!--= -p -->.",
        "About 0.95<!--= p ± 0.01 --> and 960<!--= 1000 * p ± 5 -->.",
        r"So $\text{Beta}(24, 192)$<!--= pair --> at 95%, in [Chapter 3](03_x.ipynb).",
        "Above 0.15 for 1,000 days. <!-- given: 0.15, 1000 -->",
        "It is likely.<!-- true: p > 0.9 -->",
    ],
)
def test_true_prose_passes(text):
    assert problems(text) == ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("It is 0.958<!--= p -->.", "prose says 0.958, but `p` is 0.95713"),
        ("It is 1.0<!--= p:.3f -->.", "prose says 1.0"),
        ("It is 0.94<!--= p ± 0.01 -->.", "within 0.01"),
        ("It is 0.957<!--= p * float('nan') -->.", "is nan"),
        ("$(24, 191)$<!--= pair -->", "prose says 191"),
        ("It is 0.957.", "0.957 is neither checked nor given"),
        (r"So $\pi\le0.15$.", "0.15 is neither"),
        ("Both 500 and 0.957<!--= p -->.", "500 is neither"),
        ("Above 0.16. <!-- given: 0.15 -->", "0.16 is neither"),
        ("<!-- hint: Try 0.5. -->", "0.5 is neither"),
        ("Nothing<!--= p -->", "1 values for 0 numbers"),
        ("It is unlikely.<!-- true: p < 0.5 -->", "is not true"),
        ("It is so.<!-- true: p -->", "is not true"),
        ("It is so.<!-- ture: p < 0.5 -->", "no check"),
    ],
)
def test_false_or_unchecked_prose_fails(text, message):
    assert message in problems(text)
