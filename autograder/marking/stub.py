"""What an answer's text shows beside its stub: whether it was started, and how much is there."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from autograder.answers.syntax import leftover_raises, parse, size
from autograder.cases.case import Observation, Outcome, Trial
from autograder.marking import prices


@cache
def stub_size(stub: str) -> int:
    return size(parse(stub))


def is_real_work(tree: ast.Module, stub: str) -> bool:
    return size(tree) - stub_size(stub) >= prices.REAL_WORK_NODES


def with_leftover_raises(trials: Sequence[Trial], tree: ast.Module, stub: str) -> tuple[Trial, ...]:
    """A function with work below the stub's `raise` has been started, and fails at that line."""
    if all(trial.got.outcome != Outcome.NOT_STARTED for trial in trials):
        return tuple(trials)
    raised = {
        function: Observation(
            Outcome.RAISED,
            "NotImplementedError",
            f"Line {line} is still the stub's `raise NotImplementedError()`.",
            lines=[line],
        )
        for function, line in leftover_raises(tree, stub).items()
    }
    return tuple(
        replace(trial, got=raised[trial.case.function])
        if trial.got.outcome == Outcome.NOT_STARTED and trial.case.function in raised
        else trial
        for trial in trials
    )
