"""A notebook's copies for readers. tests/browser checks those of the real chapters."""

from pathlib import PurePosixPath

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from sphinx.errors import ConfigError

from booksite.running.copies import Page, readers_copy
from booksite.running.repository import Repository, published_from

GITHUB = Repository("https://github.com/owner/name", "abc123")
EXERCISE = [
    ":::{exercise} Title\n:label: ex-a\n\nQuestion.\n\n<!-- correct: B -->\n:::",
    ":::{solution-start} ex-a\n:class: dropdown\n:::\n\nBefore.",
    new_code_cell("print(42)"),
    "After.\n\n:::{solution-end}\n:::\n\n## Next",
]


def sources(*parts, solutions=True, repository=None):
    cells = [new_markdown_cell(part) if isinstance(part, str) else part for part in parts]
    path = PurePosixPath("lectures/01.ipynb")
    page = Page(path, new_notebook(cells=cells), {"ex-a": "1.1"}, "Book", repository)
    copy = readers_copy(page, solutions=solutions)
    nbformat.validate(copy)
    return [cell.source for cell in copy.cells[:-1]]


def test_a_solution_stands_under_a_heading_or_gives_way_to_an_empty_cell():
    question = "### Exercise 1.1. Title\n\nQuestion."
    solution = ["#### Solution", "Before.", "print(42)", "After."]
    assert sources(*EXERCISE) == [question, *solution, "## Next"]
    assert sources(*EXERCISE, solutions=False) == [question, "# Your answer\n", "## Next"]


def test_boxes_become_quotations_with_each_formula_on_one_line():
    box = "::::{admonition} Why\n:class: dropdown\n\n$$\na\n= b\n$$\n\n:::{note}\nSo.\n:::\n::::"
    (text,) = sources(box)
    lines = [line for line in text.splitlines() if line.strip("> ")]
    assert lines == ["> **Why**", "> $$ a = b $$", "> > **Note**", "> > So."]


def test_code_and_formulas_stay_as_typed():
    text = "`f[0](x.md)` and $E[x](y)$.\n\n```text\n# no heading\n:::{note}\n:::\n```"
    assert sources(text) == [text]


def test_a_caption_follows_its_figure_without_its_checks():
    metadata = {"mystnb": {"figure": {"caption": "It is 2<!--= x -->."}}}
    assert sources(new_code_cell("plot()", metadata=metadata)) == ["plot()", "**Figure.** It is 2."]


def test_links_lead_to_a_neighbour_or_to_the_repository():
    text = "[a](../docs/b.ipynb#the-data), [`c`](../docs/c.md#d), [e](https://e.org/e.ipynb)"
    expected = "[a](b.ipynb#cell-id=the-data), {}, [e](https://e.org/e.ipynb)"
    assert sources(text) == [expected.format("`c`")]
    on_github = "[`c`](https://github.com/owner/name/blob/abc123/docs/c.md#d)"
    assert sources(text, repository=GITHUB)[0] == expected.format(on_github)


def test_the_install_cell_comes_before_any_other_code():
    _, install, _ = sources("# Title", new_code_cell("import bayeslib"), repository=GITHUB)
    assert '"bayeslib @ git+https://github.com/owner/name@abc123"' in install


@pytest.mark.parametrize("address", ["owner/name", "https://me:secret@github.com/owner/name"])
def test_an_address_that_readers_cannot_use_is_refused(monkeypatch, address):
    monkeypatch.setenv("BOOK_REPOSITORY", address)
    with pytest.raises(ConfigError, match="must be an address like") as refusal:
        published_from()
    assert "secret" not in str(refusal.value)


def test_only_github_is_offered_to_colab():
    assert Repository("https://git.example.org/owner/name", "").colab_url("01.ipynb") is None
