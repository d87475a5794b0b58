"""Draw axes, curves and points as SVG that stretches with the page while its text does not."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
from numpy.typing import ArrayLike

SIDE = 2000  # Shapes have whole-number coordinates on a square of this side.


@dataclass(frozen=True)
class Axis:
    label: str
    limits: tuple[float, float]
    ticks: Sequence[float]

    def share(self, values: ArrayLike) -> np.ndarray:
        """How far along the axis the values lie, from 0 to 1."""
        low, high = self.limits
        return (np.asarray(values, dtype=float) - low) / (high - low)


@dataclass(frozen=True)
class Series:
    """One entry of the legend. A series of points is a path of round dots ``width`` across."""

    label: str
    color: str
    dashes: str = "none"
    width: float = 2.5
    opacity: float = 1
    points: bool = False

    def path(self, outline: str) -> str:
        return (
            f'<path data-series="{escape(self.label)}" d="{outline}" fill="none" '
            f'stroke="{self.color}" stroke-width="{self.width}" opacity="{self.opacity}" '
            f'stroke-dasharray="{self.dashes}" '
            f'stroke-linecap="{"round" if self.points else "butt"}"/>'
        )

    def key(self) -> str:
        sample = self.path("M14 6h.1" if self.points else "M0 6h28")
        return f'<li><svg aria-hidden="true">{sample}</svg>{escape(self.label)}</li>'


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis

    def draw(self, series: Series, x: ArrayLike, y: ArrayLike) -> str:
        if series.points:
            return series.path("".join(f"M{pair}h.1" for pair in self._pairs(x, y)))
        return series.path("M" + " ".join(self._pairs(x, y)))

    def line(self, series: Series, slope: float, x: float, y: float) -> str:
        """The line of this slope through (x, y), across the whole plot."""
        ends = np.array(self.x.limits)
        return self.draw(series, ends, y + slope * (ends - x))

    def shade(self, series: Series, x: np.ndarray, y: np.ndarray) -> str:
        """The area under a curve."""
        outline = " ".join(self._pairs([x[0], *x, x[-1]], [0, *y, 0]))
        return (
            f'<path data-area="{escape(series.label)}" d="M{outline}z" '
            f'fill="{series.color}" opacity=".3"/>'
        )

    def axes(self, background: str, description: str) -> str:
        """The labelled axes, with the shapes that never move and a group for those that do."""
        ticks = []
        for tick in self.x.ticks:
            at = f"{self.x.share(tick):.2%}"
            ticks.append(f'<line x1="{at}" x2="{at}" y2="100%"/>')
            ticks.append(f'<text class="x-tick" x="{at}" y="100%" dy="1.3em">{tick:,g}</text>')
        for tick in self.y.ticks:
            at = f"{1 - self.y.share(tick):.2%}"
            ticks.append(f'<line y1="{at}" y2="{at}" x2="100%"/>')
            ticks.append(f'<text class="y-tick" x="-6" y="{at}" dy=".35em">{tick:,g}</text>')
        return (
            f'<div class="plot"><span class="y-label">{escape(self.y.label)}</span>'
            f'<svg class="axes" role="img" aria-label="{escape(description)}">{"".join(ticks)}'
            f'<svg class="shapes" viewBox="0 0 {SIDE} {SIDE}" preserveAspectRatio="none">'
            f'{background}<g class="frame"></g></svg></svg>'
            f'<span class="x-label">{escape(self.x.label)}</span></div>'
        )

    def _pairs(self, x: ArrayLike, y: ArrayLike) -> list[str]:
        across, down = SIDE * self.x.share(x), SIDE * (1 - self.y.share(y))
        return [f"{a:.0f},{d:.0f}" for a, d in zip(across, down, strict=True)]
