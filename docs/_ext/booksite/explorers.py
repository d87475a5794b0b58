"""Put sliders in place of each figure that ``bl.explore`` drew, from the frames stored with it."""

import json
from html import escape
from typing import Any

import nbformat
from docutils import nodes
from sphinx.transforms import SphinxTransform
from sphinx.util import logging

from .cells import code_cells, html

logger = logging.getLogger(__name__)

DASHES = {"-": "none", "--": "8 4", ":": "2.5 3.5", "-.": "9 3 2.5 3"}
PIXELS_PER_POINT = 4 / 3


class AddExplorers(SphinxTransform):
    default_priority = 40

    def apply(self, **kwargs: Any) -> None:
        path = self.env.doc2path(self.env.docname)
        if not str(path).endswith(".ipynb"):
            return
        stored = nbformat.read(path, as_version=4).cells
        for cell in list(code_cells(self.document)):
            for output in stored[cell["cell_index"]].outputs:
                if explorer := output.get("metadata", {}).get("explorer"):
                    self._add(json.loads(explorer), cell)

    def _add(self, explorer: dict[str, Any], cell: nodes.container) -> None:
        figures = list(cell.findall(nodes.figure))
        if len(figures) != 1:
            logger.warning("an explorer's cell needs one figure, with a caption", location=cell)
            return
        figures[0].insert(0, html(render(f"explorer-{cell['cell_index'] + 1}", explorer)))


def render(name: str, explorer: dict[str, Any]) -> str:
    """The HTML that ``explorers.js`` brings to life. It opens at the first preset."""
    start = next(iter(explorer["presets"].values()))
    sliders = "".join(
        f'<div class="slider"><label for="{name}-slider-{i}">{escape(title)}</label>'
        '<span class="setting" aria-hidden="true"></span>'
        f'<input id="{name}-slider-{i}" type="range" max="{len(labels) - 1}" value="{start[i]}" '
        'autocomplete="off"></div>'
        for i, (title, labels) in enumerate(explorer["sliders"].items())
    )
    presets = "".join(
        f'<button type="button" value="{",".join(map(str, position))}">{escape(title)}</button>'
        for title, position in explorer["presets"].items()
    )
    plots = "".join(
        _axes(labels, ticks, explorer["side"])
        for labels, ticks in zip(explorer["labels"], explorer["ticks"], strict=True)
    )
    data = {
        "labels": list(explorer["sliders"].values()),
        "shapes": [
            [shape["panel"], _path(shape, shape["parts"]), _key(shape)]
            for shape in explorer["shapes"]
        ],
        "frames": [[frame["shapes"], [*frame["readout"].items()]] for frame in explorer["frames"]],
    }
    script = json.dumps(data, separators=(",", ":")).replace("<", r"\u003c")
    return (
        f'<div class="explorer" id="{name}" hidden>'
        f'<div class="card-plot"><ul class="key"></ul><div class="plots">{plots}</div></div>'
        f'<div class="sliders">{sliders}</div>'
        '<dl class="readout" aria-live="polite" aria-atomic="true"></dl>'
        f'<p class="presets">{presets}</p>'
        f'<script type="application/json">{script}</script></div>'
    )


def _axes(labels: list[str], ticks: list[list[Any]], side: int) -> str:
    """Labelled axes, as SVG that stretches with the page while its text does not."""
    x_label, y_label = map(escape, labels)
    grid = [
        f'<line x1="{at:.2%}" x2="{at:.2%}" y2="100%"/>'
        f'<text class="x-tick" x="{at:.2%}" y="100%" dy="1.6em">{escape(text)}</text>'
        for at, text in ticks[0]
    ] + [
        f'<line y1="{1 - at:.2%}" y2="{1 - at:.2%}" x2="100%"/>'
        f'<text class="y-tick" x="-6" y="{1 - at:.2%}" dy=".35em">{escape(text)}</text>'
        for at, text in ticks[1]
    ]
    widest = max((len(text) for _, text in ticks[1]), default=0)
    return (
        f'<div class="plot" style="column-gap: {widest + 2}ch">'
        f'<span class="y-label">{y_label}</span><svg class="axes" role="img" '
        f'aria-label="A plot of {y_label} against {x_label}, which follows the sliders">'
        f'{"".join(grid)}<svg class="shapes" viewBox="0 0 {side} {side}" '
        'preserveAspectRatio="none"><g class="frame"></g></svg></svg>'
        f'<span class="x-label">{x_label}</span></div>'
    )


def _path(shape: dict[str, Any], parts: list[list[int]]) -> str:
    pairs = [[f"{x},{y}" for x, y in zip(part[::2], part[1::2], strict=True)] for part in parts]
    if shape["kind"] == "dots":  # A dot is a very short line with round ends.
        outline = "".join(f"M{pair}h.1" for part in pairs for pair in part)
    else:
        outline = "".join("M" + " ".join(part) for part in pairs)
    paint = f'fill="{shape["color"]}"'
    if shape["kind"] != "area":
        paint = (
            f'fill="none" stroke="{shape["color"]}" stroke-dasharray="{DASHES[shape["dashes"]]}" '
            f'stroke-width="{shape["width"] * PIXELS_PER_POINT:.1f}"'
        )
    label = escape(shape["label"])
    return f'<path class="{shape["kind"]}" data-series="{label}" d="{outline}" {paint}/>'


def _key(shape: dict[str, Any]) -> str:
    """The shape's entry in the legend, if it has a label."""
    samples = {"line": [0, 6, 28, 6], "dots": [14, 6], "area": [4, 0, 24, 0, 24, 12, 4, 12]}
    sample = f'<svg aria-hidden="true">{_path(shape, [samples[shape["kind"]]])}</svg>'
    return f"<li>{sample}{escape(shape['label'])}</li>" if shape["label"] else ""
