"""Filling in a grade sheet that an LMS exported. Only the grade cells change."""

import csv
import io
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.core.errors import KitError
from autograder.gradebook.grade import StudentGrade
from autograder.gradebook.identity import Directory
from autograder.gradebook.parsing import read_number
from autograder.gradebook.tables import MAX_PREAMBLE, CsvText, heading, read_csv, read_limited, tidy
from autograder.reports.summary import shown


@dataclass(frozen=True)
class Line:
    """One person's row, and the column for their grade."""

    row: int
    column: int
    ids: list[str]
    name: str
    maximum: str
    excused: bool


class Grid:
    """One reading of a sheet, with its headings in row `start`."""

    def __init__(self, name: str, text: CsvText, start: int) -> None:
        self.name, self.text, self._start = name, text, start
        self.titles = [tidy(cell) for cell in text.rows[start]]
        self.headings = [heading(title) for title in self.titles]

    def where(self, row: int) -> str:
        return f"{self.name}, row {row + 1}"

    def rows(self, last_needed: int) -> Iterator[tuple[int, list[str]]]:
        for number in range(self._start + 1, len(self.text.rows)):
            row, width = [tidy(cell) for cell in self.text.rows[number]], len(self.titles)
            if any(row) and row != self.titles:
                if len(row) <= last_needed or any(row[width:]):
                    raise KitError(f"{self.where(number)} has {len(row)} cells, not {width}.")
                yield number, row


def grids(path: Path, warnings: list[str]) -> Iterator[Grid]:
    if (data := read_limited(path)).startswith(b"PK"):
        raise KitError(f"{path} is a workbook. Give the CSV file that the LMS exported.")
    for text in read_csv(data, path, warnings):
        yield from (Grid(path.name, text, n) for n in range(min(len(text.rows), MAX_PREAMBLE)))


class Sheet:
    """Read before grading starts, so that a wrong file is reported at once."""

    def __init__(self, grid: Grid, lines: Sequence[Line]) -> None:
        self._grid, self._lines = grid, lines
        try:
            self._maxima = [read_number(x.maximum) if x.maximum else None for x in lines]
        except KitError as error:
            raise KitError(f"{grid.name}: the maximum grade {error}") from None

    def fill(self, grades: Sequence[StudentGrade]) -> tuple[bytes, list[str]]:
        """The filled-in file, and whatever a person should know about it."""
        grid, notes, records = self._grid, [], list(self._grid.text.records)
        unplaced = {grade.submission.id: grade for grade in grades}
        rows = {grid.where(line.row): line.ids for line in self._lines}
        owners = Directory([grade.submission for grade in grades]).owners_of(rows)
        by_id = dict(unplaced)
        for line, maximum, (where, owner) in zip(
            self._lines, self._maxima, owners.items(), strict=True
        ):
            unplaced.pop(owner, None)
            if (grade := by_id.get(owner)) is None:
                notes.append(f"{where}: {line.name or line.ids[0]} handed in nothing.")
            elif grade.status == "no_submission":
                continue  # the roster has flagged them already
            elif (total := grade.total) is None or line.excused:
                cause = "has no grade yet" if total is None else "is excused"
                notes.append(f"{where}: {line.name} {cause}, so the cell is unchanged.")
            else:
                if maximum is not None and abs(maximum - grade.possible) > 1e-6:
                    notes.append(
                        f"{grid.name} is out of {maximum:g}, so totals were scaled to that."
                    )
                    total *= maximum / grade.possible
                text = shown(total).replace(".", "," if "," in line.maximum else ".")
                records[line.row] = _with_cell(
                    records[line.row], grid.text.delimiter, line.column, text
                )
        notes += [f"{grid.name} has no row for {student}." for student in unplaced]
        return "".join(records).encode(grid.text.encoding), list(dict.fromkeys(notes))


def _with_cell(record: str, delimiter: str, column: int, text: str) -> str:
    """Writing the row anew would change the quotes around its other cells."""

    def delimiters_before(end: int) -> int:
        start = io.StringIO(record[:end] + "x", newline="")
        return len(next(csv.reader(start, delimiter=delimiter, skipinitialspace=True))) - 1

    ends = range(len(record.rstrip("\r\n")) + 1)
    start, after = (bisect_left(ends, n, key=delimiters_before) for n in (column, column + 1))
    quoted = record.startswith('"', start) or delimiter in text
    return record[:start] + (f'"{text}"' if quoted else text) + record[after - 1 :]
