"""One exercise's hidden cases and expected values, worked out once and kept beside its solution."""

import gc
import importlib
import json
import multiprocessing
import os
import subprocess
import sys
import threading
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.cases.case import Case, Observation, Symptom
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.files import read_text, write_whole
from autograder.grading.digests import key_digest
from autograder.runner.runner import Batch

if TYPE_CHECKING:
    from autograder.checks.plan import Plan, Planner

FRESH_ROUNDS = 3
# Each one lengthens every repair, and the first few do most.
MAX_RIGHT_ANSWERS = 12


class AnswerKey:
    """What only a wrong answer needs is made on first use, under `lock`: torch's seed is global."""

    def __init__(self, course: Course, name: str, lock: threading.RLock) -> None:
        self._course, self._exercise, self._lock = course, course.exercises[name], lock
        self._digest = key_digest(course, self._exercise)
        self.public = Batch(self._exercise.checks.cases, self._exercise.checks.expected)
        self._mutants: dict[str, list[Symptom]] = {}
        self.graded = _batch(self._kept("hidden", self._draw_hidden))

    @cached_property
    def planner(self) -> "Planner":
        from autograder.checks.plan import Planner  # it imports torch, which a kept key spares us

        return Planner(self._course, self._exercise)

    @property
    def symptoms(self) -> list[Symptom]:
        with self._lock:
            return self._symptoms

    @property
    def fresh(self) -> Batch:
        """Cases that may be shown: small ones, then full-sized. The seed plays no part in them."""
        with self._lock:
            return self._fresh

    @cached_property
    def right_answers(self) -> list[str]:
        paths = [self._exercise.reference, *self._exercise.alternatives]
        return [read_text(path) for path in paths[:MAX_RIGHT_ANSWERS]]

    def forms_of(self, mistake: str) -> list[str]:
        with self._lock:
            return [source for name, source in self._forms if name == mistake]

    def mutants(self, function: str) -> list[Symptom]:
        def observe() -> list[Any]:
            from autograder.checks.mutant_results import mutant_results

            return [found.as_data() for found in mutant_results(self.planner, self._plan, function)]

        with self._lock:
            if function not in self._mutants:
                kept = self._kept(f"mutants-{function}", observe)
                self._mutants[function] = [Symptom.from_data(data) for data in kept]
            return self._mutants[function]

    @cached_property
    def _symptoms(self) -> list[Symptom]:
        def observe() -> list[Any]:
            return [symptom.as_data() for symptom in self.planner.symptoms(self._plan)]

        return [Symptom.from_data(data) for data in self._kept("symptoms", observe)]

    @cached_property
    def _forms(self) -> list[Any]:
        def apply() -> list[Any]:
            reference, mistakes = self.planner.source, self.planner.mistakes
            return [[m.name, source] for m in mistakes for source in m.sources(reference)]

        return self._kept("forms", apply)

    @cached_property
    def _fresh(self) -> Batch:
        return _batch(self._kept("fresh", self._draw_fresh))

    @cached_property
    def _plan(self) -> "Plan":
        from autograder.checks.plan import Plan

        return Plan(list(self.graded.cases), list(self.graded.expected))

    def _draw_hidden(self) -> list[Any]:
        self._plan = self.planner.plan(f"hidden/{self._course.settings.seed}", public=False)
        if not self.planner.agrees_with(self._exercise.checks):
            name = self._exercise.name
            raise KitError(f"The public checks of {name} are out of date. Run: s2s build")
        return _rows(self._plan, [])

    def _draw_fresh(self) -> list[Any]:
        plans = [self.planner.plan(f"fresh/{n}", n > 0) for n in range(FRESH_ROUNDS)]
        used = [*self.graded.cases, *self.public.cases]
        return [row for plan in plans for row in _rows(plan, used)]

    def _kept(self, part: str, make: Callable[[], list[Any]]) -> list[Any]:
        """In `solutions/`, which no worker can read, and in a folder that nothing copies."""
        path = _place(self._exercise, part)
        if data := _read_kept(path, self._digest):
            return json.loads(data)
        text = json.dumps(make())
        if key_digest(self._course, self._exercise) == self._digest:  # nothing was edited meanwhile
            with suppress(OSError):  # a read-only course works it out each time
                packed = zlib.compress(f"{self._digest}\n{text}".encode(), 1)
                write_whole(path, packed, owner_only=True)
        return json.loads(text)


def make_keys_at_once(course: Course, names: Sequence[str]) -> None:
    """Work out the missing keys on all the cores. Whatever fails here is reported on first use."""
    exercises = [course.exercises[name] for name in names]
    missing = [e for e in exercises if not _read_kept(_place(e, "hidden"), key_digest(course, e))]
    if len(missing) > 1 and sys.platform == "linux":
        # The largest go first, so that no core idles at the end.
        missing.sort(key=lambda exercise: -(exercise.public / "checks.json").stat().st_size)
        job = [str(course.root), str(course.settings.seed), *(e.name for e in missing)]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run(
            [sys.executable, "-P", "-m", __name__, *job], env=environment, capture_output=True
        )


def _make_key(course: Course, name: str) -> None:
    with suppress(KitError):
        key = AnswerKey(course, name, threading.RLock())
        for symptom in key.symptoms[:1]:
            key.forms_of(symptom.mistake)


def _place(exercise: Exercise, part: str) -> Path:
    return exercise.private / "__pycache__" / f"{part}.key"


def _read_kept(path: Path, digest: str) -> bytes:
    with suppress(OSError, zlib.error):
        found, _, data = zlib.decompress(path.read_bytes()).partition(b"\n")
        if found == digest.encode():
            return data
    return b""


def _rows(plan: "Plan", left_out: list[Case]) -> list[Any]:
    pairs = zip(plan.cases, plan.expected, strict=True)
    return [[case.as_data(), seen.as_data()] for case, seen in pairs if case not in left_out]


def _batch(rows: list[Any]) -> Batch:
    return Batch(
        [Case.from_data(case) for case, _ in rows], [Observation(**seen) for _, seen in rows]
    )


def _make_keys(root: str, seed: str, *names: str) -> None:
    gc.disable()  # collecting while torch is imported finds nothing, and takes time
    importlib.import_module("autograder.checks.plan")
    gc.freeze()
    gc.enable()
    course = Course.find(Path(root)).with_settings(seed=int(seed))
    cores = min(len(os.sched_getaffinity(0)), len(names))
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork")) as pool:
        list(pool.map(partial(_make_key, course), names))


if __name__ == "__main__":
    _make_keys(*sys.argv[1:])
    os._exit(0)
