"""grades.csv, grades.xlsx and results.json."""

import csv
import io
import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from autograder.classroom.grade import ExerciseGrade, StudentGrade
from autograder.course.settings import GRADE_COLUMNS
from autograder.feedback.arithmetic import Row, arithmetic, shown
from autograder.files import write_whole
from autograder.marking.scoring import Charge, Score
from autograder.reports.summary import ClassSummary

RESULTS_VERSION = 1
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
Cell = str | float | None


def write_grade_files(
    summary: ClassSummary, records: dict[str, Any], about: dict[str, Any], out: Path
) -> None:
    """`about` has what else results.json says of the run."""
    headings = ["student", *(exercise.name for exercise in summary.exercises), *GRADE_COLUMNS]
    rows: list[list[Cell]] = [list(headings), *map(_row, summary.grades)]
    results = {
        "version": RESULTS_VERSION,
        "source": summary.kind,
        "warnings": summary.warnings,
        "students": records,
        "changes": summary.changes,
    } | about
    write_whole(out / "results.json", json.dumps(results) + "\n")
    write_whole(out / "grades.csv", as_csv(rows))
    write_whole(out / "grades.xlsx", as_xlsx(rows))


def _row(grade: StudentGrade) -> list[Cell]:
    times = [late.submitted for late in grade.lateness.values() if late.submitted]
    reasons = [f"Override of {name}: {o.reason}" for name, o in grade.overrides.items()]
    rest: dict[str, Cell] = {
        "total": grade.total,
        "possible": grade.possible,
        "status": grade.status,
        "name": grade.submission.name,
        "raw": grade.raw if grade.complete else None,
        "written": grade.written,
        "override": grade.override,
        "penalty": grade.penalty,
        "days_late": max((late.days for late in grade.lateness.values()), default=0),
        "submitted": max(times).isoformat(timespec="seconds") if times else "",
        "notes": " ".join([*grade.flags, *reasons]),
    }
    points = [own.points for own in grade.exercises.values()]
    return [grade.submission.id, *points, *(rest[column] for column in GRADE_COLUMNS)]


def as_csv(rows: list[list[Cell]]) -> str:
    def text(cell: Cell) -> str:
        if not isinstance(cell, str):
            return shown(cell)
        # Without the apostrophe, a spreadsheet would run it as a formula.
        return f"'{cell}" if re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell

    buffer = io.StringIO()
    csv.writer(buffer).writerows([text(cell) for cell in row] for row in rows)
    return buffer.getvalue()


def as_xlsx(rows: list[list[Cell]]) -> bytes:
    """Unlike CSV, it can say that 007 is text."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("grades")

    def typed(value: Cell) -> Any:
        if not isinstance(value, str):
            return value if value is None else round(value, 2)
        cell = WriteOnlyCell(sheet, _NOT_XML.sub("?", value))
        cell.data_type = "s"
        return cell

    for row in rows:
        sheet.append([typed(value) for value in row])
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def student_record(grade: StudentGrade) -> dict[str, Any]:
    return {
        "exercises": {name: _exercise(own) for name, own in grade.exercises.items()},
        "name": grade.submission.name,
        "total": grade.total,
        "possible": grade.possible,
        "status": grade.status,
        "raw": grade.raw if grade.complete else None,
        "written": grade.written,
        "questions": {
            q.name: {"points": q.points, "possible": q.possible, "comment": q.comment}
            for q in grade.manual.written
        },
        "penalty": grade.penalty,
        "days_late": {assignment: late.days for assignment, late in grade.lateness.items()},
        "late": [
            {
                "assignment": c.assignment,
                "days": c.lateness.days,
                "earned": c.earned,
                "cost": c.cost,
            }
            for c in grade.late_charges
            if c.cost
        ],
        "quiz": grade.manual.quiz,
        "ids": grade.submission.ids,
        "overrides": {name: vars(override) for name, override in grade.overrides.items()},
        "notes": grade.submission.notes,
        "flags": grade.flags,
    }


def _exercise(own: ExerciseGrade) -> dict[str, Any]:
    passed = {rule.name for rule in own.result.rules if rule.passed}
    return {
        "points": own.points,
        "possible": own.exercise.possible,
        "status": own.result.status,
        "mistakes": own.result.mistakes,
        "lines": own.result.lines,
        "raw": own.raw,
        "arithmetic": asdict(own.score) if own.raw is not None else None,
        "causes": [
            {
                "name": c.name,
                "criteria": c.rules,
                "kind": c.kind,
                "lines": c.lines,
                "change": c.change,
                "function": c.function,
                "tier": c.tier,
                "elsewhere": c.elsewhere,
            }
            for c in own.result.causes
        ],
        "criteria": {name: name in passed for name in own.exercise.rule_points},
        "rule_points": own.exercise.rule_points,
        "regained": own.result.regained,
        "unexplained": own.result.failure_group if own.result.unexplained_work else "",
        "reasons": {c.name: c.reason for c in own.result.rules if not c.passed},
        "file": own.file,
        "answer": own.digest,
        "problem": own.result.problem,
        "notes": [*own.notes, *own.result.notes],
        "held": bool(own.override and own.override.held),
        "stale": bool(own.stale),
    }


def arithmetic_in(own: dict[str, Any]) -> list[Row]:
    """From an exercise's record in results.json."""
    if not (sums := own["arithmetic"]):
        return []
    score = Score(**sums | {"charges": [Charge(**charge) for charge in sums["charges"]]})
    passed = [rule for rule, has_passed in own["criteria"].items() if has_passed]
    return arithmetic(
        own["rule_points"],
        passed,
        own.get("regained", ()),
        score,
        own["points"],
        own.get("held", False),
    )
