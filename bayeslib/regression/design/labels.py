"""Code labels, and question those that are probably not the categories that they would become."""

import re
import unicodedata
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd

from .messages import listing, warn

# A number, between its trimmings: a currency or a bound before it, and a short unit after it.
NUMBER = re.compile(
    r"([(<>~≤≥'$€£¥\s]*|[A-Z]{3}\s)[-+−]?[.,]?\d(?:[\d.,'’\s]*\d)?(?:[eE][-+]?\d+)?(\D{1,8}[23]?)?"
)
DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}\b.*")
MISSING = {"na", "n/a", "#n/a", "n.a", "nan", "<na>", "null", "\\n", "-", "--", ".", "?"}
SLIPS = "case, spaces, a final full stop or how they are stored"
# Up to this many labels such as 10mg are the arms of a trial; more are measurements.
FEW = 12
MAX_GROUPS = 20_000


def is_labels(column: pd.Series | pd.Categorical | np.ndarray) -> bool:
    """Tell whether a column is stored as categories, as text is once it is tidy."""
    return isinstance(column.dtype, pd.CategoricalDtype)


def as_labels(values: pd.Series) -> pd.Categorical:
    """Code values by the labels that occur: in a category column's own order, or else sorted."""
    codes, labels = pd.factorize(values, sort=True)
    labels = pd.Index(labels.tolist(), tupleize_cols=False)
    # One blank cell turns a column of whole numbers into floats, and must not rename 2 to 2.0.
    if labels.dtype.kind == "f" and all(x.is_integer() and abs(x) < 2**63 for x in labels):
        labels = labels.astype(np.int64)
    return pd.Categorical.from_codes(codes, labels)


def positions_in(known: pd.Index, labels: pd.Index) -> np.ndarray:
    """Find each label among the `known` ones by its value, or give -1."""
    position = {label: i for i, label in enumerate(known.tolist())}
    return np.array([position.get(label, -1) for label in labels.tolist()], dtype=np.intp)


def codes_among(name: str, values: pd.Categorical, known: pd.Index) -> np.ndarray:
    """Code values by the `known` labels, and refuse any other."""
    positions = positions_in(known, values.categories)
    if (positions < 0).any():
        raise ValueError(
            f"Unknown category in {name}: {listing(values.categories[positions < 0])}. "
            f"The known ones are {listing(known, 50)}."
        )
    return positions[values.codes]


def plain(label: Any) -> str:
    """Reduce a label to what is left without case, type and slips of typing.

    Examples
    --------
    >>> plain(" New  York."), plain(2.0)
    ('new york', '2')
    """
    text = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    text = text if text.isprintable() else "".join(filter(str.isprintable, text))
    return text.removesuffix(".0").removesuffix(".") or text


def describe_text(column: pd.Series) -> str:
    """Show a value that keeps a column of text from being numbers, and the remedy."""
    labels = as_labels(column).categories
    odd = labels[pd.to_numeric(labels.astype(str), errors="coerce").isna()]
    value = min(odd if len(odd) else labels, key=lambda x: bool(NUMBER.fullmatch(str(x))))
    return (
        f"{column.name!r} holds text, such as {listing([value])} in row "
        f"{(column == value).idxmax()} (counting from 0). Leave nothing but numbers in it, and "
        "convert it with pd.to_numeric. Or read the file with bl.read_table, which knows decimal "
        "commas, thousands marks and marks for missing values."
    )


def check_not_numbers(column: pd.Series, deliberate: bool, is_response: bool) -> None:
    """Refuse to make categories of numbers or dates that arrived as text.

    A `deliberate` column came as categories, and is believed unless it is a long list of text.
    """
    labels = column.cat.categories
    is_long_text = len(labels) > 20 and isinstance(labels[0], str)
    if (deliberate and not is_long_text) or (is_response and len(labels) == 2):
        return
    written = column.name if str(column.name).isidentifier() else f"`{column.name}`"
    remedy = "" if is_response else f"If its values are categories, write C({written})."
    texts = [str(label).strip() for label in labels[:1000] if plain(label) not in MISSING]
    if 2 * sum(bool(DATE.fullmatch(text)) for text in texts) > len(texts):
        raise ValueError(
            f"{column.name!r} holds dates, such as {texts[0]!r}. Turn them into a number, such as "
            f"the days since the first. {remedy}".strip()
        )
    trimmings = Counter(match.groups("") for match in map(NUMBER.fullmatch, texts) if match)
    alike = 2 * max(trimmings.values(), default=0) > len(texts)
    many = len(texts) > min(FEW, max(4, len(column) / 2))
    if alike and (many or set(trimmings) == {("", "")}):
        raise ValueError(f"{describe_text(column)} {remedy}".strip())


def check_spelling(column: pd.Series, deliberate: bool) -> None:
    """Name the labels that look like one label typed in two ways, or like no label at all."""
    spellings = defaultdict(list)
    for label in as_labels(column).categories[:MAX_GROUPS].tolist():
        spellings[plain(label)].append(label)
    if twins := [label for same in spellings.values() if len(same) > 1 for label in same]:
        message = f"{column.name!r} has labels that differ only in {SLIPS}: {listing(twins)}."
        if not deliberate:
            raise ValueError(
                f"{message} Spell each one way or, if they do differ, use astype('category')."
            )
        warn(f"{message} They are kept apart.")
    if markers := [same[0] for key, same in spellings.items() if key in MISSING]:
        warn(
            f"In {column.name!r}, {listing(markers)} counts as a label like any other. If it marks "
            "a missing value, say so when reading the file: bl.read_table(..., missing=...)."
        )
