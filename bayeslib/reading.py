"""Read a file as people save it: split it into cells, find the table, and type its columns."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from itertools import groupby, takewhile
from pathlib import Path
from typing import Literal

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineError

type Names = Sequence[str] | Literal[True] | None

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# Left free, the detector takes a short Western file for Polish or Chinese.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
TOP_ROWS = 200  # The separator and the header are found from this many rows.

# What stands for no value: in any column, and among numbers, dates or TRUE and FALSE.
BLANKS = {"", "#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
GAPS = {"na", "n/a", "n.a.", "<na>", "nan", "null", "-", "--", "–", "—", ".", "?"}

VALUE = re.compile(r"\W*\d[\d\W]*(e[-+]?\d+)?|true|false", re.IGNORECASE)  # No name looks so.
SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|median|sd)\W*", re.IGNORECASE)
DATE = re.compile(r"\d{1,4}[-/. ]\w{1,3}[-/. ]\d{1,4}([ T][\d:.]+)?")
DATE_FORMATS = ["ISO8601", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d-%b-%Y"]
GROUPING = {".": ", '’\u00a0\u202f\u2009", ",": ". '’\u00a0\u202f\u2009"}
NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?=[{mark}]?\d)"
        rf"(\d{{0,15}}|[1-9]\d?\d?([{grouping}]\d\d\d)+)"  # A float would round a longer code.
        rf"([{mark}]\d*)?([eE][-+]?\d+)?|[-+]?[iI]nf(inity)?"
    )
    for mark, grouping in GROUPING.items()
}


def read_table(
    path: str | Path,
    *,
    sheet: str | int | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    missing: str | float | Sequence[str | float] = (),
    names: Sequence[str] | Literal[True] | None = None,
) -> pd.DataFrame:
    """Read a table from a CSV, TSV or text file, or from a workbook.

    A warning names whatever is left out, such as a title or a row of units. A file that can be
    read in two ways is refused, and the error names the argument that settles it.

    Parameters
    ----------
    path
        The file.
    sheet
        The name of a workbook's sheet, or its position from 0, if several hold something.
    decimal
        The decimal mark, if the numbers do not show it.
    encoding
        The encoding, if it is neither Unicode nor Western Windows text, such as ``"cp1251"``.
    missing
        Further marks for a missing value, in every column, such as ``[-99, "NA"]``.
    names
        The columns' names, for a file with no header, or in place of its header. True takes
        them from the table's first row even if they are numbers.

    Examples
    --------
    >>> from bayeslib.datasets import DATA_DIR
    >>> read_table(DATA_DIR / "pigs.csv").shape
    (432, 3)
    """
    path = Path(path).expanduser()
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if names is not None and not isinstance(names, bool | str):
        names = list(names)
    if path.suffix.lower() in WORKBOOKS:
        rows, separator = _open_workbook(path, sheet, decimal or "."), None
    elif sheet is not None:
        raise ValueError(f"sheet is for workbooks, and {path.name} is a text file")
    else:
        text = path.read_text(encoding=encoding) if encoding else _decode(path)
        rows, separator = _split(_plain(text))

    cells, widths = _grid(rows)
    header, body, on_rows = _find_table(cells, names)
    body, on_columns = _name_columns(body, header, widths, names)
    marks = {str(mark) for mark in np.array(missing, dtype=object).flat}
    table, on_types = _type_columns(body, marks, decimal, separator)
    if notes := on_rows + on_columns + on_types:
        warnings.warn(f"{path.name}: {' '.join(notes)}", stacklevel=2)
    return table


# From a file to cells of text


def _open_workbook(path: Path, sheet: str | int | None, decimal: str) -> Iterable[list[str]]:
    try:
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except CalamineError as error:
        raise ValueError(f"{path.name} can't be opened as a workbook: {error}") from None
    filled = [name for name, cells in sheets.items() if cells.size] or list(sheets)
    if sheet is None and len(filled) > 1:
        raise ValueError(f"There are several sheets, {filled}. Choose: sheet={filled[0]!r}.")
    choices = {None: sheets[filled[0]], **dict(enumerate(sheets.values())), **sheets}
    if sheet not in choices:
        raise ValueError(f"sheet must be one of {list(sheets)}, not {sheet!r}")

    def as_text(cell: object) -> str:
        if isinstance(cell, float):
            return str(cell).replace(".", decimal)
        return _plain(str(cell))

    return [[as_text(cell) for cell in row] for row in choices[sheet].to_numpy()]


def _decode(path: Path) -> str:
    found = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=9)
    # Valid UTF-8 is never an accident. Other alphabets, read as Western, give runs of accents.
    text = min(found, key=lambda match: match.encoding == "cp1252", default=None)
    if text is None or (text.encoding == "cp1252" and re.search("[À-ÿ]{4}", str(text))):
        raise ValueError(
            f"{path.name} is neither Unicode nor Western Windows text. Give its encoding, such "
            "as encoding='cp1251', or save it as CSV in UTF-8."
        )
    return str(text)


def _plain(text: str) -> str:
    """Remove the differences that nobody can see."""
    return unicodedata.normalize("NFC", re.sub("[\0\ufeff\u200b]", "", text))


def _split(text: str) -> tuple[Iterable[list[str]], str]:
    lines = io.StringIO(text, newline=None).readlines()
    if lines and (declared := re.match(r'"?sep=(.)', lines[0], re.IGNORECASE)):
        separator, lines[0] = declared[1], ""
    else:
        separator = _separator([line for line in lines[:TOP_ROWS] if line.strip()])
    # Unless strict, an open quotation mark swallows the rest of the file without a word.
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), separator


def _separator(lines: list[str]) -> str:
    """Choose the sign that cuts the longest run of lines into equally many cells."""

    def longest_run(separator: str) -> int:
        starts = (line[:100_000] for line in lines)  # csv refuses a cell much longer than this.
        widths = map(len, csv.reader(starts, delimiter=separator, skipinitialspace=True))
        return max((len(list(run)) for width, run in groupby(widths) if width > 1), default=0)

    # Under a single name, commas belong to the numbers.
    if re.fullmatch(r"[^\W\d][^,;\t|\n]*(\n[-+]?[\d.]+(,\d+)?)+\n?", "".join(lines)):
        return "\t"
    best = max("\t;,|", key=longest_run)
    return " " if not longest_run(best) and longest_run(" ") > len(lines) / 2 else best


def _grid(rows: Iterable[list[str]]) -> tuple[pd.DataFrame, pd.Series]:
    """Return the cells, with rows numbered as in a spreadsheet, and how many each row had."""
    texts: list[str] = []
    counts: list[int] = []
    try:
        for row in rows:
            texts += map(str.strip, row)
            counts.append(len(row))
    except csv.Error as error:
        raise ValueError(f"Row {len(counts) + 1} has a stray quotation mark ({error}).") from None
    widths = pd.Series(counts, index=range(1, len(counts) + 1), dtype=int)
    grid = np.full((len(counts), max(counts, default=0)), "", dtype=object)
    grid[np.arange(grid.shape[1]) < widths.to_numpy()[:, None]] = np.array(texts, dtype=object)
    return pd.DataFrame(grid, index=widths.index, dtype=object), widths


# From cells to the table among them


def _find_table(
    cells: pd.DataFrame, names: Names
) -> tuple[pd.Series | None, pd.DataFrame, list[str]]:
    """Return the header, the rows of data, and a sentence on each kind of row left out."""
    is_filled = cells.astype(bool)
    cells = cells.loc[is_filled.any(axis="columns"), is_filled.any()]
    if cells.empty:
        raise ValueError("The file is empty.")
    filled = is_filled.sum(axis="columns")[cells.index]

    header_row, units = _find_header(cells.head(TOP_ROWS))
    if header_row is None and names is None:
        raise ValueError(
            f"No row names the columns: the file begins {_quote(cells.iloc[0])}. Give "
            "names=['x', 'y', ...] or, if the table's first row does name them, names=True."
        )
    start = header_row or (filled > filled.head(TOP_ROWS).median() / 2).idxmax()
    # A note under the table is a lone text in the first column.
    lone = cells[(filled == 1) & (filled[start] > 1)].iloc[:, 0]
    texts = [row for row, cell in lone.items() if cell and not VALUE.fullmatch(cell)]
    end = cells.index.difference(texts).max()

    header, body, repeats = None, cells.loc[start:end], []
    if header_row or names is True:
        header, body = body.iloc[0], body.iloc[1:].drop(units, errors="ignore")
        repeats = body.index[(body == header).all(axis="columns")]
    if len(body) == len(repeats):
        raise ValueError(f"There are no data under the header, {_quote(cells.loc[start])}.")
    left_out = {
        "above the table": cells.index[cells.index < start],
        "as units": units,
        "as the header again": repeats,
        "under the table": cells.index[cells.index > end],
    }
    quoted = {why: _quote_rows(cells.loc[rows]) for why, rows in left_out.items() if len(rows)}
    return header, body.drop(repeats), [f"Left out {why}: {rows}." for why, rows in quoted.items()]


def _find_header(top: pd.DataFrame) -> tuple[int | None, list[int]]:
    """Return the row that names the columns, if one does, and any rows of units under it."""
    is_filled = top.astype(bool)
    is_value = top.map(VALUE.fullmatch).notna()
    is_word = ~is_value & ~top.map(lambda cell: cell in BLANKS or cell.lower() in GAPS)
    # The lower half shows which columns the table uses, and which of them hold values.
    lower = top.index[len(top) // 2 :]
    used = top.columns[is_filled.loc[lower].any()]
    numeric = top.columns[is_value.loc[lower].sum() > is_word.loc[lower].sum()]
    has_value = is_value[numeric].any(axis="columns")
    is_wordy = is_word[numeric].any(axis="columns") & ~has_value

    # The header is the row with the most names. The first column is no guide, since a title
    # fills it and a header may not. Each further merit breaks a tie.
    rest = used[1:] if len(used) > 1 else used
    merits = pd.DataFrame({"names": is_filled[rest].sum(axis="columns")})
    is_wide = merits["names"] >= len(rest) / 2
    if len(numeric):
        merits["no note"] = ~top.iloc[:, 0].str.contains("^#|:$|: ")
        merits["a first name"] = is_filled[used[0]]
        merits["empty rows above"] = top.index - np.arange(len(top))
        data_so_far = (has_value & is_wide & merits["no note"]).cumsum()
        merits = merits[is_wordy & ~top.duplicated() & (data_so_far < 5)]
    header = max(merits.index, key=lambda row: tuple(merits.loc[row]), default=None)

    def holds_label(row: int) -> bool:
        """Tell a row of data by a word that comes again in its column."""
        same = top.loc[row + 1 :] == top.loc[row]
        recurs = same[~same.all(axis="columns")].any()
        return (recurs & is_word.loc[row]).drop(numeric).any()

    if header is None or not is_wide[header] or (numeric.empty and holds_label(header)):
        return None, []
    below = top.index[top.index > header]
    return header, list(takewhile(lambda row: is_wordy[row] and not holds_label(row), below))


def _name_columns(
    body: pd.DataFrame, header: pd.Series | None, widths: pd.Series, names: Names
) -> tuple[pd.DataFrame, list[str]]:
    """Return the columns that hold data, named, and a sentence on each thing amiss."""
    kept = body.columns[body.astype(bool).any()]
    notes = []
    if len(short := body[widths[body.index] <= kept[-1]]):
        notes.append(f"Too few cells, so the last are read as blank: {_quote_rows(short)}.")
    if header is not None and names in (None, True):
        width = widths[header.name]
        if len(long := body[body.loc[:, width:].astype(bool).any(axis="columns")]):
            raise ValueError(
                f"The header has {width} cells, but there are more in {_quote_rows(long)}. Put "
                "quotation marks around a value that holds the separator or, if a column has no "
                "heading, give names=[...]."
            )
        if header.drop(kept).any():
            notes.append(f"Left out as empty: {_quote(header.drop(kept))}.")
        names = [" ".join(header[at].split()) or f"column_{at + 1}" for at in kept]
    if not isinstance(names, list) or len(names) != len(kept):
        raise ValueError(f"names must be a list of {len(kept)} names, not {names!r}")
    return body[kept].set_axis(names, axis="columns"), notes


def _quote(row: pd.Series) -> str:
    text = ", ".join(filter(None, row))
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def _quote_rows(rows: pd.DataFrame) -> str:
    shown = "; ".join(f"row {number}, {_quote(row)}" for number, row in rows.head(3).iterrows())
    return shown if len(rows) <= 3 else f"{shown}; and {len(rows) - 3:,} more"


# From text to numbers, dates, and True or False


def _type_columns(
    cells: pd.DataFrame, missing: set[str], decimal: str | None, separator: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table with each column in its type, and a sentence on each that stayed text."""
    blanks = BLANKS | missing
    # Each different text is read once. The labels of a row of totals do not decide a type.
    columns = [(name, *pd.factorize(column.to_numpy())) for name, column in cells.items()]
    values = [[x for x in texts if not _is_aside(x, blanks)] for _, _, texts in columns]
    readings = [{mark for mark in NUMBER if all(map(NUMBER[mark].fullmatch, x))} for x in values]
    decimal = decimal or _decimal_mark(list(cells), values, readings, separator)

    typed, notes = [], []
    for (name, codes, texts), given, marks in zip(columns, values, readings, strict=True):
        parsed = _numbers(given, decimal, missing) if decimal in marks else _flags_or_dates(given)
        if parsed is not None and given:
            column = _in_place_of(texts, parsed.set_axis(given), blanks)
        else:
            column = pd.Series([np.nan if text in blanks else text for text in texts])
            words = [text for text in given if not NUMBER[decimal].fullmatch(text)]
            if words and 2 * len(words) < len(given):
                row = cells.index[texts[codes] == words[0]][0]
                notes.append(f"{name!r} stays text, since row {row} holds {words[0]!r}.")
        typed.append(column.iloc[codes].reset_index(drop=True).rename(name))
    return pd.concat(typed, axis="columns").dropna(how="all", ignore_index=True), notes


