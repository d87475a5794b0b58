"""How time and memory grow with the size of the data, and what they are at the limits."""

import tracemalloc
from dataclasses import replace
from functools import partial

import statsmodels.formula.api as smf
from cases import simulate, tuned
from measure import costs, print_table, timed

import bayeslib as bl
from bayeslib.regression.design import build, factors
from bayeslib.regression.design.labels import MAX_GROUPS


def million_rows():
    case = simulate(10, rows=1_000_000)
    calls = {
        "bayeslib": case.ess,
        "statsmodels, least squares": lambda: smf.ols(case.formula, case.data).fit().bse.min(),
    }
    rows = ((tool, *costs(call, 3)) for tool, call in calls.items())
    print_table("A million rows", ["Tool", "Seconds", "CPU seconds", "Peak MB"], rows)


def scaling():
    def predict(count, **size):
        case = simulate(**size)
        fit, new = case.fit(), case.data.head(count)
        assert len(new) == count
        return lambda: fit.predict(new)["sd"].min()

    logistic, counts = {"family": "bernoulli"}, {"family": "negative_binomial"}
    tasks = {
        "Fit, Normal": (10**6, "rows", lambda n: simulate(10, rows=n).ess),
        "Fit, logistic": (10**4, "rows", lambda n: simulate(10, rows=n, **logistic).ess),
        "Fit, correlated slopes": (1000, "groups", lambda n: simulate(1, groups=n).ess),
        "Fit, logistic, intercepts": (
            300,
            "groups",
            lambda n: simulate(1, groups=n, effects=1, **logistic).ess,
        ),
        "Predict, Normal": (10**4, "rows", lambda n: predict(n, predictors=10, rows=n)),
        "Predict, logistic": (
            10**4,
            "rows",
            lambda n: predict(n, predictors=10, rows=n, **logistic),
        ),
        "Predict, counts": (1000, "rows", lambda n: predict(n, predictors=10, rows=n, **counts)),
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


def questions():
    cases = {
        "Bikes": tuned()["Bikes"],
        "Wells": tuned()["Wells"],
        "Normal, 100,000 rows": simulate(5, rows=100_000),
        "Logistic, 100,000 rows": simulate(5, rows=100_000, family="bernoulli"),
        "Logistic, 2,000 groups": simulate(5, groups=2000, effects=1, family="bernoulli"),
    }
    calls = {
        "test": lambda fit: fit.test(f"{fit.predictors[0]} > 0"),
        "effects": lambda fit: fit.effects(),
        "check": lambda fit: fit.check(),
        "report": lambda fit: fit.report(),
        "compare": lambda fit: bl.compare({"one": fit, "other": fit}),
    }

    def rows():
        for name, case in cases.items():
            fit = case.fit()
            # Each call gets a copy, which has not kept the results of any other.
            measured = [costs(lambda: call(replace(fit)), 1) for call in calls.values()]  # noqa: B023
            yield name, *(each[0] for each in measured), max(each[2] for each in measured)

    print_table("Questions", ["Fit", *calls, "Peak MB"], rows())


def limits():
    most, product = factors.MAX_COEFFICIENTS, build.MAX_COEFFICIENTS_TIMES_GROUPS
    sizes = [(most, 0), (most, product // most), (product // MAX_GROUPS, MAX_GROUPS)]

    def problem(coefficients, groups):
        return simulate(coefficients - 1, 10_000, groups, 3)

    def refusal(case):
        try:
            case.fit()
        except ValueError as error:
            assert "limit" in str(error), error
            return 0
        raise AssertionError("A model past the limits was fitted.")

    def rows():
        for coefficients, groups in sizes:
            # These fits are too long to run twice, so they are timed while being traced.
            tracemalloc.start()
            wall, cpu, ess = timed(problem(coefficients, groups).ess)
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            refused = timed(partial(refusal, problem(coefficients + 1, groups)))[0]
            yield coefficients, f"{groups:,}", wall, cpu, peak, ess, refused

    header = ["Coefficients", "Groups", "Seconds", "CPU seconds", "Peak MB", "ESS"]
    print_table("At the limits", [*header, "Seconds to refuse one more coefficient"], rows())
