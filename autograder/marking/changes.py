"""How two versions of a function differ, and so how much of a solution a repair supplied."""

import ast
import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from autograder.marking import prices
from autograder.marking.evidence import Tier
from autograder.marking.operations import operations

_BLOCKS = ("body", "handlers", "orelse", "finalbody")


class Row(NamedTuple):
    """A statement, or the header of a block. Its text starts with its depth."""

    text: str
    line: int


@dataclass(frozen=True)
class Change:
    """`supplied` and `kept` count operations, and `lines` are in the earlier version."""

    supplied: int
    dropped: int
    kept: int
    places: int
    lines: list[int]

    @property
    def size(self) -> int:
        further = prices.OPERATIONS_PER_FURTHER_PLACE * (self.places - 1)
        return self.supplied + max(further, len(self.lines) - 1, 0)

    @property
    def tier(self) -> Tier:
        if self.supplied >= prices.REWRITTEN_SHARE * (self.supplied + self.kept):
            return Tier.WHOLE if self.supplied else Tier.STEP
        is_mostly_dropped = self.dropped >= prices.DISCARDED_SHARE * (self.dropped + self.kept)
        if self.supplied and is_mostly_dropped and self.dropped > prices.LARGEST_SIZE[Tier.STEPS]:
            return Tier.MUCH
        if len(self.lines) <= 1 and self.supplied == self.dropped <= 1:
            return Tier.DETAIL
        fitting = (tier for tier, most in prices.LARGEST_SIZE.items() if self.size <= most)
        return next(fitting, Tier.MUCH)


def change_between(
    old: ast.FunctionDef, new: ast.FunctionDef, helpers: Sequence[ast.stmt] = ()
) -> Change:
    """`helpers` are definitions that came with the new version."""
    had, has = operations(old.body), operations([*new.body, *helpers])
    before, after = rows(old.body), rows(new.body)
    runs = [run for run in _runs(before, after) if run[0] != "equal"]
    # What is only deleted was mostly left without a use by the other changes.
    places = [run for run in runs if run[0] != "delete"] or runs
    lines = set()
    for _, start, end, _, _ in places:
        beside = before[max(start - 1, 0) : max(start, 1)]  # for an insertion
        lines |= {row.line for row in before[start:end] or beside}
    supplied, dropped = (has - had).total(), (had - has).total()
    return Change(supplied, dropped, (had & has).total(), len(places), sorted(lines))


def original_lines(original: ast.FunctionDef, edited: ast.FunctionDef) -> dict[int, int]:
    """For each statement's line in the edited function, the nearest that the student wrote."""
    before, after = rows(original.body), rows(edited.body)
    return {
        row.line: before[min(start + offset, max(end - 1, 0))].line if before else original.lineno
        for _, start, end, first, last in _runs(before, after)
        for offset, row in enumerate(after[first:last])
    }


def rows(block: Sequence[ast.stmt]) -> list[Row]:
    return list(_rows(block, 0))


def is_idle(statement: ast.stmt) -> bool:
    """A docstring or `pass`."""
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass)


def _rows(block: Sequence[Any], depth: int) -> Iterator[Row]:
    for node in block:
        if is_idle(node):
            continue
        header = [part for name, part in ast.iter_fields(node) if name not in _BLOCKS]
        if isinstance(node, ast.ExceptHandler):
            header = []  # the searches give a bare `except` a type
        yield Row(f"{depth} {type(node).__name__} {_text(header)}", node.lineno)
        for name in _BLOCKS:
            yield from _rows(getattr(node, name, ()), depth + 1)


def _text(part: object) -> str:
    if isinstance(part, list):
        return ", ".join(map(_text, part))
    return ast.dump(part) if isinstance(part, ast.AST) else str(part)


def _runs(before: list[Row], after: list[Row]) -> Sequence[tuple[str, int, int, int, int]]:
    old, new = [row.text for row in before], [row.text for row in after]
    return difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
