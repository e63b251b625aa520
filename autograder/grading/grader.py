"""What grading needs to have running: the workers, the pytest session and the answer keys."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from autograder.core.answer import Answer
from autograder.core.errors import KitError
from autograder.core.results import ExerciseResult, Status
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.grading.hidden import HiddenEvaluation
from autograder.grading.key import AnswerKey
from autograder.grading.likeness import telling_likeness
from autograder.sandbox.confinement.protection import Protection
from autograder.sandbox.supervisor import Supervisor
from autograder.sandbox.workers import Workers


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
            # Imported late, so that pytest loads while the warm parent is loading torch.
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

    def grade(self, name: str, answer: Answer, explain: bool = True) -> ExerciseResult:
        """Whatever goes wrong on our side is a grader error, never a zero."""
        try:
            marking = self.course.settings.marking
            locate = explain and (marking.credit_by_cause or marking.line_in_feedback)
            result = self.evaluation(name, answer, explain).evaluate(locate)
            if self._closed:  # we ended its worker ourselves, which looks like a crash
                raise KitError("The grader was stopped.")
            checks = self.course.exercises[name].checks
            return replace(result, likeness=telling_likeness(checks, answer.source, result.status))
        except (KitError, OSError) as error:
            return ExerciseResult(Status.GRADER_ERROR, problem=str(error))
        except Exception as error:
            return ExerciseResult(Status.GRADER_ERROR, problem=f"The grader failed: {error!r}")

    def evaluation(self, name: str, answer: Answer, explain: bool = True) -> HiddenEvaluation:
        exercise = self.course.exercises[name]
        supervisor = Supervisor(self._workers, self.course.settings.limits, exercise, answer)
        return HiddenEvaluation(supervisor, partial(self.key, name), self._judge, explain)
