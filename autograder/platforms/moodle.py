"""Moodle: the names in its download, and its grading worksheet."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from autograder.core.errors import KitError
from autograder.gradebook.tables import heading
from autograder.reports.sheets import Grid, Line
from autograder.submissions.archives import File
from autograder.submissions.submission import Intake, Submission, intake_of, letters

_NAME = re.compile(r"(.*?)_([0-9]+)_assignsubmission_(file|onlinetext)(?:_(.*))?", re.S)
_PARTICIPANT = re.compile(r"[^\W\d][^\d@]*?([0-9]+)")
ID_PREFIX = "Participant"
# Moodle translates its headings. For any other language there is --column.
_GRADE = ("grade", "bewertung", "note", "calificación", "nota", "valutazione", "cijfer", "betyg")


def read_download(files: Sequence[File]) -> Intake | None:
    found: dict[str, Submission] = {}
    ours = set()
    for file in files:
        top, *rest = file.path.parts
        if match := _NAME.fullmatch(top):
            ours.add(top)
            name, number, _, flat_name = match.groups()
            student = found.setdefault(number, Submission(number, name))
            student.return_as = f"{letters(name)}_{number}_assignsubmission_file_feedback.html"
            student.upload.files.append(replace(file, path=PurePosixPath(flat_name or "", *rest)))
    return intake_of("Moodle", list(found.values()), files, ours)


def read_sheet(grid: Grid, column: str | None) -> list[Line]:
    headings, wanted = grid.headings, [heading(column)] if column else _GRADE
    grade = next((i for i, text in enumerate(headings) if text in wanted), None)
    if grade is None or len(headings) < 3:
        return []

    def place(name: str, usual: int) -> int:
        return headings.index(name) if name in headings else usual

    first = next(i for i, text in enumerate(headings) if text)
    identifier, name = place("identifier", first), place("full name", first + 1)
    most = place("maximum grade", -1 if "identifier" in headings else grade + 1)
    lines = []
    for number, row in grid.rows(max(grade, identifier, name, most)):
        if not (participant := _PARTICIPANT.fullmatch(row[identifier])):
            raise KitError(
                f"{grid.where(number)}: {row[identifier]!r} is not like 'Participant 12'."
            )
        ids = [participant[1], *(cell for cell in row if "@" in cell)]
        maximum = row[most] if most >= 0 else ""
        lines.append(Line(number, grade, ids, row[name], maximum, row[grade].upper() == "EX"))
    return lines
