"""The checks on the pages can fail: each finds a fault planted for it."""

import pytest
import test_pages
from book import HTML, visit

PLANTED = {
    "test_all_math_renders": '<span class="math">x</span>',
    "test_no_markup_shows": "<p>:::{note}</p>",
    "test_axe_finds_nothing_serious": '<p style="color: #ddd">Pale words</p>',
    "test_dark_mode_is_legible": '<p style="color: #333">Dim words</p>',
    "test_a_phone_scrolls_only_inside_boxes": '<p style="width: 500px">A</p>',
    "test_what_a_phone_cuts_off_says_so_and_keeps_its_row_labels": (
        '<div style="overflow: auto"><p style="width: 500px">A</p></div>'
    ),
    "test_print_shows_everything": '<p style="width: 900px">Wide words</p>',
}


@pytest.mark.parametrize("check", PLANTED)
def test_a_planted_fault_is_found(browser, check):
    with visit(browser, "docs/bibliography") as page:
        page.locator(".bd-article > section").evaluate(
            "(section, fault) => section.insertAdjacentHTML('beforeend', fault)", PLANTED[check]
        )
        with pytest.raises(AssertionError):
            getattr(test_pages, check)(page)


def test_an_outside_request_is_found(browser):
    with (
        pytest.raises(AssertionError, match="outside request"),
        visit(browser, "docs/bibliography") as page,
    ):
        # A file beside the book, so that the test itself never turns to the network.
        page.evaluate(
            "src => new Promise(done => Object.assign(new Image(), {onerror: done, src}))",
            (HTML.parent / "absent.png").as_uri(),
        )
