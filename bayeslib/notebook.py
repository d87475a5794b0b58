"""Set a notebook up the way the book's chapters are."""

import base64
import hashlib
import io
import json
import logging
import warnings
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from matplotlib.figure import Figure

from .figure_summary import summarize_figure
from .plots import COLORS

_STYLE: dict[Any, Any] = {
    "figure.figsize": (6.4, 3.6),
    "figure.dpi": 100,
    "figure.facecolor": "white",
    "figure.constrained_layout.use": True,
    "font.size": 11,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": mpl.rcsetup.cycler(color=list(COLORS.values())),
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 10,
    "lines.linewidth": 2,
}


def setup_notebook() -> None:
    """Apply the book's style, and store a summary of what each figure draws beside its picture.

    This changes global settings of Matplotlib, pandas, NumPy and warnings, so call it in a
    notebook's first cell and not from a library.

    Examples
    --------
    >>> import subprocess, sys
    >>> code = "import bayeslib as bl; bl.setup_notebook(); print(repr(bl.load_pigs().week.mean()))"
    >>> subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    '5.0'
    """
    shell: Any = get_ipython()
    if hasattr(shell, "kernel"):
        # Starting the inline backend resets the formatters, so it goes first.
        shell.run_line_magic("matplotlib", "inline")
        shell.display_formatter.formatters["image/png"].for_type(Figure, _picture_with_summary)
    mpl.rcParams.update(_STYLE)
    pd.set_option("display.max_columns", 50, "display.expand_frame_repr", False)
    pd.set_option("display.max_colwidth", 200)
    np.set_printoptions(legacy="1.25")  # 5.0, not np.float64(5.0)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    # Early in warm-up, NUTS may try and reject a step so wild that it overflows.
    warnings.filterwarnings("ignore", category=RuntimeWarning, module="pymc.step_methods.hmc")
    # Notices of no consequence: no C++ compiler (PyMC uses Numba), a font cache, a list of names.
    for name in ("pytensor.configdefaults", "matplotlib.font_manager", "pymc.sampling.forward"):
        logging.getLogger(name).setLevel(logging.ERROR)


def _picture_with_summary(figure: Figure) -> tuple[str, dict[str, Any]]:
    png = io.BytesIO()
    # Drawn at more than its shown size, to stay sharp on dense screens.
    figure.savefig(png, format="png", dpi=160, metadata={"Software": None})
    return base64.b64encode(png.getvalue()).decode(), {
        "width": round(figure.get_figwidth() * 100),
        # One line of JSON keeps the notebook file short.
        "summary": json.dumps(summarize_figure(figure), ensure_ascii=False),
        "sha256": hashlib.sha256(png.getvalue()).hexdigest(),
    }
