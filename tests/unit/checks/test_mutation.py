"""The mutation run must be able to report a miss."""

import nbformat
import numpy as np
import pandas as pd
import pytest

from mutation import stored
from mutation.spreads import with_probes
from nbcheck import prose

NAMES = {
    "draws": np.array([90.0, 110.0]),
    "table": pd.DataFrame({"mean": [100.0], "sd": [10.0]}, index=["slope"]),
}


@pytest.mark.parametrize("estimate", ["draws.mean()", 'table.loc["slope", "mean"]'])
@pytest.mark.parametrize(("tolerance", "caught"), [(2, True), (8, False)])
def test_a_tolerance_past_half_the_posterior_sd_is_a_miss(estimate, tolerance, caught):
    cell = nbformat.v4.new_markdown_cell(f"About 100<!--= {estimate} ± {tolerance} --> rides.")
    notebook = nbformat.v4.new_notebook(cells=[cell])
    checks = prose.checks_in(with_probes(notebook).cells[0].source)
    run = {"prose": {"0": [eval(check.query, dict(NAMES)) for check in checks]}}

    results = [(kind, result) for kind, _, result in stored.trials(notebook, run)]

    assert results == [("prose: sd", caught)] * 2
