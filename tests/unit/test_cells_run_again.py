"""No cell builds on its own last run. Running each twice would double the time that nbval takes."""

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


def carried_over(source):
    """The names that the cell takes from earlier cells, and changes."""
    own, borrowed, changed = set(), set(), set()
    for node in in_order(ast.parse(source)):
        if (name := changed_in_place(node)) and name not in own:
            changed.add(name)
        match node:
            case ast.Name(name, ast.Load()) if name not in own:
                borrowed.add(name)
            case ast.Name(name, ast.Store() | ast.Del()):
                own.add(name)
    return changed | (borrowed & own)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_no_cell_changes_what_it_reads(path):
    cells = nbformat.read(path, as_version=4).cells
    found = {
        f"cell {number}": names
        for number, cell in enumerate(cells, 1)
        if cell.cell_type == "code" and (names := carried_over(cell.source))
    }
    assert found == {}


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
    assert carried_over(step) == {"x"}
    assert carried_over(f"{start}\n{step}") == set()
