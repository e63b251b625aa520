"""The one way to evaluate an answer. The self-check and the grader differ in how cases are run."""

import hashlib
import traceback
from abc import ABC, abstractmethod
from collections.abc import Sequence

from autograder.core.answer import Answer
from autograder.core.cases import Observation, Outcome, Symptom, Trial
from autograder.core.public import PublicChecks
from autograder.core.results import CriterionResult, ExerciseResult, Status, status_of
from autograder.core.source import as_source
from autograder.core.syntax import parse, unwritten
from autograder.feedback.diagnosis import diagnose
from autograder.feedback.explain import explain_failure


class Evaluation(ABC):
    checks: PublicChecks
    answer: Answer

    @abstractmethod
    def run(self) -> tuple[list[Trial], Observation | None]:
        """The trials, and the failure, if the whole file would not load."""

    @abstractmethod
    def passed(self, trials: Sequence[Trial]) -> set[str]:
        """The verdict: the criteria that these trials pass."""

    def symptoms(self) -> Sequence[Symptom]:
        return self.checks.symptoms

    def showable(self, trials: Sequence[Trial], causes: dict[str, list[str]]) -> Sequence[Trial]:
        """Trials that may be quoted, for the failed criteria and the mistakes behind each."""
        return trials

    def evaluate(self) -> ExerciseResult:
        if unrunnable := self._unrunnable():
            return unrunnable
        trials, load_failure = self.run()
        failed = self.checks.rules.keys() - self.passed(trials)
        started = {t.case.criterion for t in trials if t.got.outcome != Outcome.NOT_STARTED}
        diagnosis = diagnose(trials, self.symptoms()) if failed & started else {}
        spoiled = {m: {trials[i].case.criterion for i in cases} for m, cases in diagnosis.items()}
        causes = {
            name: [mistake for mistake in spoiled if name in spoiled[mistake]]
            for name in self.checks.rules
            if name in failed & started
        }
        showable = self.showable(trials, causes)
        criteria = [
            explain_failure(self.checks, name, trials, causes.get(name, []), showable)
            if name in failed
            else CriterionResult(name, passed=True)
            for name in self.checks.rules
        ]
        unlisted = _fingerprint(trials, set().union(*spoiled.values()))
        if not load_failure:
            return ExerciseResult(status_of(criteria), criteria, unlisted=unlisted)
        cause = f"While loading, the file {load_failure.describe()}."
        if failed == self.checks.rules.keys():
            problem = f"{cause}\n{load_failure.traceback}".rstrip()
            return ExerciseResult(Status.BROKEN, criteria, problem, unlisted=unlisted)
        note = f"{cause} It was graded on its imports, definitions and constants alone."
        return ExerciseResult(status_of(criteria), criteria, notes=[note], unlisted=unlisted)

    def _unrunnable(self) -> ExerciseResult | None:
        try:
            tree = parse(self.answer.source, f"{self.checks.exercise}.py")
        except SyntaxError as error:
            details = "".join(traceback.format_exception_only(error)).rstrip()[:1500]
            return ExerciseResult(Status.BROKEN, [], f"The file is not valid Python.\n{details}")
        if len(unwritten(tree, self.checks.signatures)) == len(self.checks.signatures):
            return ExerciseResult(Status.NOT_STARTED)
        return None


def _fingerprint(trials: Sequence[Trial], explained: set[str]) -> str:
    """Of the failures, where a whole criterion failed with no known cause."""
    wrong = [
        (index, str(trial.got.outcome), as_source(trial.got.value, digits=2))
        for index, trial in enumerate(trials)
        if trial.case.criterion not in explained and trial.got.outcome != Outcome.NOT_STARTED
        if trial.failed
    ]
    return hashlib.sha256(repr(wrong).encode()).hexdigest()[:12] if wrong else ""
