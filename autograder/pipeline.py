"""`s2s grade`, from a source of submissions to everything in the output folder."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import track

from autograder.core.errors import KitError
from autograder.core.files import write_whole
from autograder.course.exercise import Exercise, by_assignment
from autograder.course.layout import Course
from autograder.gradebook.grade import Manual, StudentGrade, assess
from autograder.gradebook.identity import Directory, match_roster
from autograder.gradebook.policy import (
    EXTENSION_COLUMNS,
    OVERRIDE_COLUMNS,
    PENALTY,
    TOTAL,
    Policy,
    zone_of,
)
from autograder.grading.batch import ClassGrader, Engine
from autograder.grading.store import Store, open_store
from autograder.platforms.recognise import read_roster, read_sheet, read_source
from autograder.reports import history
from autograder.reports.copies import Copies
from autograder.reports.folder import (
    earlier_students,
    keep_copy,
    keep_edits,
    note_written,
    table_in,
)
from autograder.reports.gradefiles import student_record, write_grade_files
from autograder.reports.marking import WrittenAnswers
from autograder.reports.pages import Pages
from autograder.reports.summary import ClassSummary
from autograder.submissions.submission import ANY_ASSIGNMENT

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
    anonymous: bool = False


class GradingRun:
    """Making one reads and checks all the input, so that no mistake waits until after grading."""

    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        source: Path,
        out: Path,
        files: InstructorFiles,
        only: Sequence[str] = (),
    ) -> None:
        if out.exists() and not out.is_dir():
            raise KitError(f"{out} is a file. Name a folder with --out.")
        self._course, self._exercises, self._out = course, exercises, out
        self._warnings: list[str] = []
        roster = self._table("roster", files.roster)
        people = read_roster(roster, zone_of(course), self._warnings) if roster else []
        known = {text for person in people for _, text in person.ids}
        self.intake = read_source(source, course.exercises, known, out)
        if not (found := self.intake.submissions):
            raise KitError(f"{source} holds no submissions. Give each student a folder.")
        in_teams = [name for name in by_assignment(exercises) if name in course.settings.teams]
        self._students = match_roster(found, people, in_teams) if roster else found
        self._policy = Policy(course, Directory(self._students), self._warnings)
        if extensions := self._table("extensions", files.extensions):
            self._policy.read_extensions(extensions)
        if overrides := self._table("overrides", files.overrides):
            self._policy.read_overrides(overrides)
        self._check_times(roster if any(person.submitted for person in people) else None)
        self.sheet, self.newly_graded = None, 0
        self.marking: Path | None = None
        self._anonymous, self._written = files.anonymous, None
        if self.intake.kind != "nbgrader":  # there, formgrader does the marking
            self._written = WrittenAnswers(
                course, only, exercises, self._students, out, self._warnings
            )
        if files.sheet:
            names = [*by_assignment(exercises)] or list(only)
            self.sheet = read_sheet(files.sheet, files.column, names, self._warnings)
            self.filled_sheet = out / f"filled-{files.sheet.name}"

    def finish(
        self, engine: Engine, gradebook: "NbgraderBook | None" = None, find_copies: bool = True
    ) -> ClassSummary:
        out, grades, terminal = self._out, [], Console(stderr=True)
        pages = Pages(
            self._course, self._exercises, self._students, out, self.intake.kind == "nbgrader"
        )
        copies = Copies(self._exercises, out, pages.filenames)
        with open_store(out) as store:
            earlier = earlier_students(out)
            self._hold_back_overrides(store, earlier)
            grader = ClassGrader(self._course, self._exercises, engine, store)
            with closing(engine), closing(grader.grade_all(self._students)) as stream:
                for graded in track(stream, "Grading", len(self._students), console=terminal):
                    manual = gradebook.receive(graded) if gradebook else Manual()
                    if self._written:
                        manual = self._written.manual(graded.submission, self._policy)
                    copies.export(graded)
                    grade = assess(graded, self._exercises, self._policy, manual)
                    if gradebook:
                        gradebook.record(grade)
                    pages.write_student(grade)
                    grades.append(replace(grade, code={}))  # a class's code would fill the memory
                    self.newly_graded += graded.newly_graded
            grades.sort(key=lambda grade: grade.submission.id)
            warnings = [*self._all_warnings(grades, earlier), *keep_edits(out, store)]
            if self.sheet:
                content, notes = self.sheet.fill(grades)
                write_whole(self.filled_sheet, content)
                warnings += notes
            has_copies = find_copies and copies.flag(grades)
            records = {grade.submission.id: student_record(grade) for grade in grades}
            changed = history.changes(earlier, json.loads(json.dumps(records)) if earlier else {})
            about = self.intake.kind, engine.description, self._exercises
            summary = ClassSummary(*about, grades, warnings, changed, has_copies)
            write_grade_files(summary, records, out)
            history.keep(store, changed)
            store.note("run", {"course": str(self._course.root)})
            self.marking = self._written.write(self._anonymous) if self._written else None
            note_written(out, store)
            pages.write_report(summary)
            pages.write_archive(grades)
            for name, columns in _BLANK_TABLES.items():
                if not table_in(out, name):
                    write_whole(out / f"{name}.csv", ",".join(columns) + "\n")
        return summary

    def _all_warnings(self, grades: Sequence[StudentGrade], earlier: dict[str, Any]) -> list[str]:
        warnings = [
            f"{stray} belongs to no student, and was not graded." for stray in self.intake.strays
        ]
        if untimed := [
            grade.submission.id
            for grade in grades
            if any(late.untimed for late in grade.lateness.values())
        ]:
            warnings.append(
                f"No time of handing in is known for {_some(untimed)}, so no due date was applied. "
                "Give times in a roster's `submitted` column."
            )
        names = {exercise.name for exercise in self._exercises}
        if dropped := sorted(
            {name for own in earlier.values() for name in own["exercises"]} - names
        ):
            warnings.append(
                f"The files in {self._out} no longer cover {', '.join(dropped)}, as the last run's "
                "did. Those results are kept: run again with the earlier --only to report them."
            )
        here = {text for s in self._students for text in (s.id, *(text for _, text in s.ids))}
        if gone := [student for student in earlier if student not in here]:
            files = [path for path in [self._out / "grades.csv"] if path.is_file()]
            kept = "".join(
                f" Its grades are kept as {keep_copy(f, 'earlier').name}." for f in files
            )
            warnings.append(f"The last run had {_some(gone)}, and this one does not.{kept}")
        return warnings + self._warnings

    def _table(self, name: str, named: Path | None) -> Path | None:
        kept = table_in(self._out, name)
        if (
            named
            and kept
            and named.resolve() != kept.resolve()
            and kept.read_bytes().strip().splitlines()[1:]
        ):
            self._warnings.append(f"{kept} was not read, as --{name} names {named}.")
        return named or kept

    def _check_times(self, timed_roster: Path | None) -> None:
        """One time of handing in cannot be set against the due dates of several weeks."""
        if len(self._policy.due_dates(by_assignment(self._exercises))) < 2:
            return
        advice = "but these assignments have different due dates. Grade each with --only."
        if timed_roster:
            raise KitError(f"{timed_roster} gives each student one `submitted` time, {advice}")
        if any(u.time for s in self._students if (u := s.uploads.get(ANY_ASSIGNMENT))):
            self._warnings.append(f"The download gives each student one time, {advice}")

    def _hold_back_overrides(self, store: Store, earlier: dict[str, Any]) -> None:
        """An override of a total is for the work that it was first applied to."""
        scopes, now = store.notes("scopes"), sorted(e.name for e in self._exercises)
        for student in self._students:
            before = earlier.get(student.id, {})
            for target, override in self._policy.overrides(student.id).items():
                if target not in (TOTAL, PENALTY):
                    continue
                key = json.dumps([student.id, target, override.points, override.reason])
                seen = before.get("overrides", {}).get(target, {})
                applied = (seen.get("points"), seen.get("reason")) == (
                    override.points,
                    override.reason,
                )
                scope = scopes.setdefault(key, sorted(before["exercises"]) if applied else now)
                if scope != now:
                    self._policy.withdraw(student.id, target)
                    student.flags.append(
                        f"The override of {target} was for {', '.join(scope)}, so it was left out. "
                        "To apply it to this work, reword its reason."
                    )
        store.note("scopes", scopes)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if names[10:] else "")
