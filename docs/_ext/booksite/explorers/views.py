"""What each of the four explorers draws from its tables."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import bayeslib as bl

from .svg import Axis, Plot, Series
from .tables import Tables, grouped, number
from .widget import Explorer, Frame, Setting

DASHED, DOTTED = "8 4", "2.5 3.5"
PRIOR = Series("prior", bl.COLORS["prior"], DASHED)
POSTERIOR = Series("posterior", bl.COLORS["posterior"])


def _density(plot: Plot, distribution: Any, start: float = -np.inf) -> tuple[Any, Any]:
    """Points along a density, from ``start`` on, wherever it rises visibly above the axis."""
    visible = np.clip(distribution.ppf([1e-4, 1 - 1e-4]), *plot.x.limits)
    low, high = np.maximum(visible, start)
    x = np.linspace(low, high, 49)
    return x, distribution.pdf(x)


def steps(tables: Tables) -> Explorer:
    plot = Plot(
        Axis("mean steps a day, μ", (0, 13_000), range(0, 13_000, 4000)),
        Axis("density, per 1,000 steps", (0, 5), range(6)),
    )
    likelihood = Series("likelihood (scaled)", bl.COLORS["likelihood"], DOTTED)

    def bell(series: Series, mean: str, sd: str) -> str:
        x, density = _density(plot, stats.norm(number(mean), number(sd)))
        return plot.draw(series, x, 1000 * density)

    (data,) = tables["steps-data"]
    frames: dict[Setting, Frame] = {
        (row["prior mean"], row["prior sd"]): Frame(
            [
                bell(PRIOR, row["prior mean"], row["prior sd"]),
                bell(POSTERIOR, row["mean"], row["sd"]),
            ],
            {
                "Posterior mean": row["mean"],
                "Posterior sd": row["sd"],
                "95% interval": f"{row['2.5%']} to {row['97.5%']}",
                "Weight on the data": row["weight on the data"],
            },
        )
        for row in tables["steps"]
    }
    return Explorer(
        "Prior, likelihood and posterior of mean daily steps. The numbers follow the sliders.",
        plot,
        legend=[PRIOR, likelihood, POSTERIOR],
        background=bell(likelihood, data["mean"], data["sd"]),
        sliders=["Prior mean (steps)", "Prior sd (steps)"],
        presets={
            "Informative": ("4,000", "200"),
            "Weakly informative": ("4,000", "800"),
            "Diffuse": ("0", "4,000"),
        },
        frames=frames,
    )


def tinder(tables: Tables) -> Explorer:
    plot = Plot(
        Axis("probability of success, π", (0, 0.6), [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6]),
        Axis("density", (0, 32), range(0, 32, 10)),
    )
    threshold = Series("threshold (the alternative is shaded)", bl.COLORS["data"], width=1.5)
    frames: dict[Setting, Frame] = {}
    for row in tables["tinder"]:
        cut = number(row["threshold"])
        shapes = [plot.draw(threshold, [cut, cut], plot.y.limits)]
        for series in (PRIOR, POSTERIOR):
            beta = stats.beta(*map(number, row[series.label].strip("Beta()").split(", ")))
            shapes.append(plot.shade(series, *_density(plot, beta, start=cut)))
            shapes.append(plot.draw(series, *_density(plot, beta)))
        shown = ["posterior", "prior odds", "posterior odds", "Bayes factor"]
        readout = {name.capitalize(): row[name] for name in shown}
        frames[row["prior"], row["n"], row["threshold"]] = Frame(shapes, readout)
    return Explorer(
        "Prior and posterior of π, shaded above the threshold. The numbers follow the sliders.",
        plot,
        legend=[PRIOR, POSTERIOR, threshold],
        background="",
        sliders=["Prior", "n (10% succeed)", "Threshold for π"],
        presets={"The lecture’s test": ("Beta(4, 12)", "200", "0.15")},
        frames=frames,
    )


def bikes(tables: Tables) -> Explorer:
    plot = Plot(
        Axis("felt temperature (°F)", (0, 90), range(0, 90, 20)),
        Axis("rides on a weekday", (-2400, 7200), range(-2000, 7200, 2000)),
    )
    days = Series("weekdays", bl.COLORS["data"], width=4, opacity=0.45, points=True)
    least_squares = Series("least squares", bl.COLORS["reference"], DASHED)
    posterior = Series("posterior mean", bl.COLORS["posterior"])
    weekdays = bl.load_bikes().query("not weekend")
    ols = {row["term"]: row["estimate"] for row in tables["bikes-least-squares"]}
    ols_line = plot.line(least_squares, number(ols["temp_feel"]), 0, number(ols["Intercept"]))
    frames: dict[Setting, Frame] = {}
    for prior_sd, rows in grouped(tables["bikes"], "prior sd", "term").items():
        intercept, slope = rows["Intercept"], rows["temp_feel"]
        frames[prior_sd,] = Frame(
            [plot.line(posterior, number(slope["mean"]), 0, number(intercept["mean"])), ols_line],
            {
                "Intercept, rides": f"{intercept['mean']} (sd {intercept['sd']})",
                "Slope, rides per °F": f"{slope['mean']} (sd {slope['sd']})",
                "Least-squares intercept": ols["Intercept"],
                "Least-squares slope": ols["temp_feel"],
            },
        )
    return Explorer(
        "Weekday rides against temperature, with two fitted lines. The numbers follow the slider.",
        plot,
        legend=[days, least_squares, posterior],
        background=plot.draw(days, weekdays.temp_feel, weekdays.rides),
        sliders=["Sd of the intercept’s Normal prior, centred on 7.5 rides"],
        presets={"Mean and sd of the lecture’s Gamma": ("2.74",), "Nearly flat": ("10,000",)},
        frames=frames,
    )


def pigs(tables: Tables) -> Explorer:
    plot = Plot(
        Axis("week", (0.6, 9.4), range(1, 10)), Axis("weight (kg)", (15, 90), range(20, 90, 20))
    )
    seen = Series("seen", "#222222", width=9, points=True)
    unseen = Series("hidden", bl.COLORS["data"], width=7, opacity=0.45, points=True)
    lines = {
        # The solid line goes first, so that the broken ones show where they lie on it.
        "pooled": Series("partially pooled", bl.COLORS["posterior"]),
        "herd": Series("the herd’s line", bl.COLORS["prior"], DASHED),
        "own": Series("its own line", bl.COLORS["likelihood"], DOTTED),
    }
    week, weight = (np.array([number(row[c]) for row in tables["pig"]]) for c in ("week", "weight"))
    own = {row["weeks"]: row for row in tables["pig-own-line"]}
    frames: dict[Setting, Frame] = {}
    for weeks, rows in grouped(tables["pigs"], "weeks", "quantity").items():
        value = own[weeks] | {quantity: row["mean"] for quantity, row in rows.items()}
        known = week <= number(weeks)
        shapes = [
            plot.line(series, number(value[f"{name} slope"]), 9, number(value[f"{name} week 9"]))
            for name, series in lines.items()
        ]
        shapes.append(plot.draw(unseen, week[~known], weight[~known]))
        shapes.append(plot.draw(seen, week[known], weight[known]))
        readout = {
            "Own slope": f"{value['own slope']} kg a week",
            "Herd’s slope": f"{value['herd slope']} kg a week",
            "Partially pooled slope": f"{value['pooled slope']} kg a week",
            "Its posterior sd": f"{rows['pooled slope']['sd']} kg a week",
        }
        frames[weeks,] = Frame(shapes, readout)
    pig = tables["pig"][0]["id"]
    return Explorer(
        f"The weights of pig {pig} by week, with three lines. The numbers follow the slider.",
        plot,
        legend=[seen, unseen, *lines.values()],
        background="",
        sliders=[f"Weeks observed of pig {pig}"],
        presets={"Two weeks": ("2",), "All nine": ("9",)},
        frames=frames,
    )


VIEWS: dict[str, Callable[[Tables], Explorer]] = {
    view.__name__: view for view in (steps, tinder, bikes, pigs)
}
