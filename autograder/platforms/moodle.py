"""Moodle: the names in its download, and its grading worksheet."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from autograder.answers.archives import File
from autograder.classroom.roster import COLUMNS, GROUP_HEADINGS, Person, group_of
from autograder.classroom.submission import Id, IdKind, Intake, Submission, intake_of, letters
from autograder.classroom.tables import heading
from autograder.errors import KitError
from autograder.reports.sheets import Grid, Line

_NAME = re.compile(r"(.*?)_(?:([0-9]*)_)?assignsubmission_(file|onlinetext)(?:_(.*))?", re.S)
_PARTICIPANT = re.compile(r"[^\W\d][^\d@]*?([0-9]+)")
_WORDS = "part[ie]cipante?|teilnehmer(?:[/:]?in)?|deelnemer|deltagare|uczestnik|участник|参加者"
_NUMBERED = re.compile(rf"(?i)(?:{_WORDS}) ?([0-9]*)")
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
            # The default group has no number, and blind marking gives no name.
            own = (IdKind.PARTICIPANT, number) if number else (IdKind.GROUP, name or "group")
            shown = "" if _NUMBERED.fullmatch(name) else name
            if own[1] not in found:
                flags = [] if number else ["Moodle does not say who is in this group."]
                found[own[1]] = Submission(own[1], shown, ids=[own], flags=flags)
            student = found[own[1]]
            student.return_as = (
                f"{letters(name)}_{number or ''}_assignsubmission_file_feedback.html"
            )
            student.upload.files.append(replace(file, path=PurePosixPath(flat_name or "", *rest)))
    return intake_of("Moodle", list(found.values()), files, ours)


def roster_id(text: str) -> Id:
    found = _NUMBERED.fullmatch(text)
    return (IdKind.PARTICIPANT, found[1]) if found and found[1] else (IdKind.UNSTATED, text)


def read_sheet(grid: Grid, column: str | None) -> list[Line]:
    headings, wanted = grid.headings, [heading(column)] if column else _GRADE
    grade = next((i for i, text in enumerate(headings) if text in wanted), None)
    if grade is None or len(headings) < 3:
        return []

    def place(name: str, usual: int) -> int:
        return headings.index(name) if name in headings else usual

    first = next(i for i, text in enumerate(headings) if text)
    identifier = place("identifier", first)
    # Under blind marking there are no names.
    name = next((i for i, text in enumerate(headings) if text in COLUMNS["name"]), -1)
    group = next((i for i, text in enumerate(headings) if text in GROUP_HEADINGS), -1)
    most = place("maximum grade", -1 if "identifier" in headings else grade + 1)
    lines = []
    for number, row in grid.rows(max(grade, identifier, name, group)):
        if not (participant := _PARTICIPANT.fullmatch(row[identifier])):
            raise KitError(
                f"{grid.where(number)}: {row[identifier]!r} is not like 'Participant 12'."
            )
        ids = [(IdKind.PARTICIPANT, participant[1])]
        ids += [(IdKind.EMAIL, cell) for cell in row if re.fullmatch(r"\S+@\S+", cell)]
        cells = [*row, ""]  # a column that is not there is -1
        if most >= len(row) or not cells[most]:
            raise KitError(
                f"{grid.where(number)} has no Maximum Grade, so totals cannot be scaled to it. "
                "Download the worksheet again."
            )
        person = Person(ids, cells[name], group_of(cells[group]))
        lines.append(Line(number, grade, person, cells[most], row[grade]))
    return lines
