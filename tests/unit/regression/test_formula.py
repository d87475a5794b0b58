"""A formula gives the terms that it suggests, or an error with the right spelling."""

import re

import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayeslib.regression.design import build_design


def make_table():
    rng = np.random.default_rng(1)
    names = ["y", "z", "body mass", "x-z", "a.b", "a|b", "center", "in"]
    table = pd.DataFrame(rng.normal(size=(60, len(names))), columns=names)
    labels = {"g": list("abcd") * 15, "h": list("uvw") * 20, "k": list("pq") * 30}
    return table.assign(x=rng.uniform(1, 5, 60), id=np.arange(60) // 6, **labels)


TABLE = make_table()


@pytest.mark.parametrize(
    ("formula", "fixed", "varying"),
    [
        ("y ~ 1", ["Intercept"], None),
        ("y~-1+x", ["x"], None),
        ("y ~ x * z - x:z", ["Intercept", "x", "z"], None),
        ("y ~ (x + z)**2", ["Intercept", "x", "z", "x:z"], None),
        ("y ~ 0 + g", ["g[a]", "g[b]", "g[c]", "g[d]"], None),
        ("y ~ `body mass` + `x-z` + a.b", ["Intercept", "body mass", "x-z", "a.b"], None),
        ("y ~ `a|b` + `in` + center", ["Intercept", "a|b", "in", "center"], None),
        ("y ~ scale(`body mass`)", ["Intercept", "scale(`body mass`)"], None),
        ("y ~ I((x > 4) | (z > 0))", ["Intercept", "I((x > 4) | (z > 0))"], None),
        ("y ~ center + center(x)", ["Intercept", "center", "center(x)"], None),
        ("y ~ np.exp(a.b) + a.b.abs()", ["Intercept", "np.exp(a.b)", "a.b.abs()"], None),
        ("y ~ I(g == ') | _0 ~ `')", ["Intercept", "I(g == ') | _0 ~ `')"], None),
        ("y ~ x\n  + I(z /\n 1e-3) + -1", ["x", "I(z / 0.001)"], None),
        ("y ~ x:z + z:x + x + offset(z)", ["Intercept", "x", "x:z"], None),
        (
            "y ~ (x + z)^2:I(x > 2)",
            [
                "Intercept",
                "x:I(x > 2)[False]",
                "x:I(x > 2)[True]",
                "z:I(x > 2)[False]",
                "z:I(x > 2)[True]",
                "x:z:I(x > 2)[False]",
                "x:z:I(x > 2)[True]",
            ],
            None,
        ),
        ("y ~ (1 | id)", ["Intercept"], ["Intercept"]),
        ("y ~ (x|id) + x", ["Intercept", "x"], ["Intercept", "x"]),
        ("y ~ z + (0 + x | id) - 1 + x", ["z", "x"], ["x"]),
        ("y ~ (1 + x + I(x**2) | id)", ["Intercept"], ["Intercept", "x", "I(x ** 2)"]),
    ],
)
def test_terms(formula, fixed, varying):
    design = build_design(formula, TABLE)
    assert list(design.names) == fixed
    assert design.has_intercept == ("Intercept" in fixed)
    assert [list(grouping.names) for grouping in design.groupings] == ([varying] if varying else [])


FACTORS = ["x", "z", "g", "h", "C(id > 4)", "C(k, contr.sum)", "poly(x, 2)", "bs(z, df=3)"]
PRODUCTS = st.tuples(
    st.sampled_from(":*"), st.lists(st.sampled_from(FACTORS), min_size=1, max_size=3, unique=True)
)


@given(st.sampled_from("01"), st.lists(PRODUCTS, min_size=1, max_size=3))
def test_names_and_columns_are_those_of_formulaic(intercept, products):
    terms = " + ".join([intercept, *(sign.join(factors) for sign, factors in products)])
    design, expected = build_design(f"y ~ {terms}", TABLE), formulaic.model_matrix(terms, TABLE)
    assert design.names == tuple(expected.columns)
    np.testing.assert_allclose(design.rows.X, expected, atol=1e-12)
    assert list(design.terms.values()) == list(expected.model_spec.term_indices.values())


@pytest.mark.parametrize(
    "contrasts",
    [
        "Treatment('c')",
        "Treatment(reference='b')",
        "Sum",
        "Helmert",
        "Poly()",
        "Diff",
        "contr.SAS",
        "levels=['d', 'c', 'b', 'a']",
        "contrasts={'ab': [1, -1, 0, 0]}",
    ],
)
def test_contrasts_are_those_of_formulaic(contrasts):
    design = build_design(f"y ~ C(g, {contrasts})", TABLE)
    expected = formulaic.model_matrix(f"C(g, {contrasts})", TABLE)
    assert design.names == tuple(expected.columns)
    np.testing.assert_allclose(design.rows.X, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("terms", "groupings"),
    [
        ("(1 | id) + (x || g)", [("id", 10, True), ("g", 4, False)]),
        ("(1 | g:h)", [("g:h", 12, True)]),
        ("(x | g/h/id)", [("g", 4, True), ("g:h", 12, True), ("g:h:id", 60, True)]),
        ("((x + z)**2 - x:z | id)", [("id", 10, True)]),
    ],
)
def test_grouping_terms(terms, groupings):
    design = build_design(f"y ~ {terms}", TABLE)
    assert [(g.name, len(g.labels), g.correlated) for g in design.groupings] == groupings


def test_a_dot_stands_for_the_other_columns_but_not_the_group():
    table = TABLE[["y", "x", "z", "id"]]
    assert build_design("y ~ . + (1 | id)", table).names == ("Intercept", "x", "z")
    assert build_design("np.exp(y) ~ . - id - z", table).names == ("Intercept", "x")
    assert build_design("y ~ . + offset(z)", table, trials="id").names == ("Intercept", "x")


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("I(x**2)", TABLE.x**2),
        ("{x**2}", TABLE.x**2),
        ("np.log(x)", np.log(TABLE.x)),
        ("sqrt(x)", TABLE.x**0.5),
        ("exp10(x)", 10**TABLE.x),
        ("I(`x-z` / x)", TABLE["x-z"] / TABLE.x),
        ("I(g == 'a')", TABLE.g == "a"),
        ("I(k.map({'p': 3, 'q': 5}))", [3, 5] * 30),
        ("I(-(x > 2) - (z > 0))", np.where(TABLE.x > 2, -1, 0) - np.where(TABLE.z > 0, 1, 0)),
        ("np.add(x > 2, z > 0)", np.where(TABLE.x > 2, 1, 0) + np.where(TABLE.z > 0, 1, 0)),
        ("np.exp(x > 2)", np.where(TABLE.x > 2, np.e, 1)),
        ("I(~np.logical_or(x > 2, z > 0))", (TABLE.x <= 2) & (TABLE.z <= 0)),
        ("np.where(g.isin(['a', 'b']), x, 0)", TABLE.x * ([1, 1, 0, 0] * 15)),
    ],
)
def test_arithmetic_on_either_side(term, expected):
    np.testing.assert_allclose(build_design(f"y ~ {term}", TABLE).rows.X[:, 1], expected)
    np.testing.assert_allclose(build_design(f"{term} ~ z", TABLE).y, expected)


