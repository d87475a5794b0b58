"""Random formulas on random, untidy tables, held to oracles that share no encoding with us.

The oracles see a clean table and a formula in patsy's spelling. `regress` sees the same data under
awkward names, in any dtype, shuffled, and among rows with blanks. For a long run:

    python tests/unit/regression/differential.py 2000
"""

import keyword
import sys
import warnings
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import patsy
import statsmodels.api as sm
from scipy import linalg, special

import bayeslib as bl
from bayeslib.regression.design import build_design

NAMES = [
    *("Treatment", "Sum", "C", "I", "center", "scale", "np", "log", "offset", "float", "df"),
    *("yield", "class", "in", "lambda", "None", "f0", "f1", "_0", "_1", "x", "beta", "term"),
    *("air (°)", "air (%)", "m²", "m2", "µg", "mother's age", "price$", "$x$", "a.b", "a:b"),
    *("a|b", "a ~ b", "x-z", "2020", "1st", 'say "a"', "{b}", "a\\b", "größe", "体重", "a[T.b]"),
]
LABELS = [
    ["a", "b", "c"],
    ["1st", "2nd", "3rd"],
    ["10mg", "20mg", "placebo"],
    ["Total", "average", "Max"],
    ["a:b", "[T.x]", "it's {0}"],
]
# Each predictor's forms, as (ours, patsy's). A formula takes one form of a predictor at most.
FORMS = {
    "x": [
        *[(form, form) for form in ("{x}", "{x}", "center({x})", "np.log({x})", "I({x}**2)")],
        ("scale({x})", "standardize({x}, ddof=1)"),
        ("poly({x}, 2)", "I(orthogonal({x}, 2))"),
        ("bs({x}, df=4)", "bs({x}, df=4)"),
        ("I({x} > 3)", "C({x} > 3)"),
    ],
    "z": [
        *[(form, form) for form in ("{z}", "{z}", "np.abs({z})", "I(1 / (4 + {z}))")],
        ("scale({z})", "standardize({z}, ddof=1)"),
        ("I(({z} > -0.5) + ({z} > 0.5))", "I(np.digitize({z}, [-0.5, 0.5]))"),
    ],
    "n": [("{n}", "{n}"), ("C({n})", "C({n})"), ("I({n}**2)", "I({n}**2)")],
    "g": [("{g}", "{g}"), ("C({g})", "{g}"), ("C({g}, Sum)", "{g}"), ("C({g}, contr.poly)", "{g}")],
    "o": [
        ("{o}", "{o}"),
        ("C({o}, 'mid')", "{o}"),
        ("I({o} > 'low')", "C({o} != 'low')"),
        ("I({o}.cat.codes)", "I(1 * ({o} == 'mid') + 2 * ({o} == 'high'))"),
    ],
    "f": [
        ("{f}", "C({f})"),
        ("{f}", "C({f})"),
        ("I(~{f})", "C({f})"),
        ("I(2 * {f} - 1)", "I(np.where({f}, 1, -1))"),
    ],
}
# Grouping terms, and the same as fixed effects: {(columns of the group): its slope, if any}.
GROUPS = {
    "(1 | {a})": {"a": "1"},
    "(1 | {a}:{b})": {"ab": "1"},
    "(1 | {a}) + (1 | {b})": {"a": "1", "b": "1"},
    "(1 | {a}/{b})": {"a": "1", "ab": "1"},
    "({w} | {a})": {"a": "1 + w"},
    "({w} || {a})": {"a": "1 + w"},
    "(0 + {w} | {b})": {"b": "0 + w"},
    "(1 + {w} | {a}) + (1 | {b})": {"a": "1 + w", "b": "1"},
}
FAMILIES = ["normal"] * 5 + ["student_t", "bernoulli", "binomial", "poisson", "negative_binomial"]
NUMBERS = [float, "Float64", object, "float32", "decimal"]
WHOLE = [int, "int16", "uint8", "Int64", float, object]
TEXT = [str, "string", object, "category"]
DTYPES = {"x": NUMBERS, "z": NUMBERS, "w": NUMBERS, "e": NUMBERS, "n": WHOLE, "t": WHOLE}
DTYPES |= {"g": TEXT, "b": TEXT, "a": [*WHOLE, "category"], "y": [float, "Float64", object]}
DTYPES |= {"f": [bool, "boolean", object, "category"]}
ALPHA = 20


