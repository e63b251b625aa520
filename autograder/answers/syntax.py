"""Reading an answer's syntax tree."""

import ast
import warnings
from collections.abc import Iterable
from functools import lru_cache


def parse(source: str, filename: str = "<answer>") -> ast.Module:
    """Parse untrusted text. Every way of failing is a SyntaxError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, filename)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "the file is too deeply nested") from None


@lru_cache(maxsize=64)
def try_parse(source: str) -> ast.Module | None:
    """Grading looks at each answer several times, so the tree is shared. Never change it."""
    try:
        return parse(source)
    except SyntaxError:
        return None


def is_placeholder_raise(node: ast.AST) -> bool:
    raised = node.exc if isinstance(node, ast.Raise) else None
    raised = raised.func if isinstance(raised, ast.Call) else raised
    return isinstance(raised, ast.Name) and raised.id == "NotImplementedError"


def calls_the_debugger(source: str) -> bool:
    tree = try_parse(source)
    called = (node.func for node in (ast.walk(tree) if tree else ()) if isinstance(node, ast.Call))
    names = {getattr(function, "id", "") or getattr(function, "attr", "") for function in called}
    return bool(names & {"breakpoint", "set_trace"})


def functions_in(tree: ast.Module) -> dict[str, ast.FunctionDef]:
    """The top-level functions, and the methods as `Class.method`. The last definition wins."""
    found = {}
    last = {name: statement for statement in tree.body for name in names_bound(statement)}
    for name, node in last.items():
        if isinstance(node, ast.FunctionDef):
            found[name] = node
        elif isinstance(node, ast.ClassDef):
            found |= {f"{name}.{m.name}": m for m in node.body if isinstance(m, ast.FunctionDef)}
    return found


def top_names(functions: Iterable[str]) -> list[str]:
    """What a module must define in order to have these functions and methods."""
    return list(dict.fromkeys(name.partition(".")[0] for name in functions))


def leftover_raises(tree: ast.Module, stub: str) -> dict[str, int]:
    """The line of the stub's `raise` in each function that has been worked on and still has it."""
    before = functions_in(parse(stub))
    return {
        name: statement.lineno
        for name, function in functions_in(tree).items()
        if name in before and size(function) > size(before[name]) + 3
        for statement in reversed(function.body)
        if is_placeholder_raise(statement)
    }


def size(tree: ast.AST) -> int:
    """Of the code, in nodes, without docstrings and types, which students often drop."""
    if isinstance(tree, ast.arguments | ast.Import | ast.ImportFrom):
        return 0
    if isinstance(tree, ast.Expr) and isinstance(tree.value, ast.Constant):
        return 0
    inside = tree.body if isinstance(tree, ast.FunctionDef) else ast.iter_child_nodes(tree)
    if isinstance(tree, ast.expr):  # it may be too deep for recursion
        return sum(1 for _ in ast.walk(tree))
    return 1 + sum(map(size, inside))


def unwritten(tree: ast.Module, functions: Iterable[str]) -> list[str]:
    """Those of `functions` that are still as the stub left them."""

    def is_placeholder(node: ast.stmt) -> bool:
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_super = isinstance(node, ast.Expr) and ast.unparse(node) == "super().__init__()"
        return is_text or is_super or is_placeholder_raise(node)

    defined = functions_in(tree)
    return [
        name
        for name in functions
        if (node := defined.get(name))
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
