"""An answer's code, apart from names, comments and layout."""

import ast
import hashlib
from collections.abc import Collection, Iterator
from functools import cache

from autograder.core.definitions import definitions
from autograder.core.public import PublicChecks
from autograder.core.results import Status
from autograder.core.syntax import names_bound, parse, size, top_names, try_parse

# Nodes of syntax beyond the stub's. A line has about fifteen.
LEAST_RIGHT, LEAST_WRONG = 100, 50
_LOOKS = ("annotation", "returns", "type_comment", "exc", "msg", "kind", "ctx")


def telling_likeness(checks: PublicChecks, source: str, status: str) -> str:
    """Short right answers are alike by nature. The same wrong code is telling sooner."""
    if status not in (Status.PASSED, Status.PARTIAL, Status.FAILED):
        return ""
    found, count = likeness(source, checks.signatures)
    written = count - _stub_size(checks.stub)
    return found if written >= (LEAST_RIGHT if status == Status.PASSED else LEAST_WRONG) else ""


@cache
def _stub_size(stub: str) -> int:
    return size(parse(stub))


def likeness(source: str, functions: Collection[str]) -> tuple[str, int]:
    """A digest that copies share, and how much code it stands for."""
    if not (tree := try_parse(source)):
        return "", 0
    kept = [
        n for n in definitions(tree, functions) if not isinstance(n, ast.Import | ast.ImportFrom)
    ]
    ranks = {name: rank for rank, name in enumerate(top_names(functions))}
    kept.sort(key=lambda node: ranks.get(getattr(node, "name", ""), len(ranks)))
    shared = {name for node in kept for name in names_bound(node)}
    words: list[str] = []
    try:
        for statement in kept:
            words += _words(statement, shared)
        count = size(ast.Module(kept, []))
    except RecursionError:
        return "", 0
    numbers: dict[str, int] = {}
    plain = [
        numbers.setdefault(word, len(numbers)) if word.startswith("$") else word for word in words
    ]
    return hashlib.sha256(repr(plain).encode()).hexdigest()[:16], count


def _words(top: ast.stmt, shared: set[str]) -> Iterator[str]:
    """The student's own names start with $, and a function's with its line too."""
    own = {n.id for n in ast.walk(top) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {n.arg for n in ast.walk(top) if isinstance(n, ast.arg)}
    own |= {n.name for n in ast.walk(top) if isinstance(n, ast.FunctionDef) and n is not top}

    def walk(node: object, field: str) -> Iterator[str]:
        if isinstance(node, list):
            yield "["
            for item in node:
                yield from walk(item, field)
            yield "]"
        elif isinstance(node, ast.AST):
            if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
                yield "Assign" if isinstance(node, ast.AnnAssign) else type(node).__name__
                for name, value in ast.iter_fields(node):
                    yield from walk(value, name) if name not in _LOOKS else ()
        elif field in ("id", "arg", "name") and (node in own or node in shared):
            is_local = node in own and isinstance(top, ast.FunctionDef | ast.ClassDef)
            yield f"${top.lineno * is_local} {node}"
        else:
            yield repr(node)

    return walk(top, "")
