import subprocess
import sys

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
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


@pytest.mark.parametrize("name", bl.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert getattr(bl, name).__doc__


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
