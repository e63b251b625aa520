"""What an answer's text shows beside its stub: whether it was started, and how much is there."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from autograder.answers.call_graph import used_by
from autograder.answers.syntax import functions_in, leftover_raises, parse, size
from autograder.cases.case import Observation, Outcome, Trial
from autograder.cases.compare import first_difference
from autograder.marking import prices
from autograder.marking.operations import operations, reshapes
from autograder.marking.verdict import constant_functions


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


def placeholders(tree: ast.Module, trials: Sequence[Trial]) -> set[str]:
    """The functions that make no attempt, such as `return scores` or `return list(items)`."""
    trivial, found = trivial_functions(trials), set()
    defined, failing = functions_in(tree), {trial.case.function for trial in trials if trial.failed}
    for name, function in defined.items():
        done = operations(function.body)
        count = done.total() - done["Raise"] + reshapes(function)
        # A right function gives trivial results too, if one that it calls does.
        is_suspect = name in trivial and not failing.intersection(used_by(name, defined)[1:])
        if count <= (prices.PLACEHOLDER_OPERATIONS if is_suspect else 0):
            found.add(name)
    return found | (trivial - defined.keys())


def trivial_functions(trials: Sequence[Trial]) -> set[str]:
    """Those that always return the same, or always one of their arguments."""
    echoes: dict[str, bool] = {}
    for trial in trials:
        case, got = trial.case, trial.got
        is_plain = got.outcome == Outcome.RETURNED and case.watch != "gradients"
        if is_plain and echoes.get(case.function, True):
            echoes[case.function] = not all(first_difference(got.value, arg) for arg in case.args)
    return {function for function in echoes if echoes[function]} | constant_functions(trials)
