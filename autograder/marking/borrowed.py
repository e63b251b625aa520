"""What a repair borrowed from a right answer, worked out from its text alone.

That text comes from a worker that also ran learner code, and it holds parts of a solution. So
only line numbers and a tier are taken from it.
"""

import ast
import copy
from collections.abc import Sequence
from functools import lru_cache

from autograder.answers.call_graph import used_by
from autograder.answers.syntax import functions_in, parse, try_parse
from autograder.marking import prices
from autograder.marking.changes import change_between, original_lines
from autograder.marking.evidence import MAX_REPAIR_EDITS, Repair, RepairEdit, Tier


def described(answer: str, before: str, after: str, right_answers: Sequence[str]) -> Repair | None:
    """One edit for each function that differs. `before` is the `answer` after any small edits."""
    original, old, new = try_parse(answer), try_parse(before), try_parse(after)
    if not (original and old and new):
        return None
    if _literals(after).difference(_literals(before), *map(_literals, right_answers)):
        return None
    written, had, has = functions_in(original), functions_in(old), functions_in(new)
    lent, edits = _new_definitions(old, new), []
    differing = [n for n in had if n in has and change_between(had[n], has[n]).places]
    reached = {name: [has[used] for used in used_by(name, has)] for name in differing}
    unclaimed = [s for s in lent if not any(s in functions for functions in reached.values())]
    for name in differing:
        helpers = [statement for statement in lent if statement in reached[name] + unclaimed]
        change = change_between(had[name], has[name], helpers)
        origin = original_lines(written.get(name, had[name]), had[name])
        lines = sorted({origin[line] for line in change.lines})
        if change.tier == Tier.WHOLE or len(lines) > prices.MOST_LINES_MARKED:
            lines = []
        # deepcopy's memo puts the student's function back.
        undone = ast.unparse(copy.deepcopy(new, {id(has[name]): had[name]}))
        edits.append(RepairEdit(name, "", lines, "", undone, name, change.tier))
    return Repair(after, edits) if 0 < len(edits) <= 2 * MAX_REPAIR_EDITS else None


@lru_cache(maxsize=256)
def _literals(source: str) -> set[str]:
    """Code could be hidden in a string, where it would not be counted."""
    constants = (
        n for n in ast.walk(try_parse(source) or parse(source)) if isinstance(n, ast.Constant)
    )
    return {repr(node.value) for node in constants if isinstance(node.value, str | bytes)}


def _new_definitions(old: ast.Module, new: ast.Module) -> list[ast.stmt]:
    def members(tree: ast.Module) -> list[ast.stmt]:
        return [m for s in tree.body for m in (s.body if isinstance(s, ast.ClassDef) else [s])]

    edited = [node for name, node in functions_in(new).items() if name in functions_in(old)]
    known = {*map(ast.dump, members(old))}
    return [s for s in members(new) if s not in edited and ast.dump(s) not in known]
