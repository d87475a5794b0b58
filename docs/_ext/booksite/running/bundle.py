"""The ZIP file that holds the notebooks, the wheel, and what uv or pip needs to open them."""

import tempfile
import tomllib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from hatchling.builders.wheel import WheelBuilder

NAME = "bayes-book"
# Not the lab extra: these notebooks need no MyST, whose extension can leave their links dead.
LAB = "jupyterlab>=4.2"
# The wheel is named by its path, so that no installer looks for the package in an index.
PROJECT = """\
[project]
name = "{name}"
version = "{version}"
# Numba has no wheel for Python 3.14 on Intel Macs, and uv would otherwise choose it.
requires-python = "{python},!=3.14.*"
dependencies = ["bayeslib @ file:///${{PROJECT_ROOT}}/{wheel}", "{lab}"]
"""
README = """\
In this folder, with uv (https://docs.astral.sh/uv/), type

    uv run jupyter lab

Or, in a virtual environment of Python {python}, type

    pip install -r requirements.txt
    jupyter lab

A notebook whose name starts with "worksheet" is the same chapter without its solutions.
"""


def write_bundle(project: Path, notebooks: Path, destination: Path) -> None:
    about = tomllib.loads((project / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    with tempfile.TemporaryDirectory() as scratch, ZipFile(destination, "w", ZIP_DEFLATED) as zip_:
        (built,) = WheelBuilder(str(project)).build(directory=scratch, versions=["standard"])
        wheel, python = Path(built), about["requires-python"]
        for path in [*sorted(notebooks.glob("*.ipynb")), wheel, project / "LICENSE"]:
            zip_.write(path, f"{NAME}/{path.name}")
        settings = PROJECT.format(
            name=NAME, version=about["version"], python=python, wheel=wheel.name, lab=LAB
        )
        zip_.writestr(f"{NAME}/pyproject.toml", settings)
        zip_.writestr(f"{NAME}/requirements.txt", f"./{wheel.name}\n{LAB}\n")
        zip_.writestr(f"{NAME}/README.txt", README.format(python=python))
