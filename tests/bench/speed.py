"""Effective draws a second, beside PyMC, Bambi and rstanarm."""

from functools import partial
from importlib.util import find_spec
from itertools import count

import cases
import peers
from measure import figure, print_table, timed


def warm(call):
    call(draws=20)
    return timed(partial(call, draws=1000))


def peer_runs(case, tools):
    """Yield each peer that can fit the case, with its wall time, CPU time and ESS."""
    if case.priors:
        yield "PyMC", warm(partial(peers.pymc_lecture, case))
        return
    has_slopes, is_large = "(1 + " in case.formula, len(case.data) > 9000
    if "PyMC" in tools:
        by_hand = partial(peers.pymc_slopes if has_slopes else peers.pymc_intercepts, case)
        yield "PyMC", warm(by_hand)
        if "|" in case.formula:
            yield "PyMC", warm(partial(by_hand, centred=False))
    if "Bambi" in tools and not is_large:
        yield "Bambi", warm(partial(peers.bambi, case))
    if "rstanarm" in tools and not is_large and case.family != "student_t":
        for cores in [2] if "|" in case.formula else [1, 2]:
            yield "rstanarm", peers.rstanarm(case, cores)


def beside_peers(title, models, tools, repeats):
    absent = {"Bambi": not find_spec("bambi"), "rstanarm": not peers.has_rstanarm()}
    tools = [tool for tool in tools if not absent.get(tool)]

    def rows():
        for name, case in models.items():
            case.ess()
            seeds = count(1)
            wall, cpu, ess = timed(lambda: case.ess(next(seeds)), repeats)  # noqa: B023
            best = {}
            for tool, (their_wall, _, their_ess) in peer_runs(case, tools):
                best[tool] = max(best.get(tool, 0), their_ess / their_wall)
            lead = f"{figure(ess / wall / max(best.values()))}×" if best else ""
            yield name, wall, cpu, ess, ess / wall, *(best.get(tool, "") for tool in tools), lead

    header = ["Case", "Seconds", "CPU seconds", "ESS", "ESS a second", *tools, "Our lead"]
    print_table(title, header, rows())


def tuned():
    beside_peers("Beside the peers", cases.tuned(), ["PyMC", "Bambi", "rstanarm"], 9)


def untuned():
    beside_peers("Other models", cases.untuned(), ["PyMC", "Bambi", "rstanarm"], 3)


def served_by_pymc():
    beside_peers("Models that PyMC serves", cases.served_by_pymc(), ["Bambi"], 3)
