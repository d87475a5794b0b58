"""Each slider, by keyboard and by mouse, against values worked out independently."""

import numpy as np
import oracles
import pytest
from book import PHONE, page_tagged, visit
from playwright.sync_api import expect

STARTS = {
    "steps": ["4,000", "200"],
    "tinder": ["Beta(4, 12)", "200", "0.15"],
    "bikes": ["2.74"],
    "pigs": ["2"],
}

# Where the grid lines and the paths' points are on the screen, as a reader would measure them.
GEOMETRY = """explorer => {
    const ticks = axis => [...explorer.querySelectorAll(`.${axis}-tick`)].map(label => [
        label.previousElementSibling.getBBox()[axis]
            + explorer.querySelector('.axes').getBoundingClientRect()[axis],
        Number(label.textContent.replaceAll(',', ''))])
    const paths = [...explorer.querySelectorAll('.shapes path')].map(path => [
        path.dataset.series ?? `area under ${path.dataset.area}`,
        [...path.getAttribute('d').matchAll(/(-?\\d+),(-?\\d+)/g)]
            .map(([, x, y]) => new DOMPoint(x, y).matrixTransform(path.getScreenCTM()))
            .map(point => [point.x, point.y])])
    return [ticks('x'), ticks('y'), Object.fromEntries(paths)]
}"""


@pytest.fixture(scope="module", params=STARTS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def explorer(browser, kind):
    with visit(browser, page_tagged(f"explorer-{kind}")) as page:
        widget = page.locator(f"#explorer-{kind}")
        assert setting(widget) == STARTS[kind]
        yield widget


def setting(explorer):
    return explorer.locator(".setting").all_inner_texts()


def drawn(explorer):
    """Each path's points in the data's units, read off the labelled axes."""
    *ticks, paths = explorer.evaluate(GEOMETRY)
    scales = [np.polyfit(*np.transpose(axis), 1) for axis in ticks]
    return {
        series: [np.polyval(*pair) for pair in zip(scales, np.transpose(points), strict=True)]
        for series, points in paths.items()
        if points
    }


def assert_right(explorer, kind):
    labels = setting(explorer)
    readout, curves = getattr(oracles, kind)(*labels)
    titles, values = (explorer.locator(tag).all_inner_texts() for tag in ("dt", "dd"))
    assert set(titles) == set(readout)
    for title, text in zip(titles, values, strict=True):
        wanted = [pytest.approx(value, abs=within) for value, within in readout[title]]
        assert oracles.numbers(text) == wanted, (labels, title)
    paths = drawn(explorer)
    for series, (function, within) in curves.items():
        x, y = paths[series]
        # Read off the screen, an end of the Beta's support may fall just outside it.
        assert y == pytest.approx(function(np.maximum(x, 1e-9)), abs=within), (labels, series)
    if kind == "tinder":
        threshold = float(labels[2])
        assert paths["area under prior"][0].min() == pytest.approx(threshold, abs=0.001) or (
            paths["prior"][0].min() > threshold
        )
        assert paths["area under posterior"][0].min() >= threshold - 0.001
    if kind == "pigs":
        assert paths["seen"][0] == pytest.approx(range(1, int(labels[0]) + 1), abs=0.01)


def test_every_stop_of_every_slider_by_keyboard(explorer, kind):
    for slider in explorer.get_by_role("slider").all():
        explorer.get_by_role("button").first.press("Enter")
        slider.press("Home")
        figures = set()
        stops = int(slider.get_attribute("max")) + 1
        for _ in range(stops):
            assert_right(explorer, kind)
            assert slider.get_attribute("aria-valuetext") in setting(explorer)
            figures.add(explorer.locator(".frame").inner_html())
            slider.press("ArrowRight")
        assert len(figures) == stops >= 4


def test_every_slider_by_mouse(explorer, kind):
    mouse = explorer.page.mouse
    for slider in explorer.get_by_role("slider").all():
        slider.click(position={"x": 3, "y": 12})
        assert slider.input_value() == "0"
        assert_right(explorer, kind)
        box = slider.bounding_box()
        mouse.down()
        mouse.move(box["x"] + box["width"], box["y"] + 12, steps=3)
        # The figure follows the drag, without waiting for the button's release.
        assert slider.input_value() == slider.get_attribute("max")
        assert_right(explorer, kind)
        mouse.up()


def test_the_presets(explorer, kind):
    settings = []
    for preset in explorer.get_by_role("button").all():
        preset.click()
        expect(preset).to_have_attribute("aria-pressed", "true")
        assert_right(explorer, kind)
        settings.append(setting(explorer))
    assert settings[0] == STARTS[kind]
    if kind == "steps":
        assert settings[1:] == [["4,000", "800"], ["0", "4,000"]]


def test_it_replaces_the_image_and_keeps_the_caption(explorer):
    figure = explorer.locator("..")
    expect(figure.locator("img")).to_be_hidden()
    expect(figure.locator("figcaption")).to_be_visible()


def test_its_labels_fit_a_phone(explorer):
    explorer.page.set_viewport_size(PHONE)
    boxes = explorer.locator("text, .x-label, .y-label, .key li").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect())"
    )
    card = explorer.bounding_box()
    for i, one in enumerate(boxes):
        assert card["x"] <= one["left"] and one["right"] <= card["x"] + card["width"]
        assert one["height"] >= 12
        for other in boxes[:i]:
            across = min(one["right"], other["right"]) - max(one["left"], other["left"])
            down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
            assert min(across, down) <= 0


def test_without_javascript_the_static_figure_shows(browser, kind):
    with visit(browser, page_tagged(f"explorer-{kind}"), java_script_enabled=False) as page:
        assert not page.locator(f"#explorer-{kind}").is_visible()
        assert page.locator(f"figure:has(#explorer-{kind}) img").is_visible()
        assert page.locator("form.answer:visible").count() == 0