def test_small_integers_do_not_wrap_round():
    table = TABLE.assign(x=np.arange(60, dtype=np.int8))
    assert build_design("y ~ I(x**2)", table).rows.X[-1, 1] == 59**2


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + x**2", "I(x**2)"),
        ("y ~ x + x^2", "I(x**2)"),
        ("y ~ I(x^2)", "I(x ** 2)"),
        ("y ~ (x + 1)**2", "I((x+1)**2)"),
        ("y ~ np.log(x)^2", "I(np.log(x)**2)"),
        ("y ~ x * x", "I(x**2)"),
        ("y ~ x + (x^2 | id)", "I(x**2)"),
        ("y ~ 2 * x", "I(2 * x)"),
        ("y ~ x / z", "I(a / b)"),
        ("y ~ x - z", "I(a - b)"),
        ("y - x ~ z", "I(a - b)"),
        ("y ~ x-z", "`x-z`"),
        ("y ~ body mass", "`body mass`"),
        ("body mass ~ x", "`body mass`"),
        ("y ~ np.exp(body mass)", "`body mass`"),
        ("y ~ factor(g)", "C() for categories"),
        ("y ~ C(g, levels=['a', 'b'])", "'c', 'd'"),
        ("y ~ C(g, 'e')", "levels are 'a', 'b', 'c', 'd'"),
        ("y ~ x %in% g", "a + a:b"),
        ("y ~ (x - 1)", "I(x - 1)"),
        ("y ~ (0 + x):g", "start with 0 +"),
        ("y ~ I(x > 2 & z > 0)", "each comparison in brackets"),
        ("y ~ I((z > 0) | x > 2)", "each comparison in brackets"),
        ("y ~ I(x > 2 and z > 0)", "write &, | and ~"),
        ("y ~ np.log(x, z)", "more than its 1 inputs"),
        ("y ~ I(2 * g)", "Cannot compute"),
        ("y ~ x + 2", "arithmetic inside I()"),
        ("y ~ (x + z)**0.5", "order of an interaction"),
        ("y ~ x:offset(z)", "term of its own"),
        ("y ~ x - offset(z)", "I(a - b)"),
        ("y ~ (offset(z) | id)", "term of its own"),
        ("y ~ offset(g)", "'offset(g)' holds text"),
        ("y ~ (1 | g + h)", "(1 | a) + (1 | b)"),
        ("y ~ (1 | C(id))", "Columns must follow the |"),
        ("y ~ x - (1 | id)", "brackets of its own"),
        ("cbind(x, z) ~ g", "trials="),
        ("y ~ np.log(g)", "Cannot compute np.log(g)"),
        ("y ~ I(3)", "one value for each row"),
        ("y ~ 0", "no fixed terms"),
        ("y ~ x +", "Cannot read the formula"),
        ("y ~ x | id", "(1 + x | id)"),
        ("y ~ x * (1 | id)", "brackets of its own"),
        ("y ~ x + (0 | id)", "(1 | id)"),
        *[(text, "response ~ terms") for text in ("", "x", "~ x", "y ~", "y = x", "y ~ x ~ z")],
    ],
)
def test_misleading_spellings_are_refused(formula, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        build_design(formula, TABLE)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ (1 | g/h/id) + (1 | h) + (1 | k) + (1 | id)",
        "poly(y, 2) ~ x",
        "y ~ (1 + g | id)",
        "y ~ (x + z + x:z | id)",
        "g ~ x",
        "C(id) ~ x",
    ],
)
def test_other_models_point_to_other_tools(formula):
    with pytest.raises(ValueError, match=r"PyMC.*Bambi"):
        build_design(formula, TABLE)


