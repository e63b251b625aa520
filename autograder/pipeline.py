"""`s2s grade`, from a source of submissions to everything in the output folder."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import track

from autograder.classroom.assessing import assess
from autograder.classroom.batch import ClassGrader, Engine, Graded
from autograder.classroom.decisions import Decisions
from autograder.classroom.declared import Declared, Inherited, what_counts
from autograder.classroom.grade import StudentGrade
from autograder.classroom.identity import Directory, match_roster
from autograder.classroom.overrides import (
    OVERRIDE_COLUMNS,
    PENALTY,
    TOTAL,
    Overrides,
    read_overrides,
)
from autograder.classroom.policy import EXTENSION_COLUMNS, Policy, zone_of
from autograder.classroom.quizzes import Quizzes
from autograder.classroom.reviewed import Review, Reviewed, key_of, owners_given
from autograder.classroom.store import Store, open_store
from autograder.classroom.submission import Submission
from autograder.course.exercise import Exercise, by_assignment
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.files import write_whole
from autograder.platforms.recognise import read_roster, read_sheet, read_source
from autograder.reports import history
from autograder.reports.copies import Copies
from autograder.reports.folder import (
    earlier_results,
    earlier_students,
    keep_copy,
    keep_edits,
    note_written,
    table_in,
)
from autograder.reports.gradefiles import student_record, write_grade_files
from autograder.reports.marking import WrittenAnswers
from autograder.reports.pages import Pages
from autograder.reports.published import Drop, Published, unpublished
from autograder.reports.review_index import writing_index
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
        gradebook: "NbgraderBook | None" = None,
    ) -> None:
        if out.exists() and not out.is_dir():
            raise KitError(f"{out} is a file. Name a folder with --out.")
        self._course, self._exercises, self._out = course, exercises, out
        self._gradebook, self._warnings = gradebook, list[str]()
        roster = self._table("roster", files.roster)
        people = read_roster(roster, zone_of(course), self._warnings) if roster else []
        known = {text for person in people for _, text in person.ids}
        self.intake = read_source(source, course.exercises, known, out)
        if self.intake.kind == "Brightspace" and files.sheet and not roster:
            # Its download has none of the gradebook's ids, so the gradebook's names must link them.
            people = read_roster(roster := files.sheet, zone_of(course), self._warnings)
        if not (found := self.intake.submissions):
            raise KitError(f"{source} holds no submissions. Give each student a folder.")
        earlier = earlier_results(out)
        self._inherited = Inherited.of(earlier)
        if self.intake.kind == "nbgrader":  # there, each lab is an assignment of its own
            self._inherited = replace(self._inherited, labs=[])
        declared = what_counts(course, exercises, only, self._inherited, self._warnings)
        self._log, self.students = Decisions(out), found
        if roster:
            owners = owners_given(self._log)
            self.students = match_roster(
                found, people, declared.teams, lambda sent: owners.get(key_of(sent.ids[0][1]))
            )
        self._review = Review(self._log, exercises, self.students)
        self._published = Published(out, self._log, self.students)
        self._quizzes = Quizzes(course, exercises, self.students, self._log, out, self._warnings)
        self.drops: dict[str, Drop] = {}
        self.unpublished: list[str] = []
        extensions = self._table("extensions", files.extensions)
        platform = gradebook.deadlines if gradebook else None
        self._policy = Policy(course, self.students, self._warnings, extensions, platform)
        self._overrides: Overrides = {}
        if overrides := self._table("overrides", files.overrides):
            directory, records = Directory(self.students), earlier.get("students", {})
            self._overrides = read_overrides(overrides, course, directory, records, self._warnings)
        self._check_times(roster if any(person.submitted for person in people) else None)
        self.sheet, self.newly_graded = None, 0
        self.marking: Path | None = None
        self._anonymous = files.anonymous
        if gradebook:
            declared = Declared(declared.teams, gradebook.labs, [])
        self._written = WrittenAnswers(
            course, declared, exercises, self.students, self._log, out, self._warnings
        )
        if files.sheet:
            names = [*by_assignment(exercises)] or list(only)
            self.sheet = read_sheet(files.sheet, files.column, names, self._warnings)
            self.filled_sheet = out / f"filled-{files.sheet.name}"

    def grades(
        self, students: Sequence[Submission], engine: Engine, store: Store
    ) -> Iterator[tuple[Graded, StudentGrade, Reviewed]]:
        """Each is entered in nbgrader's gradebook, if there is one. No report is written."""
        self._hold_back_overrides(store, earlier_students(self._out))
        grader = ClassGrader(self._course, self._exercises, engine, store)
        with closing(engine), closing(grader.grade_all(students)) as stream:
            for graded in track(stream, "Grading", len(students), console=Console(stderr=True)):
                student = graded.submission
                if self._gradebook:
                    manual = self._gradebook.receive(graded, self._written.for_gradebook(student))
                else:
                    manual = self._written.manual(student)
                reviewed = self._review.of(graded, self._overrides.get(student.id, {}))
                reviewed.quiz = self._quizzes.sitting(student, reviewed.key)
                self._quizzes.add_to(manual, reviewed.quiz)
                manual.lines = reviewed.lines
                manual.disputed += reviewed.disputed
                manual.flags += reviewed.flags
                grade = assess(graded, self._exercises, self._policy, reviewed.overrides, manual)
                grade, drop = self._published.hold(grade, reviewed.key, bool(self._gradebook))
                if drop:
                    self.drops[student.id] = drop
                if self._gradebook:
                    self._gradebook.record(grade)
                self.newly_graded += graded.newly_graded
                yield graded, grade, reviewed

    def finish(
        self, engine: Engine, command: Mapping[str, Any], find_copies: bool = True
    ) -> ClassSummary:
        """`command` has the options of this run, with which `s2s review` runs it again."""
        out, grades = self._out, []
        pages = Pages(
            self._course, self._exercises, self.students, out, self.intake.kind == "nbgrader"
        )
        copies = Copies(self._exercises, out, pages.filenames)
        with open_store(out) as store, closing(engine), writing_index(out, self._written) as index:
            earlier = earlier_students(out)
            for graded, grade, reviewed in self.grades(self.students, engine, store):
                index.add_student(graded, grade, reviewed)
                copies.export(graded)
                pages.write_student(grade)
                grades.append(grade.without_details())
            grades.sort(key=lambda grade: grade.submission.id)
            warnings = [*self._all_warnings(grades, earlier), *keep_edits(out, store)]
            if self.sheet:
                content, notes = self.sheet.fill(grades)
                write_whole(self.filled_sheet, content)
                warnings += notes
            matches = copies.flag(grades, self._log) if find_copies else []
            records = {grade.submission.id: student_record(grade) for grade in grades}
            changed = history.changes(earlier, json.loads(json.dumps(records)) if earlier else {})
            about = self.intake.kind, engine.description, self._exercises
            summary = ClassSummary(*about, grades, warnings, changed, bool(matches))
            write_grade_files(summary, records, self._about(), out)
            self.unpublished = unpublished(self._published.given, records)
            history.keep(store, changed)
            store.note("run", {"course": str(self._course.root)})
            if not self._gradebook:  # there, formgrader takes the place of the sheets
                self.marking = self._written.write(self._anonymous)
            note_written(out, store)
            pages.write_report(summary)
            pages.write_archive(grades)
            for name, columns in _BLANK_TABLES.items():
                if not table_in(out, name):
                    write_whole(out / f"{name}.csv", ",".join(columns) + "\n")
            past = history.histories(store)
            details = {
                k: {"record": record, "page": pages.filenames[k], "history": past.get(k, [])}
                for k, record in records.items()
            }
            run = {"command": command, "warnings": warnings, "decided": self._log.latest}
            index.finish(grades, details, matches, self.drops, run)
        return summary

    def _about(self) -> dict[str, Any]:
        return {
            "inherited": asdict(self._inherited),
            "decided": self._log.latest,
            "column": self.sheet.column if self.sheet else "",
            "late_rule": self._course.settings.late.model_dump(),
            "drops": {student: asdict(drop) for student, drop in sorted(self.drops.items())},
        }

    def _all_warnings(self, grades: Sequence[StudentGrade], earlier: dict[str, Any]) -> list[str]:
        warnings = [
            f"{name} belongs to no student, and was not graded." for name in self.intake.unmatched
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
        here = {text for s in self.students for text in (s.id, *(text for _, text in s.ids))}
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
        if timed_roster and len(self._policy.due_dates(by_assignment(self._exercises))) > 1:
            raise KitError(
                f"{timed_roster} gives each student one `submitted` time, but these assignments "
                "have different due dates. Grade each with --only."
            )

    def _hold_back_overrides(self, store: Store, earlier: dict[str, Any]) -> None:
        """An override of a total is for the work that it was first applied to."""
        scopes, now = store.notes("scopes"), sorted(e.name for e in self._exercises)
        for student in self.students:
            before = earlier.get(student.id, {})
            for target, override in list(self._overrides.get(student.id, {}).items()):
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
                    del self._overrides[student.id][target]
                    student.flags.append(
                        f"The override of {target} was for {', '.join(scope)}, so it was left out. "
                        "To apply it to this work, reword its reason."
                    )
        store.note("scopes", scopes)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if names[10:] else "")
