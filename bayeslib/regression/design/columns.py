"""Find a formula's columns in a table, and take them as numbers, flags, dates or labels."""

import difflib
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from .labels import as_labels, codes_among, describe_text, is_labels
from .messages import listing, warn

NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal")
DATES = ("datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period")


def require_table(name: str, table: object) -> None:
    """Raise unless the argument called `name` is a pandas DataFrame."""
    if not isinstance(table, pd.DataFrame):
        how = f"Convert it with pd.DataFrame({name}), or read a file with bl.read_table."
        if hasattr(table, "to_pandas"):
            how = f"This one is from {type(table).__module__}: use {name}.to_pandas()."
        raise TypeError(f"{name} must be a pandas DataFrame, not {type(table).__name__}. {how}")


def find_column(data: pd.DataFrame, name: str, hint: str = "") -> str:
    """Return the one column with this name, or else with this name but for case and outer spaces.

    Examples
    --------
    >>> find_column(pd.DataFrame(columns=["id", "Weight "]), "weight")
    'Weight '
    """
    header = data.columns.tolist()
    found = [name] * header.count(name) or [c for c in header if _folded(c) == _folded(name)]
    if len(found) == 1:
        return found[0]
    if found:
        raise ValueError(f"More than one column is named {name!r}: {listing(found)}. Rename them.")
    folded = {_folded(column): column for column in header}
    near = difflib.get_close_matches(_folded(name), folded, n=1)
    if name in data.index.names:
        hint = "It is in the index: call reset_index() first."
    elif not hint:
        hint = f"Did you mean {folded[near[0]]!r}?" if near else "Check the spelling."
        hint += " If a file was misread, as with semicolons or a title, use bl.read_table."
    raise ValueError(f"There is no column {name!r}. {hint} Columns found: {listing(header)}.")


def _folded(name: object) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def complete_rows(columns: Mapping, index: pd.Index, fate: str) -> tuple[pd.DataFrame, str]:
    """Tidy the rows that have no blank, and warn of the others in a sentence, which is returned."""
    blanks = {name: _blanks(column) for name, column in columns.items()}
    counts = {name: np.count_nonzero(blank) for name, blank in blanks.items()}
    sentence = ""
    if any(counts.values()):
        lost = np.any(list(blanks.values()), axis=0)
        columns = {name: column[~lost] for name, column in columns.items()}
        where = ", ".join(f"{count:,} in {name!r}" for name, count in counts.items() if count)
        sentence = f"{lost.sum():,} of {len(lost):,} rows {fate} because of blank cells: {where}."
        index = index[~lost]
        warn(sentence)
    tidy = {name: _tidy(column) for name, column in columns.items()}
    return pd.DataFrame(tidy, index, copy=False), sentence


def _blanks(column: pd.Series) -> np.ndarray:
    if column.dtype.kind != "O":
        return np.asarray(pd.isna(column.array))
    try:
        codes, labels = pd.factorize(column)
    except TypeError:
        raise ValueError(f"{column.name!r} must hold one number or label in each cell.") from None
    # The code of a missing value is -1, which picks the last.
    return np.array([*(isinstance(x, str) and not x.strip() for x in labels.tolist()), True])[codes]


def _tidy(column: pd.Series) -> pd.Series:
    kind = infer_dtype(column.cat.categories if is_labels(column) else column)
    if kind == "boolean":
        return column.astype(bool)
    if is_labels(column) or kind in DATES:
        return column.infer_objects()
    if kind not in NUMBERS:
        return pd.Series(as_labels(column), column.index, name=column.name)
    # Floats, because the square of an integer can wrap round; but a float would garble a long id.
    if kind == "integer" and len(column) and np.abs(column.to_numpy(float)).max() >= 2**53:
        return column.infer_objects()
    return column.astype(float)


def as_fitted(column: pd.Series, dtype: Any) -> pd.Series:
    """Store a tidy column of new rows as the fitted one was, so that it means the same."""
    name = str(column.name)
    if isinstance(dtype, pd.CategoricalDtype):
        codes = codes_among(name, as_labels(column), dtype.categories)
        return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype), column.index)
    column = _tidy(column.astype(object)) if is_labels(column) else column
    if dtype.kind in "fiub" and is_labels(column):
        raise ValueError(f"The fit had numbers, but {describe_text(column)}")
    if dtype.kind in "fiub" and column.dtype.kind in "fiub":
        # Between False and True stands a share, as of the days that are weekends.
        if dtype.kind == "b" and column.isin([0, 1]).all():
            return column.astype(bool)
        return column.astype(float) if dtype.kind == "f" else column
    if column.dtype.kind == dtype.kind and hasattr(column.dtype, "tz") == hasattr(dtype, "tz"):
        return column.dt.tz_convert(dtype.tz) if hasattr(dtype, "tz") else column
    given = "text" if is_labels(column) else column.dtype
    raise ValueError(f"The fit had {dtype} in {name!r}, but the new rows have {given}. Convert it.")
