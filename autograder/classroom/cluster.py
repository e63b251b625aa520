"""Grading on a Dask cluster."""

import atexit
import shutil
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autograder.answers.answer import Answer
from autograder.classroom.local import LocalEngine, Results
from autograder.course.layout import Course
from autograder.course.settings import Marking
from autograder.errors import KitError
from autograder.files import write_whole
from autograder.grading.digests import digest, engine_digest, environment_digest
from autograder.marking.results import ExerciseResult, Status
from autograder.sandbox.confinement.protection import required

CONNECT_SECONDS = 15


class ClusterEngine:
    """Sends the course once, and each submission's answers as text. No disk is shared."""

    def __init__(self, course: Course, address: str, unconfined: bool) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise KitError("--scheduler needs Dask. Install the kit's `dask` extra.") from None
        try:
            self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise KitError(f"No Dask scheduler with a worker is at {address}: {error}") from None
        try:
            reports = self._client.run(_admit_worker, engine_digest(), unconfined)
        except KitError as error:
            self.close()
            raise KitError(f"A worker of the cluster cannot grade: {error}") from None
        self.machine = not unconfined, *sorted({*self._client.run(environment_digest).values()})
        self.description = f"Dask, {len(reports)} workers. {' '.join(sorted({*reports.values()}))}"
        self.slots = 2 * sum(self._client.nthreads().values())
        files = course.grading_files()
        marking = course.settings.marking  # the output folder may have a say in this
        self._job = digest(files, unconfined, marking), engine_digest(), unconfined, marking
        # A task's result, unlike scattered data, is made again if its worker is lost.
        self._files = self._client.submit(_unchanged, _Sealed(files), pure=False)

    def grade(self, answers: Mapping[str, Answer]) -> Results:
        try:
            sealed = _Sealed(dict(answers))
            task = self._client.submit(_grade_here, self._files, *self._job, sealed, pure=False)
            return task.result()
        except Exception as error:
            failed = ExerciseResult(Status.GRADER_ERROR, problem=f"The cluster failed: {error!r}")
            return dict.fromkeys(answers, failed)

    def close(self) -> None:
        self._client.close()


class _Sealed:
    """Dask searches lists and dicts for task keys. It leaves other objects alone."""

    def __init__(self, content: dict[str, Any]) -> None:
        self.content = content


def _unchanged(files: _Sealed) -> _Sealed:
    return files


def _admit_worker(engine: str, unconfined: bool) -> str:
    if engine != engine_digest():
        raise KitError("it has another version of seq2seq-kit.")
    return required([], unconfined).describe()


_resident: dict[str, tuple[LocalEngine, Path]] = {}
_resident_lock = threading.Lock()


def _grade_here(
    files: _Sealed, job: str, engine: str, unconfined: bool, marking: Marking, answers: _Sealed
) -> Results:
    """Runs on a Dask worker, which keeps one course warm at a time."""
    with _resident_lock:
        if job not in _resident:
            _admit_worker(engine, unconfined)  # it may have joined since the start
            _evict()
            root = Path(tempfile.mkdtemp(prefix="s2s-course-")).resolve()
            for name, content in files.content.items():
                write_whole(root / name, content)
            course = Course.find(root).with_settings(marking=marking)
            protection = required([root], unconfined)
            _resident[job] = LocalEngine(course, course.select(), protection, [root]), root
        local = _resident[job][0]
    return local.grade(answers.content)


@atexit.register
def _evict() -> None:
    for local, root in _resident.values():
        local.close()
        shutil.rmtree(root, ignore_errors=True)
        sys.path[:] = [entry for entry in sys.path if not entry.startswith(str(root))]
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__")).startswith(str(root)):
                del sys.modules[name]
    _resident.clear()
