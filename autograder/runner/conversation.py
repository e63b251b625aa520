"""Talking with one worker about one job, and keeping the clock on it.

Time is counted as CPU time and as time asleep, never as time spent waiting for a core,
so a loaded machine costs nothing.
"""

import json
import math
import secrets
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from autograder.cases.case import Observation, Outcome, stopped
from autograder.runner.limits import Limits
from autograder.runner.wire import IMPORTING, Replies, read_reply
from autograder.runner.workers import WorkerFailed, Workers, is_over_scratch_limit

TICK_SECONDS = 0.05
GATHER_SECONDS = 0.008  # waking for each reply would cost as much as working it out
# A worker that is neither computing nor asleep for this long means that the machine is stuck.
STUCK_SECONDS = 600
IMPORT_SECONDS = 30.0  # the most that a worker is let off for imports
TIDY_SECONDS = 2


class Conversation:
    """With a `pool`, the worker goes back there afterwards, if it is fit to."""

    def __init__(self, workers: Workers, limits: Limits, pool: str) -> None:
        self._workers, self._pool, self._reusable = workers, pool, False
        self._token = secrets.token_hex(8)
        self._result_limit = limits.result_kb * 1024
        self._replies = Replies(self._token, self._result_limit)
        self._ready: deque[bytes] = deque()
        self._gone = self._streaming = False
        self._import_seconds = IMPORT_SECONDS
        self._began, self._earlier_cpu = time.monotonic(), 0.0
        # The answer's time so far, in calls that were long enough to be timed.
        self.spent = 0.0
        self._worker = workers.take(pool)

    def begin(self, job: dict[str, object]) -> None:
        job = job | {"token": self._token, "result_limit": self._result_limit}
        self._worker.send(json.dumps(job).encode() + b"\n")
        first = self.next_reply(STUCK_SECONDS, STUCK_SECONDS, False)
        # On a busy machine, the answer can fill its folder before that reply is read.
        if first.outcome != Outcome.RETURNED and first != stopped("disk"):
            raise WorkerFailed(f"A worker could not start. {self._workers.complaints()}")
        self.spent, self._earlier_cpu = 0.0, self._worker.usage().cpu_seconds

    def send_cases(self, encoded: Sequence[str]) -> None:
        self._worker.send(f"[{','.join(encoded)}]\n".encode())
        self._streaming = True

    def next_reply(
        self, cpu_limit: float, idle_limit: float, detailed: bool, deadline: float = math.inf
    ) -> Observation:
        """What the worker says next, or else why it was stopped."""
        if time.monotonic() > deadline:
            return stopped("time")
        if self._ready or not (reason := self._wait(cpu_limit, idle_limit, deadline)):
            return read_reply(self._ready.popleft(), detailed)
        return self._located(reason) if detailed and reason in ("time", "idle") else stopped(reason)

    def out_of_cpu(self, seconds: float) -> bool:
        """For a worker whose replies come too fast for `next_reply` to time them."""
        self._streaming = True
        late = time.monotonic() - self._began > seconds
        return late and self.cpu_used() > seconds

    def cpu_used(self) -> float:
        """Since the job began. Unlike `spent`, this includes imports and very short calls."""
        return self._worker.usage().cpu_seconds - self._earlier_cpu

    def finish(self) -> None:
        """After a job's last reply, the worker says whether the answer left it as it was."""
        if self._pool and self.next_reply(TIDY_SECONDS, TIDY_SECONDS, False).value is True:
            self._reusable = not any(self._worker.scratch.glob("*"))

    def end(self) -> None:
        if self._reusable:
            self._workers.release(self._worker, self._pool)
        else:
            self._worker.stop(self._gone)

    def _wait(self, cpu_limit: float, idle_limit: float, deadline: float) -> str:
        """Until a reply is ready. Returns the key of STOPS for a limit that was passed first."""
        started = ticked = time.monotonic()
        first_cpu: float | None = None
        before, idle = self.spent, 0.0
        tick = min(TICK_SECONDS, max(cpu_limit / 5, GATHER_SECONDS))
        if self._streaming:
            time.sleep(GATHER_SECONDS)
        while True:
            if (data := self._worker.receive(tick)) is None:
                self._gone = True
                return "crash"
            if is_over_scratch_limit(self._worker, with_open_files=not data):
                return "disk"
            bodies = self._replies.feed(data)
            self._ready.extend(body for body in bodies if body != IMPORTING)
            if IMPORTING in bodies and first_cpu is not None and self._import_seconds > 0:
                self._import_seconds -= self.spent - before
                first_cpu, idle, self.spent = None, 0.0, before
            if self._ready:
                return ""
            if time.monotonic() - ticked < tick:
                continue
            ticked, usage = time.monotonic(), self._worker.usage()
            first_cpu = usage.cpu_seconds if first_cpu is None else first_cpu
            idle += 0 if usage.busy else tick
            self.spent = before + usage.cpu_seconds - first_cpu + idle
            if usage.cpu_seconds - first_cpu > cpu_limit or ticked > deadline:
                return "time"
            if idle > idle_limit:
                return "idle"
            if usage.over_memory:
                return "memory"
            if ticked - started > STUCK_SECONDS:
                raise WorkerFailed("A worker got no time to run. Is the machine overloaded?")

    def _located(self, reason: str) -> Observation:
        """With the traceback of where the call had got to, if the worker can say."""
        data = self._worker.receive(TIDY_SECONDS) if self._worker.interrupt() else None
        for body in self._replies.feed(data or b""):
            if (seen := read_reply(body, detailed=True)).outcome == Outcome.STOPPED:
                return replace(seen, value=reason)
        return stopped(reason)
