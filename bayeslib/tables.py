"""Print results: with no more digits than they support, and no sign that a console lacks."""

import sys

import numpy as np
import pandas as pd

_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "σ": "sigma"}


def round_table(table: pd.DataFrame) -> pd.DataFrame:
    """Round each row to the second significant digit of its ``sd``, for display.

    Parameters
    ----------
    table
        Estimates with a column ``sd``, as from ``fit.summary()`` or ``az.summary``.

    Returns
    -------
    pandas.DataFrame
        The same table, with its decimals as text. Effective sample sizes and Monte Carlo
        errors keep two significant digits, and R-hat two decimals.

    Examples
    --------
    >>> table = pd.DataFrame({"mean": [54.179, -795.36], "sd": [0.9525, 124.82]})
    >>> round_table(table)
        mean    sd
    0  54.18  0.95
    1   -800   120
    """
    if "sd" not in table.columns:
        raise ValueError(f"table needs a column 'sd'; it has {list(table.columns)}")
    shown = table.copy()
    for name in table.select_dtypes("number"):
        label, values = str(name), table[name].to_numpy(float)
        if label == "r_hat":
            shown[name] = [f"{value:.2f}" for value in values]
        elif label.startswith(("ess", "mcse")):
            shown[name] = _to_scale(values, values)
        elif table[name].dtype.kind == "f":
            shown[name] = _to_scale(values, table["sd"].to_numpy(float))
    return shown


def printable(text: str) -> str:
    """Spell out the signs that standard output can't encode, as when Windows pipes it."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    for sign, spelling in _SPELLINGS.items():
        if not sign.encode(encoding, errors="ignore"):
            text = text.replace(sign, spelling)
    return text.encode(encoding, errors="backslashreplace").decode(encoding)


def _to_scale(values: np.ndarray, scales: np.ndarray) -> list[str]:
    with np.errstate(all="ignore"):
        digits = np.nan_to_num(1 - np.floor(np.log10(scales)), nan=3, posinf=3, neginf=0)
    rounded = np.round(values * 10**digits) / 10**digits
    places = digits.clip(0).astype(int).tolist()
    return [f"{value:z.{place}f}" for value, place in zip(rounded.tolist(), places, strict=True)]