@dataclass
class Case:
    """`table` has the rows of `clean` at the positions `kept`, and `names` gives its columns'."""

    formula: str
    family: str
    table: pd.DataFrame
    names: dict
    kept: np.ndarray
    clean: pd.DataFrame
    X: np.ndarray
    groups: dict
    dummies: np.ndarray
    offset: np.ndarray

    @property
    def trials(self):
        return self.names["t"] if self.family == "binomial" else None


def orthogonal(x, degree):
    return np.linalg.qr(np.vander(x, degree + 1, increasing=True))[0][:, 1:]


def pick(rng, options):
    return options[rng.integers(len(options))]


def draw_case(seed):
    """Draw a formula, data in which each of its terms matters, and an untidy copy of the data."""
    rng = np.random.default_rng(seed)
    family, rows = pick(rng, FAMILIES), 480

    def balanced(values):
        return rng.permutation(np.resize(values, rows))

    # Multiples of 1/64 are the same numbers in every dtype.
    clean = pd.DataFrame(
        {
            **{
                c: (rng.integers(*ends, rows) + 0.5) / 64
                for c, ends in [
                    ("x", (64, 320)),
                    ("z", (-96, 96)),
                    ("w", (-64, 128)),
                    ("e", (32, 128)),
                ]
            },
            "n": balanced([20, 100, 200]),
            "t": rng.integers(20, 60, rows),
            "g": balanced(pick(rng, LABELS)).astype(object),
            "o": balanced(["low", "mid", "high"]).astype(object),
            "f": balanced([True, False]),
            "a": np.resize(np.arange(6) * 10, rows),
            "b": np.resize(list("pqrst"), rows).astype(object),
        }
    )

    forms = [pick(rng, FORMS[column]) for column in rng.permutation(list(FORMS))[: rng.integers(4)]]
    shapes = [["1"], ["{0}"], ["{0} + {1}", "{0} * {1}", "{0}:{1}", "{0} + {1}:{0}"]]
    shapes += [
        ["{0} + {1} + {2}", "{0} * {1} + {2}", "{0} + {1}:{2}", "({0} + {1} + {2})**2 - {1}:{2}"]
    ]
    shape = ("0 + " if forms and rng.random() < 0.25 else "") + pick(rng, shapes[len(forms)])
    ours, theirs = (shape.format(*(form[side] for form in forms)) for side in (0, 1))
    theirs = theirs.format(**{column: column for column in clean})
    groups = {}
    if rng.random() < 0.4 and family not in ("student_t", "bernoulli"):
        term = pick(rng, list(GROUPS))
        ours, groups = f"{ours} + {term}", GROUPS[term]
        if "{w}" in term and rng.random() < 0.8:
            twin = pick(rng, ["{w}", "center({w})", "I(3 * {w})"])
            ours, theirs = f"{ours} + {twin}", f"{theirs} + {twin.format(w='w')}"
    offset = np.zeros(rows)
    if rng.random() < 0.3:
        ours, offset = f"{ours} + offset(np.log({{e}}))", np.log(clean.e.to_numpy())

    X = np.asarray(patsy.dmatrix(theirs, clean))
    blocks = [np.empty((rows, 0))]
    for by, effects in groups.items():
        member = pd.get_dummies(clean.groupby(list(by)).ngroup()).to_numpy(float)
        blocks += [member * z[:, None] for z in np.asarray(patsy.dmatrix(effects, clean)).T]
    dummies = np.hstack(blocks)
    signal = linalg.orth(X) @ rng.normal(size=X.shape[1]) * (rows / X.shape[1]) ** 0.5
    eta = offset + np.clip(0.4 * signal, -9, 9) + dummies @ rng.normal(0, 0.4, dummies.shape[1])
    if family in ("poisson", "negative_binomial") and not shape.startswith("0"):
        eta += 3
    clean["y"] = _respond(rng, family, eta, clean.t)

    names = dict(zip(clean, rng.permutation(NAMES).tolist(), strict=False))
    table, kept = _untidy(rng, clean, ours)
    formula = f"{{y}} ~ {ours}".format(**{c: _spell(rng, name) for c, name in names.items()})
    table = table.rename(columns=names)
    return Case(formula, family, table, names, kept, clean, X, groups, dummies, offset)


