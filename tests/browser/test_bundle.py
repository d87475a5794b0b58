"""The bundle, installed outside the checkout and opened in JupyterLab. It needs uv and an index."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from zipfile import ZipFile

import pytest
from book import HTML, NOTEBOOKS
from playwright.sync_api import expect

UV = os.environ.get("UV", "uv")
CHAPTER = "01_steps_normal_normal.ipynb"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    parent = tmp_path_factory.mktemp("My downloads")
    with ZipFile(HTML / "bayes-book.zip") as bundle:
        bundle.extractall(parent)
    return parent / "bayes-book"


@pytest.fixture(scope="module")
def server(folder, tmp_path_factory):
    """The address and token of the JupyterLab that the bundle's one command starts."""
    home = tmp_path_factory.mktemp("jupyter")
    ours = ("PYTHONPATH", "VIRTUAL_ENV", "UV_LOCKED", "UV_PYTHON", "UV_PROJECT_ENVIRONMENT")
    env = {name: value for name, value in os.environ.items() if name not in ours}
    env |= {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    # uv can't use pyenv's shims, so it is shown the interpreter behind this environment.
    env["PATH"] += os.pathsep + str(Path(sys.executable).resolve().parent)
    command = [UV, "run", "jupyter", "lab"]
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen([*command, *options], cwd=folder, env=env) as process:
        while not any(home.glob("jpserver-*.html")):
            assert process.poll() is None, "JupyterLab did not start"
            time.sleep(0.2)
        about = json.loads(next(home.glob("jpserver-*.json")).read_text(encoding="utf-8"))
        yield about
        subprocess.run([*command, "stop", str(about["port"])], cwd=folder, env=env, check=True)


@pytest.fixture(scope="module")
def lab(browser, server):
    with browser.new_page() as page:
        page.goto(f"{server['url']}lab/tree/{CHAPTER}?token={server['token']}")
        expect(page.locator(".jp-Notebook h1")).to_be_visible(timeout=120_000)
        yield page


def test_the_bundle_has_every_notebook_and_pip_finds_its_wheel(folder):
    assert all((folder / f"{Path(name).name}.ipynb").is_file() for name in NOTEBOOKS)
    wheel, _ = (folder / "requirements.txt").read_text(encoding="utf-8").splitlines()
    assert (folder / wheel).is_file()


def test_a_chapter_runs_and_its_solutions_stay_folded(lab):
    cells = lab.evaluate(
        """async () => {
            const panel = jupyterapp.shell.currentWidget
            await panel.sessionContext.ready
            await jupyterapp.commands.execute('notebook:clear-all-cell-outputs')
            await jupyterapp.commands.execute('notebook:run-all-cells')
            return panel.content.widgets.map(w => ({...w.model.toJSON(), hidden: w.isHidden}))
        }"""
    )
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    outputs = [output for cell in code for output in cell["outputs"]]
    assert [out for out in outputs if "ename" in out or out.get("name") == "stderr"] == []
    assert all(cell["execution_count"] for cell in code)
    assert any("image/png" in output.get("data", {}) for output in outputs)
    solving = False
    for cell in cells:
        is_heading = cell["cell_type"] == "markdown" and cell["source"].startswith("#")
        assert cell["hidden"] == (solving and not is_heading), cell["source"]
        solving = cell["source"] == "#### Solution" if is_heading else solving
    assert any(cell["hidden"] for cell in code)


def test_a_link_opens_another_chapter(lab):
    link = lab.locator(".jp-Notebook a[href*='.ipynb']").first
    lab.evaluate(
        """() => {
            const notebook = jupyterapp.shell.currentWidget.content
            const links = cell => cell.model.sharedModel.getSource().includes('.ipynb')
            return notebook.scrollToItem(notebook.widgets.findIndex(links))
        }"""
    )
    target = link.evaluate("a => a.pathname.split('/').pop()")
    link.click()
    lab.wait_for_function("name => jupyterapp.shell.currentWidget.context.path == name", arg=target)
