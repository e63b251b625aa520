"""Graded feedback as plain text, for nbgrader and Gradescope."""

from autograder.classroom.overrides import Override
from autograder.course.exercise import Exercise
from autograder.feedback.arithmetic import arithmetic_of, arithmetic_text, shown
from autograder.feedback.causes import Cells, finding_text, findings
from autograder.feedback.standing import standing
from autograder.feedback.text import result_text
from autograder.marking.results import ExerciseResult, Status
from autograder.marking.scoring import score


def graded_text(
    exercise: Exercise,
    result: ExerciseResult,
    notes: list[str],
    shows_edits: bool,
    source: str = "",
    cells: Cells | None = None,
    override: Override | None = None,
) -> str:
    """An edit is part of a solution, so it is shown only once the due date has passed."""
    by_hand = override.points if override else None
    points = score(exercise.scheme, result).points if by_hand is None else by_hand
    heading = (
        f"{exercise.name}: {standing(result.status, points, exercise.possible, bool(override))}"
    )
    if override or result.status not in (Status.GRADER_ERROR, Status.REFUSED):
        heading += f", {shown(points)} / {shown(exercise.possible)}"
    checks, shows_lines = exercise.checks, exercise.marking.line_in_feedback
    found = findings(checks, result.causes, source, cells or {}, shows_lines, shows_edits)
    parts = [heading, f"Why it was marked by hand: {override.reason}" if override else ""]
    parts += ["\n".join(notes), *map(finding_text, found)]
    if result.rules:
        rows = arithmetic_text(arithmetic_of(exercise.scheme, result, by_hand))
        parts.append("\n".join(["How the mark adds up:", *rows]))
    parts.append(result_text(checks, result, told=[cause.name for cause in result.causes]))
    return "\n\n".join(filter(None, parts)).rstrip()
