"""An answer's code, apart from names, comments and layout."""

import ast
import hashlib
from collections.abc import Collection

from autograder.answers.definitions import definitions
from autograder.answers.syntax import names_bound, size, top_names, try_parse
from autograder.cases.public import PublicChecks
from autograder.marking.results import Status
from autograder.marking.stub import stub_size

# Nodes of syntax beyond the stub's. A line has about fifteen.
LEAST_RIGHT, LEAST_WRONG = 100, 50
_LOOKS = ("annotation", "returns", "type_comment", "exc", "msg", "kind", "ctx", "simple")


def distinctive_fingerprint(checks: PublicChecks, source: str, status: str) -> str:
    """Short right answers are alike by nature. Less of the same wrong code is enough."""
    if status not in (Status.PASSED, Status.PARTIAL, Status.FAILED):
        return ""
    found, count = fingerprint(source, checks.signatures)
    written = count - stub_size(checks.stub)
    return found if written >= (LEAST_RIGHT if status == Status.PASSED else LEAST_WRONG) else ""


def fingerprint(source: str, functions: Collection[str]) -> tuple[str, int]:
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


def _words(top: ast.stmt, shared: set[str]) -> list[str]:
    """The student's own names start with $, and a function's with its line too."""
    words: list[str] = []
    names: list[int] = []
    own: set[str] = set()

    def walk(node: ast.AST) -> None:
        if type(node) is ast.Expr and type(node.value) is ast.Constant:
            return
        words.append("Assign" if type(node) is ast.AnnAssign else type(node).__name__)
        for field in node._fields:
            if field in _LOOKS:
                continue
            value = getattr(node, field, None)
            for item in (*value, "]") if type(value) is list else (value,):
                if isinstance(item, ast.AST):
                    walk(item)
                elif field in ("id", "arg", "name") and item:
                    names.append(len(words))
                    words.append(item)
                    if _binds(node) and node is not top:
                        own.add(item)
                else:
                    words.append(repr(item))

    walk(top)
    line = top.lineno * isinstance(top, ast.FunctionDef | ast.ClassDef)
    for place in names:
        if (name := words[place]) in own or name in shared:
            words[place] = f"${line * (name in own)} {name}"
    return words


def _binds(node: ast.AST) -> bool:
    return type(node) in (ast.arg, ast.FunctionDef) or type(getattr(node, "ctx", None)) is ast.Store
