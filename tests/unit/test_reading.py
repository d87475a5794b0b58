import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import bayeslib as bl
from bayeslib.datasets import DATA_DIR

silent = pytest.mark.filterwarnings("error::UserWarning")

BIKES = bl.load_bikes()[["date", "season", "weekend", "temp_feel", "rides"]].head(30)
BIKES = BIKES.astype({"season": str})
TEXT = BIKES.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def read(folder):
    def read(content, **options):
        path = folder / "my data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return bl.read_table(path, **options)

    return read


def saved(table=BIKES, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n", **options})


def grouped(mark):
    return BIKES.assign(rides=[f"{rides:,}".replace(",", mark) for rides in BIKES.rides])


def workbook(path, sheets, **options):
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, **options)
    return path


@pytest.mark.parametrize("path", sorted(DATA_DIR.glob("*.csv")), ids=lambda path: path.name)
@silent
def test_a_clean_file_reads_as_in_pandas(path):
    dates = ["date"] if "bikes" in path.name else []
    assert_frame_equal(bl.read_table(path), pd.read_csv(path, parse_dates=dates))


SAME = {
    "semicolons": saved(sep=";"),
    "tabs": saved(sep="\t"),
    "spaces between cells": saved(sep=" "),
    "a sep= line": "sep=;\n" + saved(sep=";"),
    "decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "thousands commas": saved(grouped(",")),
    "thousands points": saved(grouped("."), sep=";", decimal=","),
    "thousands spaces": saved(grouped("\u202f"), sep=";", decimal=","),
    "thousands apostrophes": saved(grouped("'"), sep=";"),
    "UTF-16": saved(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "a byte-order mark": TEXT.encode("utf-8-sig"),
    "old Mac line ends": saved(lineterminator="\r"),
    "all in quotes": saved(quoting=csv.QUOTE_ALL),
    "spaces": TEXT.replace(",", " , "),
    "empty rows": "\n,,,,\n" + TEXT.replace("\n", "\n\n") + " \n,,,,\n",
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in TEXT.splitlines()),
    "TRUE and false": TEXT.replace("True", "TRUE").replace("False", "false"),
    "dates with dots": saved(date_format="%d.%m.%Y"),
    "dates month first": saved(date_format="%m/%d/%Y"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
@silent
def test_the_same_table_without_a_word(read, content):
    assert_frame_equal(read(content), BIKES)


LEFT_OUT = {
    "above the table: row 1, 'Bikes'": "Bikes,,,,\n,,,,\n" + TEXT,
    "row 2, 'Rows, 30'": "Source: a, b, c, d, e, f\nRows,30\n" + TEXT,
    "row 1, 'When, How'": "When,,,How,\n" + TEXT,
    "as units: row 2, '°F, count'": f"{HEADER}\n,,,°F,count\n{BODY}",
    "as units: row 2, 'day, -, -, F, n'": f"{HEADER}\nday,-,-,F,n\n{BODY}".encode("cp1252"),
    "header again: row 3": f"{HEADER}\n" + BODY.replace("\n", f"\n{HEADER}\n", 1),
    "under the table: row 33, 'Source: a survey'": TEXT + "\nSource: a survey\n",
    "under the table: row 33, '```'": f"```csv\n{TEXT}```\n",
    "as empty: 'notes'": saved(BIKES.assign(notes="")),
}


@pytest.mark.parametrize(("said", "content"), LEFT_OUT.items(), ids=range(len(LEFT_OUT)))
def test_the_same_table_and_what_was_left_out(read, said, content):
    with pytest.warns(UserWarning, match=re.escape(said)) as caught:
        assert_frame_equal(read(content), BIKES)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.filterwarnings("ignore:my data")
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("A, b\nC, d\nx;y\n1;2,5\n2;3,5\n", {"x": [1, 2], "y": [2.5, 3.5]}),
        ("Year:,2011\nBy:,me\nx,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("Pigs,spring\n\nx,y\nkg,cm\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("x\n1,5\n2\n2,25\n", {"x": [1.5, 2, 2.25]}),
        ("body mass\n1\n2\n", {"body mass": [1, 2]}),
        ("x,y\n1,2\n", {"x": [1], "y": [2]}),
        (",y\na,2\nb,3\n", {"column_1": ["a", "b"], "y": [2, 3]}),
        ("#,y\n1,2\n2,3\n", {"#": [1, 2], "y": [2, 3]}),
        ("Poll\ng,a\nx,yes\ny,no\nx,no\n", {"g": list("xyx"), "a": ["yes", "no", "no"]}),
        ("g,y\na,NA\nb,#N/A\nNA,\nc,1\n", {"g": ["a", "b", "NA", "c"], "y": [np.nan] * 3 + [1]}),
        ("g,y\nTotal,1\nNone,2\n", {"g": ["Total", "None"], "y": [1, 2]}),
        ("dose;y\n3.125;1\n6.25;2\n400;3\n", {"dose": [3.125, 6.25, 400], "y": [1, 2, 3]}),
        ("dose,y\n3.125,1\n25,2\n400,3\n", {"dose": [3.125, 25, 400], "y": [1, 2, 3]}),
        ("x;y\n0,125;1\n1,250;2\n", {"x": [0.125, 1.25], "y": [1, 2]}),
        ("x;y\n1.234.567;−1\n2.000;1e3\n", {"x": [1234567, 2000], "y": [-1.0, 1000]}),
        ("d,y\n03/01/2011,1\n04/01/2011,2\n", {"d": ["03/01/2011", "04/01/2011"], "y": [1, 2]}),
        ("d;y\n03.01.11;1,5\n04.01.11;2\n", {"d": ["03.01.11", "04.01.11"], "y": [1.5, 2]}),
        ("id,y\n90071992547409931,1\n", {"id": ["90071992547409931"], "y": [1]}),
        ("x,y\n1,2\n\nx,y\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        (
            "dose,y\n10,1\n20,2\nnone,3\n10,4\n",
            {"dose": ["10", "20", "none", "10"], "y": [1, 2, 3, 4]},
        ),
        (
            "at\n2011-01-01T10:00+01:00\n2011-06-01T10:00Z\n",
            {"at": ["2011-01-01T10:00+01:00", "2011-06-01T10:00Z"]},
        ),
        ("pick,y\na;b,1\nb;c,2\n", {"pick": ["a;b", "b;c"], "y": [1, 2]}),
        ("b,y\nTRUE,1\nNA,2\n", {"b": pd.array([True, None]), "y": [1, 2]}),
    ],
)
def test_small_files(read, content, expected):
    assert_frame_equal(read(content), pd.DataFrame(expected))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["café", "£5 €", "Tromsø", "µg/m²", "año", "it’s", "±°"])
