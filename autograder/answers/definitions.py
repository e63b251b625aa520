"""The part of a file that defines things, without the code that tries them out."""

import ast
from collections.abc import Iterable

from autograder.answers.syntax import names_bound, top_names

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)


def definitions(tree: ast.Module, wanted: Iterable[str] | None = None) -> list[ast.stmt]:
    """The imports, definitions and constants that the `wanted` names need, in their order.

    With no `wanted`, every function, class and import counts as wanted.
    """
    candidates = [(node, names_bound(node)) for node in tree.body if _may_keep(node)]
    # A loop or a call that fills a table is part of its definition, unless it is trying things out.
    tables = {
        name for node, names in candidates if isinstance(node, _ASSIGNMENTS) for name in names
    }
    wanted = None if wanted is None else {*top_names(wanted)}
    candidates += [
        (node, filled)
        for node in tree.body
        if isinstance(node, ast.For | ast.Expr) and not _globals_read(node) & (wanted or set())
        if (filled := changed_by(node) & tables)
    ]
    order = {node: position for position, node in enumerate(tree.body)}
    candidates.sort(key=lambda candidate: order[candidate[0]])
    if wanted is None:
        wanted = {
            name
            for node, names in candidates
            for name in names
            if isinstance(node, _DEFINITIONS) or not _calls_something(node)
        }
    needed = {*wanted, "*", "annotations"}
    kept: set[int] = set()
    while fresh := [
        index for index, (_, names) in enumerate(candidates) if names & needed and index not in kept
    ]:
        kept.update(fresh)
        for index in fresh:
            needed |= _globals_read(candidates[index][0])
    return [candidates[index][0] for index in sorted(kept)]


def changed_by(statement: ast.stmt) -> set[str]:
    targets: list[ast.AST] = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            if isinstance(node.value.func, ast.Attribute):  # such as table.append(x)
                targets.append(node.value.func)
        elif isinstance(node, _ASSIGNMENTS):
            targets += node.targets if isinstance(node, ast.Assign) else [node.target]
    names = set()
    for target in targets:
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return names


def _may_keep(node: ast.stmt) -> bool:
    if isinstance(node, ast.Try | ast.If):
        is_main_guard = isinstance(node, ast.If) and "__name__" in _globals_read(node.test)
        return not is_main_guard and all(map(_may_keep, node.body))
    return isinstance(node, _DEFINITIONS + _ASSIGNMENTS)


def _calls_something(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


def _globals_read(node: ast.AST) -> set[str]:
    if isinstance(node, ast.ClassDef):
        header = [*node.bases, *node.keywords, *node.decorator_list]
        return {name for part in (*header, *node.body) for name in _globals_read(part)}
    parts = [part for part in ast.walk(node) if type(part) in (ast.Name, ast.arg, ast.Global)]
    names = [part for part in parts if isinstance(part, ast.Name)]
    read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
    if not isinstance(node, ast.FunctionDef):
        return read
    # A parameter called `state` must not pull in a test's top-level `state = ...`.
    local = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    local |= {part.arg for part in parts if isinstance(part, ast.arg)}
    local -= {name for part in parts if isinstance(part, ast.Global) for name in part.names}
    return (read - local) | _globals_read(node.args)
