"""Undoing a known mistake in an answer that spells it as `mistakes.py` does.

That takes one run where the searches take hundreds. Nothing here runs any code.
"""

import ast
import difflib
import itertools
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from autograder.answers.syntax import functions_in, parse, try_parse
from autograder.marking.changes import is_idle
from autograder.repair.borrowing.trees import (
    BLOCKS,
    Replacer,
    header_of,
    renamed,
    statements_in,
    variables_of,
)
from autograder.repair.edits import changed

# A node of the answer, and what takes its place.
_Swap = tuple[ast.AST, ast.AST]


class _Hunk(NamedTuple):
    """Neighbouring statements of the mistaken reference, and what the reference has there."""

    wrong: list[ast.stmt]
    right: list[ast.stmt]


def with_mistake_undone(answer: str, mistaken: str, reference: str) -> str | None:
    """None unless the answer has each part that the mistake changes, apart from local names."""
    tree = try_parse(answer) or parse(answer)
    for function, local, hunks in _differences(mistaken, reference):
        names = _Names(local)
        for hunk in hunks:
            own = functions_in(tree).get(function)
            swap = own and (_by_statements(own, hunk, names) or _by_expression(own, hunk, names))
            if not swap:
                return None
            tree = Replacer(tree).replaced(*swap)
    return ast.unparse(tree)


@lru_cache(maxsize=512)
def _differences(mistaken: str, reference: str) -> list[tuple[str, list[str], list[_Hunk]]]:
    """Each function of the mistaken reference, with its variables and its hunks."""
    right = functions_in(try_parse(reference) or parse(reference))
    return [
        (name, variables_of(wrong), list(_hunks(wrong.body, right[name].body)))
        for name, wrong in functions_in(parse(mistaken)).items()
        if name in right
    ]


def _hunks(wrong_block: Sequence[ast.stmt], right_block: Sequence[ast.stmt]) -> Iterator[_Hunk]:
    wrong, right = ([s for s in block if not is_idle(s)] for block in (wrong_block, right_block))
    matcher = difflib.SequenceMatcher(None, [*map(_head, wrong)], [*map(_head, right)], False)
    for action, start, end, first, last in matcher.get_opcodes():
        if action == "equal":
            for ours, theirs in zip(wrong[start:end], right[first:last], strict=True):
                for block in BLOCKS:
                    yield from _hunks(getattr(ours, block, ()), getattr(theirs, block, ()))
        elif start < end:
            yield _Hunk(wrong[start:end], right[first:last])
        elif start:  # a missing step is found by the statement above it, or else below
            yield _Hunk([wrong[start - 1]], right[first - 1 : last])
        else:
            yield _Hunk(wrong[:1], right[: last + 1])


def _head(statement: ast.stmt) -> str:
    return f"{type(statement).__name__} {[*map(ast.dump, header_of(statement))]}"


class _Names:
    """What the student calls each of the reference's local variables."""

    def __init__(self, local: Sequence[str]) -> None:
        self._local, self.theirs = {*local}, dict[str, str]()

    def match(self, pattern: Any, code: Any) -> bool:
        """The names are remembered only if the whole pattern fits."""
        bound = dict(self.theirs)
        if fits := self._fits(pattern, code, bound):
            self.theirs = bound
        return fits

    def _fits(self, pattern: Any, code: Any, bound: dict[str, str]) -> bool:
        if type(pattern) is not type(code):
            return False
        if isinstance(pattern, list):
            pairs = zip(pattern, code, strict=False)
            return len(pattern) == len(code) and all(self._fits(*pair, bound) for pair in pairs)
        if isinstance(pattern, ast.Name) and pattern.id in self._local:
            return bound.setdefault(pattern.id, code.id) == code.id
        if not isinstance(pattern, ast.AST):
            return bool(pattern == code)
        return all(self._fits(v, getattr(code, k), bound) for k, v in ast.iter_fields(pattern))


def _by_statements(function: ast.FunctionDef, hunk: _Hunk, names: _Names) -> _Swap | None:
    size = len(hunk.wrong)
    for node, field in itertools.product([function, *statements_in(function.body)], BLOCKS):
        block = getattr(node, field, [])
        for start in range(len(block) if size else 0):
            if names.match(hunk.wrong, block[start : start + size]):
                new = [*block[:start], *renamed(hunk.right, names.theirs), *block[start + size :]]
                return node, changed(node, **{field: new})
    return None


def _by_expression(function: ast.FunctionDef, hunk: _Hunk, names: _Names) -> _Swap | None:
    """For a statement that is written another way, but holds the same wrong expression."""
    if len(hunk.wrong) != 1 or len(hunk.right) != 1:
        return None
    expressions = [node for node in ast.walk(function) if isinstance(node, ast.expr)]
    for wrong, right in _narrowing(hunk.wrong[0], hunk.right[0]):
        for node in expressions:
            if names.match(wrong, node):
                return node, renamed(right, names.theirs)
    return None


def _narrowing(wrong: ast.AST, right: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Ever smaller parts that hold the whole difference. A lone name or number fits anywhere."""
    ours, theirs = [*ast.iter_child_nodes(wrong)], [*ast.iter_child_nodes(right)]
    if type(wrong) is type(right) and len(ours) == len(theirs):
        differing = [
            (a, b) for a, b in zip(ours, theirs, strict=True) if ast.dump(a) != ast.dump(b)
        ]
        if len(differing) == 1 and not isinstance(differing[0][0], ast.Name | ast.Constant):
            yield differing[0]
            yield from _narrowing(*differing[0])
