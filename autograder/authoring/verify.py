"""Proving an exercise: right answers get everything, wrong ones are caught and named."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from autograder.answers.answer import Answer
from autograder.authoring.mutants import mutants
from autograder.authoring.scaffold import leftover_scaffold
from autograder.cases.case import Outcome, Trial
from autograder.course.exercise import Exercise
from autograder.errors import KitError
from autograder.feedback.explain import best_example, explain_failure
from autograder.feedback.text import result_text
from autograder.files import read_text
from autograder.grading.grader import Grader
from autograder.marking.matching import match_mistakes
from autograder.marking.results import ExerciseResult, Status
from autograder.marking.scoring import score
from autograder.reports.pages import render
from autograder.reports.plain import graded_text

MIN_SHOWN_BY_SELF_CHECK = 0.9
MAX_MEMORISED_SHARE = 0.1

_MEMORISER = """
import json
from autograder.cases.values import decode, encode, rounded

STORED = json.loads({stored!r})

def recall(name, args):
    plain = rounded([encode(argument) for argument in args])
    for function, known, outcome, value in STORED:
        if function == name and all(a == b or "'given'" in repr(b) for a, b in zip(plain, known)):
            if outcome == "raised":
                raise ValueError
            return decode(value)
    return decode(next(value for function, _, outcome, value in STORED if function == name))

for name in {functions!r}:
    owner, _, method = name.partition(".")
    if not method:
        globals()[name] = lambda *args, name=name: recall(name, args)
    elif method != "__init__":
        setattr(globals()[owner], method, lambda *args, name=name: recall(name, args))
"""


@dataclass
class Proof:
    """A row of the table, and everything that does not hold."""

    cells: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    equivalent: dict[str, str] = field(default_factory=dict)

    def tally(self, column: str, outcomes: Sequence[str | None]) -> None:
        """Each outcome is a problem, or None where all is well."""
        self.cells[column] = _fraction(outcomes.count(None), len(outcomes))
        self.problems += [outcome for outcome in outcomes if outcome]


def _fraction(count: int, total: int) -> str:
    return f"{count}/{total}" if total else "-"


def prove(grader: Grader, exercise: Exercise, with_mutants: bool) -> Proof:
    proof = Proof()
    planner = grader.key(exercise.name).planner
    for column, source, low, high in (
        ("reference", planner.source, 1.0, 1.0),
        # The assert keeps the grader from seeing an untouched stub, so the checks really run.
        ("stub", exercise.checks.stub.replace("# YOUR CODE HERE", "assert True"), 0.0, 0.0),
        ("memorised", _memoriser(exercise), 0.0, MAX_MEMORISED_SHARE),
    ):
        [result] = _grade(grader, exercise, [source])
        share = round(score(exercise.scheme, result).points / exercise.possible, 3)
        proof.cells[column] = f"{share:.0%}"
        if not low <= share <= high or (result.status == Status.BROKEN):
            proof.problems.append(f"the {column} answer earns {share:.0%}. {_losses(result)}")
    proof.problems += leftover_scaffold(exercise)
    _prove_alternatives(grader, exercise, proof)
    _prove_mistakes(grader, exercise, proof)
    if with_mutants:
        _prove_mutants(grader, exercise, proof)
    return proof


def advise(grader: Grader, exercise: Exercise) -> list[str]:
    """What would make marks fairer, though the proof holds without it."""
    # These import torch, which most of the authoring commands do without.
    from autograder.authoring.broad_rules import broad_rules
    from autograder.authoring.fixed_sizes import fixed_sizes

    found = [*broad_rules(grader, exercise), *fixed_sizes(grader.key(exercise.name))]
    return [f"advice for {exercise.name}: {text}" for text in found]


def _grade(grader: Grader, exercise: Exercise, sources: Sequence[str]) -> list[ExerciseResult]:
    """Just as a student's answer is graded, with repair and examples."""
    return _each(partial(grader.grade, exercise.name, lines=False), exercise, sources)


def _each(
    grade: Callable[[Answer], ExerciseResult], exercise: Exercise, sources: Sequence[str]
) -> list[ExerciseResult]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(grade, (Answer(exercise.reference.name, s) for s in sources)))
    if failed := [result for result in results if result.status == Status.GRADER_ERROR]:
        raise KitError(failed[0].problem)
    return results


def _losses(result: ExerciseResult) -> str:
    lost = [f"{c.name}: {c.reason}" for c in result.rules if not c.passed]
    return " ".join([result.problem, *lost]).strip()


def _prove_alternatives(grader: Grader, exercise: Exercise, proof: Proof) -> None:
    sources = [read_text(path) for path in exercise.alternatives]
    outcomes: list[str | None] = []
    for path, source, result in zip(
        exercise.alternatives, sources, _grade(grader, exercise, sources), strict=True
    ):
        runner = grader.runner(exercise.name, Answer(path.name, source))
        public = runner.run(grader.key(exercise.name).public).trials
        if result.status != Status.PASSED:
            outcomes.append(f"the right answer {path.name} loses points. {_losses(result)}")
        elif any(trial.failed for trial in public):
            outcomes.append(f"the right answer {path.name} fails the self-check")
        else:
            outcomes.append(None)
    proof.tally("right answers", outcomes)