def _in_place_of(texts: np.ndarray, parsed: pd.Series, blanks: set[str]) -> pd.Series:
    """Return each text's value. The label of a row of totals stays, and other texts are missing."""
    aside = pd.Index(texts).difference(parsed.index, sort=False)
    if totals := [text for text in aside if SUMMARY.fullmatch(text) and text not in blanks]:
        parsed = pd.concat([parsed.astype(object), pd.Series(totals, index=totals)])
    elif len(aside) and parsed.dtype == bool:
        parsed = parsed.astype("boolean")
    return parsed.reindex(texts)


def _is_aside(text: str, blanks: set[str]) -> bool:
    if text[-1:].isdigit():  # Most cells are numbers, and need no closer look.
        return text in blanks
    return text in blanks or text.lower() in GAPS or bool(SUMMARY.fullmatch(text))


def _decimal_mark(
    names: list[str], values: list[list[str]], readings: list[set[str]], separator: str | None
) -> str:
    """Return the decimal mark that the numbers show, or refuse to guess."""
    columns = list(zip(names, values, readings, strict=True))
    shown = {min(marks): name for name, _, marks in columns if len(marks) == 1}
    settle = "Give the decimal mark: decimal='.' or decimal=','."
    if len(shown) == 2:
        raise ValueError(f"{shown['.']!r} has decimal points, but {shown[',']!r} commas. {settle}")
    if shown:
        return min(shown)
    for name, texts, marks in columns:
        if marked := [text for text in texts if marks and ("." in text or "," in text)]:
            # Commas between cells speak for a decimal point, unless 654 stands among 1.229s.
            is_mixed = 3 <= len(marked) < len(texts)
            is_point = separator is None or (separator == "," and not is_mixed)
            if "," in "".join(marked) or not is_point:
                raise ValueError(
                    f"The mark in {marked[0]}, in {name!r}, may set off decimals or thousands. "
                    f"{settle}"
                )
    return "."


def _numbers(texts: list[str], decimal: str, missing: set[str]) -> pd.Series:
    plain = str.maketrans({decimal: ".", "−": "-", **dict.fromkeys(GROUPING[decimal])})
    joined = "\n".join(texts).translate(plain)
    numbers = pd.Series(np.array(joined.split(), dtype=float))
    if re.fullmatch(r"[-+\d\n]*", joined) and numbers.abs().max() < 2**53:
        numbers = numbers.astype("int64")
    return numbers.mask(numbers.isin(pd.to_numeric(list(missing), errors="coerce")))


def _flags_or_dates(texts: list[str]) -> pd.Series | None:
    if all(text.lower() in ("true", "false") for text in texts):
        return pd.Series([text.lower() == "true" for text in texts])
    if not all(map(DATE.fullmatch, texts)):
        return None
    # Where day and month could change places, the dates stay text.
    tried = [pd.to_datetime(texts, format=each, errors="coerce") for each in DATE_FORMATS]
    whole = [dates for dates in tried if not dates.hasnans]
    return pd.Series(whole[0]) if len(whole) == 1 else None
