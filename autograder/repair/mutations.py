"""The mutations that `s2s verify --mutants` puts into a right answer, to test the hidden checks.

The search's catalogues go the other way, from wrong to right. Both swap operators by the table in
`operators`. The rest differs because the costs do. An author must look at each mutant that
survives, so mutations are few, come from syntax alone, and are all run. An edit that fails costs
one run, so edits are many, use the values seen at run time, and are weighted and run on a budget.
"""

import ast
from collections.abc import Iterator

from autograder.repair.edits import changed
from autograder.repair.operators import swaps_for

_OPPOSITES = [
    ("min", "max"), ("all", "any"), ("argmin", "argmax"), ("sum", "mean"), ("exp", "log"),
    ("softmax", "log_softmax"), ("tanh", "sigmoid"), ("zeros", "ones"), ("new_zeros", "new_ones"),
    ("zeros_like", "ones_like"), ("repeat", "repeat_interleave"),
]  # fmt: skip
_OPPOSITE_OF = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}


def sites(node: ast.AST, parent: ast.AST, function: str) -> Iterator[tuple[ast.AST, ast.AST, str]]:
    """Each node that may be mutated, with its parent and the name of its outermost function."""
    function = function or (node.name if isinstance(node, ast.FunctionDef) else "")
    yield node, parent, function
    for name, value in ast.iter_fields(node):
        # Types and an error's wording are not behaviour.
        if name not in ("annotation", "returns", "exc"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from sites(child, node, function)


def replacements(node: ast.AST) -> Iterator[ast.AST]:
    """`a + b` -> `a - b`, `a` or `b`; `1` -> `2` or `0`; `min` -> `max`; a statement -> `pass`."""
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (changed(node, op=new()) for new in swaps_for(node.op).common)
    if isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    if isinstance(node, ast.BoolOp):
        yield from node.values
    if isinstance(node, ast.Compare):
        for new in swaps_for(node.ops[0]).common:
            yield changed(node, ops=[new(), *node.ops[1:]])
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if isinstance(node, ast.IfExp):
        yield from (node.body, node.orelse)
    if isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (ast.Constant(node.value + 1), ast.Constant(node.value - 1))
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in _OPPOSITE_OF:
        yield changed(node, id=_OPPOSITE_OF[node.id])
    if isinstance(node, ast.Attribute) and node.attr in _OPPOSITE_OF:
        yield changed(node, attr=_OPPOSITE_OF[node.attr])
    if isinstance(node, ast.Call):
        yield from _call_replacements(node)
    if isinstance(node, ast.Break | ast.Continue):
        yield ast.Continue() if isinstance(node, ast.Break) else ast.Break()
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.If) and not is_docstring:
        yield ast.Pass()


def omissions(node: ast.AST) -> Iterator[ast.AST]:
    """A forgotten call that has more arguments: `softmax(x, -1)` or `x.softmax(-1)` -> `x`.

    Grading uses these too. They are no test of the cases, which seldom miss one.
    """
    if isinstance(node, ast.Call) and (node.args or node.keywords):
        if isinstance(node.func, ast.Attribute):
            yield node.func.value
        if node.args and (node.args[1:] or node.keywords):
            yield node.args[0]


def _call_replacements(node: ast.Call) -> Iterator[ast.AST]:
    """`f(a, b)` -> `f(b, a)`; `f(x)` or `x.f()` -> `x`; `f(x, dim=1)` -> `f(x)`."""
    if len(node.args) >= 2 and ast.unparse(node.func) not in ("min", "max"):
        yield changed(node, args=[*node.args[:-2], node.args[-1], node.args[-2]])
    if len(node.args) == 1 and not node.keywords and not isinstance(node.args[0], ast.Starred):
        yield node.args[0]
    if isinstance(node.func, ast.Attribute) and not node.args and not node.keywords:
        yield node.func.value
    for dropped in node.keywords:
        yield changed(node, keywords=[kept for kept in node.keywords if kept is not dropped])