def _respond(rng, family, eta, trials):
    match family:
        case "normal":
            return rng.normal(eta, 0.02)
        case "student_t":
            return eta + 0.02 * rng.standard_t(30, len(eta))
        case "bernoulli":
            return rng.binomial(1, special.expit(eta))
        case "binomial":
            return rng.binomial(trials, special.expit(eta))
        case "poisson":
            return rng.poisson(np.exp(eta))
    return rng.negative_binomial(ALPHA, ALPHA / (ALPHA + np.exp(eta)))


def _spell(rng, name):
    """Write a name in backticks or, where that is possible, perhaps without."""
    bare = name.isidentifier() and not keyword.iskeyword(name)
    bare = bare or name in ("m²", "price$", "a.b", "yield", "class", "lambda", "1st")
    return name if bare and rng.random() < 0.7 else f"`{name}`"


def _untidy(rng, clean, terms):
    """Return a table with other dtypes, extra rows with a blank, and another order and index."""
    table = pd.concat([clean, clean[: pick(rng, [0, 0, 5])]], ignore_index=True)
    table["o"] = pd.Categorical(table.o, ["low", "mid", "high", "unused"], ordered=True)
    for column, dtypes in DTYPES.items():
        dtype = pick(rng, dtypes)
        table[column] = (
            table[column].map(Decimal) if dtype == "decimal" else table[column].astype(dtype)
        )
    used = [column for column in clean if f"{{{column}}}" in terms or column == "y"]
    for row in range(len(clean), len(table)):
        column = pick(rng, used)
        values = table[column].astype(object) if table[column].dtype == bool else table[column]
        blank = pick(rng, [None, np.nan, pd.NA, " "]) if values.dtype == object else None
        table[column] = values.mask(table.index == row, blank)
    order = rng.permutation(len(table))
    index = pick(rng, [order, order % 7, [f"row {i}" for i in order], np.arange(len(order))])
    table = table.iloc[order, rng.permutation(table.shape[1])].set_axis(index)
    return table, np.argsort(order)[: len(clean)]


def check_design(case):
    """Hold the arrays to patsy's exactly, for any structure, whichever engine would serve it."""
    design = build_design(case.formula, case.table, case.trials)
    assert design.positions.tolist() == sorted(case.kept)
    rows = design.rows.take(np.searchsorted(design.positions, case.kept))
    ours = [rows.X]
    for grouping, Z, codes in zip(design.groupings, rows.Z, rows.codes, strict=True):
        ours += [np.eye(len(grouping.labels))[codes] * z[:, None] for z in Z.T]
    assert rows.X.shape == case.X.shape
    for matrix, expected in [
        (rows.X, case.X),
        (np.hstack(ours), np.hstack([case.X, case.dummies])),
    ]:
        fitted = [m @ np.linalg.lstsq(m, case.clean.y)[0] for m in (matrix, expected)]
        np.testing.assert_allclose(*fitted, atol=1e-6)
    np.testing.assert_allclose(rows.offset, case.offset)
    alone = design.encode(case.table.iloc[case.kept[:1]])
    np.testing.assert_allclose(alone.X, rows.X[:1], atol=1e-10)
    assert [codes[0] for codes in alone.codes] == [codes[0] for codes in rows.codes]


