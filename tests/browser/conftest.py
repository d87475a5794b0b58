"""One Chromium for the whole run, and each page of the built book loaded once."""

import pytest
from book import DESKTOP, HTML, PAGES, print_pdf, set_dropdowns, visit
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session", autouse=True)
def built():
    if not (HTML / "index.html").is_file():
        pytest.exit(f"No book in {HTML}: run `make book`, or set BOOK_HTML.", returncode=1)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield print_pdf.launch_chromium(playwright)


@pytest.fixture(scope="session", params=PAGES)
def name(request):
    return request.param


@pytest.fixture(scope="session")
def loaded(browser, name):
    with visit(browser, name) as page:
        yield page


@pytest.fixture
def page(loaded):
    """Each page in turn: on a desktop screen, in the light theme, with its dropdowns open."""
    loaded.set_viewport_size(DESKTOP)
    loaded.emulate_media(media="screen", color_scheme="light")
    set_dropdowns(loaded, opened=True)
    return loaded
