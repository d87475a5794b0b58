import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayeslib as bl


def test_a_first_result_loads_no_heavy_library():
    code = """
import sys
import bayeslib as bl
update = bl.beta_binomial(4, 12, 20, 200)
repr(bl.one_sided_test(update.posterior, 0.15, prior=update.prior))
print(*{"pymc", "arviz", "arviz_stats", "matplotlib", "formulaic"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split() == []


def written_docs(source, name):
    """Return what the source says of a name and of its public methods; None where it is silent.

    `__doc__` would not do: a dataclass makes one up, and a constant has that of its type.
    """
    for node in ast.parse(source).body:
        if getattr(node, "name", None) == name:
            methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
            parts = [node, *methods] if isinstance(node, ast.ClassDef) else [node]
            return [ast.get_docstring(part) for part in parts if not part.name.startswith("_")]
    comment = re.search(rf"^#: (.+)\n{name}\b", source, re.MULTILINE)
    return [comment and comment[1]]


@pytest.mark.parametrize("name", bl.__all__)
def test_every_public_name_loads_and_is_documented(name):
    # A constant does not know its module, but the stub that lists the public names does.
    stub = Path(bl.__file__).with_suffix(".pyi").read_text(encoding="utf-8")
    listed = "bayeslib" + re.search(rf"from (\S+) import {name} ", stub)[1]
    module = inspect.getmodule(getattr(bl, name)) or sys.modules[listed]
    assert all(written_docs(inspect.getsource(module), name))


@pytest.mark.parametrize(
    "source",
    [
        "@dataclass\nclass thing:\n    size: int",
        "class thing:\n    'Said.'\n    def method(self): pass",
        "def thing(): pass",
        "thing = {}",
    ],
)
def test_a_missing_docstring_is_seen(source):
    assert not all(written_docs(source, "thing"))


def test_the_two_bike_tables_cover_both_years_once():
    days = pd.concat([bl.load_bikes(), bl.load_bikes(held_out=True)])
    assert sorted(days["date"]) == list(pd.date_range("2011-01-01", "2012-12-31"))
    assert days.notna().all(axis=None)
    assert days["weekend"].equals(days["date"].dt.day_of_week >= 5)


def test_the_stored_steps_are_the_simulated_ones():
    pd.testing.assert_frame_equal(bl.load_steps(), bl.simulate_steps())


@given(st.floats(-1e3, 1e3), st.floats(1e-6, 1e6))
def test_rounding_moves_an_estimate_by_little_against_its_sd(z, sd):
    shown = bl.round_table(pd.DataFrame({"mean": [z * sd], "sd": [sd]}))
    assert float(shown.loc[0, "mean"]) == pytest.approx(z * sd, rel=0, abs=0.0501 * sd)
