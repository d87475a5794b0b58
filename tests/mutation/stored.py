"""Change what a notebook stores, one thing at a time, and ask the checks about a real new run."""

import json
import math
from copy import deepcopy

from nbcheck.claims import judge, ties
from nbcheck.explorers import readout_text
from nbcheck.figures import LIMITS_FACTOR, figure_tolerance
from nbcheck.kernel import Prose
from nbcheck.outputs import compare_cell, contents, held_numbers
from nbcheck.readings import is_sampled

from .spreads import probed_sds

EXACT_FIGURE_SHIFT = 0.01
# An explorer's frames are all checked alike, and would swamp the count.
FRAMES_TRIED = 5
KINDS = {
    "output: exact": "An exact number in an output | 1 in its last digit",
    "prose: exact": "An exact number in prose | 1 in its last digit",
    "output: sd": "A sampled number with an sd | half that sd",
    "prose: sd": "A posterior mean or quantile in prose | half its sd, or twice its tolerance",
    "output: declared": "Another sampled number in an output | twice its tolerance",
    "prose: declared": "Another sampled number in prose | twice its tolerance",
    "output: bounds": "A diagnostic | R-hat by 0.02, the others fourfold",
    "exact figure": "An exact figure | a label, or a group of marks by 1% of the axis",
    "sampled figure": "A sampled figure | a label, or a group of marks by twice its tolerance",
    "explorer": "An explorer's slider or frame | as for a figure or a number",
}


def trials(notebook, run):
    """Yield (kind, description, caught) for every mutant of a notebook."""
    for index, outputs in run["outputs"].items():
        for kind, what, mutant in _output_mutants(notebook.cells[int(index)]):
            yield kind, f"cell {int(index) + 1}: {what}", bool(compare_cell(mutant, outputs))
    for passage, recorded in zip(Prose(notebook.cells).passages, run["answers"], strict=True):
        answers = dict(recorded)
        for problem in judge(passage.text, answers):
            yield "the unchanged page must pass", f"{passage.name}: {problem}", False
        for kind, what, text in _prose_mutants(passage.text, answers):
            yield kind, f"{passage.name}: {what}", bool(judge(text, answers))


def _output_mutants(cell):
    for position, output in enumerate(cell.outputs):
        (content,) = contents([output])

        def replaced(position=position, output=output, **changes):
            outputs = list(cell.outputs)
            outputs[position] = {**output, **changes}
            return {**cell, "outputs": outputs}

        if "image/png" in content:
            for what, figure in _figure_mutants(content["figure"], cell.metadata):
                kind = "sampled figure" if is_sampled(cell.metadata) else "exact figure"
                yield kind, what, replaced(metadata=output.metadata | {"image/png": figure})
            for what, explorer in _explorer_mutants(content.get("explorer"), cell.metadata):
                changed = output.metadata | {"explorer": json.dumps(explorer)}
                yield "explorer", what, replaced(metadata=changed)
            continue
        for mime, held in held_numbers(content, cell.metadata).items():
            for reading, rule in held:
                for new in _moved_values(reading, rule):
                    text = _rewritten(content[mime], reading.numeral, new)
                    change = (
                        {"data": content | {mime: text}} if "data" in output else {"text": text}
                    )
                    what = f"{mime}, {reading.place}: {reading.numeral.text} to {new:g}"
                    yield f"output: {rule.kind}", what, replaced(**change)


def _moved_values(reading, rule):
    number = reading.numeral
    if rule.kind == "bounds":
        return [number.value + 0.02] if reading.column == "r_hat" else [number.value * 4]
    return _both_ways(number, _shift(rule.tolerance, reading.sd))


def _shift(tolerance, sd):
    """Twice the tolerance, but never more than half the posterior sd, where that is known."""
    return min(2 * tolerance, 0.5 * sd) if sd else 2 * tolerance


