"""Search, in a book that is served and in one that is opened from a folder."""

import functools
import re
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from book import HTML, PAGES, visit
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def search_page(browser):
    with visit(browser, "search") as page:
        yield page


def results(page, query):
    page.goto(f"{page.url.partition('?')[0]}?q={quote(query)}")
    expect(page.get_by_role("status")).to_contain_text(query)
    return page.eval_on_selector_all("ul.search a", "all => all.map(a => a.getAttribute('href'))")


@pytest.mark.parametrize(
    ("query", "section"),
    [
        ("R-hat", "#r-hat-and-effective-sample-size"),
        ("Bayes factors", "#the-bayes-factor"),
        ("the Gibbs sampler", "#a-gibbs-sampler"),
        ("credible interval", "#term-credible-interval"),
        ("load_pigs", "#bayeslib.load_pigs"),
    ],
)
def test_the_right_section_is_among_the_first_three(search_page, query, section):
    assert any(url.endswith(section) for url in results(search_page, query)[:3])


def test_a_hyphenated_term_is_one_term(search_page):
    found = results(search_page, "R-hat")
    marked = search_page.locator("ul.search mark").all_text_contents()
    assert marked and all("hat" in text.lower() and "r" in text.lower() for text in marked)
    assert results(search_page, "rhat") == results(search_page, "r_hat") == found


def test_excerpts_show_formulas_and_no_tex(search_page):
    results(search_page, "sigma")
    expect(search_page.locator("ul.search mjx-container").first).to_be_visible()
    expect(search_page.locator("ul.search span", has_text="\\")).to_have_count(0)


@pytest.mark.parametrize("query", ["giraffe prior", "<b>(giraffe</b>", "?"])
def test_no_match_is_said_in_the_readers_own_words(search_page, query):
    assert results(search_page, query) == []


def test_every_section_is_indexed(search_page):
    indexed = search_page.evaluate("SECTIONS.map(section => section.url)")
    for name in PAGES:
        markup = (HTML / f"{name}.html").read_text(encoding="utf-8")
        sections = re.findall(r'<section [^>]*id="(.+?)"', markup)
        assert sections and {f"{name}.html#{section}" for section in sections} <= set(indexed)


@pytest.fixture(params=["folder", "served"])
def site(request):
    if request.param == "folder":
        yield HTML.as_uri()
        return
    handler = functools.partial(SimpleHTTPRequestHandler, directory=HTML)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_result_lands_on_its_section(browser, site):
    with browser.new_page(reduced_motion="reduce") as page:
        page.goto(f"{site}/{PAGES[0]}.html")
        page.locator(".search-button-field:visible").click()
        page.locator("input[type=search]:visible").fill("R-hat")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="R-hat and effective sample size").click()
        page.wait_for_function("document.querySelector('article mjx-container')")
        expect(page.locator("#r-hat-and-effective-sample-size > :first-child")).to_be_in_viewport()
