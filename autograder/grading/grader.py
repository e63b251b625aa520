"""Grading one answer: run it in a worker, judge what was seen, and explain any failure."""

import hashlib
import threading
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from autograder.core.answer import Answer, parse, unwritten
from autograder.core.cases import Observation, Outcome, Trial
from autograder.core.diagnosis import diagnose
from autograder.core.errors import KitError
from autograder.core.explain import explain_failure
from autograder.core.public import PublicChecks
from autograder.core.results import CriterionResult, ExerciseResult, Status, status_of
from autograder.core.source import as_source
from autograder.course.layout import Course, Exercise
from autograder.running.protection import Protection
from autograder.running.supervisor import Batch, Supervisor
from autograder.running.workers import Workers

if TYPE_CHECKING:
    from autograder.grading.key import AnswerKey


class Grader:
    """Grades answers to some exercises of a course. Safe to use from several threads."""

    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        protection: Protection,
        secrets: Sequence[Path] = (),
    ) -> None:
        self.course = course
        self._keys: dict[str, AnswerKey | KitError] = {}
        self._planning = threading.RLock()
        self._closed = False
        self._workers = Workers(course, exercises, protection, secrets)
        try:
            # Imported late, so that torch loads here while the warm parent is loading it too.
            from autograder.checks.judge import Judge

            course.make_importable()
            self._judge = Judge(exercises)
        except BaseException:
            self._workers.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._workers.close()
        self._judge.close()

    def key(self, name: str) -> "AnswerKey":
        """Made on first use. An exercise with broken checks does not hold up the others."""
        from autograder.grading.key import AnswerKey

        if name not in self._keys:
            with self._planning:
                try:
                    if name not in self._keys:
                        exercise = self.course.exercises[name]
                        self._keys[name] = AnswerKey(self.course, exercise, self._planning)
                except KitError as error:
                    self._keys[name] = error
        if isinstance(key := self._keys[name], KitError):
            raise KitError(str(key))
        return key

    def grade(self, name: str, answer: Answer, explain: bool = True) -> ExerciseResult:
        """Whatever goes wrong on our side is a grader error, never a zero."""
        try:
            result = self._grade(self.course.exercises[name], answer, explain)
            if self._closed:  # we ended its worker ourselves, which looks like a crash
                raise KitError("The grader was stopped.")
            return result
        except (KitError, OSError) as error:
            return ExerciseResult(Status.GRADER_ERROR, problem=str(error))
        except Exception as error:
            return ExerciseResult(Status.GRADER_ERROR, problem=f"The grader failed: {error!r}")

    def hidden_trials(self, name: str, answer: Answer) -> list[Trial]:
        key = self.key(name)
        supervisor = self._supervisor(key.exercise, answer)
        return _trials(supervisor, key.hidden, key.expected, set(key.exercise.worth), False)

    def public_trials(self, name: str, answer: Answer) -> list[Trial]:
        exercise = self.course.exercises[name]
        supervisor, batch = self._supervisor(exercise, answer), self.key(name).public
        return _trials(supervisor, batch, exercise.checks.expected, set(exercise.worth), True)

    def _supervisor(self, exercise: Exercise, answer: Answer) -> Supervisor:
        return Supervisor(self._workers, self.course.settings.limits, exercise, answer)

    def _grade(self, exercise: Exercise, answer: Answer, explain: bool) -> ExerciseResult:
        # Parsing is slow, and for most answers the worker's own parse is all that is needed.
        if "NotImplementedError" in answer.source and (obstacle := _obstacle(exercise, answer)):
            return obstacle
        key, supervisor = self.key(exercise.name), self._supervisor(exercise, answer)
        trials = _trials(supervisor, key.hidden, key.expected, set(exercise.worth), False)
        if supervisor.load_failure and (obstacle := _obstacle(exercise, answer)):
            return obstacle
        failed = exercise.worth.keys() - self._judge.passed(exercise, trials)
        started = {t.case.criterion for t in trials if t.got.outcome != Outcome.NOT_STARTED}
        diagnosis = diagnose(trials, key.symptoms) if failed & started else {}
        causes = {
            name: [
                m
                for m, cases in diagnosis.items()
                if any(trials[i].case.criterion == name for i in cases)
            ]
            for name in exercise.worth
            if explain and name in failed & started
        }
        showable = self._examples(exercise, supervisor, causes)
        criteria = [
            explain_failure(exercise.checks, name, trials, diagnosis, showable)
            if name in failed
            else CriterionResult(name, passed=True)
            for name in exercise.worth
        ]
        result = ExerciseResult(
            status_of(criteria), criteria, unlisted=_unlisted(trials, diagnosis)
        )
        return _with_load_failure(result, supervisor.load_failure)

    def _examples(
        self, exercise: Exercise, supervisor: Supervisor, causes: dict[str, list[str]]
    ) -> list[Trial]:
        """Failures that may be shown: on public cases, or failing that, on freshly made ones."""
        key, checks = self.key(exercise.name), exercise.checks
        # Feedback explains each diagnosis once, and the stored symptoms say which case shows it.
        firsts = {tuple(found) or name: name for name, found in reversed(causes.items())}
        failed = set(firsts.values())
        likely = [i for name in failed for i in _smallest_showing(checks, name, causes[name])]
        seen = supervisor.run(key.public, sorted(likely), detailed=True)
        trials = [Trial(checks.cases[i], checks.expected[i], got) for i, got in seen.items()]
        if unshown := failed - {trial.case.criterion for trial in trials if trial.failed}:
            trials += _trials(supervisor, key.public, checks.expected, unshown, True)
        if unshown := failed - {trial.case.criterion for trial in trials if trial.failed}:
            for trial in _trials(supervisor, *key.fresh, unshown, True):
                # Prints and exception text are shown from public cases alone.
                trials.append(replace(trial, got=replace(trial.got, traceback="", printed="")))
        return trials


