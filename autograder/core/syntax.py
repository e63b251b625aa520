"""Reading an answer's syntax tree."""

import ast
import warnings
from collections.abc import Iterable


def parse(source: str, filename: str = "<answer>") -> ast.Module:
    """Parse untrusted text. Every way of failing is a SyntaxError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, filename)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "the file is too deeply nested") from None


def try_parse(source: str) -> ast.Module | None:
    try:
        return parse(source)
    except SyntaxError:
        return None


def unwritten(tree: ast.Module, functions: Iterable[str]) -> list[str]:
    """Those of `functions` that are still as the stub left them."""

    def is_placeholder(node: ast.stmt) -> bool:
        if isinstance(node, ast.Raise) and node.exc is not None:
            raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
            return isinstance(raised, ast.Name) and raised.id == "NotImplementedError"
        return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)

    last = {name: node for node in tree.body for name in names_bound(node)}
    return [
        name
        for name in functions
        if isinstance(node := last.get(name), ast.FunctionDef)
        and isinstance(node.body[-1], ast.Raise)
        and all(map(is_placeholder, node.body))
    ]


def names_bound(statement: ast.stmt) -> set[str]:
    """The top-level names that a statement defines."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
    inner = [node for node in ast.iter_child_nodes(statement) if isinstance(node, ast.stmt)]
    return {name for node in inner for name in names_bound(node)}
