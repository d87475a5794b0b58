"""The PDF, read back. test_pages.py checks each page's print layout for clipping."""

import io
import re
import unicodedata

import pytest
from book import CHAPTERS, HTML, PAGES, cells, print_pdf
from pypdf import PdfReader


@pytest.fixture(scope="module")
def pdf(browser):
    return PdfReader(io.BytesIO(print_pdf.print_book(browser, HTML)))


@pytest.fixture(scope="module")
def texts(pdf):
    return [squeezed(page.extract_text()) for page in pdf.pages]


def bookmarks(outline):
    for entry in outline:
        yield from bookmarks(entry) if isinstance(entry, list) else [entry]


def squeezed(text):
    """Without spaces or ligatures, which the PDF sets in its own way."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def test_the_contents_give_the_page_on_which_each_chapter_starts(pdf, texts):
    contents = "".join(texts[: pdf.get_destination_page_number(pdf.outline[0])])
    chapters = [entry for entry in pdf.outline if not isinstance(entry, list)]
    assert len(chapters) == len(PAGES)
    for chapter in chapters:
        start = pdf.get_destination_page_number(chapter) + 1
        assert squeezed(f"{chapter.title}{start}") in contents


def test_bookmarks_read_as_their_headings_and_lead_to_them(pdf, texts):
    headings = [
        heading.get_text().removesuffix("#")
        for page in print_pdf.read_pages(HTML).values()
        for heading in page.select("article :is(h1, h2, h3):not(:has(.math))")
    ]
    marks = [mark for mark in bookmarks(pdf.outline) if mark.title in headings]
    assert [mark.title for mark in marks] == headings
    for mark in marks:
        assert squeezed(mark.title) in texts[pdf.get_destination_page_number(mark)], mark.title


def test_no_solution_shares_a_page_with_its_exercise(texts):
    def pages(pattern):
        return {n: page for page, text in enumerate(texts) for n in re.findall(pattern, text)}

    asked, solved = pages(r"Exercise(\d+(?:\.\d)?)\("), pages(r"SolutiontoExercise(\d+(?:\.\d)?)")
    count = sum(cell.source.count("{exercise}") for name in CHAPTERS for cell in cells(name))
    assert len(solved) == count
    assert [number for number in solved if solved[number] <= asked[number]] == []


def test_every_line_of_code_is_printed(texts):
    """That takes in the long lines, the solutions and the cells that the site collapses."""
    text = "".join(texts)
    code = [cell.source for name in PAGES for cell in cells(name) if cell.cell_type == "code"]
    assert [line for cell in code for line in cell.splitlines() if squeezed(line) not in text] == []


def test_no_link_leads_to_a_local_file(pdf):
    links = [note.get_object() for page in pdf.pages for note in page.annotations or []]
    assert any("/Dest" in link for link in links)
    assert [link for link in links if link.get("/A", {}).get("/URI", "").startswith("file:")] == []
