"""Write solutions and other ``:class: dropdown`` admonitions as ``<details>`` elements.

The browser then opens them by mouse, keyboard or find-in-page, with or without JavaScript.
"""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator


class dropdown(nodes.General, nodes.Element):
    """A collapsed box, whose first child is its summary."""


class summary(nodes.General, nodes.TextElement):
    """The title that opens a dropdown."""


def make_dropdowns(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for section in doctree.findall(nodes.section):
        # sphinx-exercise gives the same id to the body of every exercise and solution.
        if section["ids"] in (["exercise-content"], ["solution-content"]):
            section["ids"] = []
    for box in list(doctree.findall(nodes.Element)):
        if isinstance(box, nodes.Admonition) and "dropdown" in box["classes"]:
            body = list(box.children)
            titled = isinstance(body[0], nodes.title)
            title = body.pop(0).children if titled else [nodes.Text(box.tagname.capitalize())]
            box["classes"].remove("dropdown")  # Bootstrap has its own use for this class.
            content = nodes.container("", *body, classes=["fold-body"], is_div=True)
            box.replace_self(dropdown("", summary("", "", *title), content))


def visit_dropdown(self: HTML5Translator, node: dropdown) -> None:
    self.body.append(self.starttag(node, "details", CLASS="fold"))


def depart_dropdown(self: HTML5Translator, node: dropdown) -> None:
    self.body.append("</details>\n")


def visit_summary(self: HTML5Translator, node: summary) -> None:
    self.body.append("<summary>")


def depart_summary(self: HTML5Translator, node: summary) -> None:
    self.body.append("</summary>\n")
