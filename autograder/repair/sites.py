"""The places in an answer where an edit can go, with what was seen there when it ran."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from autograder.repair.edits import number_of
from autograder.repair.tracing import ValueInfo, Values

_NEVER_EVALUATED = ValueInfo()


@dataclass(slots=True)
class Site:
    """A statement or expression, with what encloses it. A statement is its own `statement`."""

    node: Any
    parent: Any
    statement: Any
    function: ast.FunctionDef | None
    module: ast.Module
    values: Values

    def info(self, node: ast.AST | None = None) -> ValueInfo:
        """Of the value that this node, or the one given, had on the target case."""
        return self.values.infos.get(number_of(node or self.node), _NEVER_EVALUATED)

    @property
    def scope(self) -> dict[str, ValueInfo]:
        """The variables that had a value at this statement."""
        return self.values.scopes.get(number_of(self.statement), {})

    def names(self, *types: str) -> list[str]:
        """The variables in scope that have one of these types."""
        return [name for name, info in self.scope.items() if info.type in types]


def sites_in(module: ast.Module, values: Values) -> Iterator[Site]:
    def walk(node: ast.AST, parent: ast.AST, statement: Any, function: Any) -> Iterator[Site]:
        if _is_only_text(node):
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


def _is_only_text(node: ast.AST) -> bool:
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
