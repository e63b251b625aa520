"""`s2s grade`, from a source of submissions to everything in the output folder."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from autograder.classroom.grade import Manual, StudentGrade, assess
from autograder.classroom.policy import EXTENSION_COLUMNS, OVERRIDE_COLUMNS, Policy, zone_of
from autograder.classroom.roster import match_roster, read_roster
from autograder.core.errors import KitError
from autograder.core.files import write_whole
from autograder.course.layout import Course, Exercise, by_assignment
from autograder.grading.batch import ClassGrader, Graded
from autograder.grading.engines import Engine
from autograder.grading.store import open_store
from autograder.intake.sources import read_source
from autograder.reports.gradefiles import reported_exercises, write_grade_files
from autograder.reports.pages import Pages
from autograder.reports.sheets import Sheet
from autograder.reports.summary import ClassSummary
from autograder.reports.terminal import with_progress


@dataclass(frozen=True)
class Paperwork:
    """The instructor's own files. A table that is not named is looked for in the output folder."""

    roster: Path | None = None
    extensions: Path | None = None
    overrides: Path | None = None
    sheet: Path | None = None
    column: str | None = None


class Gradebook(Protocol):
    """Somewhere else that holds grades, and where people may enter some by hand."""

    def receive(self, graded: Graded) -> Manual: ...

    def record(self, grade: StudentGrade) -> None: ...


class GradingRun:
    """Making one reads and checks all the input, so that no mistake waits until after grading."""

    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        source: Path,
        out: Path,
        papers: Paperwork,
    ) -> None:
        if out.exists() and not out.is_dir():
            raise KitError(f"{out} is a file. Name a folder with --out.")
        self._course, self._exercises, self._out = course, exercises, out
        roster = papers.roster or self._kept("roster")
        people = read_roster(roster, zone_of(course)) if roster else []
        known = {text for person in people for text in person.ids}
        self.intake = read_source(source, course.exercises, known, out)
        found = self.intake.submissions
        if not found:
            raise KitError(f"{source} holds no submissions. Give each student a folder.")
        self._students = sorted(
            match_roster(found, people) if roster else found, key=lambda s: s.id
        )
        self._policy = Policy(course, self._students)
        if extensions := papers.extensions or self._kept("extensions"):
            self._policy.read_extensions(extensions)
        if overrides := papers.overrides or self._kept("overrides"):
            self._policy.read_overrides(overrides)
        assignments = list(by_assignment(exercises))
        self._sheet = Sheet(papers.sheet, papers.column, assignments) if papers.sheet else None
        self.newly_graded = 0

    def finish(self, engine: Engine, gradebook: Gradebook | None = None) -> ClassSummary:
        out, grades = self._out, []
        pages = Pages(self._course, self._exercises, self._students, out)
        with open_store(out) as store:
            grader = ClassGrader(self._course, self._exercises, engine, store)
            with closing(engine), closing(grader.grade_all(self._students)) as stream:
                for graded in with_progress(stream, len(self._students)):
                    manual = gradebook.receive(graded) if gradebook else Manual()
                    grade = assess(graded, self._exercises, self._policy, manual)
                    if gradebook:
                        gradebook.record(grade)
                    pages.write_student(grade)
                    grade.code.clear()  # a large class's code would fill the memory
                    grades.append(grade)
                    self.newly_graded += graded.newly_graded
            grades.sort(key=lambda grade: grade.submission.id)
            warnings = self._warnings(grades)
            title, kind = self._course.settings.title, self.intake.kind
            summary = ClassSummary(
                title, kind, engine.description, self._exercises, grades, warnings
            )
            write_grade_files(summary, out)
            if self._sheet:
                content, notes = self._sheet.fill(grades)
                write_whole(self.filled_sheet, content)
                warnings += notes
            pages.write_report(summary)
            pages.write_archive(grades)
            for name, columns in (
                ("extensions", EXTENSION_COLUMNS),
                ("overrides", OVERRIDE_COLUMNS),
            ):
                if not self._kept(name):
                    write_whole(out / f"{name}.csv", ",".join(columns) + "\n")
        return summary

    @property
    def filled_sheet(self) -> Path:
        return self._out / f"filled-{self._sheet.path.name if self._sheet else ''}"

    def _warnings(self, grades: Sequence[StudentGrade]) -> list[str]:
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
        return warnings + self._policy.warnings

    def _kept(self, name: str) -> Path | None:
        """A workbook wins: whoever saved the blank CSV as one has put their rows there."""
        kept = [p for suffix in ("xlsx", "csv") if (p := self._out / f"{name}.{suffix}").is_file()]
        if len(kept) == 2 and len(kept[1].read_bytes().strip().splitlines()) > 1:
            raise KitError(f"Both {kept[0]} and {kept[1]} have rows. Keep one of them.")
        return kept[0] if kept else None
