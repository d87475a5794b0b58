"""A quick run of the random formulas and tables in differential.py."""

import pytest
from differential import check


@pytest.mark.parametrize("seed", range(60))
def test_a_random_formula_on_an_untidy_table_agrees_with_the_oracles(seed):
    check(seed)
