"""Spot the marks that a misread or untidy file leaves in a table, and name their cause."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from .columns import listing, warn

# A number with its trimmings: a sign, a currency, separators, a short unit.
NUMBER = re.compile(
    r"[-+−(<>~≤≥'$€£¥\s]*(?:[A-Z]{3}\s)?[.,]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?(?:[^\d]{1,8}[23]?)?"
)
DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}\b.*")
MISSING = {"na", "n/a", "#n/a", "n.a", "nan", "<na>", "null", "\\n", "-", "--", ".", "?"}
SEPARATORS = ";\t,|"
SLIPS = "case, spaces, a final full stop or how they are stored"
SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def plain(label: object) -> str:
    """Reduce a label to what is left without case, type and slips of typing.

    Examples
    --------
    >>> plain(" New  York."), plain(2.0)
    ('new york', '2')
    """
    text = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    text = text if text.isprintable() else "".join(filter(str.isprintable, text))
    return text.removesuffix(".0").removesuffix(".") or text


def require_columns(data: pd.DataFrame, names: Iterable[str], hint: str = "") -> None:
    """Raise unless `data` has exactly one column of each name."""
    found = list(data.columns)
    for name in names:
        if found.count(name) > 1:
            raise ValueError(f"More than one column is named {name!r}. Rename or drop the others.")
        if name not in found:
            why = hint or _why_missing(name, data)
            raise ValueError(f"There is no column {name!r}. {why} Columns found: {listing(found)}.")


def _why_missing(name: str, data: pd.DataFrame) -> str:
    found = {plain(column): column for column in data.columns}
    if name in data.index.names:
        return "It is in the index: call reset_index() first."
    if isinstance(data.columns, pd.MultiIndex):
        return "The header has several rows: give each column a single name."

    def holds_name(cell: object, separator: str) -> bool:
        return plain(name) in (plain(part).strip('"') for part in str(cell).split(separator))

    for separator in SEPARATORS:
        if any(separator in str(x) and holds_name(x, separator) for x in data.columns):
            return f"The file seems to have {separator!r} as its separator: read it with that."
    top = data.head(20)
    cells = [*top.to_numpy().ravel(), *top.index.to_frame().to_numpy().ravel()]
    if any(holds_name(cell, separator) for cell in cells for separator in SEPARATORS):
        return "It stands lower down, as if the file had a title above its header: skip those rows."
    if plain(name) in found:
        return f"Did you mean {found[plain(name)]!r}? Case and spaces count."
    if near := difflib.get_close_matches(plain(name), found, n=1):
        return f"Did you mean {found[near[0]]!r}?"
    if all(NUMBER.fullmatch(header) for header in found):
        return "The file seems to have no header row."
    return "Check the spelling, and the separator and title rows if it was read from a file."


def describe_text(name: str, column: pd.Series) -> str:
    """Show a value that keeps a column of text from being numbers, with the likely remedy."""
    labels = column.cat.categories
    odd = labels[pd.to_numeric(labels.astype(str), errors="coerce").isna()]
    value = min(odd if len(odd) else labels, key=lambda x: bool(NUMBER.fullmatch(str(x))))
    marks = "Give the decimal mark and the thousands separator when reading the file."
    if not len(odd):
        # pd.to_numeric would take 1.229 for a little over one, whatever the file meant.
        remedy = marks if any("." in str(x) for x in labels) else "Convert it with pd.to_numeric."
    elif plain(value) == plain(name):
        remedy = "The header seems to be repeated there: remove that row."
    elif plain(value) in MISSING:
        remedy = "If that marks a missing value, say so when reading the file (na_values)."
    elif re.fullmatch(r"[-+]?[0-9.,'’\s]+", str(value)):
        remedy = marks
    else:
        remedy = "Leave nothing but numbers in it: no units, symbols or notes."
    row = (column == value).idxmax()
    where = f"in row {row} (counting from 0)"
    return f"{name!r} holds text, such as {listing([value])} {where}. {remedy}"


def mostly(pattern: re.Pattern[str], column: pd.Series) -> bool:
    """Tell whether most labels, apart from marks for a missing value, match `pattern`."""
    labels = [str(x).strip() for x in column.cat.categories[:1000] if plain(x) not in MISSING]
    return 2 * sum(bool(pattern.fullmatch(label)) for label in labels) > len(labels)


def check_not_numbers(name: str, column: pd.Series) -> None:
    """Refuse to make categories of numbers or dates that arrived as text."""
    labels = [str(label).strip() for label in column.cat.categories[:1000]]
    remedy = (
        f"If its values are categories, write C({name if name.isidentifier() else f'`{name}`'})."
    )
    if mostly(DATE, column):
        raise ValueError(
            f"{name!r} holds dates, such as {labels[0]!r}. Turn them into a number, such as the "
            f"days since the first. {remedy}"
        )
    others = [label for label in labels if plain(label) not in ("true", "false")]
    if others and len(labels) == len(others) + 2 and MISSING.issuperset(map(plain, others)):
        raise ValueError(
            f"{name!r} holds {listing(others)} beside True and False. If that marks a missing "
            f"value, say so when reading the file (na_values). {remedy}"
        )
    if mostly(NUMBER, column):
        raise ValueError(f"{describe_text(name, column)} {remedy}")
    if len(column.cat.categories) > max(20, len(column) / 2):
        raise ValueError(
            f"{name!r} holds text that differs in most rows, such as {labels[0]!r}. {remedy}"
        )


def check_labels(name: str, column: pd.Series, deliberate: bool) -> None:
    """Name the labels that look like one label typed in two ways, or like no label at all."""
    spellings = defaultdict(list)
    for label in column.cat.categories:
        spellings[plain(label)].append(label)
    if twins := [label for same in spellings.values() if len(same) > 1 for label in same]:
        message = f"{name!r} has labels that differ only in {SLIPS}: {listing(twins)}."
        if not deliberate:
            raise ValueError(
                f"{message} Spell each one way or, if they do differ, use astype('category')."
            )
        warn(f"{message} They are kept apart.")
    if markers := [same[0] for key, same in spellings.items() if key in MISSING]:
        warn(
            f"In {name!r}, {listing(markers)} counts as a label like any other. If it marks a "
            "missing value, say so when reading the file (na_values)."
        )


def check_thousands(name: str, values: np.ndarray) -> None:
    """Refuse 654, 1.229, 1.454, 980: a thousands separator that was read as a decimal mark."""
    values = np.abs(values[:10_000])
    whole = values == np.round(values)
    small = values[~whole]
    if len(small) < 3 or small.min() < 1 or values.max() >= 1000:
        return
    large = np.unique(values[whole & (values > 10 * small.max())])
    three_decimals = np.allclose(small, small.round(3), 0, 1e-9) and any(small != small.round(2))
    if len(large) >= 2 and three_decimals:
        raise ValueError(
            f"{name!r} mixes whole numbers such as {large[-1]:g} with small ones such as "
            f"{small[0]:.3f}, as if a thousands separator had been read as a decimal mark. Give "
            f"both marks when reading the file or, if the values are right, write I({name})."
        )


def check_no_totals(data: pd.DataFrame, row: int, y: np.ndarray) -> None:
    """Refuse a last row, at position `row`, that sums up the rows above it."""
    others = y[:-1]
    total = len(y) > 5 and abs(y[-1]) > 3 * np.abs(others).max()
    total = total and abs(y[-1] - others.sum()) <= 1e-6 * abs(y[-1])
    for position, cell in enumerate(data.iloc[row]):
        if isinstance(cell, str) and SUMMARY.fullmatch(cell.strip()):
            counts = data.iloc[:, position].value_counts()
            # One "average" among ratings is a rating; under the mean of the response it is not.
            is_mean = len(y) > 5 and abs(y[-1] - others.mean()) <= 0.01 * others.std()
            total = total or (counts[cell] == 1 and (is_mean or "total" in cell.lower()))
    if total:
        raise ValueError(
            f"Row {row} (counting from 0), the last, seems to hold totals or averages of the rows "
            "above it. Remove it."
        )
