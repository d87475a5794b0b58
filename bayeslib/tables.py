"""Print estimates with no more digits than their uncertainty supports."""

import math

import pandas as pd


def round_table(table: pd.DataFrame) -> pd.DataFrame:
    """Round each row to the second significant digit of its ``sd``, for display.

    Parameters
    ----------
    table
        Estimates with a column ``sd``, as from ``fit.summary()`` or ``az.summary``.

    Returns
    -------
    pandas.DataFrame
        The same table, with its decimals as text. Effective sample sizes are rounded to
        two significant digits, Monte Carlo errors to two, and R-hat to two decimals.

    Examples
    --------
    >>> table = pd.DataFrame({"mean": [54.179, -795.36], "sd": [0.9525, 124.82]})
    >>> round_table(table)
        mean    sd
    0  54.18  0.95
    1   -795   125
    """
    if "sd" not in table.columns:
        raise ValueError(f"table needs a column 'sd'; it has {list(table.columns)}")
    shown = table.copy()
    for name in table.select_dtypes("number"):
        label, values = str(name), table[name]
        if label == "r_hat":
            shown[name] = [f"{value:.2f}" for value in values]
        elif label.startswith("ess"):
            shown[name] = [_to_scale(float(f"{value:.2g}"), 10) for value in values]
        elif label.startswith("mcse"):
            shown[name] = list(map(_to_scale, values, values))
        elif values.dtype.kind == "f":
            shown[name] = list(map(_to_scale, values, table["sd"]))
    return shown


def _to_scale(value: float, scale: float) -> str:
    if not 0 < scale < math.inf:
        return f"{value:.6g}"
    return f"{value:z.{max(0, 1 - math.floor(math.log10(scale)))}f}"
