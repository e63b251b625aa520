"""Graded feedback as plain text, for nbgrader and Gradescope."""

import textwrap

from autograder.course.exercise import Exercise
from autograder.feedback.arithmetic import arithmetic_of, arithmetic_text
from autograder.feedback.text import result_text
from autograder.marking.results import ExerciseResult
from autograder.marking.scoring import describe


def graded_text(
    exercise: Exercise, result: ExerciseResult, notes: list[str], shows_edits: bool
) -> str:
    """An edit is part of a solution, so it is shown only once the due date has passed."""
    parts = [f"{exercise.name}: {result.status.replace('_', ' ')}"]
    parts += arithmetic_text(arithmetic_of(exercise.scheme, result)) if result.rules else ()
    parts += ["", *notes]
    for cause in result.causes if exercise.marking.line_in_feedback else ():
        if cause.lines:
            label = "Lines" if len(cause.lines) > 1 else "Line"
            where = f"{label} {', '.join(map(str, cause.lines))}"
            change = textwrap.indent(cause.change, "    ")
            edit = f" This edit gets further:\n{change}" if shows_edits else ""
            parts.append(f"{where}: {describe(cause)}.{edit}\n")
    return "\n".join([*parts, result_text(exercise.checks, result)]).rstrip()
