"""Points that the instructor sets or adds by hand."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autograder.classroom.identity import Directory
from autograder.classroom.parsing import plain_width, read_number
from autograder.classroom.policy import STUDENT_HEADINGS, errors_at, one_of, student_in
from autograder.classroom.tables import Row, read_table
from autograder.course.layout import Course
from autograder.errors import KitError

# `add` is last, so that a row of the first four alone means the same under these headings.
OVERRIDE_COLUMNS = {
    "student": STUDENT_HEADINGS,
    "exercise": ("exercise",),
    "points": ("points", "score"),
    "reason": ("reason",),
    "add": ("add",),
}
_ENOUGH = ["student exercise points reason", "student exercise add reason"]
TOTAL, PENALTY = "total", "penalty"


@dataclass(frozen=True)
class Override:
    """Points that replace a mark. With `by`, that many are added to the automatic mark instead."""

    points: float
    reason: str
    by: float | None = None
    # From `s2s review`: the automatic mark that the marker saw.
    automatic: float = 0
    # Nobody set it: it keeps a published mark from dropping.
    held: bool = False

    def applied_to(self, base: float, most: float = math.inf) -> "Override":
        if self.by is None:
            return self
        return replace(self, points=round(min(max(base + self.by, 0), max(most, base)), 4))


# By student, and then by exercise, TOTAL or PENALTY.
Overrides = dict[str, dict[str, Override]]


def read_overrides(
    path: Path,
    course: Course,
    directory: Directory,
    earlier: Mapping[str, Any],
    warnings: list[str],
) -> Overrides:
    """`earlier` holds the last run's records, which show a sign that a spreadsheet has dropped."""
    overrides: Overrides = {}
    for row in read_table(path, OVERRIDE_COLUMNS, _ENOUGH, warnings):
        with errors_at(row.where):
            student = student_in(row, directory, warnings)
            target = one_of(row["exercise"], [*course.exercises, TOTAL, PENALTY], "exercise")
            override = _read_row(row)
            exercise = course.exercises.get(target)
            if exercise and override.points > exercise.possible:
                typed = row["points"] or row["add"]
                raise KitError(f"{target} is worth {exercise.possible:g}, not {typed}.")
            before = earlier.get(student, {}).get("overrides", {}).get(target, {})
            if _lost_its_sign(override, before):
                raise KitError(
                    f"this was +{override.points:g} in the last run, and spreadsheets drop a +. "
                    "To add it, move it to a column called `add`. To set it, reword the reason."
                )
            if overrides.setdefault(student, {}).setdefault(target, override) != override:
                raise KitError(f"an earlier row overrides {target} for {student} too.")
    return overrides


def _read_row(row: Row) -> Override:
    if bool(row["points"]) == bool(row["add"]):
        raise KitError("fill in either `points`, which replaces the mark, or `add`.")
    if not row["reason"]:
        raise KitError("an override needs a reason.")
    typed = plain_width(row["points"] or row["add"]).replace("\u2212", "-")
    signed = typed.startswith(("+", "-"))
    size = read_number(typed[1:].strip() if signed else typed)
    if not (signed or row["add"]):
        return Override(size, row["reason"])
    return Override(size, row["reason"], by=-size if typed.startswith("-") else size)


def _lost_its_sign(override: Override, before: Mapping[str, Any]) -> bool:
    same_words = before.get("reason") == override.reason
    return override.by is None and same_words and before.get("by") == override.points
