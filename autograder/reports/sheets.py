"""Filling in a grade sheet that an LMS exported. Only the grade cells change."""

import csv
import io
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from autograder.classroom.identity import Directory
from autograder.classroom.parsing import read_number
from autograder.classroom.roster import Person
from autograder.classroom.submission import Submission
from autograder.classroom.tables import (
    MAX_PREAMBLE,
    CsvText,
    heading,
    is_totals_row,
    read_csv,
    read_limited,
    tidy,
)
from autograder.errors import KitError
from autograder.feedback.arithmetic import shown


@dataclass(frozen=True)
class Line:
    """One person's row, and the column for their grade."""

    row: int
    column: int
    person: Person
    maximum: str
    present: str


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
            if any(row) and row != self.titles and not is_totals_row(row):
                if len(row) <= last_needed or any(row[width:]):
                    raise KitError(f"{self.where(number)} has {len(row)} cells, not {width}.")
                yield number, row

    def has_marks(self, column: int) -> bool:
        """The row of points possible, and a note such as "Needs Grading", are no marks."""
        rows = (row for _, row in self.rows(column) if "points possible" not in map(heading, row))
        return any(re.search(r"[0-9]|^EX$", row[column]) for row in rows)

    def require_intact_ids(self, row: int, ids: Sequence[str]) -> None:
        """The sheet goes back to the LMS, which would not know an id that was saved as 11.0."""
        for text in ids:
            if re.fullmatch(r"[0-9]+([.,]0+|([., ][0-9]{3})+|([.,][0-9]+)?[Ee]\+[0-9]+)", text):
                raise KitError(
                    f"{self.where(row)}: a spreadsheet has saved an id as the number {text}. "
                    "Export the sheet again, and give it as it is."
                )


def grids(path: Path, warnings: list[str]) -> Iterator[Grid]:
    if (data := read_limited(path)).startswith(b"PK"):
        raise KitError(f"{path} is a workbook. Give the CSV file that the LMS exported.")
    for text in read_csv(data, path, warnings):
        yield from (Grid(path.name, text, n) for n in range(min(len(text.rows), MAX_PREAMBLE)))


class NoSuchColumn(KitError):
    """The sheet may be sound, but it is not clear which of its columns to fill."""


def choose_column(
    grid: Grid,
    names: Mapping[int, str],
    column: str | None,
    assignments: Sequence[str],
    warnings: list[str],
) -> int:
    """`names` has the columns that take grades. One that nothing names must be the only one."""
    # A total over several assignments belongs in the column of none of them.
    wanted = heading(column or (assignments[0] if len(assignments) == 1 else ""))
    named = [i for i in names if wanted and wanted in (heading(names[i]), grid.headings[i])]
    if len(named) == 1:
        return named[0]
    if len(names) == 1 and not column and not grid.has_marks(*names):
        [only] = names
        warnings.append(f"{grid.titles[only]} was filled, as the only assignment in {grid.name}.")
        return only
    known = "; ".join(grid.titles[i] for i in names) or "none"
    raise NoSuchColumn(f"{grid.name}: say with --column which assignment to fill. It has: {known}.")


class Marked(Protocol):
    """A student's grade for a run, or for one week of a term."""

    @property
    def submission(self) -> Submission: ...
    @property
    def total(self) -> float | None: ...
    @property
    def possible(self) -> float: ...
    @property
    def status(self) -> str: ...


class Sheet:
    """Read before grading starts, so that a wrong file is reported at once."""

    def __init__(self, grid: Grid, lines: Sequence[Line]) -> None:
        self._grid, self._lines, self._records = grid, lines, list(grid.text.records)
        try:
            self._maxima = [read_number(line.maximum) if line.maximum else None for line in lines]
        except KitError as error:
            raise KitError(f"{grid.name}: the maximum grade {error}") from None
        self.column = grid.titles[lines[0].column]
        if 0 in self._maxima:
            raise KitError(
                f"{grid.name}: {self.column} is worth 0 points. Give it its points first."
            )

    def fill(
        self, grades: Sequence[Marked], after: "Sheet | None" = None
    ) -> tuple[bytes, list[str]]:
        """The filled-in file, and whatever a person should know about it.

        It also has what was filled into `after`, which is another column of the same file.
        """
        self._records = records = list(after._records if after else self._grid.text.records)
        grid, notes, waiting = self._grid, list[str](), list[str]()
        by_id, replaced = {grade.submission.id: grade for grade in grades}, []
        directory = Directory([grade.submission for grade in grades])
        owners = directory.owners_of([line.person for line in self._lines], notes)
        for line, maximum, owner in zip(self._lines, self._maxima, owners, strict=True):
            where, name = grid.where(line.row), line.person.name or line.person.id
            if (grade := by_id.get(owner)) is None:
                notes.append(f"{where}: no submission is known to be that of {name}.")
            elif grade.status == "no_submission":
                continue  # the roster has flagged them already
            elif (total := grade.total) is None:
                waiting.append(name)
            elif line.present.upper() in ("EX", "EXEMPT"):
                notes.append(f"{where}: {name} is excused, so the cell is unchanged.")
            else:
                if maximum and abs(maximum - grade.possible) > 1e-6:
                    notes.append(
                        f"{grid.name} is out of {maximum:g}, so totals were scaled to that."
                    )
                    total *= maximum / grade.possible
                text = shown(total).replace(".", "," if "," in line.maximum else ".")
                if line.present not in ("", "-") and _differs(line.present, total):
                    replaced.append(f"{name} from {line.present} to {text}")
                records[line.row] = _with_cell(
                    records[line.row], grid.text.delimiter, line.column, text
                )
        unplaced = sorted(by_id.keys() - {*owners})
        notes += [f"{grid.name} has no row for {student}." for student in unplaced]
        if waiting:
            who = "; ".join(waiting[:10]) + (
                f" and {len(waiting) - 10} more" if waiting[10:] else ""
            )
            notes.append(f"{self.column} is unchanged for those with no grade yet: {who}.")
        if replaced:
            notes.insert(0, f"Marks in {self.column} were replaced: {'; '.join(replaced)}.")
        return "".join(records).encode(grid.text.encoding), list(dict.fromkeys(notes))


def _differs(cell: str, total: float) -> bool:
    try:
        return abs(read_number(cell) - total) > 0.006
    except KitError:
        return True


def _with_cell(record: str, delimiter: str, column: int, text: str) -> str:
    """Writing the row anew would change the quotes around its other cells."""

    def delimiters_before(end: int) -> int:
        start = io.StringIO(record[:end] + "x", newline="")
        return len(next(csv.reader(start, delimiter=delimiter, skipinitialspace=True))) - 1

    ends = range(len(record.rstrip("\r\n")) + 1)
    start, after = (bisect_left(ends, n, key=delimiters_before) for n in (column, column + 1))
    quoted = record.startswith('"', start) or delimiter in text
    return record[:start] + (f'"{text}"' if quoted else text) + record[after - 1 :]
