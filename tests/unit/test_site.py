"""The site's Sphinx extension, on small books built with the real _config.yml."""

import base64
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

import bayeslib as bl

ROOT = Path(__file__).parents[2]

HINT = "<!-- hint: Is $a < b$ in `zebra`? -->"
CHOICES = "- **A.** One.\n- **B.** Two.\n\n"


def answer(text, **metadata):
    output = new_output("stream", name="stdout", text=text)
    return new_code_cell("print(x)", outputs=[output], metadata={"tags": ["answer"], **metadata})


def exercise(body, *solution, option=":class: dropdown"):
    return [
        f":::{{exercise}} Title\n:label: ex-LABEL\n\nQuestion.\n\n{body}\n:::",
        f":::{{solution-start}} ex-LABEL\n{option}\n:::",
        *solution,
        "Working.\n\n:::{solution-end}\n:::",
    ]


def figure(caption, *tags):
    png = io.BytesIO()
    Image.new("RGB", (4, 4)).save(png, "png")
    output = new_output("display_data", {"image/png": base64.b64encode(png.getvalue()).decode()})
    metadata = {"tags": list(tags), "mystnb": {"figure": {"caption": caption}}}
    return new_code_cell("plot()", outputs=[output], metadata=metadata)


ERROR = new_output("error", ename="ValueError", evalue="no", traceback=["ValueError: no"])
SOUND = {
    "number": exercise(f"Give the nearest ten.\n\n{HINT}", answer("-1,234.5\n", tolerance=2)),
    "choice": exercise(f"{CHOICES}{HINT}\n<!-- correct: B -->"),
    "open": exercise(""),
    "comments": [
        "## Mean 5<!--= giraffe -->\n\nIt is 0.5<!--= giraffe -->.\n\n<!-- given: 31415 -->",
        figure("It is 2<!--= giraffe -->."),
    ],
    "links": ["[There](comments.ipynb#mean-5)"],
    "never_run": [new_code_cell("raise SystemExit")],
}
FAULTY = {
    "stored_error": ([new_code_cell("x", outputs=[ERROR])], "stored an error"),
    "words": (exercise(HINT, answer("about 3\n")), "must print one number"),
    "two_numbers": (exercise(HINT, answer("3\n4\n")), "must print one number"),
    "nan": (exercise(HINT, answer("nan\n")), "must print one number"),
    "keyed": (exercise(HINT, answer("3\n", tolerance={"3": 1})), "tolerance must be a number"),
    "noisy": (exercise(HINT, answer("3\n", tolerance=1)), "must be under half"),
    "two_cells": (exercise(HINT, answer("3\n"), answer("4\n")), "exactly one cell"),
    "hint_alone": (exercise(HINT), "exactly one cell"),
    "no_key": (exercise(CHOICES), "exactly one cell"),
    "no_hint": (exercise("", answer("3\n")), "exactly one 'hint:'"),
    "no_such_choice": (exercise(f"{CHOICES}{HINT}\n<!-- correct: C -->"), "needs a choice"),
    "same_letter": (exercise(CHOICES * 2), "two options A"),
    "no_solution": (exercise("")[:1], "has no solution"),
    "not_collapsed": (exercise("", option=""), "needs ':class: dropdown'"),
    "stray_answer": ([answer("3\n")], "outside any solution"),
    "comment_first": (["<!-- true: x --> Then *text*."], "begins with a comment"),
    "open_comment": (["It is 3<!--= x."], "would show as text"),
    "no_page": (["[There](absent.ipynb)"], "target not found"),
    "no_heading": (["[There](words.ipynb#absent)"], "local id not found"),
    "no_anchor": (["[Here](#absent)"], "target not found"),
    "not_a_page": (["[There](../README.md)"], "Unknown source document"),
}


