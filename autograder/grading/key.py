"""One exercise's hidden cases and expected values, worked out once for a run."""

import threading
from functools import cache, partial

from autograder.checks.plan import Planner
from autograder.core.cases import Symptom
from autograder.core.errors import KitError
from autograder.course.layout import Course
from autograder.sandbox.supervisor import Batch

FRESH_ROUNDS = 3


class AnswerKey:
    """What only a wrong answer needs is made on first use, under `lock`: torch's seed is global."""

    def __init__(self, course: Course, name: str, lock: threading.RLock) -> None:
        exercise = course.exercises[name]
        self.planner, self._lock = Planner(course, exercise), lock
        self._plan = self.planner.plan(f"hidden/{course.settings.seed}", public=False)
        if not self.planner.agrees_with(exercise.checks):
            raise KitError(f"The public checks of {name} are out of date. Run: s2s build")
        self._symptoms = cache(partial(self.planner.symptoms, self._plan))
        self._fresh = cache(self._draw_fresh)
        self.hidden = Batch(self._plan.cases, self._plan.expected)
        self.public = Batch(exercise.checks.cases, exercise.checks.expected)

    @property
    def symptoms(self) -> list[Symptom]:
        with self._lock:
            return self._symptoms()

    @property
    def fresh(self) -> Batch:
        """Cases that may be shown: small ones, then full-sized. The seed plays no part in them."""
        with self._lock:
            return self._fresh()

    def _draw_fresh(self) -> Batch:
        plans = [self.planner.plan(f"fresh/{n}", n > 0) for n in range(FRESH_ROUNDS)]
        used = [*self.hidden.cases, *self.public.cases]
        pairs = [p for plan in plans for p in zip(plan.cases, plan.expected, strict=True)]
        pairs = [pair for pair in pairs if pair[0] not in used]
        return Batch([case for case, _ in pairs], [expected for _, expected in pairs])
