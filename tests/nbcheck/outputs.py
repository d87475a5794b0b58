"""Compare a cell's stored outputs with fresh ones. Nothing here needs a kernel."""

import json
import math
import re
from copy import deepcopy

from nbformat import from_dict
from nbval.plugin import coalesce_streams

from .explorers import compare_frames, readout_text
from .figures import compare_figure
from .numerals import wording
from .readings import (
    DIAGNOSTIC_FACTOR,
    Rule,
    is_sampled,
    read_html,
    read_text,
    rule_for,
    visible_text,
)

ROUNDING_NOISE = 1e-8
_HIDDEN = re.compile(r"(?:^|\s)\.\.\.(?:,?\s|$)")
_SHOWN_TYPES = {"text/plain", "text/html", "text/markdown", "text/latex", "image/png"}


def compare_cell(cell, fresh_outputs):
    """Return every way in which a stored code cell disagrees with a new run, as sentences."""
    if cell["execution_count"] is None and cell["source"].strip():
        return ["the cell was saved without being run"]
    stored, fresh = contents(cell["outputs"]), contents(fresh_outputs)
    if [sorted(each) for each in stored] != [sorted(each) for each in fresh]:
        return [f"the outputs are of other kinds: stored {_outline(stored)}, new {_outline(fresh)}"]
    metadata, problems = cell["metadata"], []
    for old, new in zip(stored, fresh, strict=True):
        if "image/png" in old:
            problems += compare_figure(old, new, metadata)
        if "explorer" in old:
            problems += compare_frames(old["explorer"], new["explorer"], metadata)
        problems += _compare_text(old, new, metadata)
    return problems + _idle_tolerances(stored, metadata)


def contents(outputs):
    """Each output as a mapping from its type to what it holds."""
    found = []
    for output in coalesce_streams([from_dict(deepcopy(each)) for each in outputs]):
        if output.output_type == "stream":
            found.append({output.name: output.text})
        elif output.output_type == "error":
            found.append({"error": f"{output.ename}: {output.evalue}"})
        else:
            found.append(dict(output.data))
            if "image/png" in output.data:
                found[-1]["figure"] = output.metadata.get("image/png", {})
            if "explorer" in output.metadata:
                found[-1]["explorer"] = json.loads(output.metadata["explorer"])
                found[-1]["readout"] = readout_text(found[-1]["explorer"])
    # Whether a warning arrives before or after printed text is a matter of timing.
    return sorted(found, key=lambda content: "stderr" not in content)


def held_numbers(content, metadata):
    """For each type of text in an output, its numbers and the rule that holds each."""
    held = {}
    for kind, text in content.items():
        if kind not in ("image/png", "figure") and isinstance(text, str):
            readings = read_html(text) if kind == "text/html" else read_text(text)
            rules_from = {} if "image/png" in content and kind != "readout" else metadata
            held[kind] = [(reading, rule_for(reading, rules_from)) for reading in readings]
    # A table's plain twin shows the same numbers, but only the HTML says which cell each is in.
    if "text/html" in held and len(held["text/html"]) == len(held.get("text/plain", [])):
        twins = zip(held["text/plain"], held["text/html"], strict=True)
        held["text/plain"] = [(reading, rule) for (reading, _), (_, rule) in twins]
    return held


def _compare_text(old, new, metadata):
    unknown = set(old) - _SHOWN_TYPES - {"figure", "explorer", "readout", "stdout", "stderr"}
    if unknown:
        return [f"an output of type {', '.join(sorted(unknown))} can't be checked"]
    fresh_numbers = held_numbers(new, metadata)
    # HTML first: it names the row and column, and its plain twin would only repeat the news.
    for kind, held in sorted(held_numbers(old, metadata).items()):
        before, after = (
            visible_text(each[kind]) if kind == "text/html" else each[kind] for each in (old, new)
        )
        if _HIDDEN.search(before):
            return ["the output hides rows or columns behind '...'; show fewer, or all"]
        if wording(before) != wording(after):
            return [f"the text differs:\n  stored: {_brief(before)}\n  new:    {_brief(after)}"]
        problems = [
            f"{reading.place}: stored {reading.numeral.text}, new {other.numeral.text} ({reason})"
            for (reading, rule), (other, _) in zip(held, fresh_numbers[kind], strict=True)
            if (reason := _disagreement(reading.numeral, other.numeral, rule))
        ]
        if problems:
            return problems
    return []


def _disagreement(old, new, rule: Rule):
    if rule.kind == "bounds":
        low, high = rule.bounds
        if not (low <= old.value <= high and low <= new.value <= high):
            return f"must lie between {low} and {high}"
        smaller, larger = sorted([old.value, new.value])
        far = larger > DIAGNOSTIC_FACTOR * smaller
        return f"must agree within a factor of {DIAGNOSTIC_FACTOR}" if far else None
    if rule.kind == "exact":
        # A change of one in the last digit is never noise, unless a float's every digit is shown.
        noise = ROUNDING_NOISE if len(old.decimal.as_tuple().digits) > 10 else 0
        same = old.decimal == new.decimal or (
            noise and math.isclose(old.value, new.value, rel_tol=noise)
        )
        return None if same else "must be exact"
    far = abs(old.value - new.value) > rule.tolerance * (1 + ROUNDING_NOISE)
    return f"must agree within {rule.tolerance:.3g}" if far else None


def _idle_tolerances(stored, metadata):
    """A tolerance that holds nothing is a slip: the author believes that it does."""
    declared = metadata.get("tolerance", {})
    if not is_sampled(metadata):
        has_any = declared or "figure_tolerance" in metadata
        return ["the cell declares a tolerance but is not tagged 'sampled'"] if has_any else []
    readings = [
        reading
        for content in stored
        for held in held_numbers(content, metadata).values()
        for reading, _ in held
    ]
    return [
        f"the tolerance for {key!r} matches no row, column or line"
        for key in (declared if isinstance(declared, dict) else [])
        if not any(reading.answers_to(key) for reading in readings)
    ]


def _outline(found):
    return [
        {
            kind: _brief(each[kind], 200)
            for kind in ("text/plain", "stdout", "stderr")
            if kind in each
        }
        for each in found
    ]


def _brief(text, most=1500):
    return " ".join(text.split())[:most]