@silent
def test_text_keeps_its_letters(read, label, encoding):
    table = read(f"{label},y\n{label}s,1\nb,2\n".encode(encoding))
    assert table.to_dict("list") == {label: [f"{label}s", "b"], "y": [1, 2]}


@silent
def test_totals_keep_their_label_and_spoil_no_column(read):
    table = read("week;weight\n1;2,5\n2;3,5\nTotal;6\n")
    assert table.to_dict("list") == {"week": [1, 2, "Total"], "weight": [2.5, 3.5, 6]}
    assert_frame_equal(read(TEXT + "Total,,,1.5,9\n")[:-1].astype(BIKES.dtypes), BIKES)


def test_a_word_among_numbers_is_named_and_never_lost(read):
    with pytest.warns(UserWarning, match="'y' stays text, since row 2 holds 'about 5'"):
        table = read("g,y\na,about 5\nb,1\na,2\nb,3\n")
    assert list(table["y"]) == ["about 5", "1", "2", "3"]


def test_a_short_row_is_named(read):
    with pytest.warns(UserWarning, match="Too few cells.*row 3"):
        assert read("x,y\n1,2\n3\n5,6\n")["y"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("content", "cause", "options", "expected"),
    [
        ('x,y\n"1,234",1\n', "1,234.*decimal=", {"decimal": "."}, {"x": [1234], "y": [1]}),
        ("x;y\n1,234;1\n", "1,234.*decimal=", {"decimal": ","}, {"x": [1.234], "y": [1]}),
        ("x;y\n1.234;1\n", "1.234.*decimal=", {"decimal": ","}, {"x": [1234], "y": [1]}),
        ("x;y\n1.5;1,5\n", "'y' commas.*decimal=", {"decimal": ","}, {"x": ["1.5"], "y": [1.5]}),
        ("1,2\n3,4\n", "No row names.*names=", {"names": ["x", "y"]}, {"x": [1, 3], "y": [2, 4]}),
        ("a,u\nb,u\n", "names=", {"names": ["x", "y"]}, {"x": ["a", "b"], "y": ["u", "u"]}),
        ("g,2019\na,4\n", "names=True", {"names": True}, {"g": ["a"], "2019": [4]}),
        ("x,y\n1,2,3\n", "row 2.*names=", {"names": list("ixy")}, {"i": [1], "x": [2], "y": [3]}),
        (
            "ѓ,y\nЃ,1\n".encode("cp1251"),
            "encoding=",
            {"encoding": "cp1251"},
            {"ѓ": ["Ѓ"], "y": [1]},
        ),
    ],
)
def test_the_error_names_the_argument_that_settles_it(read, content, cause, options, expected):
    with pytest.raises(ValueError, match=cause):
        read(content)
    assert read(content, **options).to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        (HEADER, {}, "no data under the header"),
        ('x,y\n1,2\n"3,4\n5,6\n', {}, "Row 3 has a stray quotation mark"),
        ("x,y\n1,2\n3,4,5\n6,7\n", {}, "more in row 3"),
        (saved(grouped(".")[["season", "rides"]]), {}, "decimals or thousands"),
        ("город,y\nМосква,1\n".encode("cp1251"), {}, "encoding="),
        (TEXT, {"sheet": 0}, "sheet is for workbooks"),
        (TEXT, {"decimal": ";"}, "decimal must"),
        (TEXT, {"names": ["x"]}, "5 names"),
    ],
)
def test_a_file_that_cannot_be_read(read, content, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(content, **options)


def test_further_marks_for_a_missing_value(read):
    table = read("g,x,y\nNA,-99.0,1\nb,1.5,lost\nc,2,-99\n", missing=["NA", -99, "lost"])
    assert table.isna().to_numpy().tolist() == [[1, 1, 0], [0, 0, 1], [0, 0, 1]]
    assert read("x,y\nlost,1\n2,2\n3,3\n", missing="lost")["x"].isna().tolist() == [1, 0, 0]


@silent
def test_a_workbook(folder):
    bikes = BIKES.assign(temp_feel=[1.125, 2.375, 3.625, 400, 50] * 6)
    path = workbook(folder / "one.xlsx", {"a": bikes, "b": pd.DataFrame()}, startrow=2)
    assert_frame_equal(bl.read_table(path), bikes)
    assert_frame_equal(bl.read_table(path, decimal=","), bikes)


def test_one_sheet_among_several(folder):
    path = workbook(folder / "two.xlsx", {"pigs": bl.load_pigs(), "bikes": BIKES}, startcol=1)
    with pytest.raises(ValueError, match=r"several sheets.*sheet='pigs'"):
        bl.read_table(path)
    with pytest.raises(ValueError, match=r"sheet must be one of .*bikes"):
        bl.read_table(path, sheet="Sheet1")
    assert_frame_equal(bl.read_table(path, sheet="bikes"), BIKES)
    assert_frame_equal(bl.read_table(path, sheet=0), bl.load_pigs())


def test_a_damaged_workbook(folder):
    (folder / "bad.xlsx").write_bytes(TEXT.encode())
    with pytest.raises(ValueError, match="can't be opened as a workbook"):
        bl.read_table(folder / "bad.xlsx")


LABELS = st.text('abé Ж語,;\t"|.', max_size=6).map(lambda text: f"l{text}l")
ROWS = st.lists(
    st.tuples(LABELS, st.integers(-(10**9), 10**9), st.floats(-1e9, 1e9), st.booleans()),
    min_size=2,
    max_size=12,
)


@pytest.mark.filterwarnings("ignore:.*Left out")
@given(
    ROWS,
    st.sampled_from(",;\t"),
    st.sampled_from([".", ".,", ". ", ",", ",.", ",\u00a0"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([[], [["A title"]], [["Made:", "2011"], []], [["Notes, more; and\tmore"]]]),
    st.sampled_from([[], [["", "n", "kg", ""]]]),
)
def test_any_table_saved_in_any_way_comes_back(read, rows, separator, marks, encoding, top, units):
    style = str.maketrans({".": marks[0], ",": marks[1:]})
    file, names = io.StringIO(), ["group", "count", "weight", "ill"]
    body = [[g, f"{n:,}".translate(style), f"{x:,.2f}".translate(style), b] for g, n, x, b in rows]
    csv.writer(file, delimiter=separator).writerows([*top, names, *units, *body])
    expected = pd.DataFrame([[g, n, round(x, 2), b] for g, n, x, b in rows], columns=names)
    assert_frame_equal(read(file.getvalue().encode(encoding)), expected, check_exact=True)


@pytest.mark.filterwarnings("ignore:my data")
@given(st.text('ab12.,;\t"\n -', max_size=40))
def test_any_text_gives_a_table_or_one_of_our_own_errors(read, text):
    try:
        assert len(read(text).columns)
    except ValueError as error:
        assert re.search("empty|names=|no data|quotation mark|decimal=", str(error))
