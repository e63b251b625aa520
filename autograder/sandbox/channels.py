"""The grader's two kinds of worker: forked and confined, or spawned."""

import os
import queue
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from autograder.runner.workers import CHUNK, Usage, WorkerFailed, linux_usage, receive_from, send_to

TORCH_MB = 600  # what a spawned worker may hold before the answer's own allowance
_KILLED = "A worker was killed from outside. Is the machine short of memory?"


class Forked:
    def __init__(self, ask_parent: Callable[..., int], scratch: Path) -> None:
        self._ask_parent, self.scratch = ask_parent, scratch
        self._socket, theirs = socket.socketpair()
        with theirs:
            self.pid = ask_parent({"scratch": str(scratch)}, [theirs.fileno()])

    def send(self, data: bytes) -> None:
        send_to(self._socket, data)

    def receive(self, seconds: float) -> bytes | None:
        return receive_from(self._socket, seconds)

    def usage(self) -> Usage:
        return linux_usage(self.pid)

    def interrupt(self) -> bool:
        return False

    def stop(self, has_gone: bool = False) -> None:
        # Reaping kills too, so only a worker that was dead before can blame someone else.
        was_dead = has_gone and _has_died(self.pid)
        try:
            code = self._ask_parent({"reap": self.pid})
        finally:
            self._socket.close()
            remove_folder(self.scratch)
        if was_dead and code == -signal.SIGKILL:
            raise WorkerFailed(_KILLED)


class Spawned:
    """Threads do the waiting, because Windows cannot poll a pipe."""

    def __init__(
        self, process: subprocess.Popen[bytes], scratch: Path, memory_mb: int, live: set["Spawned"]
    ) -> None:
        assert process.stdin and process.stdout
        self.pid, self.scratch, self._process, self._live = process.pid, scratch, process, live
        self._memory_ceiling, self._last_cpu = (memory_mb + TORCH_MB) * 2**20, 0.0
        self._incoming: queue.Queue[bytes | None] = queue.Queue()
        self._outgoing: queue.Queue[bytes | None] = queue.Queue()
        live.add(self)
        threading.Thread(target=self._read, args=(process.stdout,), daemon=True).start()
        threading.Thread(target=self._write, args=(process.stdin,), daemon=True).start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while data := os.read(pipe.fileno(), CHUNK):
                while self._incoming.qsize() > 64 and self in self._live:
                    time.sleep(0.01)  # a flood must not fill our memory
                self._incoming.put(data)
        self._incoming.put(None)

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

    def usage(self) -> Usage:
        with suppress(psutil.Error):
            # On Windows, a virtual environment's python.exe is only a launcher.
            process = psutil.Process(self.pid)
            family = [process, *process.children(recursive=True)]
            cpu = sum(sum(member.cpu_times()[:2]) for member in family)
            # Only Linux says whether a process is asleep; elsewhere, we see if it computed.
            moved, self._last_cpu = cpu > self._last_cpu, cpu
            busy = linux_usage(self.pid).busy if sys.platform == "linux" else moved
            resident = sum(member.memory_info().rss for member in family)
            return Usage(cpu, busy, resident > self._memory_ceiling)
        return Usage()

    def interrupt(self) -> bool:
        return False

    def stop(self, has_gone: bool = False) -> None:
        if has_gone:
            _has_died(self.pid)
        self._live.discard(self)
        self._outgoing.put(None)
        code = self._process.poll()
        with suppress(psutil.Error):
            for child in psutil.Process(self.pid).children(recursive=True) if code is None else ():
                child.kill()
        self._process.kill()
        self._process.wait()
        remove_folder(self.scratch)
        if has_gone and code == -9:
            raise WorkerFailed(_KILLED)


def _has_died(pid: int) -> bool:
    """A dying process closes its descriptors a moment before it has an exit status."""
    with suppress(psutil.Error):
        for _ in range(40):
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.005)
        return False
    return True


def remove_folder(folder: Path) -> None:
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
