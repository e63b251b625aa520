"""An exercise's public checks on the student's file."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from autograder.answers.answer import Answer
from autograder.answers.finding import read_answer
from autograder.answers.loading import LoadedAnswer
from autograder.cases.case import Case, Outcome, Symptom
from autograder.cases.public import PublicChecks
from autograder.cases.source import as_source
from autograder.errors import KitError
from autograder.evaluation import Options, evaluate
from autograder.marking.analysis import Analysis
from autograder.marking.results import ExerciseResult, Status
from autograder.quiz.question import Question, Wanted
from autograder.runner.limits import Limits
from autograder.runner.observing import observe, without_running
from autograder.runner.runner import Batch, Runner
from autograder.student.manifest import Manifest
from autograder.student.parity import GraderFacts
from autograder.student.workers import MEMORY_MB, workers_for

if TYPE_CHECKING:
    from autograder.calls.probe import Probe

# Students' machines are slower than the grader's, and nothing is at stake here.
PATIENCE = 1.5


class PublicKey:
    def __init__(self, checks: PublicChecks) -> None:
        self.graded = self.public = Batch(checks.cases, checks.expected)
        self.symptoms, self.fresh = checks.symptoms, Batch([], [])
        self.right_answers: list[str] = []

    def forms_of(self, mistake: str) -> list[str]:
        return []

    def mutants(self, function: str) -> list[Symptom]:
        return []


class SelfCheck:
    """One look at one answer. Make a new one after the file changes."""

    def __init__(
        self, root: Path, exercise: str, echo: bool = False, answer: Answer | None = None
    ) -> None:
        self._root, self._answer, self._echo = root.absolute(), answer, echo
        self.manifest, self.checks = Manifest.read(root), PublicChecks.read(root / exercise)
        self._key, self._options = PublicKey(self.checks), Options(self.manifest.credit_by_cause)
        if str(self._root) not in sys.path:
            sys.path.append(str(self._root))  # for the given code

    @cached_property
    def answer(self) -> Answer:
        name = self.checks.exercise
        return self._answer or read_answer(self._root / name / f"{name}.py", self.manifest.given)

    def result(self) -> ExerciseResult:
        """Its flags are warnings of whatever may go otherwise in grading."""
        return self._result

    def faulty_lines(self) -> list[int]:
        """This takes a second or two, so show the failure first."""
        if not self.manifest.line_in_self_check:
            return []
        options = replace(self._options, repair=True, repair_named=True, examples=False)
        return evaluate(self._runner(echo=False), self._key, options, self._observed).lines

    def questions(self, wanted: Wanted) -> list[Question]:
        is_runnable = not without_running(self.checks, self.answer)
        return self._runner(echo=False).questions(wanted) if is_runnable else []

    def module(self) -> ModuleType:
        """The answer, loaded in this process, for a lab to use."""
        return self._loaded_here().module

    def call(self, function: str, args: list[Any], **options: Any) -> Any:
        """The bare call, in this process, as a pasted example makes it."""
        from autograder.cases.sampling import counted, outcomes

        case, loaded = Case(function, args, **options), self._unloaded()
        loaded.load()
        call = self._probe.prepared(getattr(loaded.module, function.partition(".")[0]), case, args)
        if case.draws:
            return as_source(counted(outcomes(call, args, case.draws), case.bins), 4)
        return call(args)

    def error_for_debugger(self, rule: str) -> BaseException | None:
        """The exception behind a failed rule, raised again in this process for `pytest --pdb`."""
        if without_running(self.checks, self.answer):
            return None
        failure, probe = self._observed.evidence.load_failure, self._probe
        if failure and failure.outcome == Outcome.RAISED:
            probe.load(self._unloaded())
            return probe.last_error
        loaded = self._loaded_here()
        for trial in self._observed.trials:
            if trial.case.rule == rule and trial.failed and trial.got.outcome == Outcome.RAISED:
                probe.run(loaded, trial.case, detailed=True)
                return probe.last_error
        return None

    @cached_property
    def _result(self) -> ExerciseResult:
        try:
            answer = self.answer
        except KitError as error:
            return ExerciseResult(Status.MISSING, problem=str(error))
        if result := without_running(self.checks, answer):
            warnings = self._text_warnings() if result.status == Status.BROKEN else ()
            return replace(result, flags=[*warnings])
        result = evaluate(self._runner(echo=False), self._key, self._options, self._observed)
        warnings_seen = self._observed.evidence.warnings
        return replace(result, flags=[*result.flags, *warnings_seen, *self._text_warnings()])

    @cached_property
    def _observed(self) -> Analysis:
        return observe(self._runner(self._echo), self._key)

    def _runner(self, echo: bool) -> Runner:
        seconds = self.manifest.call_seconds * PATIENCE
        limits = Limits(
            call_seconds=seconds,
            cpu_seconds=20 * seconds,
            wall_seconds=2 * seconds,
            memory_mb=MEMORY_MB,
            output_characters=self.manifest.output_characters,
            result_kb=16 * 1024,
        )
        return Runner(workers_for(self._root, echo), limits, self.checks, self.answer)

    def _text_warnings(self) -> Iterator[str]:
        helpers = self.answer.helpers
        if others := [name for name in helpers if name.split(".")[-1] in self.manifest.exercises]:
            yield f"it imports {others[0]}, but exercises stand alone. Copy what you need."
        if facts := GraderFacts.read(self._root):
            for newer in (facts.newer_syntax, facts.newer_names):
                yield from newer(self.answer.source)
                for name, source in helpers.items():
                    yield from (f"in {name}, {text}" for text in newer(source))
            yield from facts.changed_given(self._root)

    @cached_property
    def _probe(self) -> "Probe":
        from autograder.calls.probe import Probe  # it imports torch, which a stub does not need

        path = self._root / self.checks.exercise / "probe.py"
        return Probe(self.checks.signatures, path, self.checks.forbidden)

    def _unloaded(self) -> LoadedAnswer:
        loaded = LoadedAnswer(self.answer, echo=self._echo)
        loaded.forbidden = self.checks.forbidden
        return loaded

    def _loaded_here(self) -> LoadedAnswer:
        """A file whose top level failed in the worker is not run whole again: it may not end."""
        loaded, whole = self._unloaded(), not self._observed.evidence.load_failure
        self._probe.load(loaded, None if whole else self.checks.signatures)
        return loaded
