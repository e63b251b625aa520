"""Talking with one worker, and keeping the clock on it.

Time is counted as CPU time and as time asleep, never as time spent waiting for a core,
so a loaded machine costs nothing.
"""

import json
import math
import secrets
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import psutil

from autograder.core.cases import Observation, Outcome, stopped
from autograder.course.settings import Limits
from autograder.sandbox.channels import Spawned
from autograder.sandbox.wire import IMPORTING, Replies, read_reply
from autograder.sandbox.workers import WorkerFailed, Workers

TICK_SECONDS = 0.05
GATHER_SECONDS = 0.008  # waking for each reply would cost as much as working it out
# A worker that is neither computing nor asleep for this long means that the machine is stuck.
STUCK_SECONDS = 600
IMPORT_SECONDS = 30.0  # the most that a worker is let off for imports
TIDY_SECONDS = 2
TORCH_MB = 600  # what a spawned worker may hold before the answer's own allowance
_BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Conversation:
    """One worker, and the clock on it. With a `pool`, the worker may serve again."""

    def __init__(self, workers: Workers, limits: Limits, pool: str) -> None:
        self._workers, self._pool, self._reusable = workers, pool, False
        self._token = secrets.token_hex(8)
        self._result_limit = limits.result_kb * 1024
        self._replies = Replies(self._token, self._result_limit)
        self._ready: deque[bytes] = deque()
        self._process: psutil.Process | None = None
        self._gone = False
        self._streaming = False
        self._last_cpu = 0.0
        self._import_seconds = IMPORT_SECONDS
        self._memory_ceiling = (limits.memory_mb + TORCH_MB) * 2**20
        self.spent, self._began = 0.0, time.monotonic()
        self.worker = workers.start(pool)
        self._earlier_cpu = 0.0

    def begin(self, job: dict[str, object]) -> None:
        job = job | {"token": self._token, "result_limit": self._result_limit}
        self.worker.send(json.dumps(job).encode() + b"\n")
        if self.next_reply(STUCK_SECONDS, STUCK_SECONDS, False).outcome != Outcome.RETURNED:
            raise WorkerFailed(f"A worker could not start. {self._workers.complaints()}")
        self.spent, self._earlier_cpu = 0.0, self._usage()[0]

    def send_cases(self, encoded: Sequence[str]) -> None:
        self.worker.send(f"[{','.join(encoded)}]\n".encode())
        self._streaming = True

    def next_reply(
        self, cpu_limit: float, idle_limit: float, detailed: bool, deadline: float = math.inf
    ) -> Observation:
        started = ticked = time.monotonic()
        if started > deadline:
            return stopped("time")
        first_cpu: float | None = None
        before, idle = self.spent, 0.0
        tick = min(TICK_SECONDS, max(cpu_limit / 5, GATHER_SECONDS))
        if not self._ready and self._streaming:
            time.sleep(GATHER_SECONDS)
        while not self._ready:
            data = self.worker.receive(tick)
            if data is None:
                self._gone = True
                return stopped("crash")
            bodies = self._replies.feed(data)
            self._ready.extend(body for body in bodies if body != IMPORTING)
            if IMPORTING in bodies and first_cpu is not None and self._import_seconds > 0:
                self._import_seconds -= self.spent - before
                first_cpu, idle, self.spent = None, 0.0, before
            if time.monotonic() - ticked < tick or self._ready:
                continue
            ticked = time.monotonic()
            cpu, busy, memory = self._usage()
            first_cpu = cpu if first_cpu is None else first_cpu
            idle += 0 if busy else tick
            self.spent = before + cpu - first_cpu + idle
            if cpu - first_cpu > cpu_limit or ticked > deadline:
                return stopped("time")
            if idle > idle_limit:
                return stopped("idle")
            if memory:
                return stopped("memory")
            if ticked - started > STUCK_SECONDS:
                raise WorkerFailed("A worker got no time to run. Is the machine overloaded?")
        return read_reply(self._ready.popleft(), detailed)

    def out_of_cpu(self, seconds: float) -> bool:
        """For a worker whose replies come too fast for `next_reply` to time them."""
        self._streaming = True
        late = time.monotonic() - self._began > seconds
        return late and self.cpu_used() > seconds

    def cpu_used(self) -> float:
        """Since the job began. Unlike `spent`, this includes imports and very short calls."""
        return self._usage()[0] - self._earlier_cpu

    def finish(self) -> None:
        """After its last reply, a spawned worker says whether the answer left it as it was."""
        if self._pool:
            self._reusable = self.next_reply(TIDY_SECONDS, TIDY_SECONDS, False).value is True

    def _usage(self) -> tuple[float, bool, bool]:
        """CPU seconds so far; whether it is runnable; whether it is past its memory."""
        with suppress(psutil.Error):
            process = self._process = self._process or psutil.Process(self.worker.pid)
            if self._workers.protection.forked:
                return sum(process.cpu_times()[:2]), process.status() in _BUSY, False
            # On Windows, a virtual environment's python.exe is only a launcher.
            family = [process, *process.children(recursive=True)]
            cpu = sum(sum(member.cpu_times()[:2]) for member in family)
            # Only Linux says whether a process is asleep; elsewhere, we see if it computed.
            moved, self._last_cpu = cpu > self._last_cpu, cpu
            busy = process.status() in _BUSY if sys.platform == "linux" else moved
            resident = sum(member.memory_info().rss for member in family)
            return cpu, busy, resident > self._memory_ceiling
        return 0.0, False, False

    def end(self) -> None:
        if self._reusable and isinstance(self.worker, Spawned):
            return self._workers.release(self.worker, self._pool)
        if self._gone:
            self._await_death()
        if self.worker.stop() and self._gone:
            raise WorkerFailed("A worker was killed from outside. Is the machine short of memory?")

    def _await_death(self) -> None:
        """A dying process closes its descriptors a moment before it has an exit status."""
        with suppress(psutil.Error):
            for _ in range(40):
                if psutil.Process(self.worker.pid).status() == psutil.STATUS_ZOMBIE:
                    return
                time.sleep(0.005)
