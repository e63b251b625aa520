"""Fault localization: how suspicious each line is, from which cases run it and where they crash."""

import ast
import math
from collections.abc import Sequence

from autograder.repair import tuning
from autograder.repair.sites import names_in
from autograder.repair.tracing import Run


def suspiciousness(
    module: ast.Module, target: Run, failing: Sequence[Run], passing: Sequence[Run]
) -> dict[int, float]:
    """From 0 to 1, for each line that `target` ran."""
    scores = {line: _ochiai(line, failing, passing) for line in target.lines}
    top = max(scores.values(), default=1)
    scores = {line: max(score / top, tuning.MIN_SUSPICIOUSNESS) for line, score in scores.items()}
    if not target.crash:
        return scores
    near_the_crash = _scores_near_a_crash(module, target.crash)
    return {
        line: near_the_crash.get(line, tuning.AWAY_FROM_THE_CRASH_DISCOUNT * score)
        for line, score in scores.items()
    }


def _ochiai(line: int, failing: Sequence[Run], passing: Sequence[Run]) -> float:
    """Ochiai's measure is highest for a line that all failing cases run, and no passing one."""
    failed = sum(line in run.lines for run in failing)
    passed = sum(line in run.lines for run in passing)
    if not failed:
        return tuning.NOT_IN_A_FAILING_RUN
    return (failed / math.sqrt(len(failing) * (failed + passed))) ** tuning.OCHIAI_EXPONENT


def _scores_near_a_crash(module: ast.Module, traceback: list[int]) -> dict[int, float]:
    """For the traceback's lines, and a short backward slice: the statements that feed them."""
    scores = dict.fromkeys(traceback, tuning.LINE_IN_TRACEBACK)
    scores[traceback[-1]] = tuning.CRASHING_LINE
    simple = [n for n in ast.walk(module) if isinstance(n, ast.stmt) and not hasattr(n, "body")]
    reached = [node for node in simple if any(line in _lines_of(node) for line in traceback)]
    for score in tuning.LINES_FEEDING_THE_CRASH:
        read = {name for node in reached for name in names_in(node)}
        reached = [node for node in simple if read.intersection(_written_by(node))]
        for node in reached:
            for line in _lines_of(node):
                scores.setdefault(line, score)
    return scores


def _lines_of(statement: ast.stmt) -> range:
    return range(statement.lineno, (statement.end_lineno or 0) + 1)


def _written_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Expr):  # such as `outputs.append(x)`
        return names_in(getattr(statement.value, "func", statement))
    return names_in(statement, ast.Store)
