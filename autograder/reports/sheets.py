"""Filling in an exported Canvas gradebook or Moodle worksheet. Only the grade cells change."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.grade import StudentGrade
from autograder.classroom.tables import DELIMITERS, MAX_PREAMBLE, heading, read_limited, tidy
from autograder.classroom.typed import read_number
from autograder.core.errors import KitError
from autograder.core.files import encoding_of
from autograder.reports.summary import shown

_CANVAS_IDS = ("id", "sis user id", "sis login id", "integration id")
_CANVAS_ASSIGNMENT = re.compile(r"(.*) \([0-9]+\)")
_PARTICIPANT = re.compile(r"[^\W\d][^\d@]*?([0-9]+)")
# Moodle translates its headings. For any other language there is --column.
_MOODLE_GRADE = (
    "grade", "bewertung", "note", "calificación", "nota", "valutazione", "cijfer", "betyg",
)  # fmt: skip


@dataclass(frozen=True)
class _Cell:
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class _Line:
    where: str
    ids: list[str]
    name: str
    grade: _Cell
    maximum: str


class Sheet:
    """Read before grading starts, so that a wrong file is reported at once."""

    def __init__(self, path: Path, column: str | None, assignments: Sequence[str]) -> None:
        self.path, self._column, self._assignments = path, column, assignments
        data = read_limited(path)
        if data.startswith(b"PK"):
            raise KitError(f"{path} is a workbook. Give the CSV file that the LMS exported.")
        self._encoding = encoding_of(data, str(path))
        self._text = data.decode(self._encoding)
        for self._delimiter in DELIMITERS:
            grid = list(_split(self._text, self._delimiter))
            for start in range(min(len(grid), MAX_PREAMBLE)):
                if lines := self._canvas(grid, start) or self._moodle(grid, start):
                    self._lines = lines
                    return
        raise KitError(
            f"{path} is neither a Canvas gradebook (with Student and ID) nor a Moodle worksheet "
            "(with Identifier and Grade). If its headings are translated, give --column."
        )

    def fill(self, grades: Sequence[StudentGrade]) -> tuple[bytes, list[str]]:
        """The filled-in file, and whatever a person should know about it."""
        notes: list[str] = []
        pieces, copied = [], 0
        owners = _owners(self._lines, grades)
        for line, grade in zip(self._lines, owners, strict=True):
            if grade and grade.status == "no_submission":
                continue  # the roster has flagged them already
            if grade is None:
                notes.append(f"{line.where}: {line.name or line.ids[0]} handed in nothing.")
            elif grade.total is None or line.grade.text.upper() == "EX":
                cause = "has no grade yet" if grade.total is None else "is excused"
                notes.append(f"{line.where}: {line.name} {cause}, so the cell is unchanged.")
            else:
                pieces += [self._text[copied : line.grade.start], self._written(line, grade, notes)]
                copied = line.grade.end
        placed = {grade.submission.id for grade in owners if grade}
        notes += [
            f"{self.path.name} has no row for {grade.submission.id}."
            for grade in grades
            if grade.submission.id not in placed
        ]
        text = "".join([*pieces, self._text[copied:]])
        return text.encode(self._encoding), list(dict.fromkeys(notes))

    def _written(self, line: _Line, grade: StudentGrade, notes: list[str]) -> str:
        total, maximum = grade.total or 0, _maximum(line, grade.possible)
        if abs(maximum - grade.possible) > 1e-6:
            notes.append(
                f"{self.path.name} is out of {maximum:g}, so the totals were scaled to that."
            )
            total *= maximum / grade.possible
        text = shown(total).replace(".", ",") if "," in line.maximum else shown(total)
        quoted = self._text.startswith('"', line.grade.start) or self._delimiter in text
        return f'"{text}"' if quoted else text

    def _canvas(self, grid: list[list[_Cell]], start: int) -> list[_Line]:
        headings = [heading(cell.text) for cell in grid[start]]
        if "student" not in headings or "id" not in headings:
            return []
        titles = {
            i: m[1]
            for i, c in enumerate(grid[start])
            if (m := _CANVAS_ASSIGNMENT.fullmatch(c.text))
        }
        wanted = [heading(name) for name in ([self._column] if self._column else self._assignments)]
        fitting = [
            i for i, h in enumerate(headings) if h in wanted or heading(titles.get(i, "")) in wanted
        ]
        if not fitting and not self._column:
            fitting = list(titles)
        if len(fitting) != 1:
            known = "; ".join(grid[start][i].text for i in titles) or "none"
            raise KitError(
                f"{self.path}: say with --column which assignment to fill. It has: {known}."
            )
        column, name, maximum, lines = fitting[0], headings.index("student"), "", []
        for where, row in self._rows(grid, start, max(column, headings.index("id"))):
            cells = dict(zip(headings, row, strict=False))
            ids = [cells[kind].text for kind in _CANVAS_IDS if kind in cells]
            if heading(row[name].text) == "points possible":
                maximum = row[column].text
            elif any(ids):
                lines.append((where, list(filter(None, ids)), row[name].text, row[column]))
        return self._checked([_Line(*line, maximum) for line in lines])

    def _moodle(self, grid: list[list[_Cell]], start: int) -> list[_Line]:
        headings = [heading(cell.text) for cell in grid[start]]
        wanted = [heading(self._column)] if self._column else _MOODLE_GRADE
        column = next((i for i, text in enumerate(headings) if text in wanted), None)
        if column is None or len(headings) < 3:
            return []

        def place(name: str, usual: int) -> int:
            return headings.index(name) if name in headings else usual

        translated = "identifier" not in headings
        first = next(i for i, text in enumerate(headings) if text)
        identifier, name = place("identifier", first), place("full name", first + 1)
        most = place("maximum grade", column + 1 if translated else -1)
        lines = []
        for where, row in self._rows(grid, start, max(column, identifier, name, most)):
            if not (participant := _PARTICIPANT.fullmatch(row[identifier].text)):
                raise KitError(f"{where}: {row[identifier].text!r} is not like 'Participant 12'.")
            ids = [participant[1], *(cell.text for cell in row if "@" in cell.text)]
            maximum = row[most].text if most >= 0 else ""
            lines.append(_Line(where, ids, row[name].text, row[column], maximum))
        return self._checked(lines)

    def _rows(
        self, grid: list[list[_Cell]], start: int, needed: int
    ) -> Iterator[tuple[str, list[_Cell]]]:
        headings = [cell.text for cell in grid[start]]
        for number, row in enumerate(grid[start + 1 :], start + 2):
            texts, where = [cell.text for cell in row], f"{self.path.name}, row {number}"
            if not any(texts) or texts == headings:
                continue
            if len(row) <= needed or any(texts[len(headings) :]):
                raise KitError(f"{where} has {len(row)} cells under {len(headings)} headings.")
            yield where, row

    def _checked(self, lines: list[_Line]) -> list[_Line]:
        for line in lines:
            _maximum(line, 1)
        return lines


def _maximum(line: _Line, default: float) -> float:
    try:
        return read_number(line.maximum) if line.maximum else default
    except KitError as error:
        raise KitError(f"{line.where}: the maximum grade {error}") from None


def _split(text: str, delimiter: str) -> Iterator[list[_Cell]]:
    """Cells with their places in the text, which the csv module does not give."""
    mark = re.escape(delimiter)
    cell = re.compile(rf'\ufeff?( *"((?:[^"]|"")*)" *|[^{mark}\r\n]*)({mark}|\r\n?|\n|\Z)')
    row: list[_Cell] = []
    for match in cell.finditer(text):
        content = match[1] if match[2] is None else match[2].replace('""', '"')
        row.append(_Cell(tidy(content), *match.span(1)))
        if match[3] != delimiter:
            yield row
            row = []


def _owners(lines: Sequence[_Line], grades: Sequence[StudentGrade]) -> list[StudentGrade | None]:
    by_id: dict[str, StudentGrade] = {}
    for grade in grades:
        by_id |= dict.fromkeys(map(str.casefold, grade.submission.aliases), grade)
    by_id |= {grade.submission.id.casefold(): grade for grade in grades}
    by_id |= {grade.submission.id: grade for grade in grades}
    owners = [
        next(filter(None, (by_id.get(i) or by_id.get(i.casefold()) for i in line.ids)), None)
        for line in lines
    ]
    # Two rows can claim one student when one's Canvas id is the other's student number.
    claims: dict[str, _Line] = {}
    for line, owner in zip(lines, owners, strict=True):
        if owner and (other := claims.setdefault(owner.submission.id, line)).ids != line.ids:
            raise KitError(f"{other.where} and {line.where} both match {owner.submission.id}.")
    return owners
