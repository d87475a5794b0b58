"""Assertions that hold a chapter's results to published numbers.

Each other script in this folder runs in the kernel of the notebook of its name, after the last
cell, and sees that notebook's variables.
"""

from decimal import Decimal

import numpy as np


def exact(values, published):
    """Each value must round to its published number; `published` is text, parted by spaces."""
    for value, text in zip(np.ravel(values), published.split(), strict=True):
        half_unit = 10.0 ** Decimal(text).as_tuple().exponent / 2
        near(value, float(text), half_unit * (1 + 1e-6))


def near(values, published, tolerance):
    """Each value must lie within its tolerance of its published number."""
    gaps = np.abs(np.asarray(values, dtype=float) - published)
    assert gaps.size and np.all(gaps <= tolerance), (
        f"published {published}, new {np.asarray(values)} (must agree within {tolerance})"
    )


def converged(tree, var_names=None, least_ess=4000):
    """A DataTree must have no divergences, R-hat at most 1.01, and enough bulk and tail ESS."""
    import arviz as az

    table = az.summary(tree, var_names=var_names, kind="diagnostics", round_to="none")
    assert (table["r_hat"] <= 1.01).all(), table
    assert (table[["ess_bulk", "ess_tail"]] >= least_ess).all(axis=None), table
    if "sample_stats" in tree and "diverging" in tree["sample_stats"]:
        assert not tree["sample_stats"]["diverging"].any(), "the sampler diverged"
