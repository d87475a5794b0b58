"""Make ``pytest --nbval`` check a notebook's outputs, its prose and its published numbers."""

import base64
import json
import os
import re
from collections import defaultdict
from pathlib import Path

import nbformat
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

from .claims import judge
from .kernel import Prose, decoded
from .labels import label_faults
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
        self.prose, self.outputs = Prose(self.nb.cells), {}
        for index, cell in enumerate(self.nb.cells):
            if cell.cell_type == "code":
                # No options: nbval's markers can neither skip a cell nor excuse its output.
                options = defaultdict(bool)
                yield Code.from_parent(
                    self, name=f"Cell {index + 1}", cell_num=index, cell=cell, options=options
                )
        for passage in self.prose.passages:
            if passage.text.strip():
                yield Text.from_parent(self, name=passage.name, passage=passage)
        for script in (PUBLISHED / "data_files.py", PUBLISHED / f"{self.path.stem}.py"):
            if script.exists():
                yield Published.from_parent(self, name=f"Published {script.stem}", script=script)

    def setup(self):
        super().setup()
        self.prose.ask(self.evaluate)

    def evaluate(self, expressions, code=""):
        """Run code in the notebook's kernel, and return its reply to each named expression."""
        return self.kernel.kc.execute(
            code,
            silent=True,
            user_expressions=expressions,
            reply=True,
            timeout=self.config.option.nbval_cell_timeout,
        )["content"]["user_expressions"]

    def teardown(self):
        if folder := self.config.option.record_run:
            folder.mkdir(parents=True, exist_ok=True)
            answers = [[*passage.answers.items()] for passage in self.prose.passages]
            record = json.dumps({"outputs": self.outputs, "answers": answers})
            (folder / f"{self.path.stem}.json").write_text(record, encoding="utf-8")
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
        try:
            super().runtest()
        finally:
            self.parent.prose.ask(self.parent.evaluate, after=self.cell_num)
        self.parent.outputs[self.cell_num] = self.test_outputs
        problems = compare_cell(self.cell, self.test_outputs)
        if any(problem.startswith("figure") for problem in problems):
            problems += self._save_pictures()
        problems += label_faults(self.cell, self.parent.nb.cells)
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


class Text(Reported, pytest.Item):
    def __init__(self, *, passage, **kwargs):
        super().__init__(**kwargs)
        self.passage = passage

    def runtest(self):
        if problems := judge(self.passage.text, self.passage.answers):
            raise Mismatch("\n".join(problems))


class Published(Reported, pytest.Item):
    def __init__(self, *, script, **kwargs):
        super().__init__(**kwargs)
        self.script = script

    def runtest(self):
        reply = self.parent.evaluate(
            {"run": f"__import__('reference').run({str(self.script)!r}, globals())"},
            code=f"__import__('sys').path.append({str(PUBLISHED)!r})",
        )
        if mismatches := decoded(reply["run"]):
            raise Mismatch("\n".join(mismatches.values()))
