"""Two ways to get a fresh worker: fork it from the warm parent, or spawn it."""

import json
import os
import site
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from autograder.core.errors import KitError
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.sandbox.channels import Forked, Spawned, remove_folder
from autograder.sandbox.confinement.protection import Protection


class WorkerFailed(KitError):
    """The grader's machinery failed, through no fault of the answer."""


class Workers:
    """Starts workers for some exercises of a course. Safe to use from several threads."""

    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        protection: Protection,
        secrets: Sequence[Path] = (),
    ) -> None:
        self.protection = protection
        self._stage = Path(tempfile.mkdtemp(prefix="s2s-")).resolve()
        self._lock = threading.Lock()
        self._parent: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._live: set[Spawned] = set()
        limits = course.settings.limits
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
        self._staged[Path("setup.json")] = json.dumps(self._setup).encode()
        self._write_stage()
        if protection.forked:
            self._start_parent()

    def start(self) -> Forked | Spawned:
        with self._lock:
            if self._closed:
                raise WorkerFailed("The grader is shutting down.")
            if self._parent and self._parent.poll() is not None:
                self._control.close()
                self._write_stage()
                self._start_parent()
            scratch = Path(tempfile.mkdtemp(dir=self._stage / "scratch"))
            if not self.protection.forked:
                return Spawned(self._popen("child", cwd=scratch), scratch, self._live)
        return Forked(self._ask_parent, scratch)

    def _ask_parent(self, request: dict[str, object], descriptors: Sequence[int] = ()) -> int:
        with self._lock:
            try:
                socket.send_fds(self._control, [json.dumps(request).encode()], descriptors)
                return int(self._control.recv(64))
            except (OSError, ValueError):
                raise WorkerFailed(f"The warm parent ended. {self.complaints()}") from None

    def complaints(self) -> str:
        self._log.seek(0)
        return self._log.read()[-2000:].decode(errors="replace")

    def close(self) -> None:
        self._closed = True
        if self._parent:
            with suppress(OSError):
                self._control.shutdown(socket.SHUT_RDWR)
            self._parent.wait()
            self._control.close()
        for worker in list(self._live):
            worker.stop()
        self._log.close()
        remove_folder(self._stage)

    def _write_stage(self) -> None:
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
        self._log = tempfile.TemporaryFile()  # noqa: SIM115

    def _start_parent(self) -> None:
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            self._parent = self._popen("warm", cwd=self._stage, control=theirs.fileno())

    def _popen(self, module: str, cwd: Path, control: int | None = None) -> subprocess.Popen[bytes]:
        passed = [] if control is None else [control]
        stream = subprocess.PIPE if control is None else subprocess.DEVNULL
        command = [sys.executable, "-P", "-B", "-m", f"autograder.sandbox.{module}"]
        return subprocess.Popen(
            [*command, str(self._stage / "setup.json"), *map(str, passed)],
            stdin=stream,
            stdout=stream,
            stderr=self._log,
            cwd=cwd,
            env=_clean_environment(cwd),
            pass_fds=passed,
            start_new_session=True,  # Ctrl-C is for the grader, which then tidies up
        )


def _clean_environment(home: Path) -> dict[str, str]:
    needed = ("SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONPATH", "OPENBLAS_CORETYPE")
    windows = ("PATH", "PATHEXT", "COMSPEC", "WINDIR") if sys.platform == "win32" else ()
    return {
        **{name: os.environ[name] for name in (*needed, *windows) if name in os.environ},
        **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home)),
        "PYTHONUSERBASE": site.getuserbase(),
        "PYTHONHASHSEED": "0",
        "PYTHONBREAKPOINT": "0",
        "PYTHONUTF8": "1",
        "MALLOC_ARENA_MAX": "1",
        "MPLBACKEND": "agg",
        "CUDA_VISIBLE_DEVICES": "",
        "USER": "student",
    }
