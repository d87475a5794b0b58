"""What a cell reads is still there when a reader comes back to run it again.

This reads the code, because running each cell twice would double the time that nbval takes.
"""

import ast
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted([*ROOT.glob("lectures/*.ipynb"), *ROOT.glob("docs/*.ipynb")])
GROWING = {"append", "extend", "insert", "pop", "remove"}
OWN_SCOPE = ast.FunctionDef, ast.Lambda, ast.ListComp, ast.DictComp, ast.SetComp, ast.GeneratorExp


def in_order(node):
    """The nodes of the cell's own scope, with each value before the name that takes it."""
    yield node
    if not isinstance(node, OWN_SCOPE):
        first = [getattr(node, "iter", None), getattr(node, "value", None)]
        for child in sorted(ast.iter_child_nodes(node), key=lambda child: child not in first):
            yield from in_order(child)


def changed_in_place(node):
    """The name of what this statement or call adds to."""
    match node:
        case ast.AugAssign(target=ast.Name(name) | ast.Subscript(ast.Name(name))):
            return name
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method), keywords=keywords)):
            if method in GROWING or any(keyword.arg == "inplace" for keyword in keywords):
                return name
        case ast.With([ast.withitem(ast.Name(name))]):
            for call in ast.walk(node):
                match call:
                    case ast.Call(ast.Attribute(ast.Name("pm"), kind), [ast.Constant(str()), *_]):
                        if kind[0].isupper():
                            return name  # PyMC refuses a second variable of one name.
    return None


def names(source):
    """Those that the cell takes from earlier cells, and those that it sets or changes."""
    borrowed, changed = set(), set()
    for node in in_order(ast.parse(source)):
        if (name := changed_in_place(node)) and name not in changed:
            borrowed.add(name)
            changed.add(name)
        match node:
            case ast.Name(name, ast.Load()) if name not in changed:
                borrowed.add(name)
            case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name):
                changed.add(name)
    return borrowed, changed


def spoiled(*sources):
    """The names that a cell changes, although it or an earlier cell depends on them."""
    needed, found = set(), set()
    for borrowed, changed in map(names, sources):
        needed |= borrowed
        found |= needed & changed
    return found


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_no_cell_changes_what_it_or_an_earlier_cell_reads(path):
    cells = nbformat.read(path, as_version=4).cells
    assert spoiled(*(cell.source for cell in cells if cell.cell_type == "code")) == set()


def test_a_name_may_be_used_again_only_if_no_other_cell_read_it():
    assert spoiled("x = 1", "print(x)", "x = 'a'") == {"x"}
    assert spoiled("x = 1\nprint(x)", "x = 'a'") == set()


@pytest.mark.parametrize(
    ("start", "step"),
    [
        ("x = load()", "x = x.drop(columns='a')"),
        ("x = 0", "x += 1"),
        ("x = load()", "x['a'] *= 2"),
        ("x = []", "for i in range(3):\n    x.append(i)"),
        ("x = load()", "x.dropna(inplace=True)"),
        ("x = pm.Model()", "with x:\n    pm.Normal('y_new', mu, sigma)"),
    ],
)
def test_a_step_is_found_unless_its_own_cell_starts_afresh(start, step):
    assert spoiled(start, step) == {"x"}
    assert spoiled(f"{start}\n{step}") == set()
