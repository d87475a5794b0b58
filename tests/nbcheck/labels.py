"""Find a figure that is not described, and a label with a number typed into it."""

import ast
import json
import re
from dataclasses import replace

from .outputs import contents
from .prose import is_notation, passages, shown_numbers


def label_faults(cell, cells):
    """Return what is wrong with the labels that one code cell of a notebook writes."""
    faults = []
    has_figure = any("image/png" in each for each in contents(cell["outputs"]))
    if has_figure and not all(passage.text for passage in passages(cell, 0)):
        faults.append("a figure needs a caption and alt text in the cell's mystnb metadata")
    if typed := list(_strings_with_numbers(cell["source"])):
        shown = "\n".join(text for each in cells for text in _shown(each.get("outputs", [])))
        faults += [
            f"the label {text!r} has a number typed into it; build it from the variable, "
            "or end its line with `# given` or `# constant`"
            for text in typed
            if text in shown
        ]
    return faults


def _strings_with_numbers(source):
    # A line of IPython's own, such as %pip, is not Python.
    source = re.sub(r"(?m)^(\s*)[%!]\w.*", r"\1pass", source)
    tree, lines = ast.parse(source), source.split("\n")
    formats = {
        part
        for node in ast.walk(tree)
        if isinstance(node, ast.FormattedValue) and node.format_spec
        for part in ast.walk(node.format_spec)
    }
    for node in ast.walk(tree):
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if not is_text or node in formats:
            continue
        if re.search(r"# (given|constant)\b", lines[node.end_lineno - 1]):
            continue
        for text in re.split(r"\{[^{}]*:[^{}]*\}|\{\}|\n", node.value):
            numbers = [replace(number, setting="code") for number in shown_numbers(text)]
            has_words = re.search(r"[^\d\s.,%#-]", text)
            if has_words and not all(is_notation(number, text) for number in numbers):
                yield text.strip()


def _shown(outputs):
    for content in contents(outputs):
        for kind in ("text/plain", "text/markdown", "stdout"):
            yield content.get(kind, "")
        summary = content.get("figure", {}).get("summary", "")
        for drawn in (summary, json.dumps(content.get("explorer"), ensure_ascii=False)):
            yield drawn.replace("\\\\", "\\")
