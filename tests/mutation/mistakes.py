"""Plant the mistakes of mistakes.toml, and one more in every notebook: an input changed."""

import ast
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import nbformat

from nbcheck.kernel import Prose
from nbcheck.prose import checks_in

KINDS = {
    "chapter": "In a chapter's code, such as a variance for an sd, or swapped axes",
    "stale": "A number, claim, label or slider that has gone stale, or could",
    "input": "A notebook's first input changed, and nothing refreshed",
    "bayeslib": "In `bayeslib`, such as an inverted Bayes factor",
    "data": "In a data file",
}
LISTED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


@dataclass(frozen=True)
class Mistake:
    notebook: Path
    kind: str
    name: str
    right: str
    wrong: str
    file: str = ""  # By default, the notebook.
    by: str = ""  # If given, only the failure of a check with this name counts.

    def plant(self, notebook_path):
        """Make the mistake in the copy of the book that holds this notebook."""
        if self.file:
            path = notebook_path.parents[1] / self.file
            path.write_text(self._made_in(path.read_text("utf-8")), encoding="utf-8")
            return
        notebook = nbformat.read(notebook_path, as_version=4)
        cell = next((c for c in notebook.cells if self.right in c.source), notebook.cells[0])
        cell.source = self._made_in(cell.source)
        nbformat.write(notebook, notebook_path)

    def _made_in(self, text):
        if self.right not in text:
            raise LookupError(f"Cannot plant {self.name!r}: the book no longer has {self.right!r}")
        return text.replace(self.right, self.wrong, 1)


def mistakes_in(path):
    listed = [
        Mistake(path, kind, name, *change)
        if isinstance(change, list)
        else Mistake(path, kind, name, **change)
        for kind, by_notebook in LISTED.items()
        for name, change in by_notebook.get(path.stem.split("_")[0], {}).items()
    ]
    return listed + list(_changed_inputs(path))[:1]


def _changed_inputs(path):
    """A mistake for each line that sets a number which the prose quotes by its name."""
    cells = nbformat.read(path, as_version=4).cells
    checks = [check for passage in Prose(cells).passages for check in checks_in(passage.text)]
    quoted = {name for check in checks for name in check.code.split(", ")}
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    for line in re.finditer(r"^((\w+)[\w, ]* = )(\d[\d_.]*)(?=,|$| +#)", code, re.M):
        if line[2] in quoted:
            old = ast.literal_eval(line[3])
            new = old + 1 if isinstance(old, int) else round(0.9 * old, 8)
            yield Mistake(path, "input", f"{line[2]} changed", line[0], f"{line[1]}{new}")
