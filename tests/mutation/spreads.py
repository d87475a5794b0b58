"""Find the posterior sd of each estimate in prose, so that its own tolerance is not the judge."""

import re
from copy import deepcopy

from nbcheck import prose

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
    """After a text's checks, add one for each that always passes, and whose tolerance is the sd."""
    probed = deepcopy(notebook)
    for cell in probed.cells:
        if cell.cell_type == "markdown":
            for check in prose.checks_in(cell.source):
                cell.source += f"\n\n0<!--= 0 ± {sd_expression(check)} -->"
    return probed


def split_probes(text, results):
    """Part a probed text's recorded results into those of its own checks, and an sd for each."""
    count = len(prose.checks_in(text))
    return results[:count], [sd for _, (sd,) in results[count:]] or [0] * count
