"""From evidence to the rules that an answer fails, and the causes. Each cause rests on a run."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from autograder.cases.case import Outcome, Trial
from autograder.cases.source import as_source
from autograder.marking.analysis import Analysis
from autograder.marking.evidence import EditKind, RepairEdit
from autograder.marking.forms import AXIS
from autograder.marking.repairs import TriedRepair, best_repair
from autograder.marking.results import Cause
from autograder.marking.verdict import passed_rules


@dataclass(frozen=True)
class Diagnosis:
    failed: list[str]
    # The failed rules whose functions have been worked on.
    attempted: list[str]
    causes: list[Cause]
    # The failed rules that fail only through those causes.
    regained: list[str]
    # Real work, with a failure that no cause explains.
    unexplained_work: bool = False
    # The same for answers that fail in the same way that no known mistake explains.
    failure_group: str = ""


def diagnose(
    rules: Collection[str],
    answer: Analysis,
    repairs: Sequence[TriedRepair],
    by_cause: bool,
    real_work: bool,
) -> Diagnosis:
    passed = passed_rules(answer.trials, by_cause, real_work)
    failed = [rule for rule in rules if rule not in passed]
    started = {t.case.rule for t in answer.trials if t.got.outcome != Outcome.NOT_STARTED}
    if not (attempted := [rule for rule in failed if rule in started]):
        return Diagnosis(failed, [], [], [])
    repair = best_repair(answer, repairs)
    causes = _with_repair(answer, repair) if repair else list(_named_causes(answer).values())
    # The answer with its located faults put right, in which only named ones should be left.
    after, regained = repair.after if repair else answer, []
    if by_cause and causes:
        now_passed = passed_rules(after.trials, by_cause, real_work, excused=after.explained)
        regained = [rule for rule in failed if rule in now_passed]
    left = (after.trials[index].got.outcome for index in after.unexplained)
    unexplained = real_work and any(outcome != Outcome.NOT_STARTED for outcome in left)
    group = _failure_group(answer.trials, causes)
    return Diagnosis(failed, attempted, causes, regained, unexplained, group)


def _named_causes(analysis: Analysis) -> dict[str, Cause]:
    return {name: Cause(name, analysis.rules_of(cases)) for name, cases in analysis.named.items()}


def _with_repair(answer: Analysis, repair: TriedRepair) -> list[Cause]:
    """An edit gives its lines to the known mistakes that it removes, or is a cause of its own."""
    causes = _named_causes(answer)
    for name, cause in _named_causes(repair.after).items():  # a crash may have hidden these
        causes.setdefault(name, cause)
    for edit, undone in repair.each_edit():
        after = repair.after.trials
        changed = {i for i in undone.failing if not undone.trials[i].got.matches(after[i].got)}
        names = _mistakes_removed(answer, undone, repair.after, changed)
        spoiled = undone.rules_of(changed)
        same = (key for key, cause in causes.items() if _is_same_cause(cause, edit, spoiled))
        for key in names or [next(same, f"line {edit.lines}")]:
            old = causes.get(key) or Cause(key if names else "", [])
            causes[key] = replace(
                old,
                rules=list(dict.fromkeys([*old.rules, *spoiled])),
                kind=old.kind or edit.kind,
                lines=sorted({*old.lines, *edit.lines}),
                change="\n".join(filter(None, [old.change, edit.change])),
            )
    # An axis too many that shows only after a change of shape may have come from that change.
    shape = next((k for k, c in causes.items() if not c.name and c.kind == EditKind.SHAPE), None)
    if shape and AXIS in causes and AXIS not in answer.named:
        own, axis = causes[shape], causes.pop(AXIS)
        causes[shape] = replace(own, change=f"{own.change}\n{axis.change}".strip())
    return list(causes.values())


def _mistakes_removed(
    answer: Analysis, undone: Analysis, after: Analysis, changed: set[int]
) -> list[str]:
    """By one edit, which `changed` these results. The one that it does most for comes first."""
    names = [name for name in undone.named if name not in after.named]
    if not names and (changed <= answer.explained or not answer.unexplained):
        # It is one of several edits that a known mistake needs.
        names = [name for name in answer.named if name not in after.named]
    elif not changed <= undone.explained:
        # It does more than remove a mistake, so only one that the answer itself showed counts.
        names = [name for name in names if name in answer.named]
    return sorted(names, key=lambda n: -len(changed & (undone.named.get(n) or answer.named[n])))


def _is_same_cause(cause: Cause, edit: RepairEdit, spoiled: list[str]) -> bool:
    """Two edits to one line are one cause, and so is a wrong shape that runs through several."""
    runs_through = cause.kind == edit.kind and edit.kind in (EditKind.SHAPE, EditKind.TYPE)
    same_line = bool({*cause.lines} & {*edit.lines})
    return not cause.name and (same_line or (runs_through and cause.rules == spoiled))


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
