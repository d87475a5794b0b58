"""Let a book that is opened from a folder download its notebooks.

There a browser shows a linked notebook as raw JSON, and a page may load scripts but read no other
file. So each notebook is also written as a script, which hands it to ``downloads.js``.
"""

import json
from pathlib import Path

from sphinx.application import Sphinx


def write_scripts(app: Sphinx, error: Exception | None) -> None:
    for notebook in Path(app.outdir, "_sources").rglob("*.ipynb"):
        arguments = json.dumps([notebook.name, notebook.read_bytes().decode()])
        notebook.with_suffix(".ipynb.js").write_text(f"saveNotebook(...{arguments});\n")
