"""Run nbval on scratch copies of the book. A trial is (kind, description, caught)."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import nbformat

from nbcheck.refresh import ROOT

from . import stored
from .spreads import with_probes

OTHER_SEED = 1


@contextmanager
def copy_of(path):
    """Yield a notebook's place in a scratch book, with all that its checks need."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        book = Path(name)
        for folder in ("bayeslib", "data", "tests/nbcheck", "tests/published"):
            shutil.copytree(ROOT / folder, book / folder)
        shutil.copy(ROOT / "pyproject.toml", book)
        (book / path.parent.name).mkdir()
        yield Path(shutil.copy(path, book / path.parent.name))


def nbval(path, *options):
    book = path.parents[1]
    return subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "-q", "--color=no", *options, path],
        cwd=book,
        # The kernel must import the copy's bayeslib, not the installed one.
        env=os.environ | {"PYTHONPATH": str(book), "OMP_NUM_THREADS": "1", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )


def mechanical_trials(path):
    """Run a notebook once with other draws, and hold each mutant of its page to that run."""
    notebook = nbformat.read(path, as_version=4)
    with copy_of(path) as copy:
        nbformat.write(with_probes(notebook), copy)
        options = ["-k", "Cell", f"--sampling-seed={OTHER_SEED}", f"--record-run={copy.parent}"]
        if (result := nbval(copy, *options)).returncode:
            return [("the unchanged page must pass", result.stdout, False)]
        run = json.loads(copy.with_suffix(".json").read_text("utf-8"))
    trials = [(kind, f"{path.name}, {what}", ok) for kind, what, ok in stored.trials(notebook, run)]
    print(f"{len(trials):,} changes to {path.name}", flush=True)
    return trials


def planted_trials(mistake):
    with copy_of(mistake.notebook) as copy:
        mistake.plant(copy)
        result = nbval(copy, *([] if mistake.by else ["-x"]))
    failed = re.findall(r"^FAILED \S*::(.+?)(?: - |$)", result.stdout, re.M)
    failed = [name for name in failed if name.startswith(mistake.by)]
    # A crash would show a badly planted mistake, and nothing about the checks.
    caught = bool(failed) and "caused an exception" not in result.stdout
    what = f"{mistake.notebook.name}, {mistake.name}"
    print(f"caught by {failed[0]}: {what}" if caught else f"MISSED: {what}", flush=True)
    return [(mistake.kind, what, caught)]
