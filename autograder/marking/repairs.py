"""Whether a repair that the search proposed holds on the graded cases."""

from collections.abc import Sequence
from dataclasses import dataclass

from autograder.cases.case import Trial
from autograder.marking import prices
from autograder.marking.analysis import Analysis
from autograder.marking.evidence import EditKind, Repair, RepairEdit
from autograder.marking.forms import SLIPS


@dataclass(frozen=True)
class TriedRepair:
    """`after` is the repaired answer, and `undone` has that answer without each edit in turn."""

    repair: Repair
    after: Analysis
    undone: tuple[Analysis, ...]
    # Cases that neither the search nor the grade has used, for the functions that it mends.
    fresh: tuple[Trial, ...] = ()

    def each_edit(self) -> list[tuple[RepairEdit, Analysis]]:
        return list(zip(self.repair.edits, self.undone, strict=True))


def is_settled_by_name(answer: Analysis) -> bool:
    """One known mistake explains every failure, so a repair could only add its line."""
    return len(answer.named) == 1 and not answer.unexplained and not answer.named.keys() & SLIPS


def best_repair(answer: Analysis, tried: Sequence[TriedRepair]) -> TriedRepair | None:
    """Of those that hold, the first that leaves the fewest failures unexplained."""
    holding = [
        attempt
        for attempt in tried
        if attempt.after.failing <= answer.failing and min(_strengths(answer, attempt).values()) > 0
    ]
    return min(holding, key=lambda attempt: len(attempt.after.unexplained), default=None)


def edit_to_leave_out(answer: Analysis, attempt: TriedRepair) -> str | None:
    """The key of its weakest edit, for another search to do without. None if it is good enough."""
    strengths = _strengths(answer, attempt)
    if attempt.after.failing <= answer.failing and min(strengths.values()) == 1:
        return None
    return min(reversed(strengths), key=strengths.__getitem__)


def failures_left(before: Analysis, attempt: TriedRepair) -> list[Trial]:
    """Of a borrowed repair, which holds only if it breaks nothing and its functions pass."""
    after, edited = attempt.after, {edit.function for edit in attempt.repair.edits}
    left = [
        trial
        for index, trial in enumerate(after.trials)
        if not trial.passed and (index not in before.failing or trial.case.function in edited)
    ]
    return left + [trial for trial in attempt.fresh if not trial.passed]


def _strengths(answer: Analysis, attempt: TriedRepair) -> dict[str, float]:
    """An edit proves nothing if it blames a function that passes, or fits only some sizes."""
    passing = {trial.case.function for trial in answer.trials} - answer.failing_functions
    # A constructor can pass its own cases, and still set up the wrong thing.
    blameless = {name for name in passing if not name.endswith(".__init__")}
    overfitted = {trial.case.function for trial in attempt.fresh if not trial.passed}
    strengths = {}
    for edit, undone in attempt.each_edit():
        mended = undone.failing_functions - attempt.after.failing_functions
        is_false = edit.function in blameless or mended & overfitted
        strengths[edit.key] = 0 if is_false else _strength(edit, undone, attempt.after)
    return strengths


def _strength(edit: RepairEdit, undone: Analysis, after: Analysis) -> float:
    """The share of a function's failures that the edit removes, or 0 if that proves nothing."""
    if not after.failing <= undone.failing:
        return 0
    if edit.kind == EditKind.LEFTOVER:
        return 1
    gained = (undone.failing - after.failing) | (undone.unexplained - after.unexplained)
    shares = [0.0]
    for function in {after.trials[index].case.function for index in gained}:
        own = {i for i, trial in enumerate(after.trials) if trial.case.function == function}
        # What known mistakes explain afterwards is not held against the edit, provided that it
        # removed something unexplained, or one of those mistakes.
        helped = own & undone.unexplained or _names(after, own) < _names(undone, own)
        fixed, left = own & gained, own & (after.unexplained if helped else after.failing)
        share = len(fixed) / len(fixed | left)
        is_most = share >= prices.PARTIAL_REPAIR_SHARE and len(fixed) >= prices.PARTIAL_REPAIR_CASES
        if share == 1 or is_most:
            shares.append(share)
    return max(shares)


def _names(analysis: Analysis, indices: set[int]) -> set[str]:
    return {name for name, cases in analysis.named.items() if cases & indices}
