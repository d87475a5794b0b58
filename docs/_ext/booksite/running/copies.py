"""A page's notebook as a reader gets it, with its solutions folded away or left out.

In the sources, captions are metadata, boxes are MyST, and comments check the prose. None of that
shows well outside the site.
"""

import posixpath
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ..comments import COMMENT
from .markup import blocks, plain, plain_block
from .repository import Repository

# Code and formulas are matched first, since brackets there are no link.
LINK = re.compile(r"(`+).*?\1|(\$+).*?\2|\[(?P<words>[^][]+)\]\((?P<address>[^\s()]+)\)", re.DOTALL)
FOLDED = "jp-MarkdownHeadingCollapsed"
INSTALL = """\
# On Colab, and wherever else the book's package is missing, this installs it.
from importlib.util import find_spec

if find_spec("bayeslib") is None:
    %pip install --quiet "{requirement}"
"""


@dataclass(frozen=True)
class Page:
    path: PurePosixPath  # From the book's root.
    notebook: NotebookNode
    exercise_numbers: dict[str, str]
    book_title: str
    repository: Repository | None


def readers_copy(page: Page, *, solutions: bool) -> NotebookNode:
    cells: list[NotebookNode] = []
    skipping = False
    for kind, cell in _plain_cells(page):
        if kind == "solution-start" and not solutions:
            skipping = True
            cells.append(new_code_cell("# Your answer\n"))
        elif kind == "solution-end":
            skipping = False
        elif not skipping:
            cells.append(cell)
    if page.repository:
        first_code = next((i for i, cell in enumerate(cells) if cell.cell_type == "code"), 1)
        install = INSTALL.format(requirement=page.repository.requirement)
        cells.insert(first_code, new_code_cell(install.rstrip()))
    # Running every cell ends here. Without its own heading, it would unfold the last solution.
    credit = f"## About this notebook\n\nIt is a page of *{page.book_title}*."
    cells.append(new_markdown_cell(credit))

    _name_cells(cells)
    folded = [cell.id for cell in cells if FOLDED in cell.metadata]
    metadata = {**page.notebook.metadata, "colab": {"collapsed_sections": folded}}
    return new_notebook(cells=cells, metadata=metadata)


def _plain_cells(page: Page) -> Iterator[tuple[str, NotebookNode]]:
    """Each with its kind. A heading starts a cell, so that it can be linked to and folded."""
    for cell in page.notebook.cells:
        if cell.cell_type == "markdown":
            yield from _split(_for_readers(cell.source, page), page)
            continue
        copy = deepcopy(cell)
        hidden = "hide-input" in cell.metadata.get("tags", [])
        copy.metadata = {"jupyter": {"source_hidden": True}} if hidden else {}
        yield "code", copy
        if caption := cell.metadata.get("mystnb", {}).get("figure", {}).get("caption"):
            yield "text", new_markdown_cell(f"**Figure.** {_for_readers(caption, page)}")


def _split(source: str, page: Page) -> list[tuple[str, NotebookNode]]:
    parts: list[tuple[str, NotebookNode]] = []
    for block in blocks(source):
        if block.kind == "heading":
            cell = new_markdown_cell(block.text, metadata={"id": default_slugify(block.title)})
        elif block.kind == "exercise":
            # A page has no numbers until it is listed in the book's contents.
            title = f"### Exercise {page.exercise_numbers.get(block.label, '?')}. {block.title}"
            cell = new_markdown_cell(f"{title}\n\n{plain(block.text)}")
            cell.metadata.id = block.label
        elif block.kind == "solution-start":
            cell = new_markdown_cell("#### Solution", metadata={FOLDED: True})
        elif parts and parts[-1][0] in ("heading", "text") and block.kind != "solution-end":
            parts[-1][1].source += f"\n\n{plain_block(block)}"
            continue
        else:
            cell = new_markdown_cell(plain_block(block))
        parts.append((block.kind, cell))
    return parts


def _for_readers(text: str, page: Page) -> str:
    """Without comments, and with links that work among notebooks that share one folder."""

    def relink(link: re.Match[str]) -> str:
        if not link["address"] or (url := urlsplit(link["address"])).scheme:
            return link[0]
        target = page.path.parent / url.path if url.path else page.path
        address: str | None = None
        if target.suffix == ".ipynb":
            cell = f"#cell-id={_cell_id(url.fragment)}" if url.fragment else ""
            address = target.name + cell
        elif page.repository:
            heading = f"#{url.fragment}" if url.fragment else ""
            address = page.repository.file_url(posixpath.normpath(target) + heading)
        return f"[{link['words']}]({address})" if address else link["words"]

    return LINK.sub(relink, COMMENT.sub("", text))


def _cell_id(anchor: str) -> str:
    return re.sub(r"[^\w-]", "", anchor, flags=re.ASCII)[:64]


def _name_cells(cells: list[NotebookNode]) -> None:
    """After its heading, if it has one. Colab looks for the id in the metadata."""
    taken = {""}
    for number, cell in enumerate(cells):
        name = _cell_id(cell.metadata.get("id", ""))
        cell.id = cell.metadata["id"] = f"cell-{number}" if name in taken else name
        taken.add(name)
