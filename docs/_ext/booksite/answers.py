"""Put an answer box in each exercise that has a number or a choice for its answer.

The number is the stored output of the solution's cell tagged ``answer``. A choice is named by
``<!-- correct: B -->``. Either needs a ``<!-- hint: ... -->``. ``exercises.js`` marks the entry.
"""

import re
from html import escape
from typing import Any

from docutils import nodes
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from sphinx.transforms import SphinxTransform
from sphinx.util import logging
from sphinx_exercise.nodes import is_exercise_node, solution_node

from .cells import code_cells, html, printed, tags
from .comments import COMMENT, authored_html
from .marking import MalformedExercise, accepted_range

logger = logging.getLogger(__name__)

OPTION = re.compile(r"([A-Z])\.")
MARKDOWN = MarkdownIt("commonmark", {"html": False}).use(
    dollarmath_plugin, renderer=lambda tex, _: rf"\({escape(tex)}\)"
)


class AddAnswerBoxes(SphinxTransform):
    # After sphinx-exercise has gathered each solution's cells.
    default_priority = 20

    def apply(self, **kwargs: Any) -> None:
        solutions = {node["target_label"]: node for node in self.document.findall(solution_node)}
        for exercise in list(self.document.findall(is_exercise_node)):
            try:
                _add_box(exercise, solutions.get(exercise["label"]))
            except MalformedExercise as error:
                logger.warning(f"exercise {exercise['label']}: {error}", location=self.env.docname)
        claimed = [cell for solution in solutions.values() for cell in _answer_cells(solution)]
        for cell in _answer_cells(self.document):
            if cell not in claimed:
                logger.warning("a cell tagged 'answer' is outside any solution", location=cell)


def _answer_cells(root: nodes.Element) -> list[nodes.container]:
    return [cell for cell in code_cells(root) if "answer" in tags(cell)]


def _notes(exercise: nodes.Element, key: str) -> list[str]:
    """What follows ``key:`` in the exercise's comments."""
    comments = [text for raw in authored_html(exercise) for text in COMMENT.findall(raw.astext())]
    parts = [comment.partition(":") for comment in comments]
    return [note.strip() for name, _, note in parts if name.strip() == key]


def _question(exercise: nodes.Element) -> str:
    """The exercise's words, without its title and comments."""
    return COMMENT.sub("", exercise.children[-1].astext())


def _options(exercise: nodes.Element) -> dict[str, nodes.paragraph]:
    """The list items that begin with a bold letter, by letter."""
    options = {}
    for bold in exercise.findall(nodes.strong):
        paragraph, letter = bold.parent, OPTION.fullmatch(bold.astext())
        if letter and isinstance(paragraph.parent, nodes.list_item):
            if letter[1] in options:
                raise MalformedExercise(f"it has two options {letter[1]}")
            options[letter[1]] = paragraph
    return options


def _add_box(exercise: nodes.Element, solution: nodes.Element | None) -> None:
    if solution is None:
        raise MalformedExercise("it has no solution")
    if "dropdown" not in solution["classes"]:
        raise MalformedExercise("its solution needs ':class: dropdown'")
    cells, options = _answer_cells(solution), _options(exercise)
    correct, hints = _notes(exercise, "correct"), _notes(exercise, "hint")
    if not (cells or options or correct or hints):
        return
    if len(cells) + len(correct) != 1:
        raise MalformedExercise("it needs exactly one cell tagged 'answer' or 'correct:' comment")
    if len(hints) != 1 or not hints[0]:
        raise MalformedExercise("it needs exactly one 'hint:' comment")

    form = escape(f"answer-{exercise['label']}")
    if cells:
        output = "\n".join(block.astext() for block in printed(cells[0]))
        tolerance = cells[0]["cell_metadata"].get("tolerance", 0)
        low, high, in_percent = accepted_range(_question(exercise), output, tolerance)
        key = f'data-low="{low}" data-high="{high}"' + (" data-percent" if in_percent else "")
        field = '<label>Your answer <input name="entry" size="12" autocomplete="off"></label>'
    else:
        if len(options) < 2 or correct[0] not in options:
            raise MalformedExercise(f"'correct: {correct[0]}' needs a choice, not {list(options)}")
        _add_radio_buttons(options, form)
        key, field = f'data-correct="{correct[0]}"', ""
    # In an attribute, the hint stays out of the search index. The script reveals the form.
    hint = escape(MARKDOWN.renderInline(hints[0]))
    exercise.children[-1] += html(
        f'<form class="answer" id="{form}" {key} data-hint="{hint}" hidden>{field}'
        '<button>Check</button><p class="feedback" role="status"></p></form>'
    )


def _add_radio_buttons(options: dict[str, nodes.paragraph], form: str) -> None:
    for letter, paragraph in options.items():
        button = f'<input type="radio" name="entry" value="{letter}" form="{form}">'
        paragraph.insert(0, html(f"<label>{button}<span>"))
        paragraph += html("</span></label>")
    listing = paragraph.parent.parent
    at = listing.parent.index(listing)
    listing.parent.insert(at + 1, html("</fieldset>"))
    listing.parent.insert(at, html('<fieldset class="choices" aria-label="Choose one answer">'))
