"""The places in an answer where an edit can go, with what was seen there when it ran."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from autograder.repair.edits import number_of
from autograder.repair.tracing import Seen, Values

_UNSEEN = Seen()


@dataclass(slots=True)
class Site:
    node: Any
    parent: Any
    statement: Any
    function: ast.FunctionDef | None
    module: ast.Module
    values: Values

    def sort(self, node: ast.AST | None = None) -> Seen:
        return self.values.sorts.get(number_of(node or self.node), _UNSEEN)

    @property
    def scope(self) -> dict[str, Seen]:
        return self.values.scopes.get(number_of(self.statement), {})

    def names(self, *types: str) -> list[str]:
        return [name for name, sort in self.scope.items() if sort.type in types]


def sites_in(module: ast.Module, values: Values) -> Iterator[Site]:
    def walk(node: ast.AST, parent: ast.AST, statement: Any, function: Any) -> Iterator[Site]:
        if _only_talks(node):
            return
        statement = node if isinstance(node, ast.stmt) else statement
        if isinstance(node, ast.stmt | ast.expr):
            yield Site(node, parent, statement, function, module, values)
        function = node if isinstance(node, ast.FunctionDef) else function
        for field, value in ast.iter_fields(node):
            # Types and an error's wording are not behaviour.
            if field not in ("annotation", "returns", "exc", "msg", "pattern"):
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST):
                        yield from walk(child, node, statement, function)

    for statement in module.body:
        yield from walk(statement, module, statement, None)


def _only_talks(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.JoinedStr)


def called_name(node: ast.AST) -> str:
    """`sum`, for both `sum(x)` and `x.sum()`."""
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def names_in(node: ast.AST, context: type[ast.AST] = ast.Load) -> list[str]:
    names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return list(dict.fromkeys(name.id for name in names if isinstance(name.ctx, context)))
