"""Data go down the four folders once, so imports go only the other way."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import bayeslib.regression

ROOT = Path(bayeslib.regression.__file__).parent
FOLDERS = ["design", "model", "engines", "results"]


def imported(path):
    package = ".".join(["bayeslib.regression", *path.parent.relative_to(ROOT).parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def parts_used(paths, depth=2):
    names = (name.split(".") for path in paths for name in imported(path))
    return {
        name[depth] for name in names if name[:2] == ["bayeslib", "regression"] and name[depth:]
    }


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_imports_only_from_those_above_it(folder):
    assert (
        {folder}
        <= parts_used((ROOT / folder).rglob("*.py"))
        <= set(FOLDERS[: FOLDERS.index(folder) + 1])
    )


def test_nothing_lies_outside_the_four_folders():
    found = {path.relative_to(ROOT).parts[0] for path in ROOT.rglob("*.py")}
    assert found == {"__init__.py", "api.py", *FOLDERS}


def test_the_pymc_engine_shares_no_arithmetic_with_the_numpy_engines():
    used = parts_used([ROOT / "engines" / "nuts.py", ROOT / "engines" / "pymc_model.py"], depth=3)
    numpy_only = {path.stem for path in (ROOT / "engines").glob("*.py")} - {"draws", "pymc_model"}
    assert "pymc_model" in used
    assert not used & (numpy_only | {"covariance"})
