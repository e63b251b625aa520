"""Running one version of an answer on an exercise's graded cases."""

import ast
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from autograder.answers.answer import Answer
from autograder.answers.syntax import parse, try_parse, unwritten
from autograder.cases.case import Symptom
from autograder.cases.public import PublicChecks
from autograder.marking.analysis import Analysis, analyse
from autograder.marking.environment import may_be_newer_syntax
from autograder.marking.evidence import Evidence
from autograder.marking.results import ExerciseResult, Status
from autograder.marking.stub import with_leftover_raises
from autograder.runner.runner import Batch, Runner


class Key(Protocol):
    """An exercise's cases with their right results. In the self-check, `graded` is `public`."""

    graded: Batch
    public: Batch

    @property
    def symptoms(self) -> Sequence[Symptom]:
        """What each known mistake gives on the graded cases."""

    @property
    def fresh(self) -> Batch:
        """More cases that may be shown, for a failure that no public case has."""

    @property
    def right_answers(self) -> Sequence[str]:
        """The reference, then the course's other right answers. The self-check has none."""

    def forms_of(self, mistake: str) -> Sequence[str]:
        """The reference with this known mistake, in each form. The self-check has none."""

    def mutants(self, function: str) -> Sequence[Symptom]:
        """What each mutant of the reference gives on this function's cases, under its tier."""


def without_running(checks: PublicChecks, answer: Answer) -> ExerciseResult | None:
    """The result of a file that is not valid Python, or is still the stub."""
    try:
        tree = try_parse(answer.source) or parse(answer.source, f"{checks.exercise}.py")
    except SyntaxError as error:
        details = "".join(traceback.format_exception_only(error)).rstrip()[:1500]
        result = ExerciseResult(Status.BROKEN, [], f"The file is not valid Python.\n{details}")
        if not may_be_newer_syntax(answer.source, error.lineno):
            return result
        version = "{}.{}".format(*sys.version_info)
        flag = f"line {error.lineno} is not valid in Python {version}, but may be in a later one."
        return replace(result, flags=[flag])
    if len(unwritten(tree, checks.signatures)) == len(checks.signatures):
        return ExerciseResult(Status.NOT_STARTED)
    return None


def observe(runner: Runner, key: Key, evidence: Evidence | None = None) -> Analysis:
    """Run the graded cases, unless there is `evidence` already, and name the known mistakes."""
    evidence = evidence or runner.run(key.graded, detailed=key.graded is key.public)
    if all(trial.passed for trial in evidence.trials):
        return analyse(evidence, ())  # the symptoms are slow to work out
    trials = with_leftover_raises(evidence.trials, tree_of(runner), runner.checks.stub)
    return analyse(replace(evidence, trials=trials), key.symptoms)


def tree_of(runner: Runner) -> ast.Module:
    return try_parse(runner.answer.source) or parse(runner.answer.source)
