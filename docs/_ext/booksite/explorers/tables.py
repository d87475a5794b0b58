"""Read the tables that a notebook has stored, digit for digit as it shows them."""

from pathlib import Path

import nbformat
from bs4 import BeautifulSoup

Row = dict[str, str]
Tables = dict[str, list[Row]]


def read_tables(notebook: Path) -> Tables:
    """The rows shown by each cell tagged ``table-<name>``, by name."""
    return {
        tag.removeprefix("table-"): parse_table(output.data["text/html"])
        for cell in nbformat.read(notebook, as_version=4).cells
        for tag in cell.metadata.get("tags", [])
        if tag.startswith("table-")
        for output in cell.outputs
        if "text/html" in output.get("data", {})
    }


def parse_table(markup: str) -> list[Row]:
    """The rows of a DataFrame's HTML, with its index levels as columns like any other."""
    table = BeautifulSoup(markup, "html.parser")
    head, body = (
        [[cell.get_text() for cell in row.select("th, td")] for row in table.select(f"{part} tr")]
        for part in ("thead", "tbody")
    )
    # pandas puts the names of the columns on one line and those of the index on the next.
    names = ["".join(lines) for lines in zip(*head, strict=True)]
    if any("..." in row or len(row) != len(names) for row in body):
        raise ValueError(f"the table of {names} must be shown whole, with every index label")
    return [dict(zip(names, row, strict=True)) for row in body]


def number(text: str) -> float:
    return float(text.replace(",", ""))


def grouped(rows: list[Row], by: str, key: str) -> dict[str, dict[str, Row]]:
    """For each value of the column ``by``, its rows under their values of the column ``key``."""
    groups: dict[str, dict[str, Row]] = {}
    for row in rows:
        groups.setdefault(row[by], {})[row[key]] = row
    return groups
