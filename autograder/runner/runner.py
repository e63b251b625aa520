"""The one runner. It runs an answer, searches for its repair, and runs the repaired versions."""

import json
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from autograder.answers.answer import Answer
from autograder.cases.case import SKIPPED, Case, Observation, Outcome, Trial, stopped
from autograder.cases.public import PublicChecks
from autograder.cases.values import Plain
from autograder.marking.evidence import Evidence, Repair
from autograder.quiz.question import Question, Wanted, read_questions
from autograder.runner.budget import AnswerBudget
from autograder.runner.conversation import Conversation
from autograder.runner.limits import (
    LOAD_FACTOR,
    SHARE_AFTER_TIMEOUT,
    SHARE_FOR_REPAIR,
    SHARE_IF_ALL_HANG,
    Limits,
)
from autograder.runner.wire import read_repair
from autograder.runner.workers import Workers

# How often a search starts again, each time without an edit that hung or killed its worker.
MAX_RESTARTS = 3
_SOLUTION = "solution"


class RepairCutShort(Exception):
    """The search, or the run of what it found, was ended before it had finished."""


class Batch:
    """Cases with their right results, and their JSON, which is the same for every answer."""

    def __init__(self, cases: Sequence[Case], expected: Sequence[Observation]) -> None:
        self.cases, self.expected = cases, expected
        self.encoded = [json.dumps(case.as_data(), separators=(",", ":")) for case in cases]

    def indices_of(self, rules: Collection[str]) -> list[int]:
        return [index for index, case in enumerate(self.cases) if case.rule in rules]


