"""The mutation run must be able to report a miss, and its mistakes must still fit the book."""

import json

import nbformat
import numpy as np
import pandas as pd
import pytest

from mutation import stored
from mutation.mistakes import LISTED, mistakes_in
from mutation.runs import copy_of
from mutation.spreads import with_probes
from nbcheck.kernel import query
from nbcheck.prose import checks_in
from nbcheck.refresh import notebooks

NAMES = {
    "draws": np.array([90.0, 110.0]),
    "table": pd.DataFrame({"mean": [100.0], "sd": [10.0]}, index=["slope"]),
}


@pytest.mark.parametrize("estimate", ["draws.mean()", 'table.loc["slope", "mean"]'])
@pytest.mark.parametrize(("tolerance", "caught"), [(2, True), (8, False)])
def test_a_tolerance_past_half_the_posterior_sd_is_a_miss(estimate, tolerance, caught):
    cell = nbformat.v4.new_markdown_cell(f"About 100<!--= {estimate} ± {tolerance} --> rides.")
    notebook = nbformat.v4.new_notebook(cells=[cell])
    checks = checks_in(with_probes(notebook).cells[0].source)
    answers = [json.loads(eval(query(check), dict(NAMES))) for check in checks]
    run = {"outputs": {}, "answers": [enumerate(answers)]}

    results = [(kind, result) for kind, _, result in stored.trials(notebook, run)]

    assert results == [("prose: sd", caught)] * 2


@pytest.mark.parametrize("path", notebooks(), ids=lambda path: path.stem)
def test_each_mistake_can_be_planted(path):
    for mistake in mistakes_in(path):
        with copy_of(path) as copy:
            mistake.plant(copy)


def test_each_listed_mistake_has_its_notebook():
    listed = {name for kind in LISTED.values() for changes in kind.values() for name in changes}
    assert listed <= {mistake.name for path in notebooks() for mistake in mistakes_in(path)}
