"""From evidence to the rules that an answer fails, and the causes. Each cause rests on a run."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from autograder.cases.case import Outcome, Symptom, Trial
from autograder.cases.source import as_source
from autograder.marking.analysis import Analysis
from autograder.marking.causes import named_causes, with_borrowed, with_mutants, with_small_edits
from autograder.marking.evidence import Tier
from autograder.marking.repairs import TriedRepair, best_repair, is_settled_by_name
from autograder.marking.results import Cause
from autograder.marking.verdict import passed_rules


@dataclass(frozen=True)
class Findings:
    """All that is known of a wrong answer, beyond its own run."""

    real_work: bool
    placeholders: Collection[str] = ()
    repairs: Sequence[TriedRepair] = ()
    # It starts from the best of those repairs.
    borrowed: TriedRepair | None = None
    mutants: Mapping[str, Sequence[Symptom]] = field(default_factory=dict)


@dataclass(frozen=True)
class Diagnosis:
    failed: list[str]
    # The failed rules whose functions have been worked on.
    attempted: list[str]
    causes: list[Cause]
    # The failed rules that fail only through those causes.
    regained: list[str]
    shares: dict[str, dict[str, float]]
    # An attempt, with a failure that no cause explains.
    unexplained_work: bool
    # The same for answers that fail in the same way that no known mistake explains.
    failure_group: str


def diagnose(
    rules: Collection[str], answer: Analysis, found: Findings, by_cause: bool
) -> Diagnosis:
    passed = passed_rules(answer.trials, by_cause, found.real_work)
    failed = [rule for rule in rules if rule not in passed]
    started = {t.case.rule for t in answer.trials if t.got.outcome != Outcome.NOT_STARTED}
    causes, after = _causes(answer, found)
    shares, regained = _shares(answer, failed), []
    rewritten = {cause.function for cause in causes if cause.tier == Tier.WHOLE}
    if by_cause and causes:
        now_passed = passed_rules(after.trials, by_cause, found.real_work, excused=after.explained)
        earning = shares.keys() - rewritten - {*found.placeholders}
        of_others = {rule for function in earning for rule in shares[function]}
        regained = [rule for rule in failed if rule in now_passed & of_others]
    left = (after.trials[index] for index in after.unexplained)
    unexplained = {t.case.function for t in left if t.got.outcome != Outcome.NOT_STARTED}
    return Diagnosis(
        failed,
        [rule for rule in failed if rule in started],
        # A function that was replaced explains nothing, unless others gain by it.
        [cause for cause in causes if cause.tier != Tier.WHOLE or cause.name or regained],
        regained,
        shares if regained else {},
        bool((unexplained | rewritten) - {*found.placeholders}),
        _failure_group(answer.trials, causes),
    )


def _causes(answer: Analysis, found: Findings) -> tuple[list[Cause], Analysis]:
    """And the answer with its repairs made, in which only known mistakes should be left."""
    causes, after = list(named_causes(answer).values()), answer
    if repair := best_repair(answer, found.repairs):
        causes, after = with_small_edits(answer, repair), repair.after
    if found.borrowed:
        causes, after = with_borrowed(causes, after, found.borrowed), found.borrowed.after
    causes = with_mutants(causes, answer, found.mutants)
    if is_settled_by_name(answer):  # then a repair gives the line, and moves no point
        [named] = named_causes(answer).values()
        lines = sorted({line for cause in causes for line in cause.lines})
        change = "\n".join(cause.change for cause in causes if cause.change)
        causes, after = [replace(named, lines=lines, change=change)], answer
    # A placeholder may be one edit from right, or behave as a known mistake does. It earns nothing.
    for index, cause in enumerate(causes):
        if cause.function in found.placeholders:
            causes[index] = replace(cause, tier=Tier.WHOLE, lines=[], change="")
    return causes, after


def _shares(answer: Analysis, failed: Collection[str]) -> dict[str, dict[str, float]]:
    """Each failed rule is split evenly among the functions that fail in it."""
    shares: dict[str, dict[str, float]] = {}
    failing = [answer.trials[index].case for index in sorted(answer.failing)]
    for rule in failed:
        functions = dict.fromkeys(case.function for case in failing if case.rule == rule)
        for function in functions:
            shares.setdefault(function, {})[rule] = 1 / len(functions)
    return shares


def _failure_group(trials: Sequence[Trial], causes: Sequence[Cause]) -> str:
    """A digest of the wrong results under the rules that no known mistake spoils."""
    named = {rule for cause in causes if cause.name for rule in cause.rules}
    wrong = [
        (index, str(trial.got.outcome), as_source(trial.got.value, digits=2))
        for index, trial in enumerate(trials)
        if trial.case.rule not in named and trial.got.outcome != Outcome.NOT_STARTED
        if trial.failed
    ]
    return hashlib.sha256(repr(wrong).encode()).hexdigest()[:12] if wrong else ""
