"""An explorer's sliders and frames, and the HTML that ``explorers.js`` brings to life."""

import json
from dataclasses import dataclass
from html import escape
from itertools import product

from .svg import Plot, Series

Setting = tuple[str, ...]  # One label from each slider.


@dataclass(frozen=True)
class Frame:
    shapes: list[str]
    readout: dict[str, str]


@dataclass(frozen=True)
class Explorer:
    """A frame for every setting of the sliders. The page opens at the first preset."""

    description: str
    plot: Plot
    legend: list[Series]
    background: str
    sliders: list[str]
    presets: dict[str, Setting]
    frames: dict[Setting, Frame]


def render(name: str, explorer: Explorer, link: str) -> str:
    labels = [list(dict.fromkeys(column)) for column in zip(*explorer.frames, strict=True)]
    if missing := {*product(*labels), *explorer.presets.values()} - set(explorer.frames):
        raise ValueError(f"the {name} explorer has no frame for {sorted(missing)}")

    def position(setting: Setting) -> list[str]:
        return [str(column.index(label)) for column, label in zip(labels, setting, strict=True)]

    # Frames share many of their shapes, so each shape is sent once.
    shapes: dict[str, int] = {}
    frames = {
        ",".join(position(setting)): [
            [shapes.setdefault(shape, len(shapes)) for shape in frame.shapes],
            list(frame.readout.values()),
        ]
        for setting, frame in explorer.frames.items()
    }
    data = {"labels": labels, "shapes": list(shapes), "frames": frames}
    script = json.dumps(data, separators=(",", ":")).replace("</", r"<\/")

    start = next(iter(explorer.presets.values()))
    sliders = "".join(
        f'<div class="slider"><label for="{name}-slider-{i}">{escape(title)}</label>'
        '<span class="setting" aria-hidden="true"></span>'
        f'<input id="{name}-slider-{i}" type="range" max="{len(labels[i]) - 1}" value="{at}" '
        'autocomplete="off"></div>'
        for i, (title, at) in enumerate(zip(explorer.sliders, position(start), strict=True))
    )
    presets = "".join(
        f'<button type="button" value="{",".join(position(setting))}">{escape(title)}</button>'
        for title, setting in explorer.presets.items()
    )
    readout = "".join(
        f"<div><dt>{escape(title)}</dt><dd></dd></div>" for title in explorer.frames[start].readout
    )
    return (
        f'<div class="explorer" id="explorer-{name}" hidden>'
        f'<div class="card-plot"><ul class="key">{"".join(s.key() for s in explorer.legend)}</ul>'
        f"{explorer.plot.axes(explorer.background, explorer.description)}</div>"
        f'<div class="sliders">{sliders}</div>'
        f'<dl class="readout" aria-live="polite" aria-atomic="true">{readout}</dl>'
        f'<p class="presets">{presets}<a href="{link}">Every frame as a table</a></p>'
        f'<script type="application/json">{script}</script></div>'
    )