def _both_ways(number, shift):
    """The number moved by `shift`, rounded up to a step of its last digit."""
    step = max(1, math.ceil(shift / number.unit - 1e-9)) * number.unit
    return [number.value - step, number.value + step]


def _rewritten(text, number, value):
    decimals = max(0, -number.decimal.as_tuple().exponent)
    return f"{text[: number.start]}{value:.{decimals}f}{text[number.end :]}"


def _prose_mutants(text, answers):
    sds = probed_sds(text, answers)
    for tie in ties(text, answers):
        sd = sds[tie.check] * tie.scale
        kind = "sd" if sd else "declared" if tie.within else "exact"
        for new in _both_ways(tie.number, _shift(tie.within, sd)):
            what = f"{tie.number.text} to {new:g}, for `{tie.check.code}`"
            yield f"prose: {kind}", what, _rewritten(text, tie.number, new)


def _explorer_mutants(explorer, metadata):
    if not explorer:
        return
    for title, (first, *rest) in explorer["sliders"].items():
        yield title, explorer | {"sliders": explorer["sliders"] | {title: [f"{first}1", *rest]}}
    frames, shift = explorer["frames"], _figure_shift(metadata) * explorer["side"]
    for at in range(0, len(frames), math.ceil(len(frames) / FRAMES_TRIED)):
        for index in frames[at]["shapes"]:
            shapes = list(explorer["shapes"])
            parts = [[value + shift for value in part] for part in shapes[index]["parts"]]
            shapes[index] = shapes[index] | {"parts": parts}
            yield f"frame {at}, shape {index}", explorer | {"shapes": shapes}
        # The lines as the checks read them, since a tolerance may name a slider's position.
        readout = frames[at]["readout"]
        lines = readout_text(explorer).splitlines()[at * len(readout) :]
        for (title, text), line in zip(readout.items(), lines, strict=False):
            start = len(line) - len(text)
            for reading, rule in held_numbers({"readout": line}, metadata)["readout"]:
                if reading.numeral.start >= start:
                    new = _rewritten(line, reading.numeral, _moved_values(reading, rule)[-1])
                    moved = deepcopy(frames)
                    moved[at]["readout"][title] = new[start:]
                    yield f"frame {at}, {new}", explorer | {"frames": moved}


def _figure_shift(metadata):
    return 2 * figure_tolerance(metadata) if is_sampled(metadata) else EXACT_FIGURE_SHIFT


def _figure_mutants(figure, metadata):
    yield "another picture", figure | {"sha256": "0" * 64}
    summary = json.loads(figure["summary"])
    for panel, axes in enumerate(summary["axes"]):
        for what, mutant in _panel_mutants(axes, _figure_shift(metadata)):
            panels = [*summary["axes"][:panel], mutant, *summary["axes"][panel + 1 :]]
            changed = json.dumps(summary | {"axes": panels})
            yield f"panel {panel + 1}: {what}", figure | {"summary": changed}


def _panel_mutants(axes, share):
    yield "title", axes | {"title": axes["title"] + "?"}
    if len(entries := axes["legend"]) > 2:
        yield "legend order", axes | {"legend": [entries[0], *entries[:0:-1]]}
    for look in axes["marks"]:
        marks = {f"{key} recoloured" if key == look else key: v for key, v in axes["marks"].items()}
        yield f"colour of {look}", axes | {"marks": marks}
    for axis in "xy":
        start, end = axes[axis]["limits"]
        shift = share * (end - start)
        yield f"{axis} label", axes | {axis: axes[axis] | {"label": axes[axis]["label"] + "?"}}
        limits = [start, end + 2 * LIMITS_FACTOR * shift]
        yield f"{axis} limit", axes | {axis: axes[axis] | {"limits": limits}}
        for look in axes["marks"]:
            mutant = deepcopy(axes)
            mean, sd, *heights = axes["marks"][look][axis]
            mutant["marks"][look][axis] = [mean + shift, sd, *(each + shift for each in heights)]
            yield f"{look} moved along {axis}", mutant
