"""Find the posterior sd of each estimate in prose, so that its own tolerance is not the judge."""

import re
from copy import deepcopy

from nbcheck.prose import checks_in

# How an estimate is written, and what gives its sd: from draws, or from a row of a summary.
_SD_OF = {
    r"-?(.*draws.*)\.mean\(\)": r"\1.std()",
    r"-?(.+)\.quantile\([\d.]+\)": r"\1.std()",
    r'-?(\w+\.loc\["[^"]+"), \[?"(?:mean|2\.5%|97\.5%|eti95_lb)"[^\]]*\]+': r'\1, "sd"]',
    r'(\w+)\["mean"\](\.iloc\[\d+\])': r'\1["sd"]\2',
}


def sd_expression(check):
    """The expression for a sampled estimate's posterior sd, or "0" if it has none."""
    for estimate, sd in _SD_OF.items():
        if check.within and (match := re.fullmatch(estimate, check.code)):
            return match.expand(sd)
    return "0"


def with_probes(notebook):
    """After a text's checks, add one for each that asks the kernel for its sd."""
    probed = deepcopy(notebook)
    for cell in probed.cells:
        if cell.cell_type == "markdown":
            cell.source += "".join(f"<!--= {sd_expression(c)} -->" for c in checks_in(cell.source))
    return probed


def probed_sds(text, answers):
    """The posterior sd for each of a text's checks, from its probes' answers; 0 if unknown."""
    checks = checks_in(text)
    probes = [answers.get(len(checks) + position, {}) for position in range(len(checks))]
    return {check: probe.get("values", [0])[0] for check, probe in zip(checks, probes, strict=True)}
