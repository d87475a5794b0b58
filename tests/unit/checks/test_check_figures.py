"""Real figures, drawn twice with one difference, must be told apart."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import bayeslib as bl
from bayeslib.notebook import _picture_with_summary
from nbcheck.figures import compare_figure

SAMPLED = {"tags": ["sampled"]}
X = np.linspace(0, 1, 50)


def output(figure):
    picture, metadata = _picture_with_summary(figure)
    return {"image/png": picture, "figure": metadata}


def drawing(
    slope=1, color="red", style="-", label="x", names="ab", bar=0.5, dot=0.5, shade=0.3, note="hi",
    top=2, cell=0.5, tick="low", rule=0.5, marker="o",
):  # fmt: skip
    figure = Figure(figsize=(3, 2))
    ax = figure.gca()
    ax.plot(X, 0.5 + slope * (X - 0.5), color=color, linestyle=style, label=names[0])
    ax.scatter(X, [*X[1:], dot], label=names[1], marker=marker)
    ax.bar([0.2, 0.4], [1, bar], width=0.1)
    ax.fill_between(X, shade)
    ax.axvline(rule, color="black")
    ax.imshow([[0, cell, 1]], aspect="auto")
    ax.text(0.1, 0.1, note)
    ax.set_xticks([0, 1], [tick, "high"])
    ax.set(xlabel=label, ylim=(0, top))
    figure.legend()
    return output(figure)


def density(seed, mean=0, sd=1, **options):
    figure = Figure(figsize=(3, 2))
    draws = stats.norm(mean, sd).rvs(8000, random_state=seed)
    bl.plot_density(draws, ax=figure.gca(), **options or {"level": 0.95})
    return output(figure)


@pytest.fixture(scope="module")
def stored():
    return drawing()


@pytest.mark.parametrize(
    "change",
    {
        "slope": 1.01, "color": "blue", "style": "--", "label": "y", "names": "ba", "bar": 0.51,
        "dot": 0.52, "shade": 0.31, "note": "ho", "top": 2.02, "cell": 0.6, "tick": "lo",
        "rule": 0.51, "marker": "s",
    }.items(),
    ids=lambda change: change[0],
)  # fmt: skip
def test_any_small_change_to_an_exact_figure_fails(stored, change):
    assert compare_figure(stored, drawing(**dict([change])), {})


def test_rounding_noise_passes(stored):
    assert compare_figure(stored, drawing(slope=1 + 1e-9), {}) == []


def test_a_swapped_picture_fails(stored):
    swapped = stored | {"image/png": drawing(color="blue")["image/png"]}
    assert "stored picture" in compare_figure(swapped, stored, {})[0]


def test_a_mirrored_line_fails_even_when_sampled(stored):
    assert compare_figure(stored, drawing(slope=-1), SAMPLED)


def test_a_sampled_density_passes_with_other_draws_but_not_half_an_sd_away():
    first = density(0)
    assert [compare_figure(first, density(seed), SAMPLED) for seed in (1, 2, 3)] == [[]] * 3
    assert compare_figure(first, density(1, mean=0.5), SAMPLED)
    assert compare_figure(first, density(1, sd=1.3), SAMPLED)
    assert compare_figure(density(0, shade=(0, 9)), density(1, shade=(-9, 0)), SAMPLED)