def served_by_numpy(case):
    return case.family == "normal" or list(case.groups.values()) in ([], ["1"])


def check_fit(case, seed):
    """Hold the predictions of `regress` to statsmodels', to each other, and to group effects."""
    options = {"family": case.family, "trials": case.trials, "sampler": "numpy"}
    fit = bl.regress(case.formula, case.table, draws=150, chains=2, seed=seed, **options)
    new = case.table.iloc[case.kept[:60]]
    predicted = fit.predict(new, kind="mean")

    # The groups are large, so that pooling moves them by less than their uncertainty.
    y, trials = case.clean.y.to_numpy(float), case.clean.t.to_numpy()
    family = {
        "bernoulli": sm.families.Binomial(),
        "binomial": sm.families.Binomial(),
        "poisson": sm.families.Poisson(),
        "negative_binomial": sm.families.NegativeBinomial(alpha=1 / ALPHA),
    }.get(case.family, sm.families.Gaussian())
    counts = trials if case.trials else np.ones(len(y))
    basis = linalg.orth(np.hstack([case.X, case.dummies]), 1e-10)
    oracle = sm.GLM(y / counts, basis, family, offset=case.offset, var_weights=counts).fit()
    errors = (predicted["mean"] - (counts * oracle.mu)[:60]) / (predicted["sd"] + 1e-9)
    pooled = bool(case.groups) and case.family != "normal"
    assert np.sqrt(np.mean(errors**2)) < (1 if pooled else 0.5), errors.abs().max()

    for some in ([0], [7, 3, 7]):
        alone = fit.predict(new.iloc[some], kind="mean")
        np.testing.assert_allclose(
            alone["mean"], predicted["mean"].iloc[some], rtol=1e-8, atol=1e-9
        )
    if case.groups:
        _check_group_effects(case, fit, new, family.link, counts[:60])


def _check_group_effects(case, fit, new, link, counts):
    """Rebuild the groups' predictions from the average group's and their deviations."""
    clean = case.clean[: len(new)]

    def linear(rows, **options):
        return link(fit.predict_draws(rows, kind="mean", **options) / counts).mean(axis=0)

    def add_up(by, deviations):
        group = ":".join(case.names[column] for column in by)
        effects = fit.group_effects(group=group, deviations=deviations)["mean"]
        labels = clean[by] if len(by) == 1 else clean.a.astype(str) + ":" + clean.b
        own = effects.unstack().loc[labels]
        intercept = own["Intercept"].to_numpy() if "Intercept" in own else 0
        return intercept, own[case.names["w"]].to_numpy() if case.names["w"] in own else 0

    expected = linear(new, population=True)
    for by in case.groups:
        intercept, slope = add_up(by, deviations=True)
        expected += intercept + slope * clean.w.to_numpy()
    np.testing.assert_allclose(linear(new), expected, atol=0.02)

    # A group's own slope is the change in its predictions, however the fixed part spells w.
    for by in (by for by, effects in case.groups.items() if "w" in effects):
        if not case.formula.partition("~ ")[2].startswith("0 +"):
            moved = new.assign(**{case.names["w"]: clean.w.to_numpy() + 1})
            np.testing.assert_allclose(linear(moved) - linear(new), add_up(by, False)[1], atol=0.02)


def check(seed):
    """Draw and check one case, and say which it was if it fails."""
    case = draw_case(seed)
    try:
        with warnings.catch_warnings():
            # Rows with blanks are dropped, and short chains have few effective draws.
            warnings.simplefilter("ignore", UserWarning)
            check_design(case)
            if served_by_numpy(case):
                check_fit(case, seed)
    except Exception as error:
        error.add_note(f"Case {seed}, {case.family}: {case.formula}")
        raise


if __name__ == "__main__":
    for seed in range(int(sys.argv[1])):
        check(seed)
