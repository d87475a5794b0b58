"""Where the built book and its sources are, and how a test opens one of its pages."""

import os
from contextlib import contextmanager
from pathlib import Path

import nbformat
import yaml

import print_pdf

ROOT = Path(__file__).parents[2]
HTML = Path(os.environ.get("BOOK_HTML", ROOT / "_build/html")).resolve()
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 844}

_toc = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
PAGES = [_toc["root"], *(entry["file"] for part in _toc["parts"] for entry in part["chapters"])]


def source(name):
    (path,) = [path for end in (".ipynb", ".md") if (path := ROOT / f"{name}{end}").exists()]
    return path


def cells(name):
    """The cells of a notebook; a Markdown page counts as one cell."""
    path = source(name)
    if path.suffix == ".md":
        return [nbformat.v4.new_markdown_cell(path.read_text("utf-8"))]
    return nbformat.read(path, as_version=4).cells


NOTEBOOKS = [name for name in PAGES if source(name).suffix == ".ipynb"]
CHAPTERS = [name for name in NOTEBOOKS if any("{exercise}" in cell.source for cell in cells(name))]


@contextmanager
def visit(browser, name, **options):
    """Open a page from the folder, offline. It must ask for nothing outside, and log no error."""
    faults = []

    def note(request):
        if not request.url.startswith((HTML.as_uri(), "blob:", "data:")):
            faults.append(f"outside request: {request.url}")

    with browser.new_context(**{"viewport": DESKTOP, "reduced_motion": "reduce"} | options) as tab:
        tab.set_offline(True)
        tab.on("request", note)
        page = tab.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.goto((HTML / f"{name}.html").as_uri())
        if options.get("java_script_enabled", True):
            print_pdf.wait_for_math(page)
        yield page
    assert not faults, faults


def set_dropdowns(page, *, opened):
    page.eval_on_selector_all("article details", "(all, o) => all.forEach(d => d.open = o)", opened)
