"""Put sliders in place of each figure whose cell is tagged ``explorer-<name>``.

The numbers come from the tables stored in docs/explorers.ipynb, where nbval checks them.
"""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.transforms import SphinxTransform
from sphinx.util import logging
from sphinx.util.osutil import relative_uri

from ..cells import code_cells, html, tags
from .tables import read_tables
from .views import VIEWS
from .widget import render

logger = logging.getLogger(__name__)

PAGE = "docs/explorers"


class AddExplorers(SphinxTransform):
    default_priority = 40

    def apply(self, **kwargs: Any) -> None:
        for cell in list(code_cells(self.document)):
            for tag in tags(cell):
                if tag.startswith("explorer-"):
                    self._add(tag.removeprefix("explorer-"), cell)

    def _add(self, name: str, cell: nodes.container) -> None:
        figures = list(cell.findall(nodes.figure))
        if name not in VIEWS or len(figures) != 1:
            problem = f"needs one captioned figure, and a name among {list(VIEWS)}"
            logger.warning(f"a cell tagged explorer-{name} {problem}", location=cell)
            return
        notebook = Path(self.env.srcdir, f"{PAGE}.ipynb")
        self.env.note_dependency(str(notebook))
        explorer = VIEWS[name](read_tables(notebook))
        link = f"{relative_uri(self.env.docname, PAGE)}.html#{name}"
        figures[0].insert(0, html(render(name, explorer, link)))
