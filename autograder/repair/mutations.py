"""Small changes to a syntax tree."""

import ast
from collections.abc import Iterator
from typing import Any

OPERATORS: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    ast.Add: (ast.Sub,), ast.Sub: (ast.Add,), ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv), ast.FloorDiv: (ast.Mod,), ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,), ast.BitAnd: (ast.BitOr,), ast.BitOr: (ast.BitAnd, ast.Add),
    ast.And: (ast.Or,), ast.Or: (ast.And,),
    ast.Lt: (ast.LtE, ast.Gt), ast.LtE: (ast.Lt, ast.GtE), ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE), ast.Eq: (ast.NotEq,), ast.NotEq: (ast.Eq,),
    ast.Is: (ast.IsNot,), ast.IsNot: (ast.Is,), ast.In: (ast.NotIn,), ast.NotIn: (ast.In,),
}  # fmt: skip
_OPPOSITES = [
    ("min", "max"), ("all", "any"), ("argmin", "argmax"), ("sum", "mean"), ("exp", "log"),
    ("softmax", "log_softmax"), ("tanh", "sigmoid"), ("zeros", "ones"), ("new_zeros", "new_ones"),
    ("zeros_like", "ones_like"), ("repeat", "repeat_interleave"),
]  # fmt: skip
_NAMES = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}


def sites(node: ast.AST, parent: ast.AST, function: str) -> Iterator[tuple[ast.AST, ast.AST, str]]:
    function = function or (node.name if isinstance(node, ast.FunctionDef) else "")
    yield node, parent, function
    for name, value in ast.iter_fields(node):
        # Types and an error's wording are not behaviour.
        if name not in ("annotation", "returns", "exc"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from sites(child, node, function)


def replacements(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (changed(node, op=new()) for new in OPERATORS.get(type(node.op), ()))
    if isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    if isinstance(node, ast.BoolOp):
        yield from node.values
    if isinstance(node, ast.Compare):
        for new in OPERATORS.get(type(node.ops[0]), ()):
            yield changed(node, ops=[new(), *node.ops[1:]])
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if isinstance(node, ast.IfExp):
        yield from (node.body, node.orelse)
    if isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield ast.Constant(not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (ast.Constant(node.value + 1), ast.Constant(node.value - 1))
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in _NAMES:
        yield changed(node, id=_NAMES[node.id])
    if isinstance(node, ast.Attribute) and node.attr in _NAMES:
        yield changed(node, attr=_NAMES[node.attr])
    if isinstance(node, ast.Call):
        yield from _call_replacements(node)
    if isinstance(node, ast.Break | ast.Continue):
        yield ast.Continue() if isinstance(node, ast.Break) else ast.Break()
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.If) and not is_docstring:
        yield ast.Pass()


def _call_replacements(node: ast.Call) -> Iterator[ast.AST]:
    if len(node.args) >= 2 and ast.unparse(node.func) not in ("min", "max"):
        yield changed(node, args=[*node.args[:-2], node.args[-1], node.args[-2]])
    if len(node.args) == 1 and not node.keywords and not isinstance(node.args[0], ast.Starred):
        yield node.args[0]
    if isinstance(node.func, ast.Attribute) and not node.args and not node.keywords:
        yield node.func.value
    for dropped in node.keywords:
        yield changed(node, keywords=[kept for kept in node.keywords if kept is not dropped])


def changed(node: ast.AST, **fields: object) -> Any:
    clone = ast.AST.__new__(type(node))
    vars(clone).update(vars(node), **fields)
    return clone
