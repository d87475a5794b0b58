"""Refresh and nbval, run as a user runs them, on small notebooks."""

import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from nbcheck.refresh import refresh

ROOT = Path(__file__).parents[3]
REFRESH = [sys.executable, ROOT / "tests/nbcheck/refresh.py"]
CAPTURED = {"capture_output": True, "encoding": "utf-8", "env": os.environ | {"PYTHONUTF8": "1"}}
FIGURE = {"mystnb": {"figure": {"caption": "A line."}, "image": {"alt": "It rises."}}}


def write(path, *cells):
    nbformat.write(new_notebook(cells=list(cells)), path)
    return path


def nbval(path, *options):
    command = [sys.executable, "-m", "pytest", "--nbval", "--color=no", *options, path]
    command += ["-c", ROOT / "pyproject.toml", "--rootdir", path.parent]
    return subprocess.run(command, **CAPTURED)


@pytest.fixture(scope="module")
def refreshed(tmp_path_factory):
    path = write(
        tmp_path_factory.mktemp("book") / "page.ipynb",
        new_code_cell("import bayeslib as bl\nbl.setup_notebook()\nSEED = 553\nprint(SEED)"),
        new_code_cell(
            "import matplotlib.pyplot as plt\nplt.plot([0, 1])\nplt.show()", metadata=FIGURE
        ),
        new_markdown_cell("A quarter is 0.25<!--= 1 / 4 -->."),
    )
    subprocess.run([*REFRESH, path], check=True)
    return path


def test_a_refreshed_notebook_passes_and_refreshes_to_the_same_bytes(refreshed):
    before = refreshed.read_bytes()
    assert nbval(refreshed).returncode == 0
    subprocess.run([*REFRESH, refreshed], check=True)
    assert refreshed.read_bytes() == before


def test_a_refresh_rewrites_numbers_everywhere_and_lists_the_rest_at_once(tmp_path):
    figure = {"caption": "Up to 3<!--= top -->."}
    cells = [
        new_markdown_cell("We go to three<!--= top -->, which is few.<!-- true: top < 4 -->"),
        new_code_cell("import bayeslib as bl\nbl.setup_notebook()\ntop = 5"),
        new_code_cell(
            "import matplotlib.pyplot as plt\nplt.plot([0, top])\nplt.title('to 3')\nplt.show()",
            metadata={"mystnb": {"figure": figure, "image": {"alt": "To ??<!--= top -->."}}},
        ),
        new_markdown_cell("Still 3<!--= top -->, or 17<!--= absent -->."),
        new_code_cell("top = 6"),
    ]
    path = write(tmp_path / "page.ipynb", *cells)
    result = subprocess.run([*REFRESH, path], **CAPTURED)
    intro, _, plot, later, _ = nbformat.read(path, 4).cells
    assert intro.source.startswith("We go to five<") and later.source.startswith("Still 5<")
    assert plot.metadata.mystnb.figure.caption.startswith("Up to 5<")
    assert plot.metadata.mystnb.image.alt.startswith("To 5<")
    assert result.returncode == 1
    assert "page.ipynb, Prose 1: the claim `top < 4` is not true" in result.stderr
    assert "page.ipynb, Prose 4: `absent` raises NameError" in result.stderr
    assert "page.ipynb, Cell 3: the label 'to 3' has a number typed into it" in result.stderr


def test_other_draws_leave_no_diff_until_the_code_changes(tmp_path):
    code = "import random\nprint(f'mean: {random.random():.9f}')"
    cell = new_code_cell(code, metadata={"tags": ["sampled"], "tolerance": 1})
    path = write(tmp_path / "page.ipynb", cell)
    refresh(path)
    first = path.read_text("utf-8")
    assert refresh(path) == [] and path.read_text("utf-8") == first
    stored = nbformat.read(path, 4).cells[0].outputs
    path.write_text(first.replace("import random", "import random  # Changed"), encoding="utf-8")
    refresh(path)
    assert nbformat.read(path, 4).cells[0].outputs != stored


def test_each_failure_names_its_place_and_both_values(refreshed, tmp_path):
    cells = nbformat.read(refreshed, 4).cells
    cells[1].source = cells[1].source.replace("[0, 1]", "[1, 0]") + "\n# NBVAL_SKIP"
    cells[2].source = cells[2].source.replace("0.25", "0.26")
    result = nbval(
        write(tmp_path / "page.ipynb", *cells, new_code_cell("x = 1")), "--sampling-seed=7"
    )
    assert result.returncode == 1
    assert "page.ipynb, Cell 1:\nin '553': stored 553, new 7" in result.stdout
    assert "page.ipynb, Cell 2:\nfigure, panel 1" in result.stdout
    assert "page.ipynb, Prose 3:\nprose says 0.26, but `1 / 4` is 0.25" in result.stdout
    assert "page.ipynb, Cell 4:\nthe cell was saved without being run" in result.stdout
    pictures = {path.read_bytes() for path in tmp_path.glob("_build/changed_figures/*.png")}
    assert len(pictures) == 2


@pytest.mark.parametrize("code", ["1 / 0", "class A:\n    _repr_html_ = lambda self: 1 / 0\nA()"])
def test_a_failing_cell_fails_the_refresh_and_leaves_the_notebook_whole(tmp_path, code):
    excused = new_code_cell(code, metadata={"tags": ["raises-exception", "skip-execution"]})
    path = write(tmp_path / "page.ipynb", new_code_cell("print(1)"), excused)
    before = path.read_bytes()
    result = subprocess.run([*REFRESH, path], **CAPTURED)
    assert result.returncode == 1
    assert "ZeroDivisionError" in result.stderr
    assert path.read_bytes() == before


def test_an_interrupted_refresh_leaves_the_notebook_whole(tmp_path):
    slow = new_code_cell("import time\nopen('started', 'w').close()\ntime.sleep(60)")
    path = write(tmp_path / "page.ipynb", new_code_cell("print(1)"), slow)
    before = path.read_bytes()
    with subprocess.Popen([*REFRESH, path], stderr=subprocess.DEVNULL) as process:
        while not (tmp_path / "started").exists() and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
    assert process.returncode != 0
    assert path.read_bytes() == before
    assert {each.name for each in tmp_path.iterdir()} == {"page.ipynb", "started"}


def test_every_published_script_has_its_notebook():
    scripts = {path.stem for path in ROOT.glob("tests/published/[0-9]*.py")}
    assert scripts
    assert scripts <= {path.stem for path in ROOT.glob("lectures/*.ipynb")}
