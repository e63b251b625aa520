"""Running an exercise's public checks on the student's file, in this process."""

import gc
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.core.answer import Answer
from autograder.core.cases import SKIPPED, Case, Observation, Outcome, Trial
from autograder.core.errors import KitError
from autograder.core.loading import LoadedAnswer
from autograder.core.outline import LOAD_FACTOR, SHARE_AFTER_TIMEOUT, Outline
from autograder.core.public import PublicChecks
from autograder.core.results import ExerciseResult, Status
from autograder.core.source import as_source
from autograder.feedback.evaluation import Evaluation
from autograder.feedback.search.repair import Repair
from autograder.student.parity import GraderFacts, as_in_grading
from autograder.submissions.answers import read_answer

if TYPE_CHECKING:
    from autograder.core.probe import Probe

# Students' machines are slower than the grader's, and nothing is at stake here.
PATIENCE = 1.5


class SelfCheck(Evaluation):
    """One look at one answer. Make a new one after the file changes."""

    runs_at_home = True

    def __init__(
        self, root: Path, exercise: str, echo: bool = False, answer: Answer | None = None
    ) -> None:
        root = root.absolute()
        self.outline, self.folder = Outline.read(root), root / exercise
        self.checks = PublicChecks.read(self.folder)
        # The first exception under each criterion, for the debugger.
        self.errors: dict[str, BaseException] = {}
        self._answer, self._echo = answer, echo
        self.facts, self._warnings = GraderFacts.read(root), set[str]()
        self.credit_by_cause = self.outline.credit_by_cause
        if str(root) not in sys.path:
            sys.path.append(str(root))  # for the given code

    @cached_property
    def answer(self) -> Answer:  # type: ignore[override]
        path = self.folder / f"{self.checks.exercise}.py"
        return self._answer or read_answer(path, self.outline.given)

    @cached_property
    def probe(self) -> "Probe":
        # Imported late, as stubs need no torch. Collections would walk it again and again.
        if "torch" not in sys.modules:
            gc.disable()
            try:
                import torch  # noqa: F401
            finally:
                gc.freeze()
                gc.enable()
        from autograder.core.probe import Probe

        return Probe(self.checks.signatures, self.folder / "probe.py", self.checks.forbidden)

    def result(self) -> ExerciseResult:
        return self._result

    @cached_property
    def _result(self) -> ExerciseResult:
        try:
            result = self.evaluate()
            warnings = [] if result.status == Status.NOT_STARTED else self._differences(result)
            return replace(result, flags=warnings)
        except KitError as error:
            return ExerciseResult(Status.MISSING, problem=str(error))

    def _differences(self, result: ExerciseResult) -> list[str]:
        """Whatever may make the grader see something else than this check did."""
        found = [*(result.flags if result.criteria else ()), *sorted(self._warnings)]
        if others := [h for h in self.answer.helpers if h.split(".")[-1] in self.outline.exercises]:
            found.append(f"it imports {others[0]}, but exercises stand alone. Copy what you need.")
        if self.facts:
            for newer in (self.facts.newer_syntax, self.facts.newer_names):
                found += newer(self.answer.source)
                for name, source in self.answer.helpers.items():
                    found += [f"in {name}, {text}" for text in newer(source)]
            found += self.facts.changed_given(self.folder.parent)
        return found

    def faulty_lines(self) -> list[int]:
        """This takes a second or two, so show the failure first."""
        if not self.outline.line_in_self_check:
            return []
        return self.evaluate(locate=True).lines

    def edited(self, source: str) -> "SelfCheck":
        answer = replace(self.answer, source=source)
        return SelfCheck(self.folder.parent, self.folder.name, answer=answer)

    def search(self, skip: Sequence[str]) -> Repair | None:
        from autograder.student.searching import search_apart

        return search_apart(self.folder.resolve(), self.answer, skip, self.outline.call_seconds)

    def alone(self, case: Case) -> Observation:
        fresh = self.edited(self.answer.source)
        fresh.checks = replace(self.checks, cases=[case], expected=[SKIPPED])
        return fresh.run()[0][0].got

    def call(self, function: str, args: list[Any], watch: str = "", **options: Any) -> Any:
        """The bare call, as a pasted snippet makes it. The shim of release 1.0.0 calls this."""
        from autograder.core.sampling import counted, outcomes

        case = Case(function, args, watch=watch, **options)
        loaded = LoadedAnswer(self.answer, echo=self._echo)
        loaded.forbidden = self.checks.forbidden
        loaded.load()
        owner = getattr(loaded.module, function.partition(".")[0])
        call = self.probe.prepared(owner, case, args)
        return (
            as_source(counted(outcomes(call, args, case.draws), case.bins), 4)
            if case.draws
            else call(args)
        )

    def passed(self, trials: Sequence[Trial]) -> set[str]:
        return self.checks.rules.keys() - {t.case.criterion for t in trials if t.failed}

    def run(self) -> tuple[list[Trial], Observation | None]:
        probe = self.probe
        with as_in_grading(self.folder.parent, self.outline.given, self._warnings):
            return self._run(probe)

    def _run(self, probe: "Probe") -> tuple[list[Trial], Observation | None]:
        from autograder.core.probe import settled_torch
        from autograder.student.time_limit import time_limit

        seconds = self.outline.call_seconds * PATIENCE
        load_failure = None
        for only in (None, self.checks.signatures):
            self.loaded = LoadedAnswer(self.answer, self.outline.output_characters, self._echo)
            if self.facts:
                self.loaded.importable = {*self.facts.importable(), *self.outline.given}
            with time_limit(LOAD_FACTOR * seconds):
                seen = probe.load(self.loaded, only)
            if seen.outcome == Outcome.RETURNED:
                break
            load_failure = load_failure or seen
            if probe.last_error:
                self.errors = dict.fromkeys(self.checks.rules, probe.last_error) | self.errors
        trials: list[Trial] = []
        ended: set[str] = set()
        for case, expected in zip(self.checks.cases, self.checks.expected, strict=True):
            seen, started, imported = SKIPPED, time.process_time(), len(sys.modules)
            if case.criterion not in ended:
                with settled_torch(), time_limit(seconds * (SHARE_AFTER_TIMEOUT if ended else 1)):
                    seen = probe.run(self.loaded, case, detailed=True)
            trials.append(Trial(case, expected, seen))
            # The hidden cases are larger, and the grader's machine may be slower.
            slow = time.process_time() - started > self.outline.call_seconds / 2
            if slow and len(sys.modules) == imported and not seen.fatal:
                limit = f"{self.outline.call_seconds:g} s"
                self._warnings.add(
                    f"{case.function} is slow, and the grader stops a call at {limit}."
                )
            if probe.last_error and trials[-1].failed:
                self.errors.setdefault(case.criterion, probe.last_error)
            ended |= {case.criterion} if seen.fatal else set()
        return trials, load_failure
