"""Take the HTML comments that check the prose out of the pages, alt text and search index."""

import re
from typing import Any

from docutils import nodes
from sphinx.transforms import SphinxTransform
from sphinx.util import logging

logger = logging.getLogger(__name__)

COMMENT = re.compile(r"<!--(.*?)-->", re.DOTALL)
UNPARSED = re.compile(r"<!--|^:::", re.MULTILINE)


def authored_html(root: nodes.Element) -> list[nodes.raw]:
    """The HTML typed in Markdown, as opposed to the HTML of a cell's output."""
    return [node for node in root.findall(nodes.raw) if "mime_type" not in node.parent]


class StripComments(SphinxTransform):
    # After the answer boxes have read theirs, and before Sphinx copies titles and captions.
    default_priority = 30

    def apply(self, **kwargs: Any) -> None:
        for node in authored_html(self.document):
            rest, found = COMMENT.subn("", node.astext())
            if found and rest.strip():
                # Markdown takes the whole line for HTML, and would print its markup as typed.
                logger.warning(f"a line of text begins with a comment: {rest!r}", location=node)
            elif found:
                node.parent.remove(node)
        for image in self.document.findall(nodes.image):
            if "alt" in image:
                image["alt"] = COMMENT.sub("", image["alt"])
        for text in self.document.findall(nodes.Text):
            is_code = isinstance(text.parent, nodes.literal | nodes.literal_block | nodes.raw)
            if not is_code and UNPARSED.search(text):
                logger.warning(f"markup would show as text: {str(text)!r}", location=text.parent)
