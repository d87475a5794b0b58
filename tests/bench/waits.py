"""Time what a user waits for."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from calls import pairs

ROOT = Path(__file__).parents[2]


def seconds(*arguments):
    """Time a new Python process, with nothing compiled by PyMC yet."""
    with tempfile.TemporaryDirectory() as cache:
        cold = {"PYTENSOR_FLAGS": f"base_compiledir={cache}", "NUMBA_CACHE_DIR": cache}
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, *arguments],
            cwd=ROOT,
            env=os.environ | cold,
            check=True,
            capture_output=True,
        )
        return time.perf_counter() - start


def commands():
    nbval = ["-m", "pytest", "--nbval"]
    yield "nbval, whole book", seconds(*nbval, "-n2", *sorted(ROOT.glob("*/*.ipynb")))
    for chapter in sorted(ROOT.glob("lectures/*.ipynb")):
        yield f"nbval, `{chapter.stem}`", seconds(*nbval, chapter)
    with tempfile.TemporaryDirectory() as output:
        builder = shutil.which("jupyter-book", path=Path(sys.executable).parent)
        yield "Building the site", seconds(builder, "build", ".", "-W", "--path-output", output)
    starts = {
        "A new process, up to a Beta-Binomial summary": (
            "import bayeslib as bl; bl.beta_binomial(4, 12, 20, 200).summary()"
        ),
        "A new process that imports pandas and scipy.stats": "import pandas, scipy.stats",
    }
    for name, code in starts.items():
        yield name, min(seconds("-c", code) for _ in range(7))


def main():
    print("\n## Waits\n\n| Wait | Seconds |\n|---|--:|")
    for name, wait in commands():
        print(f"| {name} | {wait:.{2 if wait < 2 else 1}f} |", flush=True)
    print("\n| Call | bayeslib, ms | Direct, ms |\n|---|--:|--:|")
    for name, *calls in pairs():
        ours, direct = (1000 * min(timeit.repeat(call, number=1, repeat=5)) for call in calls)
        print(f"| {name} | {ours:.1f} | {direct:.1f} |", flush=True)
