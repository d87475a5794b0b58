"""Time `regress` beside its peers, and print the tables of docs/benchmarks.md.

Run ``PYTHONPATH=tests python -m bench.regression``, or name some of: peers rows scaling limits.
"""

import os
import platform
import sys
import time
import tracemalloc
import warnings
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import bayeslib as bl
from bayeslib.regression import design


def cpu_seconds():
    """Count this process, and the finished processes that it started."""
    return time.process_time() + sum(os.times()[2:4])


def timed(call, repeats=1):
    """Return the medians of the wall time, the CPU time and the call's result."""
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), cpu_seconds()
        result = call()
        runs.append([time.perf_counter() - wall, cpu_seconds() - cpu, result])
    return np.median(runs, axis=0)


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def figure(value):
    return f"{float(f'{value:.3g}'):,.12g}" if isinstance(value, float) else str(value)


def print_table(title, header, rows):
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(figure, row))} |", flush=True)


def simulate(predictors, rows=None, groups=None, effects=2):
    """Return a formula and simulated data: either `rows` rows, or groups of 1 to 19 rows."""
    rng = np.random.default_rng(0)
    if groups:
        g = np.repeat(np.arange(groups), rng.integers(1, 20, groups))
        rows = len(g)
    names = [f"x{k}" for k in range(predictors)]
    X = rng.normal(size=(rows, predictors))
    data = pd.DataFrame(X, columns=names).assign(y=X.sum(axis=1) + rng.normal(size=rows))
    formula = f"y ~ {' + '.join(names)}"
    if groups:
        b = rng.normal(size=(groups, effects))[g]
        data = data.assign(g=g, y=data["y"] + b[:, 0] + (b[:, 1:] * X[:, : effects - 1]).sum(1) / 2)
        formula += f" + ({' + '.join(['1', *names[: effects - 1]])} | g)"
    return formula, data


def ours(formula, data):
    return bl.regress(formula, data, seed=1).summary()["ess_bulk"].min()


def peers():
    from . import regression_peers as peer

    def warm(call):
        call(draws=20)
        return timed(partial(call, draws=1000))

    bikes = "rides ~ temp_feel + weekend", bl.load_bikes()
    pigs = "weight ~ week + (1 + week | id)", bl.load_pigs()
    many = simulate(1, groups=1000)
    cases = {
        "Bikes": (bikes, partial(peer.pymc_plain, bikes[1])),
        "Pigs": (pigs, partial(peer.pymc_slopes, *(pigs[1][c] for c in ["weight", "week", "id"]))),
        "1,000 groups": (many, partial(peer.pymc_slopes, *(many[1][c] for c in ["y", "x0", "g"]))),
    }
    present = {"Bambi": find_spec("bambi"), "rstanarm": peer.has_rstanarm()}
    for name, found in present.items():
        if not found:
            print(f"Skipped {name}: it is not installed.")

    def rows():
        for case, (problem, in_pymc) in cases.items():
            ours(*problem)
            runs = {"bayeslib": timed(partial(ours, *problem), 9), "PyMC": warm(in_pymc)}
            if problem is not bikes:
                runs["PyMC, non-centred"] = warm(partial(in_pymc, centred=False))
            if present["Bambi"] and problem is not many:
                label = "Bambi, no correlation" if problem is pigs else "Bambi"
                runs[label] = warm(partial(peer.bambi, *problem))
            if present["rstanarm"] and problem is not many:
                runs["rstanarm"] = peer.rstanarm(*problem)
            best = runs["bayeslib"][2] / runs["bayeslib"][0]
            for tool, (wall, cpu, ess) in runs.items():
                lead = "" if tool == "bayeslib" else f"{figure(best / (ess / wall))}×"
                yield case, tool, wall, cpu, ess, ess / wall, lead

    header = ["Case", "Tool", "Seconds", "CPU seconds", "ESS", "ESS a second", "Our lead"]
    print_table("Beside the peers", header, rows())


def costs(call, repeats):
    """Return wall time, CPU time and memory. Tracing slows a call, so it gets a run of its own."""
    peak = peak_megabytes(call)
    return *timed(call, repeats)[:2], peak


def million_rows():
    formula, data = simulate(10, rows=1_000_000)
    calls = {
        "bayeslib": partial(ours, formula, data),
        "statsmodels, least squares": lambda: smf.ols(formula, data).fit().bse.min(),
    }
    rows = ((tool, *costs(call, 3)) for tool, call in calls.items())
    print_table("A million rows", ["Tool", "Seconds", "CPU seconds", "Peak MB"], rows)


def scaling():
    def predict(count, **size):
        formula, data = simulate(**size)
        fit, new = bl.regress(formula, data, seed=1), data.head(count)
        assert len(new) == count
        return lambda: fit.predict(new)["sd"].min()

    tasks = {
        "Fit, 10 predictors": (10**6, "rows", lambda n: partial(ours, *simulate(10, rows=n))),
        "Fit, correlated slopes": (1000, "groups", lambda n: partial(ours, *simulate(1, groups=n))),
        "Predict, 10 predictors": (10**4, "rows", lambda n: predict(n, predictors=10, rows=n)),
        "Predict, known groups": (10**4, "rows", lambda n: predict(n, predictors=1, groups=n // 9)),
    }

    def rows():
        for task, (size, unit, prepare) in tasks.items():
            usual, large = costs(prepare(size), 3), costs(prepare(10 * size), 1)
            growth = f"{large[0] / usual[0]:.1f}×, {large[2] / usual[2]:.1f}×"
            yield task, f"{size:,} {unit}", *usual, ""
            yield task, f"{10 * size:,} {unit}", *large, growth

    header = ["Task", "Size", "Seconds", "CPU seconds", "Peak MB", "Growth in time, memory"]
    print_table("At ten times the size", header, rows())


def limits():
    most, product = design.MAX_COEFFICIENTS, design.MAX_COEFFICIENTS_TIMES_GROUPS
    sizes = [(most, 0), (most, product // most), (product // design.MAX_GROUPS, design.MAX_GROUPS)]

    def problem(coefficients, groups):
        return simulate(coefficients - 1, 10_000, groups, design.MAX_GROUP_EFFECTS)

    def refusal(formula, data):
        try:
            bl.regress(formula, data)
        except ValueError as error:
            assert "limit" in str(error), error
            return 0
        raise AssertionError("A model past the limits was fitted.")

    def rows():
        for coefficients, groups in sizes:
            # These fits are too long to run twice, so they are timed while being traced.
            tracemalloc.start()
            wall, cpu, ess = timed(partial(ours, *problem(coefficients, groups)))
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            refused = timed(partial(refusal, *problem(coefficients + 1, groups)))[0]
            yield coefficients, f"{groups:,}", wall, cpu, peak, ess, refused

    header = ["Coefficients", "Groups", "Seconds", "CPU seconds", "Peak MB", "ESS"]
    print_table("At the limits", [*header, "Seconds to refuse one more coefficient"], rows())


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"
    warnings.filterwarnings("ignore", module="pymc|bambi|arviz|pytensor")
    packages = [name for name in ("numpy", "pymc", "bambi", "statsmodels") if find_spec(name)]
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()},")
    print(", ".join(f"{name} {version(name)}" for name in packages))
    parts = {"peers": peers, "rows": million_rows, "scaling": scaling, "limits": limits}
    for part in sys.argv[1:] or parts:
        parts[part]()
