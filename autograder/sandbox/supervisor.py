"""Running one answer on some cases, within the limits.

Time is counted as CPU time and as time asleep, never as time spent waiting for a core,
so a loaded machine costs nothing.
"""

import json
import secrets
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import psutil

from autograder.core.answer import Answer
from autograder.core.cases import SKIPPED, Case, Observation, Outcome, Trial, stopped
from autograder.core.outline import LOAD_FACTOR, SHARE_AFTER_TIMEOUT
from autograder.course.exercise import Exercise
from autograder.course.settings import Limits
from autograder.feedback.search.repair import OutOfCpu, Repair, Stuck
from autograder.sandbox.wire import IMPORTING, Replies, read_reply
from autograder.sandbox.workers import WorkerFailed, Workers

TICK_SECONDS = 0.05
GATHER_SECONDS = 0.008  # waking for each reply would cost as much as working it out
# A worker that is neither computing nor asleep for this long means that the machine is stuck.
STUCK_SECONDS = 600
IMPORT_SECONDS = 30.0  # the most that a worker is let off for imports
TORCH_MB = 600  # what a spawned worker may hold before the answer's own allowance
_BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Batch:
    """Cases with their right results, and their JSON, which is the same for every answer."""

    def __init__(self, cases: Sequence[Case], expected: Sequence[Observation]) -> None:
        self.cases, self.expected = cases, expected
        self.encoded = [json.dumps(case.as_data(), separators=(",", ":")) for case in cases]


class Supervisor:
    """One answer's budget, across all the workers that it takes."""

    def __init__(
        self, workers: Workers, limits: Limits, exercise: Exercise, answer: Answer
    ) -> None:
        self._workers, self._limits = workers, limits
        self.exercise, self.answer = exercise, answer
        self._spent = 0.0
        self._share = 1.0
        # Set if the whole file would not load, and only its definitions are being run.
        self.load_failure: Observation | None = None

    def run(self, batch: Batch, indices: Sequence[int], detailed: bool) -> list[Trial]:
        """Observe these cases. A hang or crash skips only the rest of its own criterion.

        Each run has workers of its own, so a detailed run holds nothing of a hidden one.
        """
        seen = dict.fromkeys(indices, SKIPPED)
        pending = list(indices)
        while pending:
            ended = self._attempt(batch, pending, detailed, seen)
            lost = {batch.cases[index].criterion for index in ended}
            pending = [
                i for i in pending if seen[i] is SKIPPED and batch.cases[i].criterion not in lost
            ]
        return [Trial(batch.cases[i], batch.expected[i], got) for i, got in seen.items()]

    def search(self, skip: Sequence[str]) -> Repair | None:
        """Search for a repair in a worker that sees only public cases. It has its own budget."""
        limits, talk = self._limits, _Conversation(self._workers, self._limits)
        task = {"checks": self.exercise.checks.as_data(), "skip": list(skip)}
        try:
            talk.begin(self._job(detailed=False) | {"search": task})
            key, factor = "", LOAD_FACTOR * 1.0
            while True:
                seen = talk.next_reply(factor * limits.call_seconds, limits.wall_seconds, False)
                if seen.outcome != Outcome.RETURNED:
                    raise Stuck(key)
                if not isinstance(seen.value, str):
                    return Repair.from_data(seen.value)
                key, factor = seen.value, SHARE_AFTER_TIMEOUT if seen.value else LOAD_FACTOR
                if talk.out_of_cpu(limits.cpu_seconds):
                    raise OutOfCpu
        finally:
            talk.end()

    def edited(self, source: str) -> "Supervisor":
        answer = replace(self.answer, source=source)
        return Supervisor(self._workers, self._limits, self.exercise, answer)

    def _attempt(
        self, batch: Batch, pending: list[int], detailed: bool, seen: dict[int, Observation]
    ) -> list[int]:
        """Use one worker for as long as it lasts. Returns the cases that ended it."""
        if self._spent > self._limits.cpu_seconds:
            seen.update(dict.fromkeys(pending, stopped("time")))
            return pending
        talk = _Conversation(self._workers, self._limits)
        try:
            talk.begin(self._job(detailed))
            loaded = self._wait(talk, LOAD_FACTOR, detailed=True)
            if loaded.outcome != Outcome.RETURNED:
                if self.load_failure is None:
                    self.load_failure = loaded
                    return []
                seen.update(dict.fromkeys(pending, Observation(loaded.outcome, loaded.value)))
                return pending
            talk.send_cases([batch.encoded[index] for index in pending])
            for index in pending:
                seen[index] = last = self._wait(talk, self._share, detailed)
                if last.fatal:
                    if last.value in ("time", "idle"):
                        self._share = SHARE_AFTER_TIMEOUT
                    return [index]
            return []
        finally:
            self._spent += talk.spent
            talk.end()

    def _wait(self, talk: "_Conversation", factor: float, detailed: bool) -> Observation:
        limits = self._limits
        cpu = min(factor * limits.call_seconds, limits.cpu_seconds - self._spent - talk.spent)
        return talk.next_reply(cpu, factor * limits.wall_seconds, detailed)

    def _job(self, detailed: bool) -> dict[str, object]:
        return {
            "exercise": self.exercise.name,
            "answer": vars(self.answer),
            "only": list(self.exercise.checks.signatures) if self.load_failure else None,
            "detailed": detailed,
            "output_limit": self._limits.output_characters if detailed else 0,
        }


class _Conversation:
    """One worker, and the clock on it."""

    def __init__(self, workers: Workers, limits: Limits) -> None:
        self._workers = workers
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
        self.worker = workers.start()

    def begin(self, job: dict[str, object]) -> None:
        job = job | {"token": self._token, "result_limit": self._result_limit}
        self.worker.send(json.dumps(job).encode() + b"\n")
        if self.next_reply(STUCK_SECONDS, STUCK_SECONDS, False).outcome != Outcome.RETURNED:
            raise WorkerFailed(f"A worker could not start. {self._workers.complaints()}")
        self.spent = 0.0

    def send_cases(self, encoded: Sequence[str]) -> None:
        self.worker.send(f"[{','.join(encoded)}]\n".encode())
        self._streaming = True

    def next_reply(self, cpu_limit: float, idle_limit: float, detailed: bool) -> Observation:
        started = ticked = time.monotonic()
        first_cpu: float | None = None
        before, idle = self.spent, 0.0
        if not self._ready and self._streaming:
            time.sleep(GATHER_SECONDS)
        while not self._ready:
            data = self.worker.receive(TICK_SECONDS)
            if data is None:
                self._gone = True
                return stopped("crash")
            bodies = self._replies.feed(data)
            self._ready.extend(body for body in bodies if body != IMPORTING)
            if IMPORTING in bodies and first_cpu is not None and self._import_seconds > 0:
                self._import_seconds -= self.spent - before
                first_cpu, idle, self.spent = None, 0.0, before
            if time.monotonic() - ticked < TICK_SECONDS or self._ready:
                continue
            ticked = time.monotonic()
            cpu, busy, memory = self._usage()
            first_cpu = cpu if first_cpu is None else first_cpu
            idle += 0 if busy else TICK_SECONDS
            self.spent = before + cpu - first_cpu + idle
            if cpu - first_cpu > cpu_limit:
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
        return time.monotonic() - self._began > seconds and self._usage()[0] > seconds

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
