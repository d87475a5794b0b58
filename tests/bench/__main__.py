"""Print the tables of docs/benchmarks.md, or those that are named. Run it on an idle machine."""

import os
import platform
import sys
import warnings
from importlib.metadata import version
from importlib.util import find_spec

import sizes
import speed
import waits

PARTS = {
    "peers": speed.tuned,
    "others": speed.untuned,
    "pymc": speed.served_by_pymc,
    "rows": sizes.million_rows,
    "scaling": sizes.scaling,
    "questions": sizes.questions,
    "limits": sizes.limits,
    "waits": waits.main,
}

if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"
    warnings.filterwarnings("ignore", module="pymc|bambi|arviz|pytensor")
    warnings.filterwarnings("ignore", "The prior gamma")  # The lecture's own conflict.
    packages = [name for name in ("numpy", "pymc", "bambi", "statsmodels") if find_spec(name)]
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()},")
    print(", ".join(f"{name} {version(name)}" for name in packages))
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
