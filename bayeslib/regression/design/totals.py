"""Find a spreadsheet's rows of totals and averages. A label is no proof: the numbers must agree."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

TOTAL = r"(sub|grand)?totals?|totale|totaal|sum|summe|somme|suma|gesamt|overall|all"
LEADING = re.compile(rf"\b({TOTAL}|means?|averages?|avg|mittelwert|moyenne)\b", re.IGNORECASE)
# These are names too, as of a dog called Max, so they count only beside one of the above.
OTHERS = r"s\.?d|sem?|std?\.? ?dev|std|standard|var|variance|median|min|max|m..imum|count|n"
SUMMARY = re.compile(rf"{LEADING.pattern}|^\W*({OTHERS})\b", re.IGNORECASE)
# In a long table, labels are looked for in this many rows at each end.
ENDS = 2500


def summary_rows(data: pd.DataFrame, used: Iterable[pd.Series]) -> dict[int, str]:
    """Return the position and label of each row that sums up others in the `used` columns."""
    columns = [
        pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        for column in used
        if column.dtype.kind in "fiu" or column.dtype == object
    ]
    labelled = _labelled_rows(data)
    plain = np.ones(len(data), dtype=bool)
    plain[[row for rows in labelled.values() for row in rows]] = False

    def sums_up(row: int) -> bool:
        """Try the rows without such a label, all other rows, and the block above, a subtotal's."""
        position = np.arange(len(data))
        start = position[:row][~plain[:row]].max(initial=-1)
        bodies = (plain, position != row, (start < position) & (position < row))
        return any(_agrees(columns, row, body) for body in bodies)

    # Where one row with a label is data, the label is a brand's or a rating's, and all are data.
    found = {label: rows for label, rows in labelled.items() if all(map(sums_up, rows))}
    if any(LEADING.search(label) for label in found):
        return dict(sorted((row, label) for label, rows in found.items() for row in rows))
    sums = (abs(c[-1]) > 3 * abs(c[0]) and _is_long_sum(c[-1], c[:-1]) for c in columns)
    return {len(data) - 1: "no label"} if len(data) > 5 and sum(sums) > 1 else {}


def _labelled_rows(data: pd.DataFrame) -> dict[str, list[int]]:
    rows = np.r_[: min(ENDS, len(data)), max(ENDS, len(data) - ENDS) : len(data)]
    texts = [data.iloc[:, j] for j, dtype in enumerate(data.dtypes) if dtype.kind == "O"]
    labelled = defaultdict(list)
    for column in (*texts, *map(data.index.get_level_values, range(data.index.nlevels))):
        if column.dtype.kind == "O":
            cells = np.asarray(column.array[rows], dtype=object).tolist()
            labels = set(filter(SUMMARY.search, {cell for cell in cells if isinstance(cell, str)}))
            for row, cell in zip(rows.tolist(), cells, strict=True) if labels else ():
                if isinstance(cell, str) and cell in labels:
                    labelled[cell].append(row)
    return labelled


def _agrees(columns: list[np.ndarray], row: int, body: np.ndarray) -> bool:
    """Tell whether a row holds statistics of the `body` throughout, or an unmistakable sum."""
    pairs = [(c[row], c[body & np.isfinite(c)]) for c in columns if np.isfinite(c[row])]
    pairs = [(value, others) for value, others in pairs if len(others) > 1]
    if any(_is_long_sum(value, others) for value, others in pairs):
        return True
    return bool(pairs) and all(_is_statistic(value, others) for value, others in pairs)


def _is_long_sum(value: float, others: np.ndarray) -> bool:
    """Tell whether `value` is the sum, to too many digits and of too many rows to be chance."""
    exact = abs(value - np.nansum(others)) < 1e-6 * abs(value)
    long = abs(value) >= 100 or value != round(value, 1)
    return bool(exact and long and abs(value) > 3 * np.nanmax(np.abs(others)))


def _is_statistic(value: float, others: np.ndarray) -> bool:
    sd, n = others.std(ddof=1), len(others)
    statistics = [others.sum(), others.mean(), sd, others.std(), sd**2, sd / n**0.5, n]
    statistics += [others.min(), np.median(others), others.max()]
    decimals = len(np.format_float_positional(value).partition(".")[2])
    rounding = min(0.5 * 10.0**-decimals, 0.1 * sd)
    return bool(np.isclose(statistics, value, rtol=1e-6, atol=rounding).any())
