"""The Sphinx extension that turns the notebooks into the book's site.

Each fault that it finds is a warning, which ``jupyter-book build -W`` makes fatal.
"""

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from . import answers, cells, comments, dropdowns, explorers, search
from .running import downloads


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_transform(cells.RefuseErrors)
    app.add_transform(answers.AddAnswerBoxes)
    app.add_transform(comments.StripComments)
    app.add_transform(explorers.AddExplorers)
    app.add_node(dropdowns.dropdown, html=(dropdowns.visit_dropdown, dropdowns.depart_dropdown))
    app.add_node(dropdowns.summary, html=(dropdowns.visit_summary, dropdowns.depart_summary))
    app.connect("doctree-resolved", dropdowns.make_dropdowns)
    app.connect("doctree-read", search.anchor_terms)
    app.connect("html-page-context", search.add_scripts)
    app.connect("build-finished", search.write_index)
    # After the theme has made its list of buttons.
    app.connect("html-page-context", downloads.add_buttons, priority=600)
    app.connect("build-finished", downloads.write_downloads)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
