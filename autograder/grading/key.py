"""One exercise's hidden cases and expected values, worked out once for a run."""

import threading

from autograder.checks.plan import Plan, Planner
from autograder.core.cases import Observation
from autograder.core.diagnosis import Symptom
from autograder.course.layout import Course, Exercise
from autograder.running.supervisor import Batch

FRESH_ROUNDS = 3


class AnswerKey:
    """What only a wrong answer needs is made on first use, under `lock`: torch's seed is global."""

    def __init__(self, course: Course, exercise: Exercise, lock: threading.RLock) -> None:
        self.exercise = exercise
        self.planner = Planner(course, exercise)
        self._lock = lock
        self._plan = self.planner.plan(f"hidden/{course.settings.seed}", public=False)
        self._symptoms: list[Symptom] | None = None
        self._fresh: tuple[Batch, list[Observation]] | None = None
        self.hidden = Batch.of(self._plan.cases)
        self.expected = self._plan.expected
        self.public = Batch.of(exercise.checks.cases)

    @property
    def symptoms(self) -> list[Symptom]:
        if self._symptoms is None:
            with self._lock:
                if self._symptoms is None:
                    self._symptoms = self.planner.symptoms(self._plan)
        return self._symptoms

    @property
    def fresh(self) -> tuple[Batch, list[Observation]]:
        """Cases that may be shown: small ones, then full-sized. They owe nothing to the seed."""
        with self._lock:
            if self._fresh is None:
                plans = [self.planner.plan(f"fresh/{n}", n > 0) for n in range(FRESH_ROUNDS)]
                fresh = Plan([], [])
                for plan in plans:
                    for case, expected in zip(plan.cases, plan.expected, strict=True):
                        if case not in self._plan.cases and case not in self.public.cases:
                            fresh.cases.append(case)
                            fresh.expected.append(expected)
                self._fresh = Batch.of(fresh.cases), fresh.expected
        return self._fresh
