"""Evaluating an answer on the hidden cases, in workers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from autograder.core.cases import SKIPPED, Case, Observation, Symptom, Trial
from autograder.core.public import PublicChecks
from autograder.feedback.evaluation import Evaluation
from autograder.feedback.search.repair import Repair
from autograder.grading.key import AnswerKey
from autograder.sandbox.supervisor import Batch, Supervisor

if TYPE_CHECKING:
    from autograder.checks.judge import Judge


class HiddenEvaluation(Evaluation):
    def __init__(
        self, supervisor: Supervisor, key: Callable[[], AnswerKey], judge: "Judge", explain: bool
    ) -> None:
        self.credit_by_cause = supervisor.exercise.marking.credit_by_cause
        self.locates_known_mistakes = supervisor.exercise.marking.line_for_known_mistakes
        self.checks, self.answer = supervisor.exercise.checks, supervisor.answer
        self._supervisor, self._key, self._judge, self._explain = supervisor, key, judge, explain

    def run(self) -> tuple[list[Trial], Observation | None]:
        trials = self.trials(self._key().hidden, self.checks.rules, detailed=False)
        return trials, self._supervisor.load_failure

    def passed(self, trials: Sequence[Trial]) -> set[str]:
        return self._judge.passed(self._supervisor.exercise, trials)

    def edited(self, source: str) -> "HiddenEvaluation":
        return HiddenEvaluation(self._supervisor.edited(source), self._key, self._judge, False)

    def search(self, skip: Sequence[str]) -> Repair | None:
        return self._supervisor.search(skip)

    def alone(self, case: Case) -> Observation:
        return self._supervisor.run(Batch([case], [SKIPPED]), [0], detailed=False)[0].got

    def symptoms(self) -> Sequence[Symptom]:
        return self._key().symptoms

    def showable(self, trials: Sequence[Trial], causes: dict[str, list[str]]) -> Sequence[Trial]:
        """Failures on public cases, or failing that, on freshly made ones."""
        if not self._explain:
            return []
        failed = {*causes}
        # The stored symptoms say which case shows a known mistake.
        likely = [i for name in failed for i in _smallest_showing(self.checks, name, causes[name])]
        shown = self._supervisor.run(self._key().public, sorted(likely), detailed=True)
        if unshown := failed - {trial.case.criterion for trial in shown if trial.failed}:
            shown += self.trials(self._key().public, unshown)
        if unshown := failed - {trial.case.criterion for trial in shown if trial.failed}:
            for trial in self.trials(self._key().fresh, unshown):
                # Prints and exception text are shown from public cases alone.
                shown.append(replace(trial, got=replace(trial.got, traceback="", printed="")))
        return shown

    def trials(self, batch: Batch, criteria: Collection[str], detailed: bool = True) -> list[Trial]:
        indices = [index for index, case in enumerate(batch.cases) if case.criterion in criteria]
        return self._supervisor.run(batch, indices, detailed)


def _smallest_showing(checks: PublicChecks, criterion: str, mistakes: list[str]) -> list[int]:
    """For each form of these mistakes, the smallest public case of the criterion that it fails."""
    smallest = set()
    for symptom in checks.symptoms:
        own = [i for i in symptom.wrong if checks.cases[i].criterion == criterion]
        if symptom.mistake in mistakes and own:
            smallest.add(min(own, key=lambda i: len(str(checks.cases[i].args))))
    return list(smallest)
