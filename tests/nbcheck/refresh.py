"""Bring notebooks up to date: ``python tests/nbcheck/refresh.py [NOTEBOOK...]``.

It runs each one (by default, all), stores its outputs, rewrites the checked numbers in its prose,
and lists what is left for a person. A notebook is replaced only after every cell has run, and in
one step, so a failure or an interruption leaves it as it was.
"""

import hashlib
import os
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, NbvalKernelspecManager

sys.path.insert(0, str(Path(__file__).parents[1]))

from nbcheck.claims import judge, rewritten
from nbcheck.kernel import Prose
from nbcheck.labels import label_faults
from nbcheck.outputs import compare_cell
from nbcheck.readings import is_sampled

ROOT = Path(__file__).resolve().parents[2]
# Progress bars, thread counts and the order of sets would each let two runs differ.
STEADY = {
    "TQDM_DISABLE": "1",
    "OMP_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    # With fast math, freshly compiled code and its cached copy round differently.
    "PYTENSOR_FLAGS": f"{os.environ.get('PYTENSOR_FLAGS', '')},numba__fastmath=False".lstrip(","),
}


def refresh(path):
    """Update one notebook, and return what is still wrong with it."""
    notebook = nbformat.read(path, as_version=4)
    stored, prose = deepcopy(notebook.cells), Prose(notebook.cells)
    _run(notebook, path.parent, prose)
    _keep_stored_draws(notebook, stored)
    problems = []
    for passage in prose.passages:
        if passage.text:
            passage.holder[passage.key] = rewritten(passage.text, passage.answers)
            problems += [f"{passage.name}: {each}" for each in judge(passage.text, passage.answers)]
    for number, cell in enumerate(notebook.cells, start=1):
        if cell.cell_type == "code":
            faults = compare_cell(cell, cell.outputs) + label_faults(cell, notebook.cells)
            problems += [f"Cell {number}: {each}" for each in faults]

    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return problems


def _run(notebook, folder, prose):
    # The same kernel that nbval starts, whatever others the user has registered.
    kernel = AsyncKernelManager(
        kernel_name=CURRENT_ENV_KERNEL_NAME, kernel_spec_manager=NbvalKernelspecManager()
    )
    client = NotebookClient(
        notebook,
        km=kernel,
        record_timing=False,
        coalesce_streams=True,
        force_raise_errors=True,
        skip_cells_with_tag="",
        resources={"metadata": {"path": folder}},
    )

    def evaluate(expressions):
        request = client.kc.execute("", silent=True, user_expressions=expressions)
        return client.wait_for_reply(request)["content"]["user_expressions"]

    with client.setup_kernel(cleanup_kc=True, stderr=subprocess.DEVNULL, env=os.environ | STEADY):
        language = client.wait_for_reply(client.kc.kernel_info())["content"]["language_info"]
        notebook.metadata.language_info = {k: v for k, v in language.items() if k != "version"}
        prose.ask(evaluate)
        for index, cell in enumerate(notebook.cells):
            if cell.cell_type == "code":
                client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
                # An error while a result is displayed leaves the cell's own status "ok".
                for output in cell.outputs:
                    if output.output_type == "error":
                        raise CellExecutionError.from_cell_and_msg(cell, output)
                prose.ask(evaluate, after=index)


def _keep_stored_draws(notebook, stored):
    """Another processor gives other draws. If that is all that differs, the old ones stay."""
    pairs = [pair for pair in zip(stored, notebook.cells, strict=True) if "outputs" in pair[0]]
    code = hashlib.sha256("".join(new.source for _, new in pairs).encode()).hexdigest()[:16]
    is_same_code = notebook.metadata.get("refreshed_code") == code
    notebook.metadata.refreshed_code = code
    if is_same_code and not any(compare_cell(old, new.outputs) for old, new in pairs):
        for old, new in pairs:
            if is_sampled(new.metadata):
                new.outputs = old.outputs


def notebooks():
    return [*sorted(ROOT.glob("lectures/*.ipynb")), *sorted(ROOT.glob("docs/*.ipynb"))]


def main(names):
    problems = []
    for path in [Path(name) for name in names] or notebooks():
        print(f"Running {path.name}", flush=True)
        try:
            problems += [f"{path.name}, {problem}" for problem in refresh(path)]
        except (CellExecutionError, DeadKernelError, OSError) as error:
            problems.append(f"{error}\n{path.name} did not finish, and is unchanged.")
    if problems:
        sys.exit("\n".join(["", "These need a person (cells count from the top):", *problems]))


if __name__ == "__main__":
    main(sys.argv[1:])
