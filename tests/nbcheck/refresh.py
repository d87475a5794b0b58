"""Run notebooks and store their outputs: ``python tests/nbcheck/refresh.py NOTEBOOK...``.

A notebook is replaced only after every cell has run, and in one step, so a failure or an
interruption leaves it as it was.
"""

import os
import subprocess
import sys
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, NbvalKernelspecManager

# Progress bars, thread counts and the order of sets would each let two runs differ.
STEADY = {
    "TQDM_DISABLE": "1",
    "OMP_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    # With fast math, freshly compiled code and its cached copy round differently.
    "PYTENSOR_FLAGS": f"{os.environ.get('PYTENSOR_FLAGS', '')},numba__fastmath=False".lstrip(","),
}


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    # The same kernel that nbval starts, whatever others the user has registered.
    kernel = AsyncKernelManager(
        kernel_name=CURRENT_ENV_KERNEL_NAME, kernel_spec_manager=NbvalKernelspecManager()
    )
    NotebookClient(
        notebook,
        km=kernel,
        record_timing=False,
        coalesce_streams=True,
        force_raise_errors=True,
        skip_cells_with_tag="",
        resources={"metadata": {"path": path.parent}},
    ).execute(cleanup_kc=True, stderr=subprocess.DEVNULL, env=os.environ | STEADY)
    # An error while a result is displayed leaves the cell's own status "ok".
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.output_type == "error":
                raise CellExecutionError.from_cell_and_msg(cell, output)
    notebook.metadata.language_info.pop("version", None)
    draft = path.with_name(f".{path.name}.new")
    try:
        nbformat.write(notebook, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def main(names):
    for name in names:
        print(f"Running {name}", flush=True)
        try:
            refresh(Path(name))
        except (CellExecutionError, DeadKernelError) as error:
            sys.exit(f"{error}\n{name} did not finish, and is unchanged.")


if __name__ == "__main__":
    main(sys.argv[1:])
