"""What errors and warnings share."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

PACKAGE = f"{Path(__file__).parents[2]}{os.sep}"
ELSEWHERE = "Write such a model in PyMC, or try Bambi."


def warn(message: str) -> None:
    """Warn at the first line outside this package, however deep the call."""
    warnings.warn(message, skip_file_prefixes=(PACKAGE,))


def listing(values: Iterable[object], most: int = 15) -> str:
    """Quote values for a message, so that stray spaces show.

    Examples
    --------
    >>> listing(["a ", "b", 3], most=2)
    "'a ', 'b' and 1 more"
    """
    items = [value.item() if isinstance(value, np.generic) else value for value in values]
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(f"{item!r:.80}" for item in items[:most]) + more
