"""The PDF, read back. test_pages.py checks each page's print layout for clipping."""

import io
import unicodedata

import pytest
from book import HTML, PAGES, cells, print_pdf
from pypdf import PdfReader


@pytest.fixture(scope="module")
def pdf(browser):
    return PdfReader(io.BytesIO(print_pdf.print_book(browser, HTML)))


def squeezed(text):
    """Without spaces or ligatures, which the PDF sets in its own way."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def test_the_contents_give_the_page_on_which_each_chapter_starts(pdf):
    contents = squeezed(pdf.pages[0].extract_text())
    chapters = [entry for entry in pdf.outline if not isinstance(entry, list)]
    assert len(chapters) == len(PAGES)
    for chapter in chapters:
        start = pdf.get_destination_page_number(chapter) + 1
        assert squeezed(f"{chapter.title}{start}") in contents


def test_every_line_of_code_is_printed(pdf):
    """That takes in the long lines, the solutions and the cells that the site collapses."""
    text = squeezed("".join(page.extract_text() for page in pdf.pages))
    code = [cell.source for name in PAGES for cell in cells(name) if cell.cell_type == "code"]
    assert [line for cell in code for line in cell.splitlines() if squeezed(line) not in text] == []


def test_no_link_leads_to_a_local_file(pdf):
    links = [note.get_object() for page in pdf.pages for note in page.annotations or []]
    assert any("/Dest" in link for link in links)
    assert [link for link in links if link.get("/A", {}).get("/URI", "").startswith("file:")] == []
