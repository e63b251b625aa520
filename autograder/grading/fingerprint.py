"""An answer's code, apart from names, comments and layout."""

import ast
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from autograder.answers.definitions import definitions
from autograder.answers.syntax import names_bound, parse, size, top_names, try_parse
from autograder.cases.public import PublicChecks
from autograder.grading.digests import digest
from autograder.marking.changes import rows
from autograder.marking.operations import operations
from autograder.marking.results import Status
from autograder.marking.stub import stub_size

# Nodes of syntax beyond the stub's. A line has about fifteen.
LEAST_RIGHT, LEAST_WRONG = 100, 50
# No two people spell this much in the same way, whatever hints they follow.
LEAST_BEYOND_HINTS = 250
# What an answer may add to the reference's steps, and still be what the hints lead to.
OWN_OPERATIONS, OWN_STATEMENTS = 2, 2
_LOOKS = ("annotation", "returns", "type_comment", "exc", "msg", "kind", "ctx", "simple")


class Fingerprint(NamedTuple):
    """Two digests, and how much code they stand for."""

    structure: str = ""
    names: str = ""
    size: int = 0


def distinctive_fingerprint(checks: PublicChecks, source: str, status: str, reference: str) -> str:
    """Short right answers are alike by nature. Less of the same wrong code is enough.

    Hints lead to the reference's steps, so a short right answer that takes just those matches
    another only if their names agree too. That part of its fingerprint comes after a space.
    """
    if status not in (Status.PASSED, Status.PARTIAL, Status.FAILED):
        return ""
    code = fingerprint(source, checks.signatures)
    is_right, written = status == Status.PASSED, code.size - stub_size(checks.stub)
    if written < (LEAST_RIGHT if is_right else LEAST_WRONG):
        return ""
    is_short = written < LEAST_BEYOND_HINTS
    if is_right and is_short and _takes_the_same_steps(source, reference, tuple(checks.signatures)):
        return f"{code.structure} {code.names}"
    return code.structure


def _takes_the_same_steps(source: str, reference: str, functions: tuple[str, ...]) -> bool:
    (theirs, their_length), (ours, length) = _steps(source, functions), _steps(reference, functions)
    return (theirs - ours).total() <= OWN_OPERATIONS and their_length - length <= OWN_STATEMENTS


@lru_cache(maxsize=64)
def _steps(source: str, functions: tuple[str, ...]) -> tuple[Counter[str], int]:
    code = definitions(try_parse(source) or parse(source), functions)
    written = [node for node in code if not isinstance(node, ast.Import | ast.ImportFrom)]
    return operations(written), sum(len(rows(getattr(node, "body", ()))) for node in written)


def fingerprint(source: str, functions: Collection[str]) -> Fingerprint:
    if not (tree := try_parse(source)):
        return Fingerprint()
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
        return Fingerprint()
    numbers: dict[str, int] = {}
    plain = [
        numbers.setdefault(word, len(numbers)) if word.startswith("$") else word for word in words
    ]
    names = [word.partition(" ")[2] for word in numbers]
    return Fingerprint(digest(plain)[:16], digest(names)[:8], count)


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
                elif field in ("id", "arg", "name") and item and type(node) is not ast.keyword:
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
