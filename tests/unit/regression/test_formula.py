"""A formula gives the terms that it suggests, or an error with the right spelling."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayeslib as bl
from bayeslib.regression.design import build_design


def make_table():
    rng = np.random.default_rng(1)
    names = ["y", "z", "body mass", "x-z", "a.b", "a|b", "center", "in"]
    table = pd.DataFrame(rng.normal(size=(60, len(names))), columns=names)
    return table.assign(x=rng.uniform(1, 5, 60), g=list("abcd") * 15, id=np.arange(60) // 6)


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
    assert (design.groups and list(design.groups.names)) == varying


def test_a_dot_stands_for_the_other_columns_but_not_the_group():
    table = TABLE[["y", "x", "z", "id"]]
    assert build_design("y ~ . + (1 | id)", table).names == ("Intercept", "x", "z")
    assert build_design("np.exp(y) ~ . - id - z", table).names == ("Intercept", "x")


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
    ],
)
def test_arithmetic_on_either_side(term, expected):
    np.testing.assert_allclose(build_design(f"y ~ {term}", TABLE).X[:, 1], expected)
    np.testing.assert_allclose(build_design(f"{term} ~ z", TABLE).y, expected)


def test_small_integers_do_not_wrap_round():
    table = TABLE.assign(x=np.arange(60, dtype=np.int8))
    assert build_design("y ~ I(x**2)", table).X[-1, 1] == 59**2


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
        ("y ~ np.exp(a.b)", "`a.b`"),
        ("y ~ factor(g)", "C() for categories"),
        ("y ~ center + center(x)", "'center' clashes with center()"),
        ("y ~ C(g, levels=['a', 'b'])", "'c', 'd'"),
        ("y ~ cr(x, df=3)", "constraints='center'"),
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
        bl.regress(formula, TABLE)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ (1 | id) + (1 | g)",
        "y ~ (1 | g/id)",
        "y ~ (1 | g:id)",
        "y ~ x + (1 + x || id)",
        "y ~ (1 + g | id)",
        "y ~ (x + z + x:z | id)",
        "g ~ x",
        "C(id) ~ x",
    ],
)
def test_other_models_point_to_other_tools(formula):
    with pytest.raises(ValueError, match=r"PyMC.*Bambi"):
        bl.regress(formula, TABLE)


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
    ],
)
def test_terms_that_look_at_other_rows_are_refused(term):
    for formula in (f"y ~ {term}", f"y ~ ({term} | id)"):
        with pytest.raises(ValueError, match="depends on the other rows"):
            bl.regress(formula, TABLE)


def test_arguments_of_the_wrong_type():
    with pytest.raises(TypeError, match="formula must be text"):
        build_design(None, TABLE)
    with pytest.raises(TypeError, match="data must be a pandas DataFrame, not str"):
        bl.regress("y ~ x", "table.csv")


PIECES = [*"xzg10+-*:^/|().~,`", "id", "**", "C(g)", "I(x**2)", "(1 | id)", "`x-z`", "np.log("]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=7), min_size=10, max_size=10))
def test_any_mistyped_formula_gives_a_full_rank_design_or_a_value_error(attempts):
    for pieces in attempts:
        try:
            design = build_design("y ~ " + " ".join(pieces), TABLE)
        except ValueError:
            continue
        assert np.linalg.matrix_rank(design.X) == len(design.names)
