import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import bayeslib as bl

POSTERIOR = stats.beta(24, 192)
DRAWS = POSTERIOR.rvs(50_000, random_state=1)


@pytest.fixture
def ax():
    return Figure().gca()


def shaded_area(ax):
    x, y = ax.collections[0].get_paths()[0].vertices.T
    return abs(np.trapezoid(y, x))


@pytest.mark.parametrize("source", [POSTERIOR, DRAWS], ids=["exact", "draws"])
@pytest.mark.parametrize(
    ("options", "probability"),
    [
        ({"level": 0.8}, 0.8),
        ({"shade": (0.15, np.inf)}, 0.0429),
        ({"shade": (-np.inf, 0.15), "xlim": (0, 1)}, 0.9571),
        ({"shade": (0.8, 0.9)}, 0),
    ],
)
def test_the_shaded_area_is_the_probability(ax, source, options, probability):
    bl.plot_density(source, ax=ax, **options)
    assert shaded_area(ax) == pytest.approx(probability, abs=0.005)


def test_one_wild_draw_does_not_flatten_the_curve(ax):
    x, density = bl.plot_density(np.append(DRAWS, 1e6), ax=ax).lines[0].get_data()
    assert density == pytest.approx(POSTERIOR.pdf(x), abs=0.6)


def test_an_update_shows_three_distinct_curves_from_zero_to_the_tallest_peak(ax):
    bl.plot_update(bl.beta_binomial(4, 12, 20, 200), ax=ax)
    assert len({line.get_color() for line in ax.lines}) == 3
    assert len({line.get_linestyle() for line in ax.lines}) == 3
    bottom, top = ax.get_ylim()
    assert bottom == 0
    assert top > POSTERIOR.pdf(23 / 214)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("parse_math", [True, False])
@pytest.mark.parametrize("label", ["$5 to $10", r"$\nosuch_$", r"a\$ and b$", "_id", "_$x$"])
def test_labels_are_drawn_as_typed(label, parse_math):
    drawing = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "text.parse_math": parse_math}):
        figure = Figure()
        left, right = figure.subplots(1, 2)
        bl.plot_density(POSTERIOR, label=label, xlabel=label, ax=left)
        bl.plot_update(bl.beta_binomial(4, 12, 20, 200), xlabel=label, ax=right)
        figure.savefig(drawing, format="svg")
    drawn = [text.strip("\u200b") for text in ElementTree.XML(drawing.getvalue()).itertext()]
    assert drawn.count(label) == 3


def test_a_spike_at_the_edge_and_no_data_can_be_drawn(ax):
    bl.plot_update(bl.beta_binomial(0.5, 0.5, 0, 0), xlim=(0, 1), ax=ax)
    assert [line.get_label() for line in ax.lines] == ["prior", "posterior"]
    assert np.isfinite(ax.get_ylim()).all()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (POSTERIOR, {"level": 95}, "level must"),
        (POSTERIOR, {"shade": (0.2, 0.1)}, "shade must"),
        (POSTERIOR, {"shade": (0.1, 0.2), "level": 0.9}, "not both"),
        (POSTERIOR, {"role": "Prior"}, "role must"),
        (stats.invgamma(0.001, scale=0.001), {}, "give xlim"),
        (stats.poisson(3), {}, "continuous"),
    ],
)
def test_bad_arguments_are_named(ax, source, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        bl.plot_density(source, ax=ax, **options)
