"""The self-check's workers, on any system and with nothing but the standard library."""

import atexit
import gc
import multiprocessing
import os
import shutil
import signal
import socket
import sys
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from autograder.answers.answer import Answer
from autograder.answers.syntax import calls_the_debugger
from autograder.runner.workers import Usage, Worker, linux_usage, receive_from, send_to

MEMORY_MB = 2048
_DEBUGGED = "debugged"
_DEBUGGERS = ("pydevd", "debugpy")


class HomeWorkers:
    def __init__(self, root: Path, echo: bool) -> None:
        self._root, self._echo = root, echo
        self._idle: list[Worker] = []
        self._temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._folder = Path(self._temporary.name).resolve()
        atexit.register(self._close)

    def pool_for(self, answer: Answer, purpose: str) -> str:
        if purpose == "cases" and _wants_the_debugger(answer):
            return _DEBUGGED
        return "" if _can_fork() else "spawned"  # a spawned worker has to import torch again

    def take(self, pool: str) -> Worker:
        if pool == "spawned" and self._idle:
            return self._idle.pop()
        scratch = Path(tempfile.mkdtemp(dir=self._folder))
        kind = _InThisProcess if pool == _DEBUGGED else _Process
        return kind(self._root, scratch, self._echo)

    def release(self, worker: Worker, pool: str) -> None:
        if pool == _DEBUGGED:
            worker.stop()
        else:
            self._idle.append(worker)

    def complaints(self) -> str:
        path = self._folder / "complaints.txt"
        return path.read_text(encoding="utf-8") if path.is_file() else ""

    def _close(self) -> None:
        while self._idle:
            self._idle.pop().stop()
        self._temporary.cleanup()


@cache
def workers_for(root: Path, echo: bool) -> HomeWorkers:
    return HomeWorkers(root, echo)


def _wants_the_debugger(answer: Answer) -> bool:
    """A debugger can stop only in its own process, and nobody wants a time limit there."""
    asks = any(map(calls_the_debugger, (answer.source, *answer.helpers.values())))
    is_attached = bool(sys.gettrace()) or any(name in sys.modules for name in _DEBUGGERS)
    return asks or (is_attached and "ipykernel" not in sys.modules)


def _can_fork() -> bool:
    """A fork saves importing torch again, but gradients do not survive one where there is a GPU."""
    if sys.platform != "linux":
        return False
    if "autograder.student.host" not in sys.modules:
        gc.disable()  # collections would walk torch again and again while it is imported
        try:
            import autograder.student.host  # noqa: F401
        finally:
            gc.freeze()
            gc.enable()
    return not sys.modules["torch"].accelerator.is_available()


def _serve(*arguments: Any) -> None:
    """Only the worker has to import torch."""
    from autograder.student.host import serve

    serve(*arguments)


class _Process:
    def __init__(self, root: Path, scratch: Path, echo: bool) -> None:
        self.scratch, forks = scratch, _can_fork()
        self._socket, theirs = socket.socketpair()
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        arguments = theirs, root, scratch, echo, MEMORY_MB if forks else 0
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        with theirs, warnings.catch_warnings(action="ignore"):
            self._process.start()
        self.pid: int = self._process.pid

    def send(self, data: bytes) -> None:
        send_to(self._socket, data)

    def receive(self, seconds: float) -> bytes | None:
        return receive_from(self._socket, seconds)

    def usage(self) -> Usage:
        """Elsewhere, the clock stands in for CPU time. Nothing is at stake in a self-check."""
        return linux_usage(self.pid) if sys.platform == "linux" else Usage(time.monotonic(), True)

    def interrupt(self) -> bool:
        if can := hasattr(signal, "SIGUSR1"):
            os.kill(self.pid, signal.SIGUSR1)
        return can

    def stop(self, has_gone: bool = False) -> None:
        self._process.kill()
        self._process.join()
        self._socket.close()
        shutil.rmtree(self.scratch, ignore_errors=True)


class _InThisProcess:
    """It does each job as it is sent, so no limit can stop it."""

    def __init__(self, root: Path, scratch: Path, echo: bool) -> None:
        from autograder.runner.server import Server
        from autograder.student.host import HomeHost

        self.pid, self.scratch, self._replies = os.getpid(), scratch, list[bytes]()
        self._server = Server(HomeHost(root, scratch, echo), self._replies.append)

    def send(self, data: bytes) -> None:
        from autograder.calls.probe import single_threaded_torch

        with single_threaded_torch():
            self._server.handle(data)

    def receive(self, seconds: float) -> bytes | None:
        return self._replies.pop(0) if self._replies else None

    def usage(self) -> Usage:
        return Usage()

    def interrupt(self) -> bool:
        return False

    def stop(self, has_gone: bool = False) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
