"""Change what a notebook stores, one thing at a time, and ask the checks about a real new run."""

import json
import math
from copy import deepcopy

from nbcheck import prose
from nbcheck.figures import LIMITS_FACTOR, figure_tolerance
from nbcheck.outputs import compare_cell, contents, held_numbers
from nbcheck.readings import is_sampled

from .spreads import split_probes

EXACT_FIGURE_SHIFT = 0.01


def trials(notebook, run):
    """Yield (kind, description, caught) for every mutant of a notebook."""
    given = prose.given_numbers(notebook.cells)
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "code":
            for kind, what, mutant in _output_mutants(cell):
                caught = compare_cell(mutant, run["outputs"][str(index)])
                yield kind, f"cell {index + 1}: {what}", bool(caught)
        if recorded := run["prose"].get(str(index)):
            results, sds = split_probes(prose.prose_of(cell), recorded)
            for kind, what, text in _prose_mutants(prose.prose_of(cell), results, sds):
                yield kind, f"cell {index + 1}: {what}", bool(prose.judge(text, results, given))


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
                yield kind, what, replaced(metadata={"image/png": figure})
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


def _prose_mutants(text, results, sds):
    for check, (values, (within,)), sd in zip(prose.checks_in(text), results, sds, strict=True):
        kind = "sd" if sd else "declared" if within else "exact"
        shift = _shift(within, sd)
        for number in check.literals(values):
            for new in _both_ways(number, shift * prose.scale_of(number, text)):
                yield f"prose: {kind}", f"{number.text} to {new:g}", _rewritten(text, number, new)


def _figure_mutants(figure, metadata):
    yield "another picture", figure | {"sha256": "0" * 64}
    share = 2 * figure_tolerance(metadata) if is_sampled(metadata) else EXACT_FIGURE_SHIFT
    summary = json.loads(figure["summary"])
    for panel, axes in enumerate(summary["axes"]):
        for what, mutant in _panel_mutants(axes, share):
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
