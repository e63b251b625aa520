"""Two ways to get a fresh worker: fork it from the warm parent, or spawn it."""

import json
import os
import queue
import shutil
import signal
import site
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

import psutil

from autograder.core.errors import KitError
from autograder.course.layout import Course, Exercise
from autograder.running.protection import Protection

_CHUNK = 2**16
_SEND_SECONDS = 60


class WorkerFailed(KitError):
    """The grader's machinery failed, through no fault of the answer."""


class Worker(Protocol):
    pid: int

    def send(self, data: bytes) -> None: ...

    def receive(self, seconds: float) -> bytes | None:
        """Some bytes; none if time ran out; None once the worker has gone."""

    def stop(self) -> bool:
        """End the worker. True if something else had killed it, as when memory runs short."""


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
        self._live: set[_Spawned] = set()
        limits = course.settings.limits
        self._setup = {
            "stage": str(self._stage),
            "given": course.given,
            "signatures": {exercise.name: exercise.checks.signatures for exercise in exercises},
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

    def start(self) -> Worker:
        with self._lock:
            if self._closed:
                raise WorkerFailed("The grader is shutting down.")
            if self._parent and self._parent.poll() is not None:
                self._control.close()
                self._write_stage()
                self._start_parent()
            scratch = Path(tempfile.mkdtemp(dir=self._stage / "scratch"))
            if not self.protection.forked:
                return _Spawned(self._popen("child", cwd=scratch), scratch, self._live)
        return _Forked(self, scratch)

    def ask_parent(self, request: dict[str, object], descriptors: Sequence[int] = ()) -> int:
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
        _remove(self._stage)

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
        command = [sys.executable, "-P", "-B", "-m", f"autograder.running.{module}"]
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
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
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


def _remove(folder: Path) -> None:
    try:
        folder.rmdir()
    except FileNotFoundError:
        return
    except OSError:
        with suppress(RecursionError):
            shutil.rmtree(folder, ignore_errors=True)
        if folder.exists() and os.name == "posix":  # too deep, or with modes that lock us out
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, "--", folder], capture_output=True, check=False)


class _Forked:
    def __init__(self, workers: Workers, scratch: Path) -> None:
        self._workers, self._scratch = workers, scratch
        self._socket, theirs = socket.socketpair()
        with theirs:
            self.pid = workers.ask_parent({"scratch": str(scratch)}, [theirs.fileno()])

    def send(self, data: bytes) -> None:
        self._socket.settimeout(_SEND_SECONDS)
        with suppress(OSError):  # `receive` finds out what became of the worker
            self._socket.sendall(data)

    def receive(self, seconds: float) -> bytes | None:
        self._socket.settimeout(seconds)
        try:
            return self._socket.recv(_CHUNK) or None
        except TimeoutError:
            return b""
        except OSError:
            return None

    def stop(self) -> bool:
        try:
            # Reaping kills too, so only a worker that was dead before can blame someone else.
            dead = psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE
        except psutil.Error:
            dead = True
        try:
            return self._workers.ask_parent({"reap": self.pid}) == -signal.SIGKILL and dead
        finally:
            self._socket.close()
            _remove(self._scratch)


class _Spawned:
    """Threads do the waiting, because Windows cannot poll a pipe."""

    def __init__(
        self, process: subprocess.Popen[bytes], scratch: Path, live: set["_Spawned"]
    ) -> None:
        assert process.stdin and process.stdout
        self.pid, self._process, self._scratch, self._live = process.pid, process, scratch, live
        self._incoming: queue.Queue[bytes | None] = queue.Queue(maxsize=64)
        self._outgoing: queue.Queue[bytes | None] = queue.Queue()
        live.add(self)
        threading.Thread(target=self._read, args=(process.stdout,), daemon=True).start()
        threading.Thread(target=self._write, args=(process.stdin,), daemon=True).start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while self in self._live:
                data = os.read(pipe.fileno(), _CHUNK) or None
                while self in self._live:
                    with suppress(queue.Full):
                        self._incoming.put(data, timeout=0.1)
                        break
                if data is None:
                    return

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while data := self._outgoing.get():
                pipe.write(data)
                pipe.flush()

    def send(self, data: bytes) -> None:
        self._outgoing.put(data)

    def receive(self, seconds: float) -> bytes | None:
        try:
            return self._incoming.get(timeout=seconds)
        except queue.Empty:
            return b""

    def stop(self) -> bool:
        self._live.discard(self)
        self._outgoing.put(None)
        code = self._process.poll()
        with suppress(psutil.Error):
            for child in psutil.Process(self.pid).children(recursive=True) if code is None else ():
                child.kill()
        self._process.kill()
        self._process.wait()
        _remove(self._scratch)
        return code == -9
