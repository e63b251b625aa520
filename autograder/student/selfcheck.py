"""Running an exercise's public checks on the student's file, in this process."""

import sys
import traceback
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.core.answer import Answer, parse, read_answer, unwritten
from autograder.core.cases import SKIPPED, Observation, Outcome, Trial
from autograder.core.diagnosis import diagnose
from autograder.core.errors import KitError
from autograder.core.explain import explain_failure
from autograder.core.loading import LoadedAnswer
from autograder.core.outline import SHARE_AFTER_TIMEOUT, Outline
from autograder.core.public import PublicChecks
from autograder.core.results import CriterionResult, ExerciseResult, Status, status_of

if TYPE_CHECKING:
    from autograder.core.probe import Probe

# Students' machines are slower than the grader's, and nothing is at stake here.
PATIENCE = 1.5


class SelfCheck:
    """One look at one answer. Make a new one after the file changes."""

    def __init__(
        self, root: Path, exercise: str, echo: bool = False, answer: Answer | None = None
    ) -> None:
        self.outline = Outline.read(root)
        self.folder = root / exercise
        self.path = self.folder / f"{exercise}.py"
        self.checks = PublicChecks.read(self.folder)
        self.errors: dict[str, BaseException] = {}
        self._answer = answer
        self._echo = echo
        self._seconds = self.outline.call_seconds * PATIENCE
        self._seen: dict[int, Observation] = {}
        self._ran: set[str] = set()
        if str(root) not in sys.path:
            sys.path.append(str(root))  # for the given code

    @cached_property
    def obstacle(self) -> ExerciseResult | None:
        """The whole result, if there is nothing to run."""
        try:
            tree = parse(self.answer.source, self.path.name)
        except KitError as error:
            return ExerciseResult(Status.MISSING, problem=str(error))
        except SyntaxError as error:
            details = "".join(traceback.format_exception_only(error)).rstrip()
            return ExerciseResult(
                Status.BROKEN, problem=f"The file is not valid Python.\n{details}"
            )
        if len(unwritten(tree, self.checks.signatures)) == len(self.checks.signatures):
            return ExerciseResult(Status.NOT_STARTED)
        from autograder.student.watchdog import time_limit

        probe = self.probe
        with time_limit(3 * self._seconds):
            seen = probe.load(self.loaded)
        if seen.outcome == Outcome.RETURNED:
            return None
        if probe.last_error:
            self.errors = dict.fromkeys(self.checks.rules, probe.last_error)
        problem = f"While loading, the file {seen.describe()}.\n{seen.traceback}".rstrip()
        return ExerciseResult(Status.BROKEN, problem=problem)

    @cached_property
    def answer(self) -> Answer:
        return self._answer or read_answer(self.path, self.outline.given)

    @cached_property
    def loaded(self) -> LoadedAnswer:
        return LoadedAnswer(self.answer, self.outline.output_characters, self._echo)

    @cached_property
    def probe(self) -> "Probe":
        from autograder.core.probe import Probe  # torch is slow to import, and stubs need none

        return Probe(self.checks.signatures, self.folder / "probe.py")

    def criterion(self, name: str) -> CriterionResult:
        self._run(name)
        if not any(t.failed for t in self._trials() if t.case.criterion == name):
            return CriterionResult(name, passed=True)
        # A diagnosis needs every case, also those of criteria that were not asked for.
        for other in self.checks.rules:
            self._run(other)
        trials = self._trials()
        return explain_failure(
            self.checks, name, trials, diagnose(trials, self.checks.symptoms), trials
        )

    def result(self) -> ExerciseResult:
        if self.obstacle:
            return self.obstacle
        criteria = [self.criterion(name) for name in self.checks.rules]
        return ExerciseResult(status_of(criteria), criteria)

    def call(self, function: str, args: list[Any], watch: str) -> Any:
        """One bare call, as a pasted snippet makes it."""
        self.loaded.load()
        return self.probe.call(getattr(self.loaded.module, function), function, args, watch)

    def _trials(self) -> list[Trial]:
        pairs = enumerate(zip(self.checks.cases, self.checks.expected, strict=True))
        return [Trial(case, expected, self._seen.get(i, SKIPPED)) for i, (case, expected) in pairs]

    def _run(self, criterion: str) -> None:
        from autograder.core.probe import settled_torch
        from autograder.student.watchdog import time_limit

        if criterion in self._ran:
            return
        self._ran.add(criterion)
        for index, case in enumerate(self.checks.cases):
            if case.criterion != criterion:
                continue
            with settled_torch(), time_limit(self._seconds):
                seen = self._seen[index] = self.probe.run(self.loaded, case, detailed=True)
            if self.probe.last_error and not seen.matches(self.checks.expected[index]):
                self.errors.setdefault(criterion, self.probe.last_error)
            if seen.outcome == Outcome.STOPPED and seen.value in ("time", "memory"):
                self._seconds = self.outline.call_seconds * PATIENCE * SHARE_AFTER_TIMEOUT
                return
