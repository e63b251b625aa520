"""Graded feedback as plain text, for nbgrader and Gradescope."""

import textwrap
from collections.abc import Iterator

from autograder.core.results import ExerciseResult
from autograder.course.exercise import Exercise
from autograder.feedback.text import result_text
from autograder.grading.credit import describe, mark


def graded_text(
    exercise: Exercise, result: ExerciseResult, notes: list[str], shows_edits: bool
) -> str:
    """An edit is part of a solution, so it is shown only once the due date has passed."""
    parts = [f"{exercise.name}: {result.status.replace('_', ' ')}"]
    parts += _arithmetic(exercise, result) if result.criteria else ()
    parts += ["", *notes]
    for cause in result.causes if exercise.marking.line_in_feedback else ():
        if cause.lines:
            where = f"Line{'s' * (len(cause.lines) > 1)} {', '.join(map(str, cause.lines))}"
            change = textwrap.indent(cause.change, "    ")
            edit = f" This edit gets further:\n{change}" if shows_edits else ""
            parts.append(f"{where}: {describe(cause)}.{edit}\n")
    return "\n".join([*parts, result_text(exercise.checks, result)]).rstrip()


def _arithmetic(exercise: Exercise, result: ExerciseResult) -> Iterator[str]:
    passed = {criterion.name for criterion in result.criteria if criterion.passed}
    own = mark(exercise, result)
    for name, points in exercise.rule_points.items():
        earned = points * (name in passed or name in own.void)
        yield f"  {name:<16} {earned:.3g}/{points:.3g}" + " (voided for the class)" * (
            name in own.void
        )
    if own.charges:
        regained = ", ".join(name for name in result.regained if name not in own.void)
        yield f"  +{own.regained:.3g} for {regained}, lost only to these causes:"
        yield from (f"  -{charge.cost:.3g} {charge.what}" for charge in own.charges)
        yield f"  = {own.points:.3g}/{exercise.possible:.3g}"
