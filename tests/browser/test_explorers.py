"""Each slider, by keyboard and by mouse, against its stored frames and independent values."""

import json
import re
from itertools import product

import numpy as np
import oracles
import pytest
from book import NOTEBOOKS, PHONE, cells, visit
from playwright.sync_api import expect

# Each explorer in the book: its page, its id there, and the frames that nbval has checked.
STORED = {
    f"{name}#explorer-{index + 1}": json.loads(output.metadata.explorer)
    for name in NOTEBOOKS
    for index, cell in enumerate(cells(name))
    for output in cell.get("outputs", [])
    if "explorer" in output.get("metadata", {})
}

# Where the grid lines and the paths' points are on the screen, as a reader would measure them.
GEOMETRY = """explorer => {
    const ticks = axis => [...explorer.querySelectorAll(`.${axis}-tick`)].map(label => [
        label.previousElementSibling.getBBox()[axis]
            + explorer.querySelector('.axes').getBoundingClientRect()[axis],
        Number(label.textContent.replaceAll(',', '').replace('−', '-'))])
    const paths = [...explorer.querySelectorAll('.shapes path')].map(path => [
        path.dataset.series,
        [...path.getAttribute('d').matchAll(/(-?\\d+),(-?\\d+)/g)]
            .map(([, x, y]) => new DOMPoint(x, y).matrixTransform(path.getScreenCTM()))
            .map(point => [point.x, point.y])])
    return [ticks('x'), ticks('y'), Object.fromEntries(paths)]
}"""


@pytest.fixture(scope="module", params=STORED)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def explorer(browser, kind):
    name, anchor = kind.split("#")
    with visit(browser, name) as page:
        widget = page.locator(f"#{anchor}")
        expect(widget.get_by_role("button").first).to_have_attribute("aria-pressed", "true")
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
    labels, stored = setting(explorer), STORED[kind]
    frame = stored["frames"][list(product(*stored["sliders"].values())).index(tuple(labels))]
    titles, values = (explorer.locator(tag).all_text_contents() for tag in ("dt", "dd"))
    readout = dict(zip(titles, values, strict=True))
    assert readout == frame["readout"]
    assert not re.search(r"\de[-+]\d|\bnan\b", " ".join([*labels, *values]))
    outlines = explorer.locator(".frame path").evaluate_all("a => a.map(p => p.getAttribute('d'))")
    points = [[int(n) for n in re.findall(r"(?<![.\d])-?\d+", each)] for each in outlines]
    assert points == [
        np.concatenate(stored["shapes"][i]["parts"]).tolist() for i in frame["shapes"]
    ]

    if oracle := oracles.BY_PAGE.get(kind.split("#")[0]):
        derived, curves = oracle(labels, readout)
        for title, wanted in derived.items():
            assert oracles.numbers(readout[title]) == pytest.approx(wanted, rel=0.005), labels
        paths = drawn(explorer)
        top = oracles.numbers(stored["ticks"][0][1][-1][1])[0]
        for series, law in curves.items():
            x, y = paths[series]
            # Read off the screen, an end of the support may fall just outside it.
            wanted = law.pdf(x.clip(*law.ppf([1e-6, 1 - 1e-6])))
            assert y == pytest.approx(wanted, abs=0.03 / law.std()), (labels, series)
            # At each end, the curve has run its course or come down to the axis.
            for end, rest in [(0, law.cdf(x[0])), (-1, law.sf(x[-1]))]:
                assert rest < 0.005 or y[end] < 0.025 * top, (labels, series)


def test_every_stop_of_every_slider_by_keyboard(explorer, kind):
    for slider in explorer.get_by_role("slider").all():
        explorer.get_by_role("button").first.press("Enter")
        slider.press("Home")
        figures = set()
        stops = int(slider.get_attribute("max")) + 1
        for _ in range(stops):
            assert_right(explorer, kind)
            assert slider.get_attribute("aria-valuetext") in setting(explorer)
            figures.add(
                explorer.locator(".plots").inner_html() + explorer.locator("dl").inner_text()
            )
            slider.press("ArrowRight")
        assert len(figures) == stops >= 2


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
    sliders = STORED[kind]["sliders"].values()
    for name, position in STORED[kind]["presets"].items():
        preset = explorer.get_by_role("button", name=name, exact=True)
        preset.click()
        expect(preset).to_have_attribute("aria-pressed", "true")
        assert setting(explorer) == [each[at] for each, at in zip(sliders, position, strict=True)]
        assert_right(explorer, kind)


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
    name, anchor = kind.split("#")
    with visit(browser, name, java_script_enabled=False) as page:
        assert not page.locator(f"#{anchor}").is_visible()
        assert page.locator(f"figure:has(#{anchor}) img").is_visible()
        assert page.locator("form.answer:visible").count() == 0


def test_each_oracle_has_its_explorer():
    assert set(oracles.BY_PAGE) <= {kind.split("#")[0] for kind in STORED}
