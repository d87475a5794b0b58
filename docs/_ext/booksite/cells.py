"""Find a notebook's code cells in the document tree, and refuse those that stored an error."""

from collections.abc import Iterator
from typing import Any

from docutils import nodes
from sphinx.transforms import SphinxTransform
from sphinx.util import logging

logger = logging.getLogger(__name__)


def code_cells(root: nodes.Element) -> Iterator[nodes.container]:
    return (node for node in root.findall(nodes.container) if node.get("nb_element") == "cell_code")


def tags(cell: nodes.container) -> list[str]:
    return cell["cell_metadata"].get("tags", [])


def printed(cell: nodes.container) -> list[nodes.literal_block]:
    """The cell's outputs that are plain text."""
    return [block for block in cell.findall(nodes.literal_block) if "output" in block["classes"]]


def html(markup: str) -> nodes.raw:
    return nodes.raw("", markup, format="html")


class RefuseErrors(SphinxTransform):
    """Sphinx would publish a stored traceback like any other output."""

    default_priority = 15

    def apply(self, **kwargs: Any) -> None:
        for cell in code_cells(self.document):
            if any("traceback" in block["classes"] for block in printed(cell)):
                number = cell["cell_index"] + 1
                logger.warning(f"cell {number} has stored an error as its output", location=cell)
