"""What ``bl.explore`` stores, how it is checked, and what the site makes of it."""

import json

import numpy as np
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_output

import bayeslib as bl
from bayeslib import explorers
from booksite.explorers import render
from nbcheck.explorers import compare_frames, readout_text
from nbcheck.labels import label_faults

SAMPLED = {"tags": ["sampled"]}
X = np.linspace(0, 10, 200)


def stored(draw, sliders=None, presets=None, **options):
    shown = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(explorers, "display", lambda _, metadata: shown.append(metadata))
        bl.explore(draw, sliders or {"k": [1, 3]}, presets or {"Start": [2]}, **options)
    return json.loads(shown[0]["explorer"])


def parabola(last=3, color="red", label="curve"):
    def draw(ax, k):
        ax.plot(X, (last if k == 3 else k) * X**2, color=color, label=label)
        ax.set(xlim=(0, 5), ylim=(0, 400))
        return {"Top": 100 * k}

    return draw


def read_off(explorer, shape):
    """A shape's points in the data's units, by the axes' ticks."""
    x, y = np.concatenate(shape["parts"]).reshape(-1, 2).T / explorer["side"]
    scales = [np.polyfit(*np.array(ticks, float).T, 1) for ticks in explorer["ticks"][0]]
    return np.polyval(scales[0], x), np.polyval(scales[1], 1 - y)


def test_each_frame_holds_its_curve_on_axes_that_cover_it():
    explorer = stored(parabola())
    assert explorer["sliders"] == {"k": ["1", "2", "3"]} and explorer["presets"] == {"Start": [1]}
    for k, frame in enumerate(explorer["frames"], start=1):
        shape = explorer["shapes"][frame["shapes"][0]]
        x, y = read_off(explorer, shape)
        assert y == pytest.approx(k * x**2, abs=0.4) and x.max() == pytest.approx(10, abs=0.01)
        assert 0 <= np.min(shape["parts"]) <= np.max(shape["parts"]) <= explorer["side"]
    assert readout_text(explorer).splitlines()[2] == "Top at 3: 300"


def test_bars_points_and_areas_go_to_their_panels():
    def draw(axes, k):
        axes[0].bar(["a", "b"], [k, 1], label="bars")
        axes[1].scatter([0, 1], [k, 0], label="points")
        axes[1].fill_between([0, 1], k)
        return {}

    explorer = stored(draw, panels=2)
    shapes = [explorer["shapes"][i] for i in explorer["frames"][0]["shapes"]]
    found = [(shape["panel"], shape["kind"], shape["label"]) for shape in shapes]
    assert found == [(0, "area", "bars"), (1, "dots", "points"), (1, "area", "")]
    assert [label for _, label in explorer["ticks"][0][0]] == ["a", "b"]


def test_numbers_are_written_as_in_a_book():
    values = [-0.5, 3e-9, 0.009655432, 1234.5678, 1.707e7, 2.5e12]
    explorer = stored(lambda ax, k: {"k": k}, {"k": values}, {"Start": [-0.5]})
    written = ["−0.5", "3.00 × 10⁻⁹", "0.009655", "1,235", "17,070,000", "2.50 × 10¹²"]
    assert explorer["sliders"]["k"] == written
    assert [frame["readout"]["k"] for frame in explorer["frames"]] == written


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((parabola(), {"k": range(9999)}), "the most is 500"),
        ((parabola(), {"k": {"one": 1}}), "which the slider 'k' lacks"),
        ((parabola(), None, {"Start": [1, 2]}), "a value for each"),
        ((lambda ax, k: None,), "must return a dict"),
        ((lambda ax, k: {"k": ax.text(0, 0, "words")},), "not a Text"),
    ],
)
def test_a_slip_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        stored(*arguments)


def test_a_change_to_one_frame_fails():
    first = stored(parabola())
    assert compare_frames(first, stored(parabola(last=3 + 1e-9)), {}) == []
    assert "explorer at 3, curve" in compare_frames(first, stored(parabola(last=3.05)), {})[0]
    assert compare_frames(first, stored(parabola(last=3.05)), SAMPLED) == []
    for other in (parabola(last=4), parabola(color="blue"), parabola(label="line")):
        assert compare_frames(first, stored(other), SAMPLED)
    assert compare_frames(first, stored(parabola(), {"k": [1.5, 3]}), SAMPLED)


def test_labels_stay_text_on_the_page():
    label = "</script><b>a & b"
    explorer = stored(parabola(label=label), {label: [1]}, {label: [1]})
    page = BeautifulSoup(render("explorer-1", explorer), "html.parser")
    assert page.b is None and page.label.text == page.button.text == label
    key = json.loads(page.script.text)["shapes"][0][2]
    assert BeautifulSoup(key, "html.parser").text == label


@pytest.mark.parametrize(
    ("source", "fails"),
    [
        ('print("Beta(4, 12)")', True),
        ('print(f"Beta({a}, 12)")', True),
        ('print(f"Beta({a:.0f}, {b})", "95% interval")', False),
        ('print("Beta({:.0f}, {})".format(a, b))', False),
        ('print("Beta(4, 12)")  # given', False),
    ],
)
def test_a_number_typed_into_a_label_fails(source, fails):
    output = new_output("stream", name="stdout", text="Beta(4, 12) 95% interval")
    cell = new_code_cell(source, outputs=[output])
    assert bool(label_faults(cell, [cell])) == fails
