"""The cell that installs the package on Colab, run against a local git repository."""

import os
import shutil
import subprocess
import sys
from pathlib import Path, PurePosixPath

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from booksite.running.copies import Page, readers_copy
from booksite.running.repository import Repository

ROOT = Path(__file__).parents[2]
UV = os.environ.get("UV", "uv")


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def publish(folder):
    """A repository whose newest commit is broken, so that only the pinned one installs."""
    for name in ("bayeslib", "data"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in ("init", "add .", "commit -m Sound", "rm pyproject.toml", "commit -m Broken"):
        run(*git, *step.split())
    return Repository(folder.as_uri(), run(*git, "rev-parse", "HEAD~").strip())


def test_a_notebook_installs_the_package_where_it_is_missing(tmp_path):
    # Like Colab, this environment has pip and the scientific libraries, but no bayeslib.
    home = tmp_path / "environment"
    run(UV, "venv", "--seed", "--python", sys.executable, home)
    run(
        UV,
        "pip",
        "install",
        "--python",
        home,
        "nbformat",
        "-r",
        ROOT / "pyproject.toml",
        cwd=tmp_path,
    )

    code = "import bayeslib as bl\nprint(len(bl.load_pigs()), bl.__file__)"
    source = new_notebook(cells=[new_code_cell(code)])
    page = Page(PurePosixPath("a.ipynb"), source, {}, "Book", publish(tmp_path / "repository"))
    nbformat.write(readers_copy(page, solutions=True), tmp_path / "a.ipynb")

    python = home / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    # IPython would add an active environment's packages, this project among them.
    clean = {name: os.environ[name] for name in os.environ.keys() - {"PYTHONPATH", "VIRTUAL_ENV"}}
    printed = run(python, "-m", "IPython", "a.ipynb", cwd=tmp_path, env=clean)
    assert f"432 {home}" in printed
