"""Answers that match one another or our solutions, and every answer as a file for other tools."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autograder.answers.answer import Answer
from autograder.classroom.batch import Graded
from autograder.classroom.decisions import Decisions
from autograder.classroom.grade import StudentGrade
from autograder.classroom.verdicts import Queued, Task
from autograder.course.exercise import Exercise
from autograder.course.markers import BEGIN, END
from autograder.files import read_text, write_whole
from autograder.grading.digests import digest
from autograder.grading.fingerprint import fingerprint
from autograder.marking.results import Status
from autograder.reports.pages import render

FOLDER = "answers"
PAGE = "copies.html"


def exported_answer(folder: Path, exercise: str) -> Answer:
    main = folder / f"{exercise}.py"
    helpers = {path.stem: _exact(path) for path in (folder / "helpers").glob("*.py")}
    return Answer(main.name, _exact(main), helpers)


def _exact(path: Path) -> str:
    return path.read_bytes().decode()  # we wrote it


@dataclass
class Match:
    exercise: Exercise
    ours: Path | None
    key: str
    students: list[StudentGrade] = field(default_factory=list)

    @property
    def task(self) -> Task:
        """A new member makes it a new question."""
        version = digest([grade.submission.id for grade in self.students])[:16]
        return Task(
            f"copy.{self.exercise.name}.{digest(self.key)[:12]}", self.exercise.name, version
        )


class Copies:
    """Answers go to `answers/<exercise>/<student>/`, and stubs to `answers/_base/<exercise>/`."""

    def __init__(self, exercises: Sequence[Exercise], out: Path, pages: Mapping[str, str]) -> None:
        self._exercises, self._out = exercises, out
        self._names = {student: name.removesuffix(".html") for student, name in pages.items()}
        self._with_markers: set[tuple[str, str]] = set()

    def folder(self, exercise: str, student: str) -> Path:
        return self._out / FOLDER / exercise / self._names[student]

    def export(self, graded: Graded) -> None:
        for name, found in graded.found.items():
            folder, answer = self.folder(name, graded.submission.id), found.answer
            files = {folder / f"{name}.py": answer.source} if answer else {}
            for helper, source in answer.helpers.items() if answer else ():
                files[folder / "helpers" / f"{helper}.py"] = source
            if answer and BEGIN in answer.source and END in answer.source:
                self._with_markers.add((name, graded.submission.id))
            if folder.is_dir():
                if {p: p.read_bytes() for p in folder.rglob("*.py")} == {
                    p: s.encode(errors="replace") for p, s in files.items()
                }:
                    continue
                shutil.rmtree(folder)
            for path, source in files.items():
                write_whole(path, source)

    def flag(self, grades: Sequence[StudentGrade], log: Decisions) -> list[Match]:
        """No mark is changed. A match that a person has cleared is not flagged."""
        matches = [
            match for exercise in self._exercises for match in self._matches(exercise, grades)
        ]
        for match in matches:
            ids = [grade.submission.id for grade in match.students]
            decided = log.last(match.task.subject, match.task.version)
            for grade in () if decided and decided.body["cleared"] else match.students:
                grade.flags.append(Queued(_flag(match, grade, ids)))
        if not matches:
            (self._out / PAGE).unlink(missing_ok=True)
            return []
        page = render(PAGE, matches=[(match, self._columns(match)) for match in matches])
        write_whole(self._out / PAGE, "<!doctype html>\n" + page)
        return matches

    def _matches(self, exercise: Exercise, grades: Sequence[StudentGrade]) -> list[Match]:
        name, checks = exercise.name, exercise.checks
        write_whole(self._out / FOLDER / "_base" / name / f"{name}.py", checks.stub)
        solutions = {path: read_text(path) for path in (*exercise.alternatives, exercise.reference)}
        ours = {fingerprint(text, checks.signatures)[0]: path for path, text in solutions.items()}
        groups: dict[str, Match] = {}
        for grade in grades:
            key = grade.exercises[name].result.fingerprint
            structure = key.partition(" ")[0]
            if source := ours.get(structure) if key else None:
                key = structure
            if not source and (name, grade.submission.id) in self._with_markers:
                key, source = "markers", exercise.reference  # no handout has them
            if key:
                groups.setdefault(key, Match(exercise, source, key)).students.append(grade)
        return [
            m
            for m in groups.values()
            if m.ours or len({_team(g, exercise) for g in m.students}) > 1
        ]

    def _columns(self, match: Match) -> list[tuple[str, str]]:
        """Our solution is only named, since the output folder gets passed around."""
        name, columns = match.exercise.name, []
        for grade in match.students:
            path = self.folder(name, grade.submission.id) / f"{name}.py"
            columns.append((grade.submission.label, _exact(path) if path.is_file() else ""))
        return columns


def _team(grade: StudentGrade, exercise: Exercise) -> str:
    """The members of a declared team are no copies of one another."""
    return grade.submission.group_for(exercise.assignment) or grade.submission.id


def _flag(match: Match, grade: StudentGrade, ids: list[str]) -> str:
    name = match.exercise.name
    if match.ours:
        return f"{name} may be a copy of our own solution, {match.ours.name}. See {PAGE}."
    others = [other for other in ids[:6] if other != grade.submission.id][:5]
    who = ", ".join(others) + (f" and {len(ids) - 6} more" if ids[6:] else "")
    wrong = "" if grade.exercises[name].result.status == Status.PASSED else "wrong "
    return f"{name} may be a copy: it is the same {wrong}code as that of {who}. See {PAGE}."
