"""Small tools for whole statements. None of them changes a tree that it is given."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from autograder.marking.changes import is_idle
from autograder.marking.operations import operations
from autograder.repair.edits import changed

BLOCKS = ("body", "orelse")


class Proposal(NamedTuple):
    """`new` takes the place of the node `old`. Cheaper ones are tried first."""

    cost: float
    old: ast.AST
    new: ast.AST | list[ast.stmt]


def cost_of(old: Sequence[ast.AST], new: Sequence[ast.AST]) -> float:
    """The operations that are supplied. Dropping the student's own is a smaller harm."""
    had, has = operations(old), operations(new)
    return (has - had).total() + (had - has).total() / 2


def statements_in(block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in block:
        if not is_idle(statement):
            yield statement
        for name in BLOCKS:
            yield from statements_in(getattr(statement, name, ()))


def header_of(statement: ast.stmt) -> list[ast.AST]:
    """Its parts, without the statements inside it."""
    return [n for n in ast.iter_child_nodes(statement) if not isinstance(n, ast.stmt)]


def parameters_of(function: ast.FunctionDef) -> list[str]:
    return [argument.arg for argument in (*function.args.posonlyargs, *function.args.args)]


def variables_of(node: ast.AST) -> list[str]:
    """The names that it binds, parameters included."""
    found = (
        part.arg if isinstance(part, ast.arg) else part.id
        for part in ast.walk(node)
        if isinstance(part, ast.arg) or (isinstance(part, ast.Name) and type(part.ctx) is ast.Store)
    )
    return list(dict.fromkeys(found))


def renamed(node: Any, names: Mapping[str, str]) -> Any:
    """A copy with other names for variables, and for attributes that are listed as `self.x`."""
    if isinstance(node, list):
        return [renamed(item, names) for item in node]
    if not isinstance(node, ast.AST):
        return node
    clone = changed(node, **{name: renamed(part, names) for name, part in ast.iter_fields(node)})
    if isinstance(node, ast.Name):
        clone.id = names.get(node.id, node.id)
    elif isinstance(node, ast.arg):
        clone.arg = names.get(node.arg, node.arg)
    elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self":
        clone.attr = names.get(f"self.{node.attr}", node.attr)
    return clone


class Replacer:
    """Makes versions of one tree, each with one node replaced, by copying only the path to it."""

    def __init__(self, root: ast.AST) -> None:
        self._parents = {
            id(child): (parent, field)
            for parent in ast.walk(root)
            for field, value in ast.iter_fields(parent)
            for child in (value if isinstance(value, list) else [value])
        }

    def replaced(self, old: ast.AST, new: Any) -> Any:
        for part in new if isinstance(new, list) else [new]:
            ast.fix_missing_locations(part)
        while id(old) in self._parents:
            parent, field = self._parents[id(old)]
            if isinstance(value := getattr(parent, field), list):
                at = next(index for index, item in enumerate(value) if item is old)
                new = [*value[:at], *(new if isinstance(new, list) else [new]), *value[at + 1 :]]
                if field == "body" and not new:
                    new = [ast.copy_location(ast.Pass(), old)]
            old, new = parent, changed(parent, **{field: new})
        return new
