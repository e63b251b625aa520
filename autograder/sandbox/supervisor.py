"""Running one answer on some cases, within the limits."""

import json
from collections.abc import Sequence
from dataclasses import replace

from autograder.core.answer import Answer
from autograder.core.cases import SKIPPED, Case, Observation, Outcome, Trial, stopped
from autograder.core.outline import LOAD_FACTOR, SHARE_AFTER_TIMEOUT
from autograder.course.exercise import Exercise
from autograder.course.settings import Limits
from autograder.feedback.search.repair import OutOfCpu, Repair, Stuck
from autograder.sandbox.conversation import Conversation
from autograder.sandbox.sharing import is_self_contained
from autograder.sandbox.workers import Workers

SHARE_IF_ALL_HANG = 0.03  # of the time limit, after two timeouts and no call that ended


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
        self._timeouts, self._answered = 0, False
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
        limits, talk = self._limits, self._converse("search")
        task = {"checks": self.exercise.checks.as_data(), "skip": list(skip)}
        try:
            talk.begin(self._job(detailed=False) | {"search": task})
            key, factor = "", LOAD_FACTOR * 1.0
            while True:
                seen = talk.next_reply(factor * limits.call_seconds, limits.wall_seconds, False)
                if seen.outcome != Outcome.RETURNED:
                    raise Stuck(key)
                if not isinstance(seen.value, str):
                    talk.finish()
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
        talk = self._converse("cases")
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
                seen[index] = last = self._wait(talk, self._share(batch.cases[index]), detailed)
                if last.fatal:
                    self._timeouts += last.value in ("time", "idle")
                    return [index]
                self._answered = True
            talk.finish()
            return []
        finally:
            self._spent += talk.spent
            talk.end()

    def _converse(self, pool: str) -> Conversation:
        workers = self._workers
        shares = not workers.protection.forked and is_self_contained(self.answer, workers.given)
        return Conversation(workers, self._limits, pool if shares else "")

    def _share(self, case: Case) -> float:
        if self._timeouts > 1 and not (self._answered or case.draws):
            return SHARE_IF_ALL_HANG
        return SHARE_AFTER_TIMEOUT if self._timeouts else 1

    def _wait(self, talk: Conversation, factor: float, detailed: bool) -> Observation:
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
