"""The passes of the search, from an answer to its repair. The package's docstring lists them."""

import ast
from collections.abc import Callable, Collection, Sequence

from autograder.answers.answer import Answer
from autograder.answers.definitions import definitions
from autograder.answers.syntax import leftover_raises, parse
from autograder.calls.probe import Probe
from autograder.cases.case import Outcome
from autograder.cases.public import PublicChecks
from autograder.marking.evidence import MAX_REPAIR_EDITS, Repair, RepairEdit
from autograder.repair import tuning
from autograder.repair.best_first import FunctionSearch
from autograder.repair.candidates import Candidate, PublicCases
from autograder.repair.edits import Edit, Tree, difference
from autograder.repair.sites import names_in
from autograder.repair.spelling import WithOperators
from autograder.repair.tracing import narrow_bare_excepts


def find_repair(
    probe: Probe,
    checks: PublicChecks,
    answer: Answer,
    skip: Collection[str],
    heartbeat: Callable[[str], None],
) -> Repair | None:
    """`skip` holds the keys of edits to leave out. `heartbeat` gets the key of each that is run."""
    whole_file = parse(answer.source)
    if not (module := _prepare(whole_file, checks)):
        return None
    cases = PublicCases(probe, checks, answer, heartbeat)
    with_leftover_raise = leftover_raises(whole_file, checks.stub).keys()
    current = _baseline(cases, module, edits=())
    # In the stub's order, since later functions are often built on earlier ones.
    for function in checks.signatures:
        if not _needs_repair(cases, current, function, with_leftover_raise):
            continue
        own = cases.of_function(function)
        budget = _budget(cases, current, own)
        better = FunctionSearch(cases, own, current, budget, skip).best_candidate()
        if better and not _may_hide_a_callees_fault(cases, current, better, function):
            current = _baseline(cases, better.module, better.edits)
    return _describe(module, current.edits[:MAX_REPAIR_EDITS]) if current.edits else None


def _prepare(whole_file: ast.Module, checks: PublicChecks) -> ast.Module | None:
    """The definitions that the exercise needs, ready to edit. None if they are too large."""
    module = ast.Module(definitions(whole_file, checks.signatures), [])
    if sum(1 for _ in ast.walk(module)) > tuning.MAX_SYNTAX_NODES:
        return None
    WithOperators().visit(module)
    # Edits may use these. One that the answer uses itself is for it to import.
    unused = sorted({"math", "torch"} - {*names_in(module)})
    module.body += [parse(f"import {name}").body[0] for name in unused]
    narrow_bare_excepts(module)
    return Tree(module).module


def _baseline(cases: PublicCases, module: ast.Module, edits: tuple[Edit, ...]) -> Candidate:
    candidate = Candidate(module, edits)
    cases.run(candidate, cases.indices)
    return candidate


def _needs_repair(
    cases: PublicCases, current: Candidate, function: str, with_leftover_raise: Collection[str]
) -> bool:
    """Whether the function fails, and the student has worked on it."""
    failing = cases.of_function(function) & current.failing
    if any(current.runs[index].seen.outcome == Outcome.NOT_STARTED for index in failing):
        return function in with_leftover_raise
    return bool(failing)


def _budget(cases: PublicCases, current: Candidate, own: set[int]) -> int:
    """How many runs to spend on the function whose cases are `own`."""
    left = max(tuning.BUDGET - cases.budget_spent, tuning.MIN_BUDGET_PER_FUNCTION)
    unexplained = cases.unexplained(current)
    if not own & unexplained:
        return min(left, tuning.BUDGET_IF_EXPLAINED)
    if max(unexplained) > max(own):
        return int(left * tuning.BUDGET_SHARE_IF_MORE_TO_REPAIR)
    return left


def _may_hide_a_callees_fault(
    cases: PublicCases, before: Candidate, after: Candidate, function: str
) -> bool:
    """Whether the repair is partial, while a function that this one calls fails unexplained.

    If `bleu` calls a faulty `precision`, an edit to `bleu` that fixes some cases may only make up
    for that fault.
    """
    own = cases.of_function(function)
    called = {getattr(node, "name", "") for node in definitions(before.module, [function])}
    faulty = {cases.checks.cases[index].function for index in cases.unexplained(before) - own}
    return bool(called & faulty and own & cases.unexplained(after))


def _describe(original: ast.Module, edits: Sequence[Edit]) -> Repair:
    repaired, described = _applied(original, edits), []
    for edit in edits:
        undone = _applied(original, [other for other in edits if other is not edit])
        change = difference(undone, repaired)
        described.append(
            RepairEdit(edit.key, edit.kind.value, edit.lines, change, ast.unparse(undone))
        )
    return Repair(ast.unparse(repaired), described)


def _applied(module: ast.Module, edits: Sequence[Edit]) -> ast.Module:
    for edit in edits:
        module = Tree(module).edited(edit)
    return module
