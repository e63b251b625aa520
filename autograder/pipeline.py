"""`s2s grade`, from a source of submissions to everything in the output folder."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import track

from autograder.core.errors import KitError
from autograder.core.files import write_whole
from autograder.course.exercise import Exercise, by_assignment
from autograder.course.layout import Course
from autograder.gradebook.grade import Manual, StudentGrade, assess
from autograder.gradebook.identity import Directory, match_roster
from autograder.gradebook.policy import EXTENSION_COLUMNS, OVERRIDE_COLUMNS, Policy, zone_of
from autograder.grading.batch import ClassGrader, Engine
from autograder.grading.store import open_store
from autograder.platforms.recognise import read_roster, read_sheet, read_source
from autograder.reports.gradefiles import reported_exercises, write_grade_files
from autograder.reports.pages import Pages
from autograder.reports.summary import ClassSummary

if TYPE_CHECKING:
    from autograder.platforms.nbgrader.gradebook import NbgraderBook

_BLANK_TABLES = {"extensions": EXTENSION_COLUMNS, "overrides": OVERRIDE_COLUMNS}


@dataclass(frozen=True)
class InstructorFiles:
    """The instructor's own files. A table that is not named is looked for in the output folder."""

    roster: Path | None = None
    extensions: Path | None = None
    overrides: Path | None = None
    sheet: Path | None = None
    column: str | None = None


class GradingRun:
    """Making one reads and checks all the input, so that no mistake waits until after grading."""

    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        source: Path,
        out: Path,
        files: InstructorFiles,
    ) -> None:
        if out.exists() and not out.is_dir():
            raise KitError(f"{out} is a file. Name a folder with --out.")
        self._course, self._exercises, self._out = course, exercises, out
        self._warnings: list[str] = []
        roster = files.roster or self._table_in_out("roster")
        people = read_roster(roster, zone_of(course), self._warnings) if roster else []
        known = {text for person in people for text in person.ids}
        self.intake = read_source(source, course.exercises, known, out)
        if not (found := self.intake.submissions):
            raise KitError(f"{source} holds no submissions. Give each student a folder.")
        self._students = match_roster(found, people) if roster else found
        self._policy = Policy(course, Directory(self._students), self._warnings)
        if extensions := files.extensions or self._table_in_out("extensions"):
            self._policy.read_extensions(extensions)
        if overrides := files.overrides or self._table_in_out("overrides"):
            self._policy.read_overrides(overrides)
        self._sheet, self.newly_graded = None, 0
        if files.sheet:
            names = list(by_assignment(exercises))
            self._sheet = read_sheet(files.sheet, files.column, names, self._warnings)
            self.filled_sheet = out / f"filled-{files.sheet.name}"

    def finish(self, engine: Engine, gradebook: "NbgraderBook | None" = None) -> ClassSummary:
        out, grades, terminal = self._out, [], Console(stderr=True)
        pages = Pages(self._course, self._exercises, self._students, out)
        with open_store(out) as store:
            grader = ClassGrader(self._course, self._exercises, engine, store)
            with closing(engine), closing(grader.grade_all(self._students)) as stream:
                for graded in track(stream, "Grading", len(self._students), console=terminal):
                    manual = gradebook.receive(graded) if gradebook else Manual()
                    grade = assess(graded, self._exercises, self._policy, manual)
                    if gradebook:
                        gradebook.record(grade)
                    pages.write_student(grade)
                    grades.append(replace(grade, code={}))  # a class's code would fill the memory
                    self.newly_graded += graded.newly_graded
            grades.sort(key=lambda grade: grade.submission.id)
            warnings = self._all_warnings(grades)
            if self._sheet:
                content, notes = self._sheet.fill(grades)
                write_whole(self.filled_sheet, content)
                warnings += notes
            summary = ClassSummary(
                self.intake.kind, engine.description, self._exercises, grades, warnings
            )
            write_grade_files(summary, out)
            pages.write_report(summary)
            pages.write_archive(grades)
            for name, columns in _BLANK_TABLES.items():
                if not self._table_in_out(name):
                    write_whole(out / f"{name}.csv", ",".join(columns) + "\n")
        return summary

    def _all_warnings(self, grades: Sequence[StudentGrade]) -> list[str]:
        warnings = [
            f"{stray} belongs to no student, and was not graded." for stray in self.intake.strays
        ]
        if untimed := [
            grade.submission.id
            for grade in grades
            if any(late.due and not late.submitted for late in grade.lateness.values())
        ]:
            who = ", ".join(untimed[:5]) + (f" and {len(untimed) - 5} more" if untimed[5:] else "")
            warnings.append(
                f"No time of handing in is known for {who}, so the due date was not applied. "
                "Give times in a roster's `submitted` column."
            )
        names = {exercise.name for exercise in self._exercises}
        if dropped := [name for name in reported_exercises(self._out) if name not in names]:
            warnings.append(
                f"The files in {self._out} no longer cover {', '.join(dropped)}, as the last run's "
                "did. Those results are kept: run again with the earlier --only to report them."
            )
        return warnings + self._warnings

    def _table_in_out(self, name: str) -> Path | None:
        """A workbook wins: whoever saved the blank CSV as one has put their rows there."""
        kept = [p for suffix in ("xlsx", "csv") if (p := self._out / f"{name}.{suffix}").is_file()]
        if len(kept) == 2 and len(kept[1].read_bytes().strip().splitlines()) > 1:
            raise KitError(f"Both {kept[0]} and {kept[1]} have rows. Keep one of them.")
        return kept[0] if kept else None
