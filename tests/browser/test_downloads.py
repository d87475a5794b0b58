"""The notebooks and worksheets that the site hands out, held against their sources."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from book import CHAPTERS, HTML, NOTEBOOKS, cells, visit

COPIES = sorted((HTML / "notebooks").glob("*.ipynb"))


def copy(name, prefix=""):
    return nbformat.read(HTML / f"notebooks/{prefix}{Path(name).name}.ipynb", as_version=4).cells


def code(cells):
    return [cell.source for cell in cells if cell.cell_type == "code" and "%pip" not in cell.source]


def prose(cells):
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


@pytest.mark.parametrize("path", COPIES, ids=lambda path: path.stem)
def test_a_copy_is_plain_markdown_whose_links_work(path):
    text = prose(nbformat.read(path, as_version=4).cells)
    text = re.sub(r"(\$+|`+).*?\1", "CODE", text, flags=re.DOTALL)
    assert re.findall(r":::.*|<!--.*|^:\w+:.*|\{\w+\}CODE", text, flags=re.MULTILINE) == []
    for address in re.findall(r"\]\((?!https?:)(.*?)\)", text):
        file, _, cell_id = address.partition("#cell-id=")
        target = nbformat.read(path.with_name(file), as_version=4)
        assert cell_id in ["", *(cell.id for cell in target.cells)], address


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_a_copy_has_all_the_code_and_every_caption(notebook):
    source = cells(notebook)
    assert code(copy(notebook)) == code(source)
    figures = [cell for cell in source if "figure" in cell.metadata.get("mystnb", {})]
    assert prose(copy(notebook)).count("**Figure.** ") == len(figures)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_worksheet_has_every_exercise_and_no_solution(chapter):
    outside, solving = [], False
    for cell in cells(chapter):
        if not solving:
            outside.append(cell)
        for mark in re.findall(r"\{solution-(start|end)\}", cell.source):
            solving = mark == "start"
    worksheet = copy(chapter, "worksheet_")
    assert [cell for cell in code(worksheet) if cell != "# Your answer\n"] == code(outside)
    assert prose(worksheet).count("### Exercise ") == prose(cells(chapter)).count("{exercise}")
    # Between one exercise and the next there is only the empty cell.
    first = next(i for i, cell in enumerate(worksheet) if cell.source.startswith("### Exercise "))
    assert all(cell.source.startswith("#") for cell in worksheet[first:])


def test_no_copy_uses_a_name_that_it_lacks():
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", *COPIES]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_download_is_saved_as_a_file(browser):
    notebook = f"{Path(CHAPTERS[0]).name}.ipynb"
    files = {
        "This notebook": HTML / "notebooks" / notebook,
        "This worksheet": HTML / "notebooks" / f"worksheet_{notebook}",
        "The whole bundle": HTML / "bayes-book.zip",
    }
    with visit(browser, CHAPTERS[0]) as page:
        for text, file in files.items():
            page.get_by_label("Download", exact=True).click()
            with page.expect_download() as download:
                page.get_by_role("link", name=text).click()
            assert download.value.suggested_filename == file.name
            assert download.value.path().read_text("latin-1") == file.read_text("latin-1")
