"""An instructor's two jobs, done on a copy of the book as CONTRIBUTING.md describes them."""

import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from scipy import stats

ROOT = Path(__file__).parents[2]
TINDER = "lectures/02_tinder_testing.ipynb"
OLD, NEW = (4, 12), (6, 17)
RECIPE = re.search(
    r"## Add a chapter(.*?)\n#+ Numbers", (ROOT / "CONTRIBUTING.md").read_text("utf-8"), re.S
)[1]
ADDED, TOC_ENTRY = re.search(r"`(\S+\.ipynb)`, and add `(.*?)`", RECIPE).groups()


def python(book, *arguments):
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=book,
        env=os.environ | {"PYTHONUTF8": "1", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        encoding="utf-8",
    )


def copy_book(book):
    """Copy the book, with all chapters but one cut down to a title, to build quickly."""
    for folder in ("bayeslib", "data", "docs/_ext", "docs/_static", "tests"):
        shutil.copytree(ROOT / folder, book / folder)
    for name in ("_config.yml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, book)
    (book / "lectures").mkdir()
    (book / "lectures/index.md").write_text("# Welcome\n", encoding="utf-8")
    toc = "format: jb-book\nroot: lectures/index\nchapters:\n"
    for path in sorted(ROOT.glob("lectures/*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        notebook.cells = [new_markdown_cell("# A chapter")]
        nbformat.write(notebook, book / "lectures" / path.name)
        toc += f"- file: lectures/{path.stem}\n"
    (book / "_toc.yml").write_text(toc, encoding="utf-8")
    shutil.copy(ROOT / TINDER, book / TINDER)


def change_the_prior(book):
    text = (book / TINDER).read_text("utf-8")
    text, places = re.subn(r"a, b = [\d.]+, [\d.]+", "a, b = {}, {}".format(*NEW), text)
    assert places == 1
    (book / TINDER).write_text(text, encoding="utf-8")
    # In a book that has already left the lecture, withdraw the acceptance.
    script = book / "tests/published/02_tinder_testing.py"
    text = re.sub(r"changed_on_purpose=\[.*?\]", "changed_on_purpose=[]", script.read_text("utf-8"))
    script.write_text(text, encoding="utf-8")


def add_a_chapter(book):
    kinds = {"markdown": new_markdown_cell, "python": new_code_cell}
    cells = [kinds[kind](text) for kind, text in re.findall(r"```(\w+)\n(.*?)\n```", RECIPE, re.S)]
    for cell in cells:
        if tag := re.search(r"Give this cell the tag `(\w+)`", cell.source):
            cell.metadata.tags = [tag[1]]
    nbformat.write(new_notebook(cells=cells), book / ADDED)
    with (book / "_toc.yml").open("a", encoding="utf-8") as toc:
        toc.write(f"{TOC_ENTRY}\n")


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    book = tmp_path_factory.mktemp("book")
    copy_book(book)
    change_the_prior(book)
    add_a_chapter(book)
    build = "from jupyter_book.cli.main import main; main()"
    for step in (["tests/nbcheck/refresh.py", TINDER, ADDED], ["-c", build, "build", ".", "-W"]):
        result = python(book, *step)
        assert result.returncode == 0, result.stdout + result.stderr
    return book


def page(book, notebook):
    markup = (book / "_build/html" / notebook).with_suffix(".html").read_text("utf-8")
    return BeautifulSoup(markup, "html.parser").select_one("article")


def all_that_shows(book):
    """Chapter 2's text, alt text, answer boxes and sliders, and the words in its pictures."""
    article = page(book, TINDER)
    for path in article.select("svg path"):
        path.decompose()
    sliders = json.loads(article.select_one(".explorer script").extract().text)
    pictures = [
        re.findall(r'"[^"]*"', output.metadata["image/png"]["summary"])
        for cell in nbformat.read(book / TINDER, as_version=4).cells
        for output in cell.get("outputs", [])
        if "image/png" in output.get("data", {})
    ]
    # The readouts of other settings are left out: among so many, any number may turn up.
    posteriors = [readout[0] for _, readout in sliders["frames"]]
    attributes = [tag.attrs for tag in article.select("img, form")]
    return html.unescape(
        f"{article.get_text()} {attributes} {pictures} {sliders['labels']} {posteriors}"
    )


def telltales(a, b):
    """What the page shows under a prior, worked out here."""
    prior, posterior = stats.beta(a, b), stats.beta(a + 20, b + 180)
    before, after = (each.sf(0.15) / each.cdf(0.15) for each in (prior, posterior))
    numbers = [prior.sf(0.15), prior.cdf(0.15), posterior.cdf(0.15), before]
    return [
        f"Beta({a}, {b})",
        f"Beta}}({a}, {b})",
        f"Beta({a + 20}, {b + 180})",
        f"Beta}}({a + 20}, {b + 180})",
        f"Beta({4 * a}, {4 * b})",
        f"a + b = {a + b}",
        f"odds by {before / after:.0f}",
        f"and {posterior.ppf(0.975):.1%} of",
        f"{posterior.ppf(0.025):.6f}",
        f"{posterior.sf(0.08) / posterior.cdf(0.08):.1f}",
        *(f"{number:.3f}" for number in numbers),
    ]


def test_the_whole_page_follows_a_new_prior(book):
    shown = all_that_shows(book)

    def found(texts):
        return [text for text in texts if re.search(rf"(?<![\d.]){re.escape(text)}(?!\d)", shown)]

    assert found(telltales(*NEW)) == telltales(*NEW)
    assert found(telltales(*OLD)) == []


def test_one_check_fails_and_says_how_to_accept_the_prior(book):
    result = python(book, "-m", "pytest", "--nbval", "-q", "--color=no", TINDER, ADDED)
    assert re.search(r"^1 failed, \d+ passed", result.stdout, re.M), result.stdout
    assert "The chapter has left the lecture: a is 6, not 4; b is 17, not 12" in result.stdout
    assert 'add changed_on_purpose=["a", "b"]' in result.stdout


def test_the_added_chapter_has_its_numbers_and_its_answer_box(book):
    article = page(book, ADDED)
    assert "In 20 made-up tosses, 14 were heads. The chance of heads is about 0.68." in article.text
    assert article.select_one(".exercise form")


def test_the_added_chapter_takes_no_label_from_another():
    (label,) = re.findall(r":label: (\S+)", RECIPE)
    others = [path for path in ROOT.glob("lectures/*.ipynb") if path != ROOT / ADDED]
    assert not any(label in path.read_text("utf-8") for path in others)