@pytest.mark.parametrize(
    "term",
    [
        "I(x - x.mean())",
        "I(x / x.max())",
        "I(x - np.min(x))",
        "I(x > x.median())",
        "C(x > x.mean())",
        "I(x.rank())",
        "np.cumsum(x)",
        "np.minimum(x, x.quantile(0.9))",
        "scale(x - x.mean())",
        "{center(x) > z.mean()}",
        "I(x.groupby(g).transform('mean'))",
    ],
)
def test_terms_that_look_at_other_rows_are_refused(term):
    for formula in (f"y ~ {term}", f"y ~ ({term} | id)"):
        with pytest.raises(ValueError, match="depends on the other rows"):
            build_design(formula, TABLE)


def test_arguments_of_the_wrong_type():
    with pytest.raises(TypeError, match="formula must be text"):
        build_design(None, TABLE)
    with pytest.raises(TypeError, match="data must be a pandas DataFrame, not str"):
        build_design("y ~ x", "table.csv")
    with pytest.raises(TypeError, match="trials must be the name of a column"):
        build_design("y ~ x", TABLE, trials=TABLE.id)


PIECES = [
    *"xzg10+-*:^/|().~,`",
    "id",
    "**",
    "C(g)",
    "I(x**2)",
    "(1 | id)",
    "`x-z`",
    "np.log(",
    "{",
    "}",
    "'",
    "||",
    "[",
    "offset(x)",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7), min_size=10, max_size=10))
def test_any_mistyped_formula_gives_a_design_or_a_value_error(attempts):
    for pieces in attempts:
        try:
            design = build_design("y ~ " + " ".join(pieces), TABLE)
        except ValueError:
            continue
        assert design.rows.X.shape == (len(TABLE), len(set(design.names)))
