"""Report the share of mutants and of planted mistakes caught. It fails short of 100%."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat

from . import stored
from .mistakes import MISTAKES
from .spreads import with_probes

ROOT = Path(__file__).parents[2]
OTHER_SEED = 1


def copy_of_the_book(folder):
    for name in ("bayeslib", "data", "lectures", "docs", "tests"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "pyproject.toml", folder)
    return folder


def nbval(book, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "-q", "--color=no", *arguments],
        cwd=book,
        # The kernels must import the copy's bayeslib, not the installed one.
        env=os.environ | {"PYTHONPATH": str(book), "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )


def stored_trials(scratch):
    book, runs = copy_of_the_book(scratch / "unchanged"), scratch / "runs"
    notebooks = {path: nbformat.read(path, as_version=4) for path in sorted(book.glob("*/*.ipynb"))}
    for path, notebook in notebooks.items():
        nbformat.write(with_probes(notebook), path)
    result = nbval(book, "-n2", f"--sampling-seed={OTHER_SEED}", f"--record-run={runs}", *notebooks)
    if result.returncode:
        sys.exit(f"{result.stdout}\nThe book must pass before its mutants can mean anything.")
    for path, notebook in notebooks.items():
        run = json.loads((runs / f"{path.stem}.json").read_text())
        for kind, what, caught in stored.trials(notebook, run):
            yield kind, f"{path.name}, {what}", caught


def planted_trial(mistake, scratch):
    book = copy_of_the_book(Path(tempfile.mkdtemp(dir=scratch)))
    mistake.plant(book)
    result = nbval(book, "-x", mistake.notebook(book))
    # A crash would show a badly planted mistake, and nothing about the checks.
    caught = result.returncode == 1 and "caused an exception" not in result.stdout
    first = next((line for line in result.stdout.splitlines() if line.startswith("FAILED")), "")
    print(f"{'caught' if caught else 'MISSED'}: {mistake.name} [{first[7:].split(' - ')[0]}]")
    return "planted mistake", mistake.name, caught


def main():
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as pool:
        trials = list(stored_trials(Path(name)))
        trials += pool.map(lambda mistake: planted_trial(mistake, Path(name)), MISTAKES)
    tried = Counter(kind for kind, _, _ in trials)
    missed = [(kind, what) for kind, what, caught in trials if not caught]
    print("\n| Kind | Tried | Caught |\n|---|--:|--:|")
    for kind, count in sorted(tried.items()):
        print(f"| {kind} | {count:,} | {count - [each for each, _ in missed].count(kind):,} |")
    print(f"\nCaught {1 - len(missed) / len(trials):.2%} of {len(trials):,}.")
    for kind, what in missed:
        print(f"Missed ({kind}): {what}")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
