"""Which cases one version of an answer fails, and how many of those known mistakes explain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autograder.cases.case import Outcome, Symptom, Trial
from autograder.marking.evidence import Evidence
from autograder.marking.recognition import recognise
from autograder.marking.verdict import constant_functions


@dataclass(frozen=True)
class Analysis:
    """The sets hold indices into the evidence's trials."""

    evidence: Evidence
    failing: frozenset[int]
    # Each known mistake or slip of form that it shows, with the trials that show it.
    named: Mapping[str, set[int]]
    explained: frozenset[int]

    @property
    def trials(self) -> Sequence[Trial]:
        return self.evidence.trials

    @property
    def unexplained(self) -> frozenset[int]:
        return self.failing - self.explained

    @property
    def failing_functions(self) -> set[str]:
        return {self.trials[index].case.function for index in self.failing}

    def rules_of(self, indices: set[int]) -> list[str]:
        """Without those of functions that are not written yet."""
        trials = (self.trials[i] for i in sorted(indices))
        started = (trial for trial in trials if trial.got.outcome != Outcome.NOT_STARTED)
        return list(dict.fromkeys(trial.case.rule for trial in started))


def analyse(evidence: Evidence, symptoms: Sequence[Symptom]) -> Analysis:
    trials = evidence.trials
    failing = frozenset(index for index, trial in enumerate(trials) if not trial.passed)
    if not failing:
        return Analysis(evidence, failing, {}, frozenset())
    found, constant = recognise(trials, symptoms), constant_functions(trials)
    # A constant may behave as some mistake does, but it is no attempt, so nothing is given back.
    explained = frozenset(i for i in found.explained if trials[i].case.function not in constant)
    return Analysis(evidence, failing, found.named, explained)
