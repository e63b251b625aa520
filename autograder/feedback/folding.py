"""One failure for each cause: which failed rules need no example of their own."""

import ast
from collections.abc import Sequence

from autograder.answers.call_graph import function_at, used_by
from autograder.answers.syntax import functions_in
from autograder.cases.case import Outcome, Trial
from autograder.marking.results import Cause


def shown_under(
    failed: Sequence[str], trials: Sequence[Trial], causes: Sequence[Cause], tree: ast.Module
) -> dict[str, str]:
    """For each failed rule that needs no example of its own, the earlier rule to show in its place.

    A rule with a known cause goes under the first rule that has the same cause. Any other goes
    under an earlier rule that failed in the same function, or in one that this function calls.
    """
    by_cause: dict[int, str] = {}
    by_function: dict[str, str] = {}
    under, defined = {}, functions_in(tree)
    for name in failed:
        own = [number for number, cause in enumerate(causes) if name in cause.rules]
        functions = dict.fromkeys(
            _crash_site(t, tree) or t.case.function
            for t in trials
            if t.case.rule == name and t.failed and t.got.outcome != Outcome.NOT_STARTED
        )
        if own:
            leaders = [by_cause.setdefault(number, name) for number in own]
        else:
            leaders = [
                next((by_function[g] for g in used_by(f, defined) if g in by_function), name)
                for f in functions
            ]
        if leaders and name not in leaders:
            under[name] = leaders[0]
        by_function = dict.fromkeys(functions, under.get(name, name)) | by_function
    return under


def _crash_site(trial: Trial, tree: ast.Module) -> str:
    """The function that raised, where that is known. It may be a helper of several."""
    lines = trial.got.lines
    return function_at(lines[-1], functions_in(tree)) if lines else ""
