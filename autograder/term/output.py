"""The term's files."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from autograder.classroom.submission import Submission
from autograder.course.settings import SETTINGS
from autograder.errors import KitError
from autograder.files import write_whole
from autograder.platforms.recognise import read_sheet
from autograder.reports.gradefiles import Cell, as_csv, as_xlsx
from autograder.reports.pages import filenames, render
from autograder.reports.sheets import NoSuchColumn, Sheet
from autograder.term import trends
from autograder.term.gradebook import Gradebook, TermGrade
from autograder.term.weeks import RESERVED

_TOTAL = "total"


@dataclass(frozen=True)
class _Entry:
    submission: Submission
    total: float | None
    possible: float
    status: str


def write_tables(book: Gradebook, out: Path) -> None:
    headings: list[Cell] = [RESERVED[0], *(week.name for week in book.weeks), *RESERVED[1:]]
    rows = [headings, *(_row(grade) for grade in book.grades)]
    write_whole(out / "term.csv", as_csv(rows))
    write_whole(out / "term.xlsx", as_xlsx(rows))


def _row(grade: TermGrade) -> list[Cell]:
    lines, possible = grade.sums.lines, grade.sums.possible
    left_out = [f"{x.week.name} is {x.left_out}." for x in lines if x.left_out]
    return [
        grade.student.id,
        *(None if line.left_out == "excused" else line.points for line in lines),
        grade.total,
        possible,
        None if grade.total is None else 100 * grade.total / possible,
        grade.status,
        grade.student.name,
        sum(line.slip_days for line in lines),
        " ".join([*grade.flags, *left_out]),
    ]


def write_pages(book: Gradebook, warnings: list[str], out: Path) -> None:
    names = filenames([grade.student.id for grade in book.grades])
    for grade in book.grades:
        page = render("term_student.html", book=book, grade=grade)
        write_whole(out / "students" / names[grade.student.id], f"<!doctype html>\n{page}")
    page = render(
        "term.html",
        book=book,
        warnings=warnings,
        links={student: f"students/{quote(name)}" for student, name in names.items()},
        behind=trends.falling_behind(book.grades),
        mistakes=trends.lasting(book.grades, lambda result: result.mistakes),
        rules=trends.lasting(book.grades, lambda result: result.failed_rules),
    )
    write_whole(out / "report.html", f"<!doctype html>\n{page}")


def filled_sheet(book: Gradebook, path: Path, warnings: list[str]) -> bytes:
    """Each week's column, with its slip days. The total's too, if the sheet has one."""
    students, content, last = [g.student.submission for g in book.grades], b"", None
    for position, sheet in _columns(book, path, warnings).items():
        entries = []
        for student, grade in zip(students, book.grades, strict=True):
            if position is None:
                entries.append(_Entry(student, grade.total, book.possible, grade.status))
                continue
            line = grade.sums.lines[position]
            status = "no_submission" if line.is_absent or line.left_out == "excused" else "graded"
            entries.append(_Entry(student, line.points, line.week.possible, status))
        content, notes = sheet.fill(entries, after=last)
        warnings += notes
        last = sheet
    return content


def _columns(book: Gradebook, path: Path, warnings: list[str]) -> dict[int | None, Sheet]:
    """By the week's position, and None for the total."""
    columns, found = book.rule.columns, dict[int | None, Sheet]()
    named, missing = book.by_week(columns, "columns"), []
    for position, week in enumerate(book.weeks):
        if week.name in named:
            found[position] = _named_column(path, columns[named[week.name]], warnings)
        elif sheet := _any_column(path, [*filter(None, [week.column]), *week.names], warnings):
            found[position] = sheet
        else:
            missing.append(week.name)
    if _TOTAL in columns:
        found[None] = _named_column(path, columns[_TOTAL], warnings)
    elif sheet := _any_column(path, ["term"], warnings):
        found[None] = sheet
    advice = f'Under [term] in {SETTINGS}, write columns = {{ "WEEK" = "its heading" }}.'
    if len({sheet.column for sheet in found.values()}) < len(found):
        raise KitError(f"Two weeks would fill one column of {path.name}. {advice}")
    if missing:
        problem = f"{path.name} has no column for {', '.join(missing)}. {advice}"
        if not found:
            raise KitError(problem)
        warnings.append(problem)
    return found


def _named_column(path: Path, heading: str, warnings: list[str]) -> Sheet:
    if not (sheet := _any_column(path, [heading], warnings)):
        raise KitError(f"{path.name} has no one column {heading!r}, which term.columns names.")
    return sheet


def _any_column(path: Path, headings: list[str], warnings: list[str]) -> Sheet | None:
    for heading in headings:
        with suppress(NoSuchColumn):
            return read_sheet(path, heading, [], warnings)
    return None
