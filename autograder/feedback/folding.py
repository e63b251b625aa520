"""One failure for each cause: which failed criteria need no example of their own."""

import ast
from collections.abc import Sequence

from autograder.core.cases import Outcome, Trial
from autograder.core.results import Cause


def shown_under(
    failed: Sequence[str], trials: Sequence[Trial], causes: Sequence[Cause], tree: ast.Module
) -> dict[str, str]:
    """A criterion with no cause of its own waits for its function, and any that it calls."""
    by_cause: dict[int, str] = {}
    by_function: dict[str, str] = {}
    under = {}
    for name in failed:
        own = [number for number, cause in enumerate(causes) if name in cause.criteria]
        functions = dict.fromkeys(
            _crash_site(t, tree) or t.case.function
            for t in trials
            if t.case.criterion == name and t.failed and t.got.outcome != Outcome.NOT_STARTED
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
    spans = {n.name: n for n in tree.body if isinstance(n, ast.FunctionDef)}
    lines = trial.got.lines[-1:]
    inside = (k for k, n in spans.items() for x in lines if n.lineno <= x <= (n.end_lineno or 0))
    return next(inside, "")


def _reach(function: str, tree: ast.Module) -> list[str]:
    """The function, and those that it uses, directly or not."""
    defined = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    found = [function]
    for name in found:
        for node in ast.walk(defined[name]) if name in defined else ():
            if isinstance(node, ast.Name) and node.id in defined and node.id not in found:
                found.append(node.id)
    return found
