"""The one way to evaluate an answer. The self-check and the grader differ in how cases are run."""

import ast
import hashlib
import sys
import traceback
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

from autograder.core.answer import Answer
from autograder.core.cases import Case, Observation, Outcome, Symptom, Trial
from autograder.core.public import PublicChecks
from autograder.core.results import Cause, CriterionResult, ExerciseResult, Status, status_of
from autograder.core.source import as_source
from autograder.core.syntax import leftover_raises, parse, size, unwritten
from autograder.feedback.causes import Findings, Reading, known_causes, located_causes
from autograder.feedback.evidence import as_if_right, paid_for_elsewhere
from autograder.feedback.explain import explain_failure
from autograder.feedback.folding import shown_under
from autograder.feedback.forms import SLIPS
from autograder.feedback.machine import (
    lacking,
    may_be_newer_syntax,
    missing_names,
    missing_names_flag,
)
from autograder.feedback.search.repair import OutOfCpu, Repair, Stuck, despite_hangs

# Nodes of syntax beyond the stub's: about four lines.
REAL_WORK = 40
_CUT_SHORT = "the search for the faulty line ran out of time, so credit may be missing."


class Evaluation(ABC):
    checks: PublicChecks
    answer: Answer
    credit_by_cause: bool
    locates_known_mistakes = True
    runs_at_home = False
    _cut_short = False
    _seen: tuple[list[Trial], Observation | None] | None = None

    @abstractmethod
    def run(self) -> tuple[list[Trial], Observation | None]:
        """The trials, and the failure, if the whole file would not load."""

    @abstractmethod
    def passed(self, trials: Sequence[Trial]) -> set[str]:
        """The verdict: the criteria that these trials pass."""

    @abstractmethod
    def edited(self, source: str) -> "Evaluation":
        """The same evaluation, of another version of the answer."""

    @abstractmethod
    def search(self, skip: Sequence[str]) -> Repair | None:
        """Search in a process that can be ended. Raises Stuck if it had to be."""

    @abstractmethod
    def alone(self, case: Case) -> Observation:
        """What a case that may be shown gives as the answer's first call."""

    def symptoms(self) -> Sequence[Symptom]:
        return self.checks.symptoms

    def showable(self, trials: Sequence[Trial], causes: dict[str, list[str]]) -> Sequence[Trial]:
        """Trials that may be quoted, for these criteria and the mistakes behind each."""
        return trials

    def evaluate(self, locate: bool = False) -> ExerciseResult:
        """With `locate`, search for the faulty lines too. The answer itself is run only once."""
        if unrunnable := self._unrunnable():
            return unrunnable
        trials, load_failure = self._observed
        failed = self.checks.rules.keys() - self._verdict(trials)
        started = failed & {
            t.case.criterion for t in trials if t.got.outcome != Outcome.NOT_STARTED
        }
        found = self._findings(locate) if started else None
        criteria = self._criteria(failed, started, found.causes if found else [])
        result = ExerciseResult(status_of(criteria), criteria)
        if found:
            result = self._with_findings(result, found, failed)
            tracebacks = [c.example.traceback for c in criteria if c.example]
            if wanted := lacking(trials, load_failure, tracebacks):
                flag = f"it loses points for something that the grader lacks. {wanted}"
                result = replace(result, flags=[flag], unlisted="", puzzling=False)
            elif not self.runs_at_home:
                tracebacks.append(load_failure.traceback if load_failure else "")
                if names := missing_names(self.answer, trials, tracebacks):
                    result = replace(result, flags=[*result.flags, missing_names_flag(names)])
        if not load_failure:
            return result
        cause = f"While loading, the file {load_failure.describe()}."
        if failed == self.checks.rules.keys() and not result.regained:
            problem = f"{cause}\n{load_failure.traceback}".rstrip()
            return replace(result, status=Status.BROKEN, problem=problem)
        note = f"{cause} It was graded on its imports, definitions and constants alone."
        return replace(result, notes=[note])

    @cached_property
    def _tree(self) -> ast.Module:
        return parse(self.answer.source, f"{self.checks.exercise}.py")

    @cached_property
    def _real_work(self) -> bool:
        return size(self._tree) - size(parse(self.checks.stub)) >= REAL_WORK

    @property
    def _observed(self) -> tuple[list[Trial], Observation | None]:
        # Not a cached_property: in Python 3.11 its lock would let one answer run at a time.
        if not self._seen:
            trials, load_failure = self.run()
            self._seen = self._past_the_stub(trials), load_failure
        return self._seen

    def _past_the_stub(self, trials: Sequence[Trial]) -> list[Trial]:
        """Work that stands below the stub's `raise` has been started."""
        waiting = [trial.got.outcome == Outcome.NOT_STARTED for trial in trials]
        lines = leftover_raises(self._tree, self.checks.stub) if any(waiting) else {}
        raised = {
            function: Observation(
                Outcome.RAISED,
                "NotImplementedError",
                f"Line {line} is still the stub's `raise NotImplementedError()`.",
                lines=[line],
            )
            for function, line in lines.items()
        }
        return [
            replace(t, got=raised.get(t.case.function, t.got)) if waits else t
            for t, waits in zip(trials, waiting, strict=True)
        ]

    def _unrunnable(self) -> ExerciseResult | None:
        try:
            tree = self._tree
        except SyntaxError as error:
            details = "".join(traceback.format_exception_only(error)).rstrip()[:1500]
            version = "{}.{}".format(*sys.version_info)
            flag = (
                f"line {error.lineno} is not valid in Python {version}, but may be in a later one."
            )
            flags = [flag] * may_be_newer_syntax(self.answer.source, error.lineno)
            problem = f"The file is not valid Python.\n{details}"
            return ExerciseResult(Status.BROKEN, [], problem, flags=flags)
        if len(unwritten(tree, self.checks.signatures)) == len(self.checks.signatures):
            return ExerciseResult(Status.NOT_STARTED)
        return None

    def _verdict(self, trials: Sequence[Trial], accounted: set[int] | None = None) -> set[str]:
        excused = accounted or set()
        if self.credit_by_cause and any(trial.failed for trial in trials):
            left = as_if_right(trials, excused)
            excused = excused | paid_for_elsewhere(left, self._real_work)
        return self.passed(as_if_right(trials, excused))

    def _findings(self, locate: bool) -> Findings:
        def search(skip: list[str]) -> Repair | None:
            try:
                return despite_hangs(self.search, skip)
            except (Stuck, OutOfCpu):
                self._cut_short = True
                return None

        def read(source: str) -> Reading:
            edited = self.edited(source)
            if edited._unrunnable():
                return first
            try:
                return Reading(edited._observed[0], self.symptoms())
            except OutOfCpu:
                self._cut_short = True
                raise

        first = Reading(self._observed[0], self.symptoms())
        if len(first.named) == 1 and not first.unaccounted and not first.named.keys() & SLIPS:
            locate &= self.locates_known_mistakes  # its name and its cost are settled
        return located_causes(first, search, read) if locate else known_causes(first)

    def _criteria(
        self, failed: set[str], started: set[str], causes: list[Cause]
    ) -> list[CriterionResult]:
        trials = self._observed[0]
        order = [name for name in self.checks.rules if name in started]
        mistakes = {n: [c.name for c in causes if c.name and n in c.criteria] for n in order}
        under = shown_under(order, trials, causes, self._tree)
        shown = {name: mistakes[name] for name in order if name not in under}
        showable = self._past_the_stub(self.showable(trials, shown)) if shown else []
        explain = partial(explain_failure, self.checks, trials, self.alone)
        return [
            replace(
                explain(name, mistakes.get(name, []), showable if name in shown else []),
                shown_under=under.get(name, ""),
            )
            if name in failed
            else CriterionResult(name, passed=True)
            for name in self.checks.rules
        ]

    def _with_findings(
        self, result: ExerciseResult, found: Findings, failed: set[str]
    ) -> ExerciseResult:
        last, regained = found.last, set[str]()
        if self.credit_by_cause and found.causes:
            regained = failed & self._verdict(last.trials, last.accounted)
        named = {name for cause in found.causes if cause.name for name in cause.criteria}
        return replace(
            result,
            unlisted=_fingerprint(self._observed[0], named),
            causes=found.causes,
            regained=[name for name in self.checks.rules if name in regained],
            puzzling=self._real_work
            and any(last.trials[i].got.outcome != Outcome.NOT_STARTED for i in last.unaccounted),
            flags=[_CUT_SHORT] * (self._cut_short and self.credit_by_cause),
        )


def _fingerprint(trials: Sequence[Trial], explained: set[str]) -> str:
    """Of the failures, where a whole criterion failed with no known cause."""
    wrong = [
        (index, str(trial.got.outcome), as_source(trial.got.value, digits=2))
        for index, trial in enumerate(trials)
        if trial.case.criterion not in explained and trial.got.outcome != Outcome.NOT_STARTED
        if trial.failed
    ]
    return hashlib.sha256(repr(wrong).encode()).hexdigest()[:12] if wrong else ""
