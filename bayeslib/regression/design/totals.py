"""Find a spreadsheet's rows of totals and averages. A label is no proof: the numbers must agree."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from .messages import warn

TOTAL = r"(sub|grand)?total[se]?|totaal|s[uo]m|s[uo]mme|suma|gesamt|overall|all"
MEAN = r"means?|averages?|avg|mittelwert|moyenne|overall|all"
STATISTICS: dict[str, Callable] = {
    TOTAL: np.sum,
    MEAN: np.mean,
    r"s\.?d|std?\.? ?dev\w*|std|deviation": lambda x: [x.std(ddof=1), x.std()],
    r"s\.?e|sem|error": lambda x: x.std(ddof=1) / len(x) ** 0.5,
    r"var|variance": lambda x: [x.var(ddof=1), x.var()],
    r"median|min|max|minimum|maximum|[257][05]%": lambda x: np.quantile(x, np.arange(5) / 4),
    r"count|n": len,
}
SUMMARY = re.compile(rf"\b({'|'.join(STATISTICS)})(?!\w)", re.IGNORECASE)
# In a long table, labels are looked for in this many rows at each end.
ENDS = 2500


def summary_rows(data: pd.DataFrame, used: Iterable[pd.Series]) -> dict[int, str]:
    """Return the position and label of each row that sums up others.

    The `used` columns give the evidence, and the first is the response.
    """
    columns = [
        pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        for column in used
        if column.dtype.kind in "fiu" or column.dtype == object
    ]
    labelled = _labelled_rows(data)
    marked = np.unique([row for rows in labelled.values() for row in rows]).astype(int)

    def sums_up(row: int, label: str) -> bool:
        """Try the rows without such a label, all other rows, and the block above, a subtotal's."""
        above = np.r_[: marked[marked < row].max(initial=-1) + 1, row : len(data)]
        others = ([np.delete(c, skipped) for c in columns] for skipped in (marked, row, above))
        return any(_agrees(label, [c[row] for c in columns], body) for body in others)

    # Where one row with a label is data, the label is a brand's or a rating's, and all are data.
    possible = [label for label, rows in labelled.items() if len(rows) == 1 or _says(label, TOTAL)]
    found = [label for label in possible if all(sums_up(row, label) for row in labelled[label])]
    # Max and N are names too, so they count only beside a total or a mean.
    if any(_says(label, TOTAL) or _says(label, MEAN) for label in found):
        return dict(sorted((row, label) for label in found for row in labelled[label]))
    for label, (row, *more) in labelled.items():
        if _says(label, TOTAL) and not more and any(_towers(c, row) for c in columns):
            warn(
                f"The row {label!r}, at {row} (counting from 0), is far above the others but is "
                "not their sum, so it was kept as data. If it holds totals, remove it."
            )
    # Without a label, it takes two exact sums in the last row.
    sums = (_towers(c, -1) and np.isclose(c[-1], np.nansum(c[:-1]), 1e-9, 0) for c in columns)
    return {len(data) - 1: "no label"} if len(data) > 5 and sum(sums) > 1 else {}


def _says(label: str, words: str) -> bool:
    return bool(re.search(rf"\b({words})(?!\w)", label, re.IGNORECASE))


def _towers(column: np.ndarray, row: int) -> bool:
    """Tell whether a value is several times any other, and too long a number to match by chance."""
    third = abs(column[row]) / 3
    return third > 10 and third > abs(column[row - 1]) and (np.abs(column) >= third).sum() == 1


def _labelled_rows(data: pd.DataFrame) -> dict[str, list[int]]:
    ends = data if len(data) <= 2 * ENDS else data.iloc[np.r_[:ENDS, -ENDS:0]]
    texts = [ends.iloc[:, j] for j, dtype in enumerate(ends.dtypes) if dtype.kind == "O"]
    labelled = defaultdict(list)
    for column in (*texts, *map(ends.index.get_level_values, range(ends.index.nlevels))):
        cells = np.asarray(column, dtype=object).tolist() if column.dtype.kind == "O" else []
        labels = set(filter(SUMMARY.search, {cell for cell in cells if isinstance(cell, str)}))
        for i, cell in enumerate(cells) if labels else ():
            if isinstance(cell, str) and cell in labels:
                labelled[cell].append(i if i < ENDS else i + len(data) - len(ends))
    return labelled


def _agrees(label: str, values: list[float], body: list[np.ndarray]) -> bool:
    """Tell whether a row holds the statistic of the `body` that its label names.

    One column settles it if chance is no explanation. Otherwise, each must hold some statistic.
    """
    named, explained = False, True
    for j, value in enumerate(values):
        others = body[j][np.isfinite(body[j])]
        if not np.isfinite(value) or len(others) < 2:
            continue
        rounding = 0.5 * 10.0 ** -len(np.format_float_positional(value).partition(".")[2])
        slack = dict.fromkeys(STATISTICS, min(rounding, others.std() / 10))
        # Each term of a sum may have been rounded.
        slack[TOTAL] = min(rounding * len(others) ** 0.5, 1e-3 * abs(value))
        matches = [
            words
            for words, statistic in STATISTICS.items()
            if np.isclose(statistic(others), value, 1e-6, slack[words]).any()
        ]
        # A predictor may be at its mean by design, as a dose called "average" is.
        own = any(_says(label, words) for words in matches if j == 0 or words == TOTAL)
        if own and rounding < 0.01 * others.std():
            return True
        named, explained = named or own, explained and bool(matches)
    return named and explained
