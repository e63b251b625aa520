"""Running one answer on some cases, within the limits."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace

from autograder.core.answer import Answer
from autograder.core.cases import SKIPPED, Case, Observation, Outcome, Trial, stopped
from autograder.core.outline import LOAD_FACTOR, SHARE_AFTER_TIMEOUT
from autograder.course.exercise import Exercise
from autograder.course.settings import Limits
from autograder.feedback.search.repair import OutOfCpu, Repair, Stuck
from autograder.sandbox.budget import AnswerBudget
from autograder.sandbox.conversation import Conversation
from autograder.sandbox.sharing import is_self_contained
from autograder.sandbox.workers import Workers

SHARE_IF_ALL_HANG = 0.03  # of the time limit, after two timeouts and no call that ended
SHARE_FOR_REPAIR = 0.8  # of the answer's budget; the rest is left for running its examples


class Batch:
    """Cases with their right results, and their JSON, which is the same for every answer."""

    def __init__(self, cases: Sequence[Case], expected: Sequence[Observation]) -> None:
        self.cases, self.expected = cases, expected
        self.encoded = [json.dumps(case.as_data(), separators=(",", ":")) for case in cases]


class Supervisor:
    """One answer's budget, across all the workers that it takes."""

    def __init__(
        self,
        workers: Workers,
        limits: Limits,
        exercise: Exercise,
        answer: Answer,
        original: "Supervisor | None" = None,
    ) -> None:
        """An edited answer draws on the budget of its `original`."""
        self._workers, self._limits = workers, limits
        self.exercise, self.answer = exercise, answer
        self._is_edited = original is not None
        self._share_of_budget = SHARE_FOR_REPAIR if original else 1.0
        self._budget: AnswerBudget = original._budget if original else self._new_budget()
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
        if self._is_edited and self._budget.is_used_up(SHARE_FOR_REPAIR):
            raise OutOfCpu
        return [Trial(batch.cases[i], batch.expected[i], got) for i, got in seen.items()]

    def search(self, skip: Sequence[str]) -> Repair | None:
        """Search for a repair in a worker that sees only public cases."""
        budget = self._budget
        if budget.is_used_up(SHARE_FOR_REPAIR):
            raise OutOfCpu
        cpu_left, ends = budget.cpu_left(SHARE_FOR_REPAIR), budget.ends(SHARE_FOR_REPAIR)
        limits, talk = self._limits, self._converse("search")
        task = {"checks": self.exercise.checks.as_data(), "skip": list(skip)}
        try:
            talk.begin(self._job(detailed=False) | {"search": task})
            key, factor = "", LOAD_FACTOR * 1.0
            while True:
                cpu = min(factor * limits.call_seconds, cpu_left)
                seen = talk.next_reply(cpu, limits.wall_seconds, False, ends)
                if seen.outcome != Outcome.RETURNED:
                    is_late = talk.out_of_cpu(cpu_left) or budget.is_used_up(SHARE_FOR_REPAIR)
                    raise OutOfCpu if is_late else Stuck(key)
                if not isinstance(seen.value, str):
                    talk.finish()
                    return Repair.from_data(seen.value)
                key, factor = seen.value, SHARE_AFTER_TIMEOUT if seen.value else LOAD_FACTOR
                if talk.out_of_cpu(cpu_left):
                    raise OutOfCpu
        finally:
            budget.spent += max(talk.spent, talk.cpu_used())
            talk.end()

    def edited(self, source: str) -> "Supervisor":
        answer = replace(self.answer, source=source)
        return Supervisor(self._workers, self._limits, self.exercise, answer, self)

    def _new_budget(self) -> AnswerBudget:
        run = self._workers.protection.budget
        return AnswerBudget(self._limits.cpu_seconds, run.next_deadline() if run else math.inf)

    def _attempt(
        self, batch: Batch, pending: list[int], detailed: bool, seen: dict[int, Observation]
    ) -> list[int]:
        """Use one worker for as long as it lasts. Returns the cases that ended it."""
        if self._budget.is_used_up(self._share_of_budget):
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
            self._budget.spent += max(talk.spent, talk.cpu_used() if self._is_edited else 0)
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
        limits, budget, share = self._limits, self._budget, self._share_of_budget
        cpu = min(factor * limits.call_seconds, budget.cpu_left(share) - talk.spent)
        return talk.next_reply(cpu, factor * limits.wall_seconds, detailed, budget.ends(share))

    def _job(self, detailed: bool) -> dict[str, object]:
        return {
            "exercise": self.exercise.name,
            "answer": vars(self.answer),
            "only": list(self.exercise.checks.signatures) if self.load_failure else None,
            "detailed": detailed,
            "output_limit": self._limits.output_characters if detailed else 0,
        }
