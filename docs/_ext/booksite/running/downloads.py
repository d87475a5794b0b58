"""Write the readers' notebooks and the bundle into the site, and link to them from each page."""

import json
import shutil
from pathlib import Path, PurePosixPath
from typing import Any

import nbformat
from sphinx.application import Sphinx

from . import bundle
from .copies import Page, readers_copy
from .repository import published_from


def write_downloads(app: Sphinx, error: Exception | None) -> None:
    if error is not None:
        return
    notebooks, scripts = Path(app.outdir, "notebooks"), Path(app.outdir, "_static/notebooks")
    for folder in (notebooks, scripts):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    for docname in sorted(app.env.found_docs):
        if copies := _copies(app, docname):
            page = _read(app, docname)
            for kind, name in copies.items():
                text = nbformat.writes(readers_copy(page, solutions=kind == "notebook"))
                (notebooks / name).write_text(text, encoding="utf-8")
                # From a folder, a browser shows a linked notebook as raw JSON, and a page may load
                # scripts but read no other file. This one hands the notebook to downloads.js.
                script = f"saveNotebook(...{json.dumps([name, text])});\n"
                (scripts / f"{name}.js").write_text(script, encoding="utf-8")
    bundle.write_bundle(Path(app.srcdir), notebooks, Path(app.outdir, f"{bundle.NAME}.zip"))


def add_buttons(app: Sphinx, docname: str, template: str, context: dict[str, Any], _: Any) -> None:
    if docname not in app.env.found_docs:
        return
    pathto, copies = context["pathto"], _copies(app, docname)
    downloads = [
        _link(f"This {kind}", pathto(f"notebooks/{name}", True), "fa-file-code", kind)
        for kind, name in copies.items()
    ]
    downloads += [
        _link("The whole bundle", pathto(f"{bundle.NAME}.zip", True), "fa-file-zipper", "bundle"),
        {"type": "javascript", "javascript": "print()", "text": "Print", "icon": "fas fa-print"},
    ]
    buttons = [_menu("Download", "fa-download", downloads)]
    if repository := published_from():
        colab = [
            _link(f"Open the {kind} in Colab", url, "fa-play", "colab")
            for kind, name in copies.items()
            if (url := repository.colab_url(name))
        ]
        if colab:
            buttons.append(_menu("Run in Colab", "fa-rocket", colab))
        code = _link("The book's repository", repository.address, "fa-code-branch", "repository")
        buttons.append(code | {"text": "", "tooltip": code["text"]})
    context["header_buttons"] += buttons


def _link(text: str, url: str, icon: str, label: str) -> dict[str, Any]:
    return {"type": "link", "text": text, "url": url, "icon": f"fas {icon}", "label": label}


def _menu(tooltip: str, icon: str, buttons: list[dict[str, Any]]) -> dict[str, Any]:
    return {"type": "group", "tooltip": tooltip, "icon": f"fas {icon}", "buttons": buttons}


def _exercise_numbers(app: Sphinx, docname: str) -> dict[str, str]:
    numbers = app.env.toc_fignumbers.get(docname, {}).get("exercise", {})
    return {label: ".".join(map(str, number)) for label, number in numbers.items()}


def _copies(app: Sphinx, docname: str) -> dict[str, str]:
    """The file names of a page's notebook and worksheet, as far as it has them."""
    source = Path(app.env.doc2path(docname))
    if source.suffix != ".ipynb":
        return {}
    if not _exercise_numbers(app, docname):
        return {"notebook": source.name}
    return {"notebook": source.name, "worksheet": f"worksheet_{source.name}"}


def _read(app: Sphinx, docname: str) -> Page:
    return Page(
        path=PurePosixPath(f"{docname}.ipynb"),
        notebook=nbformat.read(app.env.doc2path(docname), as_version=4),
        exercise_numbers=_exercise_numbers(app, docname),
        book_title=app.config.html_title,
        repository=published_from(),
    )
