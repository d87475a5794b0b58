"""A script of published numbers reports every mismatch, and a changed input only once."""

import json

import pytest

from published.reference import run

HEADER = "from published.reference import exact, lecture_inputs, near\n"


@pytest.fixture
def failures(tmp_path):
    def run_script(source, **variables):
        (tmp_path / "02_x.py").write_text(HEADER + source, encoding="utf-8")
        return list(json.loads(run(str(tmp_path / "02_x.py"), variables)).values())

    return run_script


def test_every_mismatch_is_reported_with_its_line(failures):
    source = "exact([1, 2, 3], '1.1 2.0 3.1')\nfor x in (1, 2):\n    near(x, 5, 1)\nassert a\nb = c"
    found = failures(source, a=False)
    assert [each.split(",")[0] for each in found] == [f"line {n}" for n in (2, 4, 4, 5, 6)]
    assert "published 1.1, new 1; published 3.1, new 3" in found[0]


def test_a_changed_input_fails_once_and_can_be_accepted(failures):
    source = "if lecture_inputs({}a=4, b=12):\n    exact(a, '4')"
    assert failures(source.format(""), a=4, b=12) == []
    (message,) = failures(source.format(""), a=5, b=12)
    assert "has left the lecture: a is 5, not 4" in message
    accepted = source.format('changed_on_purpose=["a"], ')
    assert 'add changed_on_purpose=["a"] to this call in tests/published/02_x.py' in message
    assert failures(accepted, a=5, b=12) == []
    assert failures(accepted, a=5, b=13)
