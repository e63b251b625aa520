"""Proposals of one statement: a right answer's, put in or swapped in, or the student's, dropped."""

import ast
from collections.abc import Iterator, Sequence

from autograder.repair import tuning
from autograder.repair.borrowing.trees import (
    BLOCKS,
    Proposal,
    cost_of,
    header_of,
    statements_in,
    variables_of,
)
from autograder.repair.edits import changed

_ENDS_A_BLOCK = (ast.Return, ast.Raise, ast.Break, ast.Continue)


def statement_proposals(
    own: ast.FunctionDef, lenders: Sequence[ast.FunctionDef]
) -> Iterator[Proposal]:
    """The `lenders` use the student's names already."""
    places = list(statements_in(own.body))
    blocks = [getattr(node, name, None) for node in (own, *places) for name in BLOCKS]
    last = [block[-1] for block in blocks if block]
    for statement in places:
        yield Proposal(cost_of([statement], []), statement, [])
    for lent in _usable(own, lenders):
        added = cost_of([], [lent]) + tuning.COST_OF_A_NEW_STATEMENT
        for statement in places:
            if not isinstance(lent, _ENDS_A_BLOCK):
                yield Proposal(added, statement, [lent, statement])
            if new := _swapped(statement, lent):
                yield Proposal(cost_of([statement], [new]), statement, new)
        for statement in last:
            if not isinstance(statement, _ENDS_A_BLOCK):
                yield Proposal(added, statement, [statement, lent])


def _usable(own: ast.FunctionDef, lenders: Sequence[ast.FunctionDef]) -> list[ast.stmt]:
    """Each different statement that reads no variable that the student lacks."""
    known, found = {*variables_of(own)}, dict[str, ast.stmt]()
    for lender in lenders:
        foreign = {*variables_of(lender)} - known
        for statement in statements_in(lender.body):
            read = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
            binds = variables_of(statement) if hasattr(statement, "body") else []
            if not (read - {*binds}) & foreign:
                found.setdefault(ast.dump(statement), statement)
    return list(found.values())


def _swapped(statement: ast.stmt, lent: ast.stmt) -> ast.stmt | None:
    """A block takes the other's header, and keeps its own statements."""
    if hasattr(statement, "body") or hasattr(lent, "body"):
        if type(statement) is not type(lent):
            return None
        lent = changed(lent, **{k: getattr(statement, k) for k in BLOCKS if hasattr(lent, k)})
    is_same = [*map(ast.dump, header_of(statement))] == [*map(ast.dump, header_of(lent))]
    return None if is_same and type(statement) is type(lent) else lent
