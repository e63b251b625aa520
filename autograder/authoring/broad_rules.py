"""Advice on rules that stand or fall together, found by trying a few mutants of the reference."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from autograder.answers.answer import Answer
from autograder.authoring.mutants import mutants
from autograder.authoring.simpler_cases import simpler_cases
from autograder.calls.probe import single_threaded_torch
from autograder.cases.case import Case, Observation, Outcome
from autograder.course.exercise import Exercise
from autograder.grading.grader import Grader
from autograder.marking.forms import leaves
from autograder.marking.matching import match_mistakes
from autograder.marking.verdict import passed_rules
from autograder.runner.runner import Batch

# The share of the points that counts as nearly everything.
NEARLY_ALL = 0.8
# Any exercise has a line on which all its rules rest. So the advice is given only if most slips
# are broad, and the search ends once it has this many of either kind.
ENOUGH = 5
MAX_MUTANTS = 30
_GENERAL_REMEDY = (
    "Make each step a graded function with its own rule, or give each rule cases in which "
    "the other steps have nothing to do, such as a bias of 0 or a single position."
)


@dataclass(frozen=True)
class _Slip:
    """A mutant that runs and gives wrong results, with a case of each rule that it loses."""

    name: str
    answer: Answer
    lost: dict[str, Case]
    is_broad: bool


def broad_rules(grader: Grader, exercise: Exercise) -> Iterator[str]:
    slips: list[_Slip] = []
    broad: list[_Slip] = []
    for slip in _slips(grader, exercise):
        slips.append(slip)
        broad += [slip] if slip.is_broad else []
        if ENOUGH in (len(broad), len(slips) - len(broad)):
            break
    if 2 * len(broad) <= len(slips):
        return
    broad.sort(key=lambda slip: len(slip.answer.source))  # a step left out is the plainest example
    slip, remedy = _remedy(grader, exercise, broad, slips)
    yield (
        f"the rules are broad: {len(broad)} of {len(slips)} small slips lose nearly all of them. "
        f"`{slip.name}` fails {', '.join(slip.lost)}. {remedy}"
    )


def _slips(grader: Grader, exercise: Exercise) -> Iterator[_Slip]:
    key = grader.key(exercise.name)
    made = list(mutants(key.planner.source, exercise.reference))
    for name, source in random.Random(0).sample(made, min(MAX_MUTANTS, len(made))):
        answer = Answer(exercise.reference.name, source)
        trials = grader.runner(exercise.name, answer).run(key.graded).trials
        failed = [trial for trial in trials if trial.failed]
        # No choice of cases would spare a mutant that crashes.
        if not failed or any(trial.got.outcome != Outcome.RETURNED for trial in failed):
            continue
        kept = passed_rules(trials, exercise.marking.credit_by_cause, real_work=True)
        first = {trial.case.rule: trial.case for trial in reversed(failed)}
        lost = {rule: first[rule] for rule in exercise.rule_points if rule in first.keys() - kept}
        share = sum(exercise.rule_points[rule] for rule in lost) / exercise.possible
        # A known mistake has its own price, however many rules it fails.
        is_broad = round(share, 3) >= NEARLY_ALL and not match_mistakes(trials, key.symptoms)
        yield _Slip(name, answer, lost, is_broad)


def _remedy(
    grader: Grader, exercise: Exercise, broad: Sequence[_Slip], slips: Sequence[_Slip]
) -> tuple[_Slip, str]:
    """The simpler case that spares a broad slip, and still catches the most others."""
    # The first rule that is lost is taken to be the one that the slip belongs to.
    lost = [list(slip.lost.values()) for slip in broad]
    later = {case.rule: case for cases in lost for case in cases[1:] or cases}
    offers = list(_offers(grader, exercise, list(later.values())))
    batch = Batch([case for _, case, _ in offers], [seen for _, _, seen in offers])
    trials = {s.name: grader.runner(exercise.name, s.answer).run(batch).trials for s in slips}
    best, found = 0, (broad[0], _GENERAL_REMEDY)
    for index, (words, case, _) in enumerate(offers):
        caught = sum(own[index].failed for own in trials.values())
        spared = [s for s in broad if trials[s.name][index].passed and case.rule in s.lost]
        if spared and caught > best:
            remedy = (
                f"It would pass a case of {case.function} in which {words}. "
                f"Split {case.rule} in two, and give one part only such cases."
            )
            best, found = caught, (spared[0], remedy)
    return found


def _offers(
    grader: Grader, exercise: Exercise, cases: Sequence[Case]
) -> Iterator[tuple[str, Case, Observation]]:
    """Simpler cases that the reference takes, and on which its result is not all one value."""
    planner = grader.key(exercise.name).planner
    for case in (case for case in cases if not (case.draws or case.assertion)):
        for words, simpler in simpler_cases(case, planner.signatures):
            with single_threaded_torch():
                seen = planner.probe.run(planner.reference, simpler)
            values = {*map(repr, leaves(seen.value))}
            if seen.outcome == Outcome.RETURNED and len(values) > 1 and "nan" not in values:
                yield words, simpler, replace(seen, tolerance=case.tolerance)
