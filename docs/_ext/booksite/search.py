"""Index the book by section, for ``search.js``. Sphinx's own search knows only whole pages.

The index is a script, since a page that is opened from a folder can read no other kind of file.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, SoupStrainer, Tag
from docutils import nodes
from sphinx.application import Sphinx

# Each is a result of its own, and is taken out of the one around it.
PARTS = "section[id], div.exercise, dt[id]"
# Solutions are left out, so that no excerpt gives an answer away.
UNSEARCHED = (
    "details.solution, div.math, .cell_output .output, .explorer, .headerlink, form, script, "
    "style, details.hide > summary, .toctree-wrapper"
)


def anchor_terms(app: Sphinx, doctree: nodes.document) -> None:
    """Let a result land on a term of the glossary."""
    for term in doctree.findall(nodes.term):
        term["ids"].append(nodes.make_id(f"term-{term.astext()}"))


def add_scripts(app: Sphinx, pagename: str, *_: Any) -> None:
    if pagename == "search":
        app.add_js_file(None, body=f"window.MathJax = {json.dumps(app.config.mathjax3_config)}")
        for script in (app.config.mathjax_path, "sections.js", "search.js"):
            app.add_js_file(script, loading_method="defer")


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        pages = sorted(app.env.found_docs)
        index = [entry for page in pages for entry in _entries(Path(app.outdir), f"{page}.html")]
        script = f"const SECTIONS = {json.dumps(index, ensure_ascii=False)};\n"
        Path(app.outdir, "_static/sections.js").write_text(script, encoding="utf-8")


def _entries(site: Path, page: str) -> Iterator[dict[str, str]]:
    markup = (site / page).read_text(encoding="utf-8")
    article = BeautifulSoup(markup, "html.parser", parse_only=SoupStrainer("article"))
    for tag in article.select(UNSEARCHED):
        tag.extract()
    for cell in article.select("th, td"):
        cell.append(" ")
    title = _text(article.select("h1")[:1])
    for part in reversed(article.select(PARTS)):
        if part.name == "dt":
            heading = part.select(".sig-name")[:1] or [part]
            body = [part.find_next_siblings("dd")[0].extract()]
        else:
            heading = [part.select("h1, h2, h3, h4, h5, h6, .admonition-title")[0].extract()]
            body = [part]
        code = [block.extract() for block in body[0].select("pre")]
        yield {
            "url": f"{page}#{part['id']}",
            "page": title,
            "heading": _text(heading),
            "prose": _text(body),
            "code": _text(code),
        }
        part.extract()


def _text(tags: list[Tag]) -> str:
    return " ".join(word for tag in tags for word in tag.get_text().split())