def _trials(
    supervisor: Supervisor,
    batch: Batch,
    expected: Sequence[Observation],
    criteria: set[str],
    detailed: bool,
) -> list[Trial]:
    indices = [index for index, case in enumerate(batch.cases) if case.criterion in criteria]
    seen = supervisor.run(batch, indices, detailed)
    return [Trial(batch.cases[index], expected[index], seen[index]) for index in indices]


def _smallest_showing(checks: PublicChecks, criterion: str, mistakes: list[str]) -> list[int]:
    """For each form of these mistakes, the smallest public case of the criterion that it fails."""
    smallest = set()
    for symptom in checks.symptoms:
        own = [i for i in symptom.wrong if checks.cases[i].criterion == criterion]
        if symptom.mistake in mistakes and own:
            smallest.add(min(own, key=lambda i: len(str(checks.cases[i].args))))
    return list(smallest)


def _obstacle(exercise: Exercise, answer: Answer) -> ExerciseResult | None:
    try:
        tree = parse(answer.source, answer.filename)
    except SyntaxError as error:
        details = "".join(traceback.format_exception_only(error)).rstrip()[:1500]
        return ExerciseResult(Status.BROKEN, problem=f"The file is not valid Python.\n{details}")
    functions = exercise.checks.signatures
    if len(unwritten(tree, functions)) == len(functions):
        return ExerciseResult(Status.NOT_STARTED)
    return None


def _with_load_failure(result: ExerciseResult, failure: Observation | None) -> ExerciseResult:
    if failure is None:
        return result
    cause = f"While loading, the file {failure.describe()}."
    if not any(criterion.passed for criterion in result.criteria):
        problem = f"{cause}\n{failure.traceback}".rstrip()
        return replace(result, status=Status.BROKEN, problem=problem)
    note = f"{cause} It was graded on its imports, definitions and constants alone."
    return replace(result, notes=[note])


def _unlisted(trials: Sequence[Trial], diagnosis: dict[str, set[int]]) -> str:
    """A fingerprint of the failures, where a whole criterion failed with no known cause."""
    explained = {trials[index].case.criterion for cases in diagnosis.values() for index in cases}
    wrong = [
        (index, str(trial.got.outcome), as_source(trial.got.value, digits=2))
        for index, trial in enumerate(trials)
        if trial.case.criterion not in explained and trial.got.outcome != Outcome.NOT_STARTED
        if trial.failed
    ]
    return hashlib.sha256(repr(wrong).encode()).hexdigest()[:12] if wrong else ""