class Runner:
    """Runs one answer, within one budget across all the workers that it takes."""

    def __init__(
        self,
        workers: Workers,
        limits: Limits,
        checks: PublicChecks,
        answer: Answer,
        deadline: float = math.inf,
    ) -> None:
        self.checks, self.answer = checks, answer
        self._workers, self._limits = workers, limits
        self._budget, self._is_repaired = AnswerBudget(limits.cpu_seconds, deadline), False
        self._purpose = "cases"
        self._timeouts, self._answered = 0, False
        self._load_failure: Observation | None = None
        self._warnings: set[str] = set()

    def run(
        self, batch: Batch, indices: Sequence[int] | None = None, detailed: bool = False
    ) -> Evidence:
        """Observe these cases, or all. A hang or a crash skips only the rest of its own rule.

        Only a `detailed` run keeps prints and tracebacks, which could echo a hidden case.
        """
        pending = list(range(len(batch.cases)) if indices is None else indices)
        seen = dict.fromkeys(pending, SKIPPED)
        pool = self._workers.pool_for(self.answer, self._purpose)
        while pending:
            ended = self._attempt(batch, pending, detailed, pool, seen)
            lost = {batch.cases[index].rule for index in ended}
            pending = [i for i in pending if seen[i] is SKIPPED and batch.cases[i].rule not in lost]
        if self._is_repaired and self._budget.is_used_up(SHARE_FOR_REPAIR):
            raise RepairCutShort
        return self._evidence(batch, seen)

    def run_in(self, pool: str, batch: Batch) -> Evidence | None:
        """All the cases, in one worker from this pool. None if the answer did not get through."""
        seen = dict.fromkeys(range(len(batch.cases)), SKIPPED)
        ended = self._attempt(batch, list(seen), False, pool, seen)
        return None if ended or self._load_failure else self._evidence(batch, seen)

    def with_source(self, source: str) -> "Runner":
        """A runner for another text of this answer, which draws on the same budget."""
        answer = replace(self.answer, source=source)
        runner = Runner(self._workers, self._limits, self.checks, answer)
        runner._budget = self._budget
        return runner

    def repaired(self, source: str, holds_solution: bool = False) -> "Runner":
        """A worker that has held part of a solution never runs an example, which is shown."""
        runner = self.with_source(source)
        runner._is_repaired, runner._purpose = True, _SOLUTION if holds_solution else "cases"
        return runner

    def search(self, skip: Collection[str]) -> tuple[Repair | None, list[str]]:
        """A repair without the edits in `skip`, and the keys of any more that had to be left out.

        Its worker sees only the public cases.
        """
        found, hung = self._search("search", {"checks": self.checks.as_data()}, skip)
        return read_repair(found), hung

    def borrow(
        self, right_answers: Sequence[str], budgets: Mapping[str, int], extra: Sequence[Trial]
    ) -> str:
        """The answer, repaired to pass the public cases and the `extra` ones. Never show it."""
        checks = replace(
            self.checks,
            cases=[*self.checks.cases, *(trial.case for trial in extra)],
            expected=[*self.checks.expected, *(trial.expected for trial in extra)],
            symptoms=[],
        )
        job = {"checks": checks.as_data(), "right_answers": right_answers, "budgets": budgets}
        found, _ = self._search(_SOLUTION, job, ())
        return found[0] if isinstance(found, list) and [*map(type, found)] == [str] else ""

    def questions(self, wanted: Wanted, checks: PublicChecks | None = None) -> list[Question]:
        """For a quiz on the answer. Its worker sees only the public cases."""
        job = {"checks": (checks or self.checks).as_data(), "wanted": vars(wanted)}
        purpose = _SOLUTION if self._purpose == _SOLUTION else "search"
        try:
            return read_questions(self._search(purpose, job, ())[0])
        except RepairCutShort:
            return []

    def _search(
        self, purpose: str, job: Mapping[str, object], skip: Collection[str]
    ) -> tuple[Plain, list[str]]:
        hung: list[str] = []
        for _ in range(MAX_RESTARTS + 1):
            found = self._search_once(purpose, {**job, "skip": [*skip, *hung]})
            if not isinstance(found, str):
                return found, hung
            if not found:  # on the answer as it was handed in
                return None, hung
            hung.append(found)
        raise RepairCutShort

    def _search_once(self, purpose: str, job: Mapping[str, object]) -> Plain:
        """A string is the key of the edit on which the worker hung or died."""
        budget, limits = self._budget, self._limits
        if budget.is_used_up(SHARE_FOR_REPAIR):
            raise RepairCutShort
        cpu_left, ends = budget.cpu_left(SHARE_FOR_REPAIR), budget.ends(SHARE_FOR_REPAIR)
        talk = Conversation(self._workers, limits, self._workers.pool_for(self.answer, purpose))
        try:
            talk.begin(self._job(False) | {"search": job})
            key = ""
            while True:
                factor = SHARE_AFTER_TIMEOUT if key else LOAD_FACTOR
                cpu = min(factor * limits.call_seconds, cpu_left)
                seen = talk.next_reply(cpu, limits.wall_seconds, False, ends)
                if seen.outcome == Outcome.RETURNED and not isinstance(seen.value, str):
                    talk.finish()
                    return seen.value
                if talk.out_of_cpu(cpu_left) or budget.is_used_up(SHARE_FOR_REPAIR):
                    raise RepairCutShort
                if seen.outcome != Outcome.RETURNED:
                    return key
                key = seen.value
        finally:
            budget.spent += max(talk.spent, talk.cpu_used())
            talk.end()

    def _attempt(
        self,
        batch: Batch,
        pending: list[int],
        detailed: bool,
        pool: str,
        seen: dict[int, Observation],
    ) -> list[int]:
        """Fill in `seen` for as long as one worker lasts. Returns the cases that ended it."""
        if self._budget.is_used_up(self._share_of_budget):
            seen.update(dict.fromkeys(pending, stopped("time")))
            return pending
        talk = Conversation(self._workers, self._limits, pool)
        try:
            talk.begin(self._job(detailed))
            loaded = self._wait(talk, LOAD_FACTOR, detailed=True)
            if loaded.outcome != Outcome.RETURNED:
                if self._load_failure is None:  # the next attempt runs its definitions alone
                    self._load_failure = loaded
                    return []
                seen.update(dict.fromkeys(pending, Observation(loaded.outcome, loaded.value)))
                return pending
            talk.send_cases([batch.encoded[index] for index in pending])
            for index in pending:
                seen[index] = last = self._wait(talk, self._patience(batch.cases[index]), detailed)
                if last.fatal:
                    self._timeouts += last.value in ("time", "idle")
                    return [index]
                self._answered = True
            talk.finish()
            return []
        finally:
            self._budget.spent += max(talk.spent, talk.cpu_used() if self._is_repaired else 0)
            talk.end()

    @property
    def _share_of_budget(self) -> float:
        return SHARE_FOR_REPAIR if self._is_repaired else 1.0

    def _patience(self, case: Case) -> float:
        """As a share of the time limit. An answer that hangs once will often hang again."""
        if self._timeouts > 1 and not (self._answered or case.draws):
            return SHARE_IF_ALL_HANG
        return SHARE_AFTER_TIMEOUT if self._timeouts else 1

    def _wait(self, talk: Conversation, factor: float, detailed: bool) -> Observation:
        limits, budget, share = self._limits, self._budget, self._share_of_budget
        cpu = min(factor * limits.call_seconds, budget.cpu_left(share) - talk.spent)
        seen = talk.next_reply(cpu, factor * limits.wall_seconds, detailed, budget.ends(share))
        self._warnings.update(seen.warnings)
        return seen

    def _job(self, detailed: bool) -> dict[str, object]:
        return {
            "exercise": self.checks.exercise,
            "answer": vars(self.answer),
            "only": list(self.checks.signatures) if self._load_failure else None,
            "detailed": detailed,
            "output_limit": self._limits.output_characters if detailed else 0,
        }

    def _evidence(self, batch: Batch, seen: dict[int, Observation]) -> Evidence:
        trials = tuple(Trial(batch.cases[i], batch.expected[i], got) for i, got in seen.items())
        return Evidence(trials, self._load_failure, tuple(sorted(self._warnings)))
