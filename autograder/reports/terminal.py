"""Progress and results in the terminal."""

import re
import shlex
from pathlib import Path

from rich.console import Console
from rich.table import Table

from autograder.feedback.arithmetic import shown
from autograder.marking.results import Status
from autograder.reports.summary import ClassSummary

MAX_ROWS = 40
MAX_FLAGS = 15
MAX_FLAGS_EACH = 3


def printable(text: str) -> str:
    """A name must not be able to send commands to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "?")


def _first_of(flags: list[str]) -> str:
    text, left_out = " ".join(flags[:MAX_FLAGS_EACH]), flags[MAX_FLAGS_EACH:]
    return f"{text} The report has {len(left_out)} more." if left_out else text


def _table(summary: ClassSummary) -> Table:
    # Without these, a late student's row would seem not to add up.
    extras = [
        name
        for name in ("written", "override", "penalty")
        if any(
            getattr(grade.manual if name == "written" else grade, name) for grade in summary.grades
        )
    ]
    table = Table("student", box=None, pad_edge=False)
    for name in (*(exercise.name for exercise in summary.exercises), *extras, "total"):
        table.add_column(name.replace("_", "\n"), justify="right")
    table.add_column("status")
    for grade in summary.grades:
        points = [shown(own.points) or "?" for own in grade.exercises.values()]
        points += [
            shown(grade.written) or "?"
            if name == "written"
            else shown(getattr(grade, name) or None)
            for name in extras
        ]
        total = f"{shown(grade.total) or '?'}/{shown(grade.possible)}"
        table.add_row(_one_line(grade.submission.label), *points, total, grade.status)
    return table


def print_summary(summary: ClassSummary, out: Path) -> None:
    if len(summary.grades) <= MAX_ROWS:
        Console(markup=False, highlight=False, emoji=False, width=400).print(_table(summary))
    for student, change in list(summary.changes.items())[:MAX_ROWS]:
        print(_one_line(f"Changed: {student}: {change}"))
    if len(summary.changes) > MAX_ROWS:
        print(f"{len(summary.changes) - MAX_ROWS} more changes are in the class report.")
    flags = [
        *summary.warnings,
        *filter(None, [summary.to_mark]),
        *(f"{g.submission.label}: {_first_of(g.flags)}" for g in summary.flagged),
    ]
    for flag in flags[:MAX_FLAGS]:
        print(f"Needs a person: {_one_line(flag)}")
    if flags[MAX_FLAGS:]:
        print(f"{len(flags) - MAX_FLAGS} more are at the top of the class report.")
    absent = [
        exercise.name
        for exercise in summary.exercises
        if all(g.exercises[exercise.name].result.status == Status.MISSING for g in summary.grades)
    ]
    if absent:
        print(f"Nobody handed in {', '.join(absent)}. To grade one assignment, use --only.")
    print(f"To review:    s2s review --out {shlex.quote(str(out))}")
    print(f"Grades:       {out / 'grades.csv'}")
    print(f"Class report: {out / 'report.html'}")
    print(f"Feedback:     {out / 'feedback'}, and zipped as {out / 'feedback.zip'}")