def build(folder, pages):
    for file in ("_config.yml", "pyproject.toml", "LICENSE"):
        shutil.copy(ROOT / file, folder)
    for part in ("docs/_ext", "docs/_static", "bayeslib", "data"):
        shutil.copytree(ROOT / part, folder / part)
    (folder / "lectures").mkdir()
    for path in ("lectures/index.md", "README.md"):
        (folder / path).write_text("# Welcome\n", encoding="utf-8")
    for name, parts in pages.items():
        cells = [
            new_markdown_cell(part.replace("LABEL", name.replace("_", "-")))
            if isinstance(part, str)
            else part
            for part in ["# Title", *parts]
        ]
        notebook = new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
        nbformat.write(notebook, folder / f"lectures/{name}.ipynb")
    chapters = "".join(f"- file: lectures/{name}\n" for name in pages)
    (folder / "_toc.yml").write_text(
        f"format: jb-book\nroot: lectures/index\nchapters:\n{chapters}", encoding="utf-8"
    )
    program = shutil.which("jupyter-book", path=Path(sys.executable).parent)
    command = [program, "build", folder, "-W", "--keep-going"]
    published = {"BOOK_REPOSITORY": "https://github.com/owner/name.git", "BOOK_COMMIT": "abc123"}
    return subprocess.run(
        command, env=os.environ | published, capture_output=True, encoding="utf-8"
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    result = build(folder, SOUND)
    assert result.returncode == 0, result.stderr
    return folder / "_build/html"


@pytest.fixture(scope="module")
def failure(tmp_path_factory):
    return build(tmp_path_factory.mktemp("faulty"), {k: parts for k, (parts, _) in FAULTY.items()})


def article(site, name):
    markup = (site / f"lectures/{name}.html").read_text("utf-8")
    return BeautifulSoup(markup, "html.parser").select_one("article")


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_fails_the_build_and_names_its_page(failure, name):
    assert failure.returncode != 0
    lines = [line for line in failure.stderr.splitlines() if f"{name}.ipynb:" in line]
    assert any(FAULTY[name][1] in line for line in lines), failure.stderr


def test_a_number_box_takes_its_range_from_the_answer_cell(site):
    form = article(site, "number").select_one(".exercise form")
    assert (form["data-low"], form["data-high"]) == ("-1240", "-1225")
    assert form["data-hint"] == (
        r'Is <span class="math inline">\(a &lt; b\)</span> in <code>zebra</code>?'
    )


def test_choices_become_radio_buttons_and_an_open_question_has_no_box(site):
    page = article(site, "choice")
    assert [(tag.input["value"], tag.get_text()) for tag in page.select("fieldset label")] == [
        ("A", "A. One."),
        ("B", "B. Two."),
    ]
    assert page.form["data-correct"] == "B"
    assert article(site, "open").form is None
    assert "Working." in article(site, "open").select_one("details:not([open])").get_text()


def test_comments_reach_neither_page_nor_search(site):
    page = article(site, "comments")
    assert page.select_one(".caption-text").get_text() == "It is 2."
    assert "It is 0.5." in page.get_text()
    index = (site / "_static/sections.js").read_text("utf-8")
    assert "Question." in index
    for word in ("giraff", "31415", "zebra", "Working"):
        assert word not in index + (site / "lectures/comments.html").read_text("utf-8")


def test_a_link_to_a_notebook_heading_resolves(site):
    assert article(site, "links").select_one("p a")["href"] == "comments.html#mean-5"


def test_pages_link_to_the_repository_and_to_colab(site):
    page = BeautifulSoup((site / "lectures/number.html").read_text("utf-8"), "html.parser")
    assert page.select_one("a.btn-repository")["href"] == "https://github.com/owner/name"
    colab = "https://colab.research.google.com/github/owner/name/blob/notebooks/"
    names = [link["href"].removeprefix(colab) for link in page.select("a.btn-colab")]
    assert names == ["number.ipynb", "worksheet_number.ipynb"]
    for name in names:
        notebook = (site / "notebooks" / name).read_text("utf-8")
        assert "git+https://github.com/owner/name@abc123" in notebook


def test_the_api_page_lists_every_public_name():
    lines = (ROOT / "docs/api.md").read_text("utf-8").splitlines()
    entries = [line.removesuffix("()") for line in lines if line.startswith(".. auto")]
    assert {entry.split()[-1].rpartition(".")[2] for entry in entries} == set(bl.__all__)
