"""The quizzes that a class was given, and the marks for their letters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.classroom.decisions import Decisions
from autograder.classroom.grade import QUIZ, Manual, Written
from autograder.classroom.identity import Directory
from autograder.classroom.parsing import plain_width
from autograder.classroom.policy import STUDENT_HEADINGS, errors_at, student_in
from autograder.classroom.submission import Submission
from autograder.classroom.tables import read_table
from autograder.classroom.verdicts import Mark, Task, verdict_on
from autograder.course.exercise import Exercise, by_assignment
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.files import read_versioned
from autograder.grading.digests import digest

FOLDER, FILENAME, VERSION = "quiz", "quiz.json", 1
COLUMNS = {"student": STUDENT_HEADINGS, "letters": ("letters",)}
ABSENT = "absent"
_NOT_HERE = "They were absent."


def read_quizzes(out: Path) -> dict[str, Any]:
    """The `seed`, and under `students` each one's questions."""
    path = out / FOLDER / FILENAME
    return read_versioned(path, VERSION) if path.exists() else {"seed": None, "students": {}}


def letter_tables(out: Path) -> list[Path]:
    paths = sorted((out / FOLDER).glob("*[lL]etters*"))
    return [path for path in paths if not path.name.startswith((".", "~"))]


def marked_letters(typed: str, key: str) -> tuple[int, str]:
    """How many are right, and that in words. A dash or an x is a question left blank."""
    if typed.casefold() == ABSENT:
        return 0, _NOT_HERE
    letters = re.sub(r"[\s,;.']", "", plain_width(typed)).upper()
    if len(letters) != len(key) or not re.fullmatch("[A-DX?\u2013\u2014-]*", letters):
        raise KitError(
            f"{typed!r} is not {len(key)} letters from A to D. Type x for a question that was left "
            f"blank, or `{ABSENT}` for a student who did not sit the quiz."
        )
    right = sum(ours == theirs for ours, theirs in zip(key, letters, strict=True))
    return right, f"{right} of {len(key)} right."


@dataclass(frozen=True)
class Sitting:
    task: Task
    key: str
    questions: list[dict[str, Any]]


class Quizzes:
    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        students: Sequence[Submission],
        log: Decisions,
        out: Path,
        warnings: list[str],
    ) -> None:
        counting = [name for name in by_assignment(exercises) if name in course.settings.quiz]
        self.points = sum(course.settings.quiz[name] for name in counting)
        self._name, self._log, self._given = f"quiz-{'+'.join(counting)}", log, {}
        directory = Directory(students)
        for student, questions in read_quizzes(out)["students"].items():
            self._given[directory.find_exactly(student) or student] = questions
        if self.points and (without := [s.id for s in students if s.id not in self._given]):
            warnings.append(
                f"The quiz counts, and {len(without)} have none yet. Run: s2s quiz --out {out}"
            )
        self._rows: dict[str, list[Mark]] = {}
        for path in letter_tables(out):
            for row in read_table(path, COLUMNS, ["student letters"], warnings):
                if row["letters"]:
                    with errors_at(row.where):
                        self._add_row(
                            student_in(row, directory, warnings), row["letters"], row.where
                        )

    def _add_row(self, student: str, letters: str, where: str) -> None:
        if student in self._given:
            right, words = marked_letters(letters, _key(self._given[student]))
            mark = Mark(digest(letters)[:12], re.sub(r".*[/\\]", "", where), right, words)
            self._rows.setdefault(student, []).append(mark)

    def sitting(self, student: Submission, key: str) -> Sitting | None:
        """`key` stands for the student in the log."""
        if not (questions := self._given.get(student.id)):
            return None
        version, rows = digest(questions)[:16], self._rows.get(student.id, [])
        task = Task(f"quiz.{key}", "quiz", version, len(questions), rows=rows)
        return Sitting(task, _key(questions), questions)

    def add_to(self, manual: Manual, sitting: Sitting | None) -> None:
        """A quiz that counts holds the total back until its letters are in."""
        points, comment = None, ""
        if sitting:
            verdict = verdict_on(sitting.task, self._log)
            manual.flags += [verdict.dispute_flag("The quiz")] if verdict.is_disputed else []
            if verdict.points is not None:
                points = round(self.points * verdict.points / len(sitting.key), 4)
                if (comment := verdict.comment) != _NOT_HERE:
                    manual.quiz = int(verdict.points), len(sitting.key)
        if self.points:
            manual.written.append(Written(QUIZ, self._name, self.points, points, comment))


def _key(questions: Sequence[dict[str, Any]]) -> str:
    return "".join("ABCD"[question["right"]] for question in questions)
