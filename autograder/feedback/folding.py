"""One failure for each cause: which failed rules need no example of their own."""

import ast
from collections.abc import Sequence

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
    under = {}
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
                next((by_function[g] for g in _reach(f, tree) if g in by_function), name)
                for f in functions
            ]
        if leaders and name not in leaders:
            under[name] = leaders[0]
        by_function = dict.fromkeys(functions, under.get(name, name)) | by_function
    return under


def _crash_site(trial: Trial, tree: ast.Module) -> str:
    """The function that raised, where that is known. It may be a helper of several."""
    spans = functions_in(tree)
    lines = trial.got.lines[-1:]
    inside = (k for k, n in spans.items() for x in lines if n.lineno <= x <= (n.end_lineno or 0))
    return next(inside, "")


def _reach(function: str, tree: ast.Module) -> list[str]:
    """The function, and those that it uses, directly or not."""
    defined = functions_in(tree)
    found = [function]
    for name in found:
        for node in ast.walk(defined[name]) if name in defined else ():
            used = [node.id] if isinstance(node, ast.Name) else []
            if isinstance(node, ast.Attribute):  # a method of this or of another class
                used = [other for other in defined if other.endswith(f".{node.attr}")]
            found += [other for other in used if other in defined and other not in found]
    return found
