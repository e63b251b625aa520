"""A candidate is the answer after some edits. Here it is run on public cases, and runs counted."""

import ast
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from autograder.answers.answer import Answer
from autograder.calls.probe import Probe
from autograder.cases.case import SKIPPED, Trial
from autograder.cases.public import PublicChecks
from autograder.marking.recognition import Recognition, recognise
from autograder.repair import tuning
from autograder.repair.closeness import closeness
from autograder.repair.edits import Edit
from autograder.repair.tracing import Run, Tracer

NOT_RUN = Run(SKIPPED, set(), 0, [])


@dataclass
class Candidate:
    """`runs` and `failing` go by a case's index, and hold only the cases that were run so far."""

    module: ast.Module
    edits: tuple[Edit, ...] = ()
    # It multiplies the weights of the edits that may follow.
    priority: float = 1.0
    runs: dict[int, Run] = field(default_factory=dict)
    failing: set[int] = field(default_factory=set)
    # A cache, by the number of runs that each was made from.
    recognitions: dict[int, Recognition] = field(default_factory=dict)


class PublicCases:
    """Runs candidates. Before each run, `heartbeat` gets `current_edit`, the key of an edit."""

    def __init__(
        self, probe: Probe, checks: PublicChecks, answer: Answer, heartbeat: Callable[[str], None]
    ) -> None:
        self.checks = checks
        self.current_edit = ""
        self.tracer = Tracer(probe, answer, lambda: heartbeat(self.current_edit))
        self.rankings = 0
        self.max_lines = tuning.MAX_LINES_PER_RUN
        self.indices = range(len(checks.cases))
        self.sizes = [len(str(case.args)) for case in checks.cases]
        # Smallest first. A case that shows an edit to be harmful moves to the front.
        self.order = sorted(self.indices, key=self.sizes.__getitem__)
        self._known_wrong_results = [
            [symptom.wrong[index] for symptom in checks.symptoms if index in symptom.wrong]
            for index in self.indices
        ]

    @property
    def budget_spent(self) -> int:
        for_lines = self.tracer.steps // tuning.LINES_CHARGED_AS_ONE_RUN
        return self.tracer.calls + for_lines + self.rankings * tuning.RUNS_CHARGED_FOR_RANKING

    def of_function(self, function: str) -> set[int]:
        return {index for index in self.indices if self.checks.cases[index].function == function}

    def run(
        self, candidate: Candidate, indices: Collection[int], baseline: Candidate | None = None
    ) -> bool:
        """Record these cases in `candidate`. Stop with False at one that only `baseline` passes."""
        if not indices:
            return True
        if not (loaded := self.tracer.load(candidate.module)):
            return False
        if baseline:  # only a case that passed can end this early, so those go first
            indices = sorted(indices, key=baseline.failing.__contains__)
        hung_functions = set[str]()
        for index in indices:
            case = self.checks.cases[index]
            has_hung = case.function in hung_functions
            run = NOT_RUN if has_hung else self.tracer.run(loaded, case, self.max_lines)
            candidate.runs[index] = run
            if run.seen.fatal:
                hung_functions.add(case.function)
            if run.seen.matches(self.checks.expected[index]):
                continue
            candidate.failing.add(index)
            if baseline and index not in baseline.failing:
                self.order.remove(index)
                self.order.insert(0, index)
                return False
        return True

    def closeness(self, run: Run, index: int) -> float:
        return closeness(run.seen, self.checks.expected[index], self._known_wrong_results[index])

    def trial(self, candidate: Candidate, index: int) -> Trial:
        seen = candidate.runs.get(index, NOT_RUN).seen
        return Trial(self.checks.cases[index], self.checks.expected[index], seen)

    def unexplained(self, candidate: Candidate) -> set[int]:
        """The failing cases that no known mistake or slip of form explains."""
        return candidate.failing - self._recognition(candidate).explained

    def known_mistakes(self, candidate: Candidate) -> set[str]:
        return set(self._recognition(candidate).named)

    def _recognition(self, candidate: Candidate) -> Recognition:
        count = len(candidate.runs)
        if count not in candidate.recognitions:
            trials = [self.trial(candidate, index) for index in self.indices]
            candidate.recognitions[count] = recognise(trials, self.checks.symptoms)
        return candidate.recognitions[count]
