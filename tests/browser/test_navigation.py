"""Links and menus, in a book opened from a folder."""

import functools
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

from book import HTML, PAGES, PHONE, visit
from bs4 import BeautifulSoup
from playwright.sync_api import expect


@functools.cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@functools.cache
def ids(path):
    return [tag["id"] for tag in parsed(path).select("[id]")]


def test_the_site_has_the_listed_pages_and_no_others():
    built = {path.relative_to(HTML).with_suffix("").as_posix() for path in HTML.rglob("*.html")}
    assert {page for page in built if not page.startswith("_")} == {*PAGES, "index", "search"}


def test_no_link_is_broken(name):
    path, broken = HTML / f"{name}.html", []
    for tag in parsed(path).select("[href], [src]"):
        address = tag.get("href", tag.get("src"))
        url = urlsplit(urljoin(path.as_uri(), address))
        if url.scheme == "file":
            target, anchor = Path(url2pathname(url.path)), unquote(url.fragment)
            if not target.is_file() or (anchor and anchor not in ids(target)):
                broken.append(address)
    assert broken == []
    assert len(ids(path)) == len(set(ids(path)))


def test_the_folder_opens_at_the_welcome_page(browser):
    with visit(browser, "index", java_script_enabled=False) as page:
        page.wait_for_url(f"**/{PAGES[0]}.html")


def test_a_phone_reaches_the_chapters_and_sections_by_its_menus(browser):
    with visit(browser, PAGES[0], viewport=PHONE) as page:
        page.locator("button.primary-toggle:visible").click()
        page.click(f".bd-docs-nav a[href$='{Path(PAGES[1]).name}.html']", timeout=10_000)
        page.wait_for_url(f"**/{PAGES[1]}.html")
        page.locator("button.secondary-toggle:visible").click()
        page.click("#pst-page-toc-nav a[href='#exercises']", timeout=10_000)
        expect(page.locator("dialog[open]")).to_have_count(0)
        expect(page.locator("#exercises > h2")).to_be_in_viewport()
