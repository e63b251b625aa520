"""Grading a class: only what the store does not already hold."""

import itertools
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace

from autograder.core.results import ExerciseResult, Status
from autograder.course.layout import Course, Exercise
from autograder.grading.engines import Engine
from autograder.grading.fingerprint import answer_digest, checks_digest
from autograder.grading.store import Store
from autograder.intake.answers import Found, StudentFiles
from autograder.intake.submission import Submission


@dataclass
class Graded:
    """`stale` says why, for each exercise whose regrade failed and whose earlier result stands."""

    submission: Submission
    found: dict[str, Found] = field(default_factory=dict)
    results: dict[str, ExerciseResult] = field(default_factory=dict)
    stale: dict[str, str] = field(default_factory=dict)
    refusals: list[str] = field(default_factory=list)
    newly_graded: int = 0


class ClassGrader:
    def __init__(
        self, course: Course, exercises: Sequence[Exercise], engine: Engine, store: Store
    ) -> None:
        self._course, self._exercises = course, exercises
        self._engine, self._store = engine, store
        self._checks = {e.name: checks_digest(course, e, engine.confined) for e in exercises}

    def grade_all(self, submissions: Sequence[Submission]) -> Generator[Graded, None, None]:
        """In the order in which they finish. Few are in memory at a time."""
        waiting = iter(submissions)
        running: set[Future[Graded]] = set()
        pool = ThreadPoolExecutor(self._engine.slots)
        try:
            while True:
                room = 4 * self._engine.slots - len(running)
                running |= {pool.submit(self.grade, s) for s in itertools.islice(waiting, room)}
                if not running:
                    return
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def grade(self, submission: Submission) -> Graded:
        graded = Graded(submission)
        try:
            self._find_answers(graded)
        except OSError as error:
            failed = ExerciseResult(Status.GRADER_ERROR, problem=f"Cannot read the files: {error}")
            graded.found = {}
            graded.results = dict.fromkeys(self._checks, failed)
        answers = {name: found.answer for name, found in graded.found.items() if found.answer}
        keys = {name: (self._checks[name], answer_digest(a)) for name, a in answers.items()}
        for name, key in keys.items():
            if stored := self._store.get(*key):
                graded.results[name] = stored
        if needed := {name: a for name, a in answers.items() if name not in graded.results}:
            for name, result in self._engine.grade(needed).items():
                graded.results[name] = result
                if result.status != Status.GRADER_ERROR:
                    self._store.put(*keys[name], result)
                    graded.newly_graded += 1
        for name in self._checks:
            graded.results[name] = self._settle(graded, name, keys.get(name))
        return graded

    def _find_answers(self, graded: Graded) -> None:
        opened: dict[int, StudentFiles] = {}
        for exercise in self._exercises:
            upload = graded.submission.upload_for(exercise.assignment)
            if id(upload) not in opened:
                files = upload.files if upload else []
                opened[id(upload)] = StudentFiles(files, self._course.exercises, self._course.given)
            found = opened[id(upload)].find(exercise.name, exercise.checks.signatures)
            graded.found[exercise.name] = found
        graded.refusals = [refusal for files in opened.values() for refusal in files.refusals]

    def _settle(self, graded: Graded, name: str, key: tuple[str, str] | None) -> ExerciseResult:
        student, result = graded.submission.id, graded.results.get(name)
        if result is None:
            if graded.found[name].refused:
                return ExerciseResult(Status.REFUSED, problem=" ".join(graded.refusals[:3]))
            return ExerciseResult(Status.MISSING, problem=f"No {name}.py was found.")
        if result.status != Status.GRADER_ERROR and key:
            self._store.set_latest(student, name, *key)
        elif earlier := self._store.latest(student, name):
            graded.stale[name], result = result.problem, earlier
        notes = graded.found[name].notes if name in graded.found else []
        return replace(result, notes=[*notes, *result.notes])
