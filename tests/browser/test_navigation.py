"""Links, menus and the keyboard, in a book opened from a folder."""

import functools
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

from book import HTML, PAGES, PHONE, set_dropdowns, visit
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


def test_the_side_menu_shows_sections_and_subsections(page):
    headings = "article section[id]:has(> h2, > h3)"
    sections = page.eval_on_selector_all(headings, "all => all.map(e => `#${e.id}`)")
    shown = page.locator("#pst-page-toc-nav a:visible").evaluate_all("all => all.map(a => a.hash)")
    assert set(sections) <= set(shown)


def test_the_tab_key_stops_only_where_there_is_something_to_do(page):
    set_dropdowns(page, opened=False)
    page.locator("#pst-skip-link a").press("Enter")
    page.evaluate(
        """() => {
            window.stops = []
            addEventListener('focusin', ({target}) => stops.push(target))
        }"""
    )
    for _ in range(30):
        page.keyboard.press("Tab")
    idle = """stops.filter(e => !e.matches('a, button, input, summary, .scrolls'))
        .map(e => e.outerHTML.slice(0, 80))"""
    assert page.evaluate("stops.length") > 0
    assert page.evaluate(idle) == []
    assert page.locator("article mjx-container[tabindex='0']").count() == 0
