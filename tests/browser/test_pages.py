"""What must hold on every page. Opening one also checks that it asks for nothing outside."""

import re

from axe_playwright_python.sync_playwright import Axe
from book import PHONE, cells, set_dropdowns
from playwright.sync_api import expect

PRINTED_WIDTH = 657  # A4 less its margins, in CSS pixels.
SMALLEST_PRINT = 9.3  # 7 points.

# Whatever sticks out of the article, or hides part of its content behind a scroll bar or an edge.
CLIPPED = """() => {
    const article = document.querySelector('.bd-article')
    const edge = Math.min(innerWidth, article.getBoundingClientRect().right)
    const boxes = '.bd-article :is(div, p, pre, table, img, figure, details, dt, mjx-math)'
    return [...document.querySelectorAll(boxes)]
        .filter(e => e.checkVisibility())
        .filter(e => e.getBoundingClientRect().right > edge + 1
            || getComputedStyle(e).overflowX != 'visible' && e.scrollWidth > e.clientWidth + 1)
        .map(e => `${e.tagName}.${e.className}: ${e.textContent.trim().slice(0, 60)}`)
}"""

# Each box that hides something sideways, if it gives no sign or its rows lose their labels.
UNHELPFUL_SCROLLING = """() => [...document.querySelectorAll('article :is(div, pre, .math)')]
    .filter(e => e.scrollWidth > e.clientWidth + 1 && getComputedStyle(e).overflowX != 'visible')
    .filter(box => {
        const signed = getComputedStyle(box, '::before').content.includes('Scroll')
        const labels = [...box.querySelectorAll('tbody tr:first-child > :first-child')]
        box.scrollLeft = box.scrollWidth
        const {left, width} = box.getBoundingClientRect()
        const kept = labels.map(label => label.getBoundingClientRect())
            .every(label => label.left > left - 1 && label.width < 0.65 * width)
        box.scrollLeft = 0
        return !(signed && kept)
    })
    .map(e => `${e.tagName}.${e.className}: ${e.textContent.trim().slice(0, 60)}`)"""

# Contrast is most of axe's work, so it is given one piece of text in each style, on each ground.
SAMPLE_STYLES = """;{
    const seen = new Set()
    const walk = (element, ground) => {
        const style = getComputedStyle(element)
        if (style.backgroundColor != 'rgba(0, 0, 0, 0)' || style.opacity != '1')
            ground += style.backgroundColor + style.opacity
        const look = [ground, element.tagName, style.color, style.fontSize, style.fontWeight].join()
        const isNew = !seen.has(look) && element.checkVisibility()
            && [...element.childNodes].some(node => node.nodeType == 3 && /\\w\\w/.test(node.data))
        if (element.toggleAttribute('data-sample', isNew)) seen.add(look)
        if (!element.matches('.math')) for (const child of element.children) walk(child, ground)
    }
    walk(document.querySelector('.bd-article'), '')
    axe.configure({rules: [{id: 'color-contrast', selector: '[data-sample]'}]})
}"""


def each(page, selector, expression):
    return page.eval_on_selector_all(
        f".bd-article {selector}", f"all => all.map(e => {expression})"
    )


def serious_faults(page, rules=None):
    options = {"resultTypes": ["violations"], "preload": False} | (
        {"runOnly": rules} if rules else {}
    )
    # Formulas are MathJax's markup, and a DataFrame's later rows repeat that of its first ones.
    skipped = ["mjx-container", ".dataframe tbody tr:nth-child(n + 6)"]
    context = {"include": [".bd-article"], "exclude": skipped}
    found = Axe(Axe().axe_script + SAMPLE_STYLES).run(page, context, options).response["violations"]
    return [
        (fault["id"], node["html"][:120], node["failureSummary"])
        for fault in found
        for node in fault["nodes"][:3]
        if fault["impact"] in ("serious", "critical")
    ]


def test_all_math_renders(page):
    assert each(page, ".math:not(:has(mjx-container))", "e.textContent") == []
    # An unknown command is no error to MathJax, which prints its name in red.
    assert each(page, ":is(merror, mtext[mathcolor=red])", "e.textContent") == []


def test_no_markup_shows(page):
    prose = page.evaluate(
        """() => {
            const article = document.querySelector('.bd-article').cloneNode(true)
            const notProse = 'pre, code, script, style, .math, .text_html'
            article.querySelectorAll(notProse).forEach(e => e.remove())
            return article.textContent
        }"""
    )
    assert re.findall(r".{0,30}(?::::|<!--|-->|\$|\*\*\w|`|\]\(|\\[a-z]{2}).{0,30}", prose) == []
    assert "<!--" not in page.inner_html(".bd-article")


def test_every_figure_has_a_caption_and_alt_text(page, name):
    stored = [out for cell in cells(name) for out in cell.get("outputs", [])]
    images = each(
        page,
        "img",
        "[e.alt, e.closest('figure')?.querySelector('.caption-text')?.textContent, e.naturalWidth]",
    )
    assert len(images) >= sum("image/png" in out.get("data", {}) for out in stored)
    for alt, caption, width in images:
        assert len(alt.split()) >= 6, alt
        assert caption and caption != alt, alt
        assert width > 0, alt


def test_axe_finds_nothing_serious(page):
    assert serious_faults(page) == []


def test_dark_mode_is_legible(page):
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    grounds = "[getComputedStyle(e).backgroundColor, getComputedStyle(e).filter].join()"
    assert set(each(page, ":is(img, .card-plot)", grounds)) <= {"rgb(255, 255, 255),none"}
    assert serious_faults(page, ["color-contrast"]) == []


def test_a_phone_scrolls_only_inside_boxes(page):
    """And the keyboard reaches each box that scrolls."""
    page.set_viewport_size(PHONE)
    page.wait_for_function(
        """() => [...document.querySelectorAll('.bd-article :is(div, pre, span.math)')].every(e =>
            e.scrollWidth <= e.clientWidth || !/auto|scroll/.test(getComputedStyle(e).overflowX)
            || e.tabIndex == 0)""",
        polling=150,
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    # The theme would let the article scroll as a whole, which is as bad.
    for box in (".bd-article-container", ".bd-article"):
        assert page.eval_on_selector(box, "e => e.scrollWidth - e.clientWidth") <= 0


def test_what_a_phone_cuts_off_says_so_and_keeps_its_row_labels(page):
    page.set_viewport_size(PHONE)
    page.evaluate("dispatchEvent(new Event('resize')); new Promise(done => setTimeout(done, 150))")
    assert page.evaluate(UNHELPFUL_SCROLLING) == []


def test_print_shows_everything(page):
    set_dropdowns(page, opened=False)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    try:
        page.set_viewport_size({"width": PRINTED_WIDTH, "height": 1000})
        page.emulate_media(media="print")
        assert page.evaluate(CLIPPED) == []
        assert all(each(page, ":is(h1, img, pre, table, .fold-body)", "e.checkVisibility()"))
        assert each(page, "#exercises details.solution", "e.id") == []
        assert not any(each(page, ":is(.explorer, form)", "e.checkVisibility()"))
        sizes = each(page, ":is(table, div.math mjx-math)", "getComputedStyle(e).fontSize")
        assert [size for size in sizes if float(size.removesuffix("px")) < SMALLEST_PRINT] == []
    finally:
        page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("article details[open]").count() == 0
    assert each(page, "details.solution:not(.exercise + *)", "e.id") == []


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
