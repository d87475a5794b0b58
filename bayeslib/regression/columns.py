"""Take the columns that a formula names from a table, as numbers or as labels."""

import warnings
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean")
DATES = ("datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period")


def warn(message: str) -> None:
    """Warn at the first line outside this package, however deep the call."""
    warnings.warn(message, skip_file_prefixes=(str(Path(__file__).parent),))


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


def is_labels(column: pd.Series) -> bool:
    """Tell whether `tidy` made labels of a column."""
    return isinstance(column.dtype, pd.CategoricalDtype)


def as_labels(values: pd.Series) -> pd.Categorical:
    """Code values by the labels that occur: in a category column's own order, or else sorted."""
    codes, labels = pd.factorize(values, sort=True)
    labels = pd.Index(labels.tolist(), tupleize_cols=False)
    # One blank cell turns a column of whole numbers into floats, and must not rename 2 to 2.0.
    if labels.dtype.kind == "f" and all(x.is_integer() and abs(x) < 2**63 for x in labels):
        labels = labels.astype(np.int64)
    return pd.Categorical.from_codes(codes, labels)


def tidy(column: pd.Series, labels: bool = False) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """Return a column as floats, as dates or as labels, with empty text as missing.

    Examples
    --------
    >>> tidy(pd.Series([True, None, False]))
    array([ 1., nan,  0.])
    """
    kind = infer_dtype(column)
    if kind == "categorical" and infer_dtype(column.cat.categories) == "boolean":
        kind = "boolean"
    if kind in NUMBERS and not labels:
        # Floats, because the square of a small integer type wraps round.
        if column.dtype.kind == "O":
            column = column.astype(object).where(column.notna(), np.nan)
        return column.astype(float).to_numpy()
    if kind in DATES and not labels:
        return column.array
    try:
        coded = as_labels(column)
    except TypeError:
        raise ValueError(f"{column.name!r} must hold one number or label in each cell.") from None
    blank = [x for x in coded.categories if isinstance(x, str) and not x.strip()]
    if blank and kind != "categorical":
        # What is left may be numbers.
        return tidy(column.astype(object).mask(column.isin(blank)), labels)
    return coded.remove_categories(blank) if blank else coded


def complete_rows(
    data: pd.DataFrame, names: Iterable[str], labels: Collection[str | None], fate: str
) -> pd.DataFrame:
    """Tidy the named columns and keep the rows with no blank, indexed by their position."""
    columns = {name: tidy(data[name], name in labels) for name in names}
    blanks = {name: pd.isna(values) for name, values in columns.items()}
    counts = {name: np.count_nonzero(blank) for name, blank in blanks.items()}
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(data)), copy=False)
    if any(counts.values()):
        frame = frame[~np.any(list(blanks.values()), axis=0)]
        where = ", ".join(f"{count:,} in {name!r}" for name, count in counts.items() if count)
        lost = len(data) - len(frame)
        warn(f"{lost:,} of {len(data):,} rows {fate} because of blank cells: {where}.")
        for name in frame:
            if is_labels(frame[name]):
                frame[name] = frame[name].cat.remove_unused_categories()
    return frame
