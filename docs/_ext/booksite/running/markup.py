"""Turn the book's MyST into plain Markdown, which JupyterLab, Colab and editors all show."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

PARSER = MarkdownIt().use(colon_fence_plugin).use(dollarmath_plugin)
DIRECTIVE = re.compile(r"\s*\{([\w-]+)\}\s*(.*)")
OPTION = re.compile(r"^:([\w-]+):[ \t]*(.*)\n", re.MULTILINE)
DISPLAYED_MATH = re.compile(r"^\$\$.*?\$\$", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    """A heading, a directive such as an exercise, or any other paragraph, list or table."""

    kind: str
    text: str
    title: str = ""
    label: str = ""


def blocks(source: str) -> Iterator[Block]:
    lines = source.splitlines()
    tokens = PARSER.parse(source)
    for i, token in enumerate(tokens):
        if token.level > 0 or not token.map:
            continue
        text = "\n".join(lines[slice(*token.map)]).rstrip()
        if token.type == "heading_open":
            yield Block("heading", text, tokens[i + 1].content)
        elif directive := DIRECTIVE.match(token.info):
            label = dict(OPTION.findall(token.content)).get("label", "")
            yield Block(directive[1], OPTION.sub("", token.content), directive[2], label)
        else:
            yield Block("text", text)


def plain(source: str) -> str:
    return "\n\n".join(map(plain_block, blocks(source)))


def plain_block(block: Block) -> str:
    """A box, such as a note, becomes a quotation under its title."""
    if block.kind in ("text", "heading"):
        return block.text
    # Jupyter takes out a formula before it reads the Markdown, and would keep each line's ">".
    body = DISPLAYED_MATH.sub(lambda math: math[0].replace("\n", " "), plain(block.text))
    quoted = f"**{block.title or block.kind.capitalize()}**\n\n{body}"
    return textwrap.indent(quoted, "> ", lambda line: True)
