"""What `Fit.plot_effect` and `Fit.plot_check` draw."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from planted_faults import FAULTS, simulate

import bayeslib as bl

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def closed_afterwards():
    yield
    plt.close("all")


def test_the_curve_and_band_are_those_of_the_average_prediction():
    wells = bl.load_wells()[::3]
    fit = bl.regress("switch ~ dist + arsenic", wells, family="bernoulli", seed=1)
    ax = fit.plot_effect("arsenic")
    x, y = ax.lines[0].get_xydata()[5]
    draws = fit.predict_draws(wells.assign(arsenic=x), kind="mean").mean(axis=1)
    outline = ax.collections[0].get_paths()[0].vertices
    expected = [draws.mean(), *np.quantile(draws, [0.025, 0.975])]
    found = [y, *np.sort(outline[outline[:, 0] == x, 1])]
    np.testing.assert_allclose(found, expected, atol=0.2 * draws.std())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("arsenic", "probability of switch")


def test_categories_within_levels_are_the_cells_means():
    bikes = bl.load_bikes()
    ax = bl.regress("rides ~ season * weekend", bikes, seed=1).plot_effect("season", by="weekend")
    weekends = next(line for line in ax.lines if line.get_label() == "True")
    means = bikes[bikes.weekend].groupby("season", observed=True).rides.mean()
    assert [tick.get_text() for tick in ax.get_xticklabels()] == means.index.tolist()
    np.testing.assert_allclose(weekends.get_ydata(), means, atol=40)


def test_a_logged_response_is_drawn_in_its_own_units():
    bikes = bl.load_bikes()
    ax = bl.regress("np.log(rides) ~ temp_feel", bikes, seed=1).plot_effect("temp_feel")
    curve, dots = (line.get_ydata() for line in ax.lines)
    np.testing.assert_allclose(np.sort(dots), np.sort(bikes.rides))
    assert 1000 < curve.min() < curve.max() < 7000


def test_the_residual_panel_shows_a_curve_outside_its_band():
    axes = bl.regress(
        "y ~ x + z", simulate("normal", "curve in z", 600, False, 0), seed=1
    ).plot_check()
    outside = {}
    for ax in axes[3:]:
        low, high = np.array(ax.collections[0].get_segments())[:, :, 1].T
        average = ax.lines[-1].get_ydata()
        outside[ax.get_xlabel()] = np.mean((average < low) | (average > high))
    assert outside["z"] > 0.6 and outside["x"] < 0.3


@pytest.mark.parametrize("family", FAULTS)
def test_long_names_are_whole_and_labels_stay_text(family):
    long = r"the $\price$ of a season ticket, in constant dollars of the year before <b>"
    labels = [r"$\low$ and a great deal else that one could say", "_high"]
    table = simulate(family, None, 60, False, seed=0).rename(columns={"x": long})
    table["_kind"] = np.where(table.z > 0, *labels)
    trials = "n" if family == "binomial" else None
    fit = bl.regress(f"y ~ `{long}` + _kind", table, family=family, trials=trials, seed=1)
    drawn = [
        (fit.plot_effect(long, by="_kind"), [long, "_kind", *labels]),
        (fit.plot_effect("_kind"), labels),
        (fit.plot_check()[0], [long]),
    ]
    for ax, expected in drawn:
        ax.figure.draw_without_rendering()
        texts = {" ".join(text.get_text().split()): text for text in ax.figure.findobj(Text)}
        for label in expected:
            box = texts[bl.plots.as_typed(label)].get_window_extent()
            assert all(ax.figure.bbox.padded(1).contains(*corner) for corner in box.corners())


def test_dates_and_a_mean_alone():
    bikes = bl.load_bikes().assign(date=lambda table: pd.to_datetime(table.date))
    fit = bl.regress("rides ~ I(date.dt.year)", bikes, seed=1)
    assert len(np.unique(fit.plot_effect("date").lines[0].get_ydata().round())) == 2
    assert fit.plot_check()[-1].get_xlabel() == "row of the table"
    assert len(bl.regress("rides ~ 1", bikes, seed=1).plot_check()) == 2
