"""Grading answers on the hidden cases, in the sandbox's workers."""

import math
import threading
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from autograder.answers.answer import Answer
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.evaluation import Options, evaluate
from autograder.grading.fingerprint import distinctive_fingerprint
from autograder.grading.key import AnswerKey, make_keys_at_once
from autograder.marking.analysis import Analysis
from autograder.marking.results import ExerciseResult, Status
from autograder.runner.limits import Limits
from autograder.runner.observing import observe, without_running
from autograder.runner.runner import Runner
from autograder.sandbox.confinement.protection import Protection
from autograder.sandbox.sharing import is_self_contained
from autograder.sandbox.workers import Sandbox

# In a shared worker, an answer gets this share of the time limits. A slower one is run alone.
SHARE_TOGETHER = 0.1


class Grader:
    """Grades answers to some exercises of a course. Safe to use from several threads."""

    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        protection: Protection,
        secrets: Sequence[Path] = (),
    ) -> None:
        self.course, self.exercises, self._protection = course, exercises, protection
        self._limits = Limits(**course.settings.limits.model_dump())
        self._keys: dict[str, AnswerKey | KitError] = {}
        self._planning = threading.RLock()
        self._closed = False
        course.make_importable()
        self._sandbox = Sandbox(course, exercises, protection, secrets)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._sandbox.close()

    def key(self, name: str) -> AnswerKey:
        """Made on first use. An exercise with broken checks does not hold up the others."""
        if name not in self._keys:
            with self._planning:
                try:
                    if name not in self._keys:
                        self._keys[name] = AnswerKey(self.course, name, self._planning)
                except KitError as error:
                    self._keys[name] = error
        if isinstance(key := self._keys[name], KitError):
            raise KitError(str(key))
        return key

    def runner(self, name: str, answer: Answer) -> Runner:
        budget = self._protection.budget
        deadline = budget.next_deadline() if budget else math.inf
        checks = self.course.exercises[name].checks
        return Runner(self._sandbox, self._limits, checks, answer, deadline)

    def observe_together(self, answers: Mapping[str, Answer]) -> dict[str, Analysis]:
        """Run one student's answers in one worker, since most are right and a worker costs time.

        An answer is left out, to be run alone, if it could disturb the others or if it fails in
        a way that no known mistake explains. So one broken file still changes no other score.
        """
        exercises = self.course.exercises
        runnable = {k: a for k, a in answers.items() if not without_running(exercises[k].checks, a)}
        if missing := [name for name in runnable if name not in self._keys]:
            with self._planning:
                make_keys_at_once(self.course, [n for n in missing if n not in self._keys])
        shared = {k: a for k, a in runnable.items() if is_self_contained(a, self.course.given)}
        if len(shared) < 2 or not self._protection.forked or self._protection.budget:
            return {}
        limits = replace(
            self._limits,
            call_seconds=SHARE_TOGETHER * self._limits.call_seconds,
            cpu_seconds=SHARE_TOGETHER * self._limits.cpu_seconds,
            wall_seconds=SHARE_TOGETHER * self._limits.wall_seconds,
        )
        pool, found = uuid.uuid4().hex, {}
        with suppress(Exception):  # if it happens again alone, it is reported there
            try:
                for name, answer in shared.items():
                    runner = Runner(self._sandbox, limits, exercises[name].checks, answer)
                    if evidence := runner.run_in(pool, self.key(name).graded):
                        found[name] = observe(runner, self.key(name), evidence)
            finally:
                self._sandbox.empty(pool)
        return {name: analysis for name, analysis in found.items() if not analysis.unexplained}

    def grade(
        self, name: str, answer: Answer, observed: Analysis | None = None, lines: bool = True
    ) -> ExerciseResult:
        """Whatever goes wrong on our side is a grader error, never a zero.

        Without `lines`, there is no search that could give a line but could move no point.
        """
        marking, checks = self.course.settings.marking, self.course.exercises[name].checks
        options = Options(
            by_cause=marking.credit_by_cause,
            repair=marking.credit_by_cause or marking.line_in_feedback,
            repair_named=lines and marking.line_for_known_mistakes and marking.line_in_feedback,
        )
        try:
            result = without_running(checks, answer) or evaluate(
                self.runner(name, answer), self.key(name), options, observed
            )
            if self._closed:  # we ended its worker ourselves, which looks like a crash
                raise KitError("The grader was stopped.")
            reference = self.key(name).right_answers[0] if result.status == Status.PASSED else ""
            fingerprint = distinctive_fingerprint(checks, answer.source, result.status, reference)
            return replace(result, fingerprint=fingerprint)
        except (KitError, OSError) as error:
            return ExerciseResult(Status.GRADER_ERROR, problem=str(error))
        except Exception as error:
            return ExerciseResult(Status.GRADER_ERROR, problem=f"The grader failed: {error!r}")

    def verdict(self, name: str, answer: Answer) -> ExerciseResult:
        """The same run and the same verdict on each rule, without repair or examples."""
        options = Options(self.course.settings.marking.credit_by_cause, examples=False)
        return evaluate(self.runner(name, answer), self.key(name), options)