def _prove_mistakes(grader: Grader, exercise: Exercise, proof: Proof) -> None:
    planner, checks = grader.key(exercise.name).planner, exercise.checks
    caught: list[str | None] = []
    named: list[str | None] = []
    forms = [(m, source) for m in planner.mistakes for source in m.sources(planner.source)]
    results = _grade(grader, exercise, [source for _, source in forms])
    for mistake in planner.mistakes:
        own = [result for (m, _), result in zip(forms, results, strict=True) if m is mistake]
        kept = any(c.passed for result in own for c in result.rules if c.name == mistake.loses)
        caught.append(f"the mistake {mistake.name} keeps {mistake.loses}" if kept else None)
        misnamed = [r.mistakes for r in own if r.mistakes != [mistake.name] and not _crashes(r)]
        if any(score(exercise.scheme, r).points == exercise.possible for r in own) and not kept:
            is_free = exercise.costs.get(mistake.name) == 0 or exercise.void
            caught[-1] = None if is_free else f"the mistake {mistake.name} gets full marks"
        named.append(
            f"the mistake {mistake.name} is diagnosed as {', '.join(misnamed[0]) or 'nothing'}; "
            "add a case that tells it from the mistakes most like it"
            if misnamed
            else None
        )
    proof.tally("caught", caught)
    proof.tally("named", named)

    unshown = set()
    for symptom in checks.symptoms:
        pairs = enumerate(zip(checks.cases, checks.expected, strict=True))
        trials = [Trial(case, right, symptom.wrong.get(i, right)) for i, (case, right) in pairs]
        if failure := _rendering_failure(exercise, trials):
            proof.problems.append(f"the feedback for {symptom.mistake} cannot be shown: {failure}")
        if list(match_mistakes(trials, checks.symptoms)) != [symptom.mistake]:
            unshown.add(symptom.mistake)
    total = len(planner.mistakes)
    proof.cells["self-check"] = _fraction(total - len(unshown), total)
    if total - len(unshown) < MIN_SHOWN_BY_SELF_CHECK * total:
        proof.problems.append(f"the self-check does not name {', '.join(sorted(unshown))}")


def _rendering_failure(exercise: Exercise, trials: Sequence[Trial]) -> str:
    """Put the failure through the self-check's text, the graded text and the feedback page."""
    checks = exercise.checks
    first = next(trial.case.rule for trial in trials if trial.failed)
    try:
        names = list(match_mistakes(trials, checks.symptoms))
        failed = explain_failure(checks, trials, first, names, best_example(trials, first, trials))
        result = ExerciseResult(Status.PARTIAL, [failed])
        graded_text(exercise, result, [], shows_edits=True)
        result_text(checks, result, figures=True)
        render("failure.html", checks=checks, result=result, rule=failed, notebook=False)
        compile(failed.example.snippet if failed.example else "", "the snippet", "exec")
    except Exception as error:
        return repr(error)
    return ""


def _crashes(result: ExerciseResult) -> bool:
    """An answer that always crashes gets a traceback and no name, as many bugs would do that."""
    return not result.mistakes and all(c.crashed for c in result.rules if not c.passed)


def _prove_mutants(grader: Grader, exercise: Exercise, proof: Proof) -> None:
    planner = grader.key(exercise.name).planner
    made = dict(mutants(planner.source, exercise.reference))
    # A mutant only has to fail a rule. No repair changes that, and each would take a second.
    results = _each(partial(grader.verdict, exercise.name), exercise, list(made.values()))
    survivors = [m for m, r in zip(made, results, strict=True) if r.status == Status.PASSED]
    recorded = planner.equivalent_mutants
    proof.equivalent = {name: recorded[name] for name in survivors if recorded.get(name)}
    proof.cells["mutants killed"] = (
        f"{len(made) - len(survivors)}/{len(made) - len(proof.equivalent)}"
    )
    proof.problems += [f"mutant survives: {n}" for n in survivors if n not in proof.equivalent]
    proof.problems += [
        f"recorded as equivalent, but killed or gone: {name}"
        for name in recorded
        if name not in survivors
    ]


def _memoriser(exercise: Exercise) -> str:
    """An answer that looks its arguments up among the public cases."""
    checks = exercise.checks
    stored = [
        [case.function, case.args, seen.outcome, seen.value]
        for case, seen in zip(checks.cases, checks.expected, strict=True)
    ]
    stored.sort(key=lambda row: row[2] != Outcome.RETURNED)
    stub = checks.stub.replace("raise NotImplementedError()", "pass")
    return stub + _MEMORISER.format(stored=json.dumps(stored), functions=list(checks.signatures))
