"""How much of a function a candidate has repaired, so that the search can keep the best."""

from enum import IntEnum
from typing import NamedTuple

from autograder.cases.case import Outcome
from autograder.marking.evidence import EditKind
from autograder.repair import tuning
from autograder.repair.candidates import Candidate, PublicCases
from autograder.repair.edits import Edit


class Level(IntEnum):
    NOT_WORTH_KEEPING = 0
    SOME_CASES_FIXED = 1
    ONLY_KNOWN_MISTAKES_LEFT = 2
    ALL_CASES_PASS = 3


class Progress(NamedTuple):
    """Greater is better: by level, and within a level by the share of failing cases fixed."""

    level: Level
    share_fixed: float = 0


NO_PROGRESS = Progress(Level.NOT_WORTH_KEEPING)


def partial_progress(
    cases: PublicCases, own: set[int], start: Candidate, candidate: Candidate
) -> Progress:
    """Of a candidate that has run all of a function's cases, `own`, and still fails some."""
    edit, *further_edits = candidate.edits[len(start.edits) :]
    if further_edits:  # a chain can fit some cases by chance, so it must fix them all
        return NO_PROGRESS
    fixed = share_fixed(own, start, candidate)

    if not own & cases.unexplained(start):
        if fixed > 0 and _removes_a_known_mistake(cases, own, start, candidate):
            return Progress(Level.ONLY_KNOWN_MISTAKES_LEFT)
        return NO_PROGRESS

    is_believable = _is_low_risk(edit, own, start) or fixed > tuning.RISKY_EDIT_SHARE_FIXED
    if is_believable and not own & cases.unexplained(candidate):
        return Progress(Level.ONLY_KNOWN_MISTAKES_LEFT, fixed)
    if edit.kind == EditKind.LEFTOVER:
        return Progress(Level.SOME_CASES_FIXED, max(fixed, tuning.LEFTOVER_SHARE_FIXED))
    # There are so many terms to add that one of them fits some cases by chance.
    if fixed >= tuning.PARTIAL_REPAIR_SHARE_FIXED and edit.kind != EditKind.TERM:
        return Progress(Level.SOME_CASES_FIXED, fixed)
    return NO_PROGRESS


def share_fixed(own: set[int], before: Candidate, after: Candidate) -> float:
    return 1 - len(own & after.failing) / len(own & before.failing)


def _removes_a_known_mistake(
    cases: PublicCases, own: set[int], start: Candidate, candidate: Candidate
) -> bool:
    """As when an answer has two, and the edit repairs one and adds nothing new."""
    if own & cases.unexplained(candidate):
        return False
    return cases.known_mistakes(candidate) < cases.known_mistakes(start)


def _is_low_risk(edit: Edit, own: set[int], start: Candidate) -> bool:
    if edit.selects_a_part:
        return False
    if edit.kind == EditKind.BOUNDARY:
        # Unless the answer crashed, a moved boundary could as well put a known mistake in.
        return any(start.runs[i].seen.outcome != Outcome.RETURNED for i in own & start.failing)
    return edit.kind in tuning.LOW_RISK_EDITS
