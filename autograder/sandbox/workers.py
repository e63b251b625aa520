"""Two ways to get a fresh worker: fork it from the fork server, or spawn it."""

import json
import socket
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from autograder.answers.answer import Answer
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.runner.workers import Worker, WorkerFailed
from autograder.sandbox.channels import Forked, Spawned, remove_folder
from autograder.sandbox.confinement.protection import Protection
from autograder.sandbox.launcher import SETUP, take_launcher
from autograder.sandbox.sharing import is_self_contained


class Sandbox:
    """Starts workers for some exercises of a course. Safe to use from several threads."""

    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        protection: Protection,
        secrets: Sequence[Path] = (),
    ) -> None:
        self.protection, self.given = protection, course.given
        self._launcher = take_launcher(protection.forked)
        self._stage = self._launcher.stage
        self._lock = threading.Lock()
        self._idle: dict[str, list[Worker]] = {}
        self._closed = False
        self._live: set[Spawned] = set()
        limits = course.settings.limits
        self._memory_mb = limits.memory_mb
        self._setup = {
            "stage": str(self._stage),
            "given": course.given,
            "signatures": {exercise.name: exercise.checks.signatures for exercise in exercises},
            "forbidden": {exercise.name: exercise.checks.forbidden for exercise in exercises},
            "guards": protection.guards,
            "secrets": [str(path.resolve()) for path in (course.solutions, *secrets)],
            "memory_mb": limits.memory_mb,
            "cpu_seconds": limits.cpu_seconds,
        }
        # Copies, because `assignments/` itself may hold the instructor's own answers.
        self._staged = {
            Path("given") / path.relative_to(course.assignments): path.read_bytes()
            for path in course.given_files()
        } | {
            Path("probes", f"{e.name}.py"): e.probe.read_bytes()
            for e in exercises
            if e.probe.exists()
        }
        self._staged[Path(SETUP)] = json.dumps(self._setup).encode()
        self._prepare()

    def pool_for(self, answer: Answer, purpose: str) -> str:
        """A fork is cheap, but spawning a worker means importing torch again."""
        shares = not self.protection.forked and is_self_contained(answer, self.given)
        return purpose if shares else ""

    def take(self, pool: str) -> Worker:
        with self._lock:
            if self._closed:
                raise WorkerFailed("The grader is shutting down.")
            if self._idle.get(pool):
                return self._idle[pool].pop()
            if (parent := self._launcher.parent) and parent.poll() is not None:
                self._launcher.control.close()
                self._launcher.parent = None
                self._prepare()
            scratch = Path(tempfile.mkdtemp(dir=self._stage / "scratch"))
            if not self.protection.forked:
                process = self._launcher.popen("portable", cwd=scratch)
                return Spawned(process, scratch, self._memory_mb, self._live)
        return Forked(self._ask_parent, scratch)

    def release(self, worker: Worker, pool: str) -> None:
        with self._lock:
            self._idle.setdefault(pool, []).append(worker)

    def empty(self, pool: str) -> None:
        with self._lock:
            idle = self._idle.pop(pool, [])
        for worker in idle:
            worker.stop()

    def _ask_parent(self, request: dict[str, object], descriptors: Sequence[int] = ()) -> int:
        with self._lock:
            control = self._launcher.control
            try:
                socket.send_fds(control, [json.dumps(request).encode()], descriptors)
                return int(control.recv(64))
            except (OSError, ValueError):
                raise WorkerFailed(f"The fork server ended. {self.complaints()}") from None

    def complaints(self) -> str:
        self._launcher.log.seek(0)
        return self._launcher.log.read()[-2000:].decode(errors="replace")

    def close(self) -> None:
        self._closed = True
        if self._launcher.parent:
            with suppress(OSError):
                self._launcher.control.shutdown(socket.SHUT_RDWR)
            self._launcher.parent.wait()
            self._launcher.control.close()
        for worker in list(self._live):
            worker.stop()
        self._launcher.log.close()
        remove_folder(self._stage)

    def _prepare(self) -> None:
        for relative, content in self._staged.items():
            (self._stage / relative).parent.mkdir(parents=True, exist_ok=True)
            (self._stage / relative).write_bytes(content)
        for name in ("scratch", "given"):
            (self._stage / name).mkdir(exist_ok=True)
            (self._stage / name).chmod(0o711)
        if "uid" in self.protection.guards:
            self._stage.chmod(0o711)
            for path in (self._stage / "given", *(self._stage / "given").rglob("*")):
                path.chmod(0o755)
        if self.protection.forked:
            if not self._launcher.parent:
                self._launcher.start_parent()
            with suppress(OSError):  # the first request finds out what became of it
                self._launcher.control.send(b"ready")
