"""What the runner needs of a worker. `sandbox` has the grader's, and `student` the self-check's."""

import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from autograder.answers.answer import Answer
from autograder.errors import KitError
from autograder.runner.limits import SCRATCH_FILES, SCRATCH_MB

CHUNK = 2**16
_SEND_SECONDS = 60


class WorkerFailed(KitError):
    """The machinery failed, through no fault of the answer."""


class Usage(NamedTuple):
    cpu_seconds: float = 0.0
    # Computing, or waiting for a core. Otherwise it is asleep.
    busy: bool = False
    over_memory: bool = False


class Worker(Protocol):
    """A process that runs `server.Server`."""

    pid: int
    scratch: Path

    def send(self, data: bytes) -> None: ...

    def receive(self, seconds: float) -> bytes | None:
        """Some bytes, none if time ran out, and None once the worker has gone."""

    def usage(self) -> Usage: ...

    def interrupt(self) -> bool:
        """Ask where a call that is out of time has got to. False if it cannot be asked."""

    def stop(self, has_gone: bool = False) -> None:
        """Raises WorkerFailed if it `has_gone` because something else killed it."""


class Workers(Protocol):
    def pool_for(self, answer: Answer, purpose: str) -> str:
        """The pool of used workers that this answer may draw on, or "" if it needs a new one."""

    def take(self, pool: str) -> Worker: ...

    def release(self, worker: Worker, pool: str) -> None: ...

    def complaints(self) -> str:
        """What workers have said of their own failures."""


def send_to(channel: socket.socket, data: bytes) -> None:
    channel.settimeout(_SEND_SECONDS)
    with suppress(OSError):  # receiving finds out what became of the worker
        channel.sendall(data)


def receive_from(channel: socket.socket, seconds: float) -> bytes | None:
    channel.settimeout(seconds)
    try:
        return channel.recv(CHUNK) or None
    except TimeoutError:
        return b""
    except OSError:
        return None


def linux_usage(pid: int) -> Usage:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            state, *fields = file.read().rpartition(b")")[2].split()
    except OSError:
        return Usage()
    user_ticks, system_ticks = map(int, fields[10:12])
    return Usage((user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK"), state in (b"R", b"D"))


def is_over_scratch_limit(worker: Worker, with_open_files: bool) -> bool:
    """An open file takes room even after it has been deleted, as a TemporaryFile is."""
    sizes, folders = dict[int, int](), [str(worker.scratch)]
    while folders and len(sizes) <= SCRATCH_FILES:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    sizes[entry.inode()] = entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except FileNotFoundError:  # the answer has just removed it
            continue
        except OSError:  # nested too deeply to measure
            return True
    for descriptor in Path(f"/proc/{worker.pid}/fd").glob("*") if with_open_files else ():
        with suppress(OSError):
            if os.readlink(descriptor).startswith(str(worker.scratch)):
                found = descriptor.stat()
                sizes[found.st_ino] = found.st_size
    return len(sizes) > SCRATCH_FILES or sum(sizes.values()) > SCRATCH_MB * 2**20
