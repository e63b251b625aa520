"""Talking with a forked or a spawned worker.

`receive` gives some bytes, none if time ran out, and None once the worker has gone. `stop` ends
the worker, and says whether something else had killed it, as when memory runs short.
"""

import os
import queue
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

_CHUNK = 2**16
_SEND_SECONDS = 60


class Forked:
    def __init__(self, ask_parent: Callable[..., int], scratch: Path) -> None:
        self._ask_parent, self._scratch = ask_parent, scratch
        self._socket, theirs = socket.socketpair()
        with theirs:
            self.pid = ask_parent({"scratch": str(scratch)}, [theirs.fileno()])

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
            return self._ask_parent({"reap": self.pid}) == -signal.SIGKILL and dead
        finally:
            self._socket.close()
            remove_folder(self._scratch)


class Spawned:
    """Threads do the waiting, because Windows cannot poll a pipe."""

    def __init__(
        self, process: subprocess.Popen[bytes], scratch: Path, live: set["Spawned"]
    ) -> None:
        assert process.stdin and process.stdout
        self.pid, self._process, self._scratch, self._live = process.pid, process, scratch, live
        self._incoming: queue.Queue[bytes | None] = queue.Queue()
        self._outgoing: queue.Queue[bytes | None] = queue.Queue()
        live.add(self)
        threading.Thread(target=self._read, args=(process.stdout,), daemon=True).start()
        threading.Thread(target=self._write, args=(process.stdin,), daemon=True).start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while data := os.read(pipe.fileno(), _CHUNK):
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

    def stop(self) -> bool:
        self._live.discard(self)
        self._outgoing.put(None)
        code = self._process.poll()
        with suppress(psutil.Error):
            for child in psutil.Process(self.pid).children(recursive=True) if code is None else ():
                child.kill()
        self._process.kill()
        self._process.wait()
        remove_folder(self._scratch)
        return code == -9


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
