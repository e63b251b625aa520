"""The marks that people give to written answers. Their sheets are read, and never rewritten."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.identity import Directory
from autograder.classroom.parsing import read_number
from autograder.classroom.submission import Submission
from autograder.classroom.tables import Row, read_table
from autograder.classroom.verdicts import Mark, Verdict
from autograder.course.questions import Question
from autograder.errors import KitError
from autograder.grading.digests import digest

FOLDER = "marking"
COLUMNS = {
    "answer": ("answer",),
    "student": ("student",),
    "question": ("question",),
    "possible": ("possible",),
    "points": ("points", "mark", "score"),
    "comment": ("comment", "comments"),
}
_SHEETS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class Entry:
    """One answer. Its `code` is whose it is and to what, then a dash, then which version."""

    student: Submission
    question: Question
    code: str


def answer_code(seed: int, student: Submission, question: str, answer: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number or a date."""
    return f"k{digest(seed, student.ids[0][1], question)[:7]}-{answer[:4]}"


class Marks:
    """Every sheet in the marking folder, and any `marks*` beside it."""

    def __init__(self, out: Path, warnings: list[str]) -> None:
        self._out, self._rows = out, list[Row]()
        for path in sorted([*(out / FOLDER).glob("*"), *out.glob("[mM]arks*")]):
            if path.suffix.lower() in _SHEETS and not path.name.startswith((".", "~")):
                self._rows += read_table(
                    path, COLUMNS, ["answer points", "student question points"], warnings
                )
        self._warnings = warnings

    def read(self, entries: Sequence[Entry], directory: Directory) -> dict[str, Verdict]:
        """By code: what the sheets alone say."""
        by_stem = {entry.code.partition("-")[0]: entry for entry in entries}
        by_name = {(entry.student.id, entry.question.name): entry for entry in entries}
        found: dict[str, list[Row]] = {}
        for row in (row for row in self._rows if row["points"] or row["comment"]):
            try:
                entry = by_stem.get(row["answer"].partition("-")[0].lower())
                if not entry and row["student"]:
                    entry = by_name.get((directory.find(row["student"]), row["question"]))
                if entry and row["points"] and read_number(row["points"]) > entry.question.points:
                    most = f"{entry.question.name} is worth {entry.question.points:g} at most"
                    raise KitError(f"{most}, not {row['points']}.")
            except KitError as error:
                raise row.error(str(error)) from None
            if entry:
                found.setdefault(entry.code, []).append(row)
            else:
                self._warnings.append(
                    f"{row.where} is for no answer in this run, and was not used."
                )
        return {entry.code: _as_marks(entry, found.get(entry.code, [])) for entry in entries}

    def unlisted(self, entries: Sequence[Entry]) -> list[Entry]:
        """Those that are on no sheet yet."""
        listed = {row["answer"].lower() for row in self._rows}
        due = {entry.code: entry for entry in entries}
        return [entry for code, entry in due.items() if code not in listed]

    def new_sheet(self) -> Path:
        names: Iterator[str] = (f"marks-{number}" for number in itertools.count(2))
        taken = {path.stem for path in (self._out / FOLDER).glob("*")}
        free = next(name for name in itertools.chain(["marks"], names) if name not in taken)
        return self._out / FOLDER / f"{free}.csv"


def _as_marks(entry: Entry, rows: list[Row]) -> Verdict:
    marks, is_outdated = [], False
    for row in rows:
        points = read_number(row["points"]) if row["points"] else None
        if row["answer"] and not row["answer"].lower().endswith(entry.code[-5:]):
            is_outdated |= points is not None
            continue
        identity = digest(entry.code, points, row["comment"])[:12]  # a row may be moved
        marks.append(Mark(identity, re.sub(r".*[/\\]", "", row.where), points, row["comment"]))
    return Verdict(marks, is_outdated)
