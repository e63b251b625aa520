"""Grading on this machine."""

import gc
import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autograder.answers.answer import Answer
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.grading.digests import environment_digest
from autograder.grading.grader import Grader
from autograder.marking.results import ExerciseResult
from autograder.sandbox.confinement.protection import Protection

Results = dict[str, ExerciseResult]


def default_jobs() -> int:
    """One more than the cores keeps them busy while results are judged. Each costs memory."""
    affinity = getattr(os, "sched_getaffinity", None)
    return (len(affinity(0)) if affinity else os.cpu_count() or 1) + 1


class LocalEngine:
    """Starts its grader at the first answer, so a class that is all in the store needs none."""

    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        protection: Protection,
        secrets: Sequence[Path] = (),
        jobs: int = 1,
    ) -> None:
        self.machine = protection.guards_files, environment_digest()
        self.description = protection.describe()
        self.slots = jobs  # how many submissions to have under way at once
        self._arguments = course, exercises, protection, secrets
        self._grader: Grader | None = None
        self._pool = ThreadPoolExecutor(jobs)  # so that one submission, too, uses every core
        self._closed = False
        self._lock = threading.Lock()

    def grade(self, answers: Mapping[str, Answer]) -> Results:
        with self._lock:
            if self._closed:
                raise KitError("The grader was stopped.")
            if not self._grader:
                self._grader = Grader(*self._arguments)
                # Syntax trees and replies are many small objects, and seldom garbage in a cycle.
                gc.freeze()
                gc.set_threshold(50_000)
            grader = self._grader
        observed = grader.observe_together(answers)
        tasks = {
            k: self._pool.submit(grader.grade, k, a, observed.get(k)) for k, a in answers.items()
        }
        return {name: task.result() for name, task in tasks.items()}

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._grader:
                self._grader.close()
                self._grader = None
            self._pool.shutdown(wait=False, cancel_futures=True)
