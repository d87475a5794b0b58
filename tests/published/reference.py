"""Assertions that hold a chapter's results to published numbers.

Each other script in this folder runs in the kernel of the notebook of its name, after the last
cell, and sees that notebook's variables.
"""

import ast
import inspect
import json
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import numpy as np


def run(script, variables):
    """Run a script past each statement that fails, and return all the failures, as JSON."""
    source, failures = Path(script).read_text("utf-8"), {}
    tree = ast.parse(source)
    top_level = list(tree.body)

    @contextmanager
    def noting(line):
        try:
            yield
        except Exception as error:
            place = f"line {line}, {source.splitlines()[line - 1].strip()}"
            failures[len(failures)] = f"{place}\n  {type(error).__name__}: {error}"

    class Guard(ast.NodeTransformer):
        def visit(self, node):
            self.generic_visit(node)
            if not (isinstance(node, ast.Assert | ast.Expr) or node in top_level):
                return node
            (guard,) = ast.parse(f"with _noting({node.lineno}): pass").body
            guard.body = [node]
            return guard

    code = compile(Guard().visit(tree), script, "exec")
    exec(code, variables | {"_noting": noting, "__file__": script})
    return json.dumps(failures)


def lecture_inputs(changed_on_purpose=(), **inputs):
    """The chapter's variables must be the lecture's inputs. Return whether they all are."""
    caller = inspect.currentframe().f_back
    chapter = caller.f_globals
    left = [name for name, value in inputs.items() if not np.array_equal(chapter[name], value)]
    changes = "; ".join(f"{name} is {chapter[name]!r}, not {inputs[name]!r}" for name in left)
    with chapter["_noting"](caller.f_lineno):
        assert set(left) <= set(changed_on_purpose), (
            f"The chapter has left the lecture: {changes}. To accept that, add "
            f"changed_on_purpose={json.dumps(left)} to this call in tests/published/"
            f"{Path(chapter['__file__']).name}, and reread what the chapter says of the lecture."
        )
    return not left


def exact(values, published):
    """Each value must round to its published number; `published` is text, parted by spaces."""
    wrong = []
    for value, text in zip(np.ravel(values), published.split(), strict=True):
        half_unit = 10.0 ** Decimal(text).as_tuple().exponent / 2
        if not abs(float(value) - float(text)) <= half_unit * (1 + 1e-6):
            wrong.append(f"published {text}, new {value}")
    assert not wrong, "; ".join(wrong)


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
