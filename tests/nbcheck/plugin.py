"""Make ``pytest --nbval`` check a notebook's outputs, its prose and its published numbers."""

import ast
import base64
import json
import os
import re
from collections import defaultdict
from pathlib import Path

import nbformat
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

from . import prose
from .outputs import compare_cell, contents

PUBLISHED = Path(__file__).parents[1] / "published"
_SEED_LINE = re.compile(r"^SEED = \d+", re.M)


class Mismatch(Exception):
    """The page and a new run disagree."""


def pytest_addoption(parser):
    group = parser.getgroup("nbval")
    group.addoption("--sampling-seed", type=int, help="use this in place of each notebook's SEED")
    group.addoption("--record-run", type=Path, help="save each new run in this folder, as JSON")


def pytest_configure(config):
    os.environ["TQDM_DISABLE"] = "1"  # Whether a progress bar appears depends on the machine.
    if hasattr(config, "workerinput"):  # Parallel workers already fill the cores.
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path, parent):
    found = yield
    return [
        Notebook.from_parent(parent, path=file_path) if isinstance(each, IPyNbFile) else each
        for each in found
    ]


class Notebook(IPyNbFile):
    def collect(self):
        self.nb = nbformat.read(self.path, as_version=4)
        self.given = prose.given_numbers(self.nb.cells)
        self.record = {"outputs": {}, "prose": {}}
        for index, cell in enumerate(self.nb.cells):
            if cell.cell_type == "code":
                # No options: nbval's markers can neither skip a cell nor excuse its output.
                options = defaultdict(bool)
                yield Code.from_parent(
                    self, name=f"Cell {index + 1}", cell_num=index, cell=cell, options=options
                )
            if prose.prose_of(cell).strip():
                yield Prose.from_parent(self, name=f"Prose {index + 1}", index=index)
        for script in (PUBLISHED / "data_files.py", PUBLISHED / f"{self.path.stem}.py"):
            if script.exists():
                yield Published.from_parent(self, name=f"Published {script.stem}", script=script)

    def evaluate(self, code="", **expressions):
        """Run code in the notebook's kernel, and return the values of the expressions."""
        reply = self.kernel.kc.execute(
            code,
            silent=True,
            stop_on_error=False,
            user_expressions={k: f"__import__('json').dumps({v})" for k, v in expressions.items()},
            reply=True,
            timeout=self.config.option.nbval_cell_timeout,
        )["content"]
        if reply["status"] != "ok":
            raise Mismatch(re.sub(r"\x1b\[[\d;]*m", "", "\n".join(reply["traceback"][1:])))
        values = []
        for name in expressions:
            result = reply["user_expressions"][name]
            if result["status"] != "ok":
                raise Mismatch(f"`{expressions[name]}`: {result['ename']}: {result['evalue']}")
            values.append(json.loads(ast.literal_eval(result["data"]["text/plain"])))
        return values

    def teardown(self):
        if folder := self.config.option.record_run:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{self.path.stem}.json").write_text(json.dumps(self.record))
        super().teardown()


class Reported:
    """A failure begins with the notebook and the cell, counted from the top."""

    def repr_failure(self, excinfo):
        if isinstance(excinfo.value, Mismatch):
            return f"{self.path.name}, {self.name}:\n{excinfo.value}"
        return f"{self.path.name}, {self.name}:\n{super().repr_failure(excinfo)}"

    def reportinfo(self):
        return self.path, 0, f"{self.path.name}::{self.name}"


class Code(Reported, IPyNbCell):
    def runtest(self):
        self.output_timeout = 60  # nbval's 5 s raises false alarms on a busy machine.
        if (seed := self.config.option.sampling_seed) is not None:
            self.cell.source = _SEED_LINE.sub(f"SEED = {seed}", self.cell.source)
        super().runtest()
        self.parent.record["outputs"][self.cell_num] = self.test_outputs
        problems = compare_cell(self.cell, self.test_outputs)
        if any(problem.startswith("figure") for problem in problems):
            problems += self._save_pictures()
        has_figure = any("image/png" in each for each in contents(self.test_outputs))
        if has_figure and not all(prose.figure_texts(self.cell)):
            problems.append("a figure needs a caption and alt text in the cell's mystnb metadata")
        if problems:
            raise Mismatch("\n".join([*problems, "", "in the cell:", self.cell.source]))

    def raise_cell_error(self, message, *args, **kwargs):
        self.cell_num += 1  # nbval prints it; ours count from 1.
        super().raise_cell_error(message, *args, **kwargs)

    def _save_pictures(self):
        folder = self.config.rootpath / "_build" / "changed_figures"
        folder.mkdir(parents=True, exist_ok=True)
        saved = []
        for side, outputs in {"stored": self.cell.outputs, "new": self.test_outputs}.items():
            pictures = [each["image/png"] for each in contents(outputs) if "image/png" in each]
            for number, picture in enumerate(pictures, start=1):
                path = folder / f"{self.path.stem}-cell{self.cell_num + 1}-{number}-{side}.png"
                path.write_bytes(base64.b64decode(picture))
                saved.append(f"{side} picture: {path}")
        return saved


class Prose(Reported, pytest.Item):
    def __init__(self, *, index, **kwargs):
        super().__init__(**kwargs)
        self.index = index

    def runtest(self):
        text = prose.prose_of(self.parent.nb.cells[self.index])
        queries = {f"q{number}": each.query for number, each in enumerate(prose.checks_in(text))}
        results = self.parent.evaluate(**queries) if queries else []
        self.parent.record["prose"][self.index] = results
        if problems := prose.judge(text, results, self.parent.given):
            raise Mismatch("\n".join(problems))


class Published(Reported, pytest.Item):
    def __init__(self, *, script, **kwargs):
        super().__init__(**kwargs)
        self.script = script

    def runtest(self):
        self.parent.evaluate(
            f"__import__('sys').path.append({str(PUBLISHED)!r})\n"
            f"__import__('runpy').run_path({str(self.script)!r}, globals());"
        )
