"""Print the built book as one PDF: ``python docs/_ext/print_pdf.py [HTML_FOLDER [PDF]]``.

The pages are joined into one, so that links between chapters work inside the PDF.
"""

import argparse
import io
import os
import shutil
import tempfile
from html import escape
from pathlib import Path
from urllib.parse import urldefrag, urljoin

from bs4 import BeautifulSoup, Tag
from playwright.sync_api import Browser, Page, Playwright, sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.generic import Fit, IndirectObject

FOOTER = '<div style="width:100%;text-align:center;font-size:8pt" class="pageNumber"></div>'
# The level, words and anchor of each. The PDF names a place for every anchor that has a link.
HEADINGS = """[...document.querySelectorAll(':is(h1, h2, h3) > .headerlink')].map(link => [
    Number(link.parentNode.tagName[1]),
    link.parentNode.textContent.slice(0, -1),
    link.hash.slice(1),
])"""


def launch_chromium(playwright: Playwright) -> Browser:
    """The browser named by ``CHROMIUM``, or the one on the PATH, or Playwright's own."""
    names = ["chromium", "chromium-browser", "google-chrome"]
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    return playwright.chromium.launch(executable_path=path)


def wait_for_math(page: Page) -> None:
    page.evaluate(
        """async () => {
            await window.MathJax?.startup?.promise;
            document.body.offsetWidth; // Fonts load only once the layout asks for them.
            await document.fonts.ready;
        }"""
    )


def read_pages(folder: Path) -> dict[str, BeautifulSoup]:
    """Every page of the book in reading order, by its URL."""
    pages = {}
    path: Path | None = (folder / "lectures/index.html").resolve()
    while path:
        page = pages[path.as_uri()] = BeautifulSoup(path.read_text("utf-8"), "html.parser")
        following = page.select_one("link[rel=next]")
        path = (path.parent / str(following["href"])).resolve() if following else None
    return pages


def join_pages(pages: dict[str, BeautifulSoup]) -> str:
    """One HTML document with a list of contents and then every page's article."""
    anchors = {url: f"page-{number}" for number, url in enumerate(pages)}
    heads, articles, contents = [], [], []
    for url, page in pages.items():
        head, article = page.select("head, article.bd-article")
        for part in (head, article):
            _relink(part, url, anchors)
        heads.append(head.decode_contents())
        articles.append(
            f'<div class="book-page" id="{anchors[url]}">{article.decode_contents()}</div>'
        )
        title = article.select("h1")[0].get_text().removesuffix("#")
        contents.append(f'<a href="#{anchors[url]}">{escape(title)}<span></span></a>')
    book = escape(page.select(".logo__title")[0].get_text())
    # Sphinx loads MathJax only on pages that have math.
    with_math = max(heads, key=lambda head: "tex-chtml.js" in head)
    return (
        f'<!doctype html><html lang="en" data-theme="light"><head><title>{book}</title>{with_math}'
        '</head><body><main id="main-content" class="bd-main"><div class="bd-content">'
        '<div class="bd-article-container"><article class="bd-article">'
        f'<p class="book-title">{book}</p><div class="book-contents">{"".join(contents)}</div>'
        f"{''.join(articles)}</article></div></div></main></body></html>"
    )


def _relink(part: Tag, url: str, anchors: dict[str, str]) -> None:
    """Make ids unique across the book, and addresses independent of the page they came from."""
    for tag in part.select("[id]"):
        tag["id"] = f"{anchors[url]}-{tag['id']}"
    for selector, attribute in (("[src]", "src"), ("link[href]", "href")):
        for tag in part.select(selector):
            tag[attribute] = urljoin(url, str(tag[attribute]))
    for link in part.select("a[href]"):
        target, fragment = urldefrag(urljoin(url, str(link["href"])))
        if target in anchors:
            link["href"] = f"#{anchors[target]}-{fragment}" if fragment else f"#{anchors[target]}"
        elif target.startswith("file:"):
            del link["href"]  # It would name a file on the computer that printed the book.


def print_book(browser: Browser, folder: Path) -> bytes:
    """The PDF of the site in ``folder``, on A4."""
    with tempfile.TemporaryDirectory() as scratch, browser.new_page() as page:
        joined = Path(scratch, "book.html")
        joined.write_text(join_pages(read_pages(folder)), "utf-8")
        page.emulate_media(media="print")
        page.goto(joined.as_uri(), timeout=120_000)
        wait_for_math(page)
        # A first printing finds the page on which each chapter starts. It is quicker blank.
        blank = page.add_style_tag(content=".book-page > * { visibility: hidden }")
        draft = PdfReader(io.BytesIO(page.pdf(format="A4")))
        blank.evaluate("style => style.remove()")
        starts = {
            name.lstrip("/"): draft.get_destination_page_number(destination)
            for name, destination in draft.named_destinations.items()
        }
        page.eval_on_selector_all(
            ".book-contents a",
            "(all, starts) => all.forEach(a => a.lastChild.append(starts[a.hash.slice(1)] + 1))",
            starts,
        )
        # Some headings are there only during printing.
        page.evaluate(f"addEventListener('beforeprint', () => {{ window.headings = {HEADINGS} }})")
        pdf = page.pdf(
            format="A4",
            tagged=True,
            display_header_footer=True,
            header_template="<span></span>",
            footer_template=FOOTER,
        )
        return _add_bookmarks(pdf, page.evaluate("headings"))


def _add_bookmarks(pdf: bytes, headings: list[tuple[int, str, str]]) -> bytes:
    """Chromium's own lose the space where a heading wraps, and repeat one that tops a page."""
    reader = PdfReader(io.BytesIO(pdf))
    writer, places = PdfWriter(reader, incremental=True), reader.named_destinations
    parents: dict[int, IndirectObject] = {}
    for level, title, anchor in headings:
        place = places[f"/{anchor}"]
        parents[level] = writer.add_outline_item(
            title=title,
            page_number=reader.get_destination_page_number(place),
            parent=parents.get(level - 1),
            fit=Fit.xyz(top=place.top),
            is_open=False,
        )
    result = io.BytesIO()
    writer.write(result)
    return result.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description="Print the built book as one PDF.")
    parser.add_argument("html", nargs="?", type=Path, default=Path("_build/html"))
    parser.add_argument("pdf", nargs="?", type=Path, default=Path("_build/book.pdf"))
    arguments = parser.parse_args()
    if not (arguments.html / "lectures/index.html").is_file():
        parser.error(f"no book in {arguments.html}: build it first, with `make book`")
    with sync_playwright() as playwright:
        arguments.pdf.write_bytes(print_book(launch_chromium(playwright), arguments.html))
    print(f"Wrote {arguments.pdf}")


if __name__ == "__main__":
    main()
