"""Grading a class: only what the store does not already hold."""

import itertools
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from autograder.answers.answer import Answer
from autograder.answers.finding import Found, StudentFiles
from autograder.classroom.cluster import ClusterEngine
from autograder.classroom.groups import as_known_mistake, group_of
from autograder.classroom.local import LocalEngine
from autograder.classroom.store import Store, open_store
from autograder.classroom.submission import ANY_ASSIGNMENT, Submission, Upload
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.grading.digests import answer_digest, checks_digest
from autograder.marking.results import ExerciseResult, Status
from autograder.sandbox.confinement.protection import Protection

Engine = LocalEngine | ClusterEngine


@dataclass(frozen=True)
class Graded:
    """`stale` says why, for each exercise whose regrade failed and whose earlier result stands."""

    submission: Submission
    found: dict[str, Found]
    results: dict[str, ExerciseResult]
    stale: dict[str, str]
    refusals: list[str]
    newly_graded: int
    # The results that a kept mistake has replaced.
    before_kept: dict[str, ExerciseResult] = field(default_factory=dict)


class ClassGrader:
    def __init__(
        self, course: Course, exercises: Sequence[Exercise], engine: Engine, store: Store
    ) -> None:
        self._course, self._exercises = course, exercises
        self._engine, self._store = engine, store
        self._checks = {e.name: checks_digest(course, e, engine.machine) for e in exercises}
        # By exercise and then by group: the names of the mistakes that markers have kept.
        self._kept: dict[str, dict[str, str]] = {}
        self._lock = threading.Lock()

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
        try:
            found, refusals = self._find_answers(submission)
            results = {
                name: _absent(name, f, refusals) for name, f in found.items() if not f.answer
            }
        except OSError as error:
            failed = ExerciseResult(Status.GRADER_ERROR, problem=f"Cannot read the files: {error}")
            found, refusals = dict.fromkeys(self._checks, Found()), []
            results = dict.fromkeys(self._checks, failed)
        answers = {name: own.answer for name, own in found.items() if own.answer}
        keys = {name: (self._checks[name], answer_digest(a)) for name, a in answers.items()}
        results |= {name: stored for name, key in keys.items() if (stored := self._store.get(*key))}
        needed = {name: answer for name, answer in answers.items() if name not in results}
        results |= self._engine.grade(needed) if needed else {}
        stale, before_kept, count = {}, {}, 0
        for name, result in results.items():
            if result.status == Status.GRADER_ERROR:
                digest = keys[name][1] if name in keys else None
                if earlier := self._store.latest(submission.id, name, digest):
                    stale[name], results[name] = result.problem, earlier
            elif name in keys:
                if name in needed:
                    self._store.put(*keys[name], result)
                    count += 1
                self._store.set_latest(submission.id, name, *keys[name])
                results[name] = self._with_kept_mistakes(name, result, answers[name])
                if results[name] is not result:
                    before_kept[name] = result
        return Graded(submission, found, results, stale, refusals, count, before_kept)

    def _with_kept_mistakes(
        self, name: str, result: ExerciseResult, answer: Answer
    ) -> ExerciseResult:
        exercise = self._course.exercises[name]
        if not (exercise.kept and result.unexplained_work):
            return result
        with self._lock:
            if name not in self._kept:
                self._kept[name] = {
                    self._group_of_code(exercise, mistake.code): called
                    for called, mistake in exercise.kept.items()
                }
        called = self._kept[name].get(group_of(exercise, result, answer))
        return as_known_mistake(result, called) if called else result

    def _group_of_code(self, exercise: Exercise, code: str) -> str:
        """A kept mistake is a student's code, so it is only ever run as an answer is."""
        answer = Answer(exercise.reference.name, code)
        key = self._checks[exercise.name], answer_digest(answer)
        if not (result := self._store.get(*key)):
            result = self._engine.grade({exercise.name: answer})[exercise.name]
            if result.status != Status.GRADER_ERROR:
                self._store.put(*key, result)
        return group_of(exercise, result, answer)

    def _find_answers(self, submission: Submission) -> tuple[dict[str, Found], list[str]]:
        opened: dict[int, StudentFiles] = {}
        found = {}
        for exercise in self._exercises:
            upload = submission.upload_for(exercise.assignment)
            if id(upload) not in opened:
                files = upload.files if upload else []
                opened[id(upload)] = StudentFiles(files, self._course.exercises, self._course.given)
            found[exercise.name] = opened[id(upload)].find(
                exercise.name, exercise.checks.signatures
            )
        return found, [refusal for files in opened.values() for refusal in files.refusals]


def _absent(name: str, found: Found, refusals: list[str]) -> ExerciseResult:
    if found.refused:
        return ExerciseResult(Status.REFUSED, problem=" ".join(refusals[:3]))
    return ExerciseResult(Status.MISSING, problem=f"No {name}.py was found.")


def grade_upload(
    course: Course, exercises: Sequence[Exercise], upload: Upload, guards: Protection, folder: Path
) -> Graded:
    """For a system that runs the class itself. It would record anything, so a failure raises."""
    engine = LocalEngine(course, exercises, guards, [folder])
    with open_store(folder) as store, closing(engine):
        submission = Submission("", uploads={ANY_ASSIGNMENT: upload})
        graded = ClassGrader(course, exercises, engine, store).grade(submission)
    failures = [r.problem for r in graded.results.values() if r.status == Status.GRADER_ERROR]
    if failures or graded.stale:
        raise KitError(" ".join(["The grader failed.", *failures, *graded.stale.values()]))
    return graded
