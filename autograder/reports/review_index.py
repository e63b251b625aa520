"""review.sqlite: all that `s2s review` shows of a run, so that no page has to read the class.

Each run writes it anew, and it holds no decision. It may be deleted.
"""

import json
import os
import sqlite3
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from autograder.answers.inlining import inlined
from autograder.classroom.batch import Graded
from autograder.classroom.grade import QUIZ, ExerciseGrade, StudentGrade
from autograder.classroom.identity import UNMATCHED
from autograder.classroom.overrides import PENALTY, TOTAL
from autograder.classroom.reviewed import Reviewed, key_of
from autograder.classroom.verdicts import Queued, Task
from autograder.errors import KitError
from autograder.grading.digests import digest
from autograder.marking.results import ExerciseResult, Status
from autograder.reports.copies import Match
from autograder.reports.marking import WrittenAnswers
from autograder.reports.pages import folded
from autograder.reports.published import Drop
from autograder.reports.safe import markdown_html

FILENAME = "review.sqlite"
VERSION = 1
_SCHEMA = f"""
    PRAGMA journal_mode = OFF;
    PRAGMA user_version = {VERSION};
    CREATE TABLE items (subject TEXT PRIMARY KEY, queued INTEGER, item TEXT, content TEXT);
    CREATE TABLE students (key TEXT PRIMARY KEY, id TEXT, label TEXT, words TEXT, content TEXT);
    CREATE TABLE mistakes (exercise TEXT, name TEXT, subject TEXT);
    CREATE TABLE about (content TEXT);
    CREATE INDEX queue ON items (queued);
    CREATE INDEX by_name ON mistakes (exercise, name);
    CREATE INDEX by_id ON students (id);
"""
RESULT = TypeAdapter(ExerciseResult)


@dataclass(frozen=True)
class Item:
    """A task as the queue lists it. `stake` is how many points a decision could move."""

    task: Task
    title: str
    stake: float = 0
    # By their keys. For a group, it is the subjects of its members' own marks.
    students: Sequence[str] = ()
    # The group that this answer is in.
    group: str = ""
    # Whether it needs a person though nobody has touched it.
    queued: bool = False
    # Set where a decision here would not settle it. It says what would.
    elsewhere: str = ""
    # Orders items of one title. Quizzes come as their sheets were printed.
    order: str = ""

    @property
    def kind(self) -> str:
        return self.task.subject.partition(".")[0]


ITEM = TypeAdapter(Item)


@dataclass
class _Group:
    task: Task
    title: str
    # By the subject of each member's own mark: their answer's digest, and its automatic mark.
    members: dict[str, tuple[str, float]] = field(default_factory=dict)


class IndexWriter:
    def __init__(self, connection: sqlite3.Connection, written: WrittenAnswers) -> None:
        self._connection, self._written = connection, written
        self._groups: dict[str, _Group] = {}
        self._students: dict[str, tuple[Reviewed, list[str]]] = {}

    def add_student(self, graded: Graded, grade: StudentGrade, reviewed: Reviewed) -> None:
        subjects = [task.subject for task in reviewed.tasks.values()]
        for name, own in grade.exercises.items():
            self._add_code(graded, own, reviewed, name in grade.manual.scores)
        for target, now in ((TOTAL, grade.total), (PENALTY, grade.penalty)):
            queued = target in (*reviewed.disputed, *reviewed.outdated)
            title = "The total" if target == TOTAL else "The late penalty"
            item = Item(
                reviewed.tasks[target], title, grade.possible, [reviewed.key], queued=queued
            )
            self.add(item, {"automatic": now, "possible": grade.possible})
        for task, answer in self._written.tasks_of(grade.submission):
            name = task.scope
            is_manual = name in grade.manual.in_gradebook
            is_counted = any(q.name == name and q.points is not None for q in grade.manual.written)
            item = Item(
                task,
                name,
                task.possible,
                [reviewed.key],
                queued=not is_counted or bool(answer and not is_manual),
                elsewhere=_IN_FORMGRADER if is_manual else "",
            )
            self.add(item, answer or _BLANK)
            subjects.append(task.subject)
        if quiz := reviewed.quiz:
            stake = sum(q.possible for q in grade.manual.written if q.assignment == QUIZ)
            item = Item(
                quiz.task,
                "The quiz's letters",
                stake,
                [reviewed.key],
                queued=True,
                order=grade.submission.id,
            )
            self.add(item, {"key": quiz.key, "questions": quiz.questions})
            subjects.append(quiz.task.subject)
        self._students[grade.submission.id] = reviewed, subjects

    def _add_code(
        self, graded: Graded, own: ExerciseGrade, reviewed: Reviewed, is_manual: bool
    ) -> None:
        name, possible, result = own.exercise.name, own.exercise.possible, own.result
        task, answer = reviewed.tasks[name], graded.found[name].answer
        group = "" if is_manual else reviewed.groups.get(name, "")
        item = Item(
            task,
            name,
            possible - (own.raw or 0),
            [reviewed.key],
            group,
            queued=name in reviewed.outdated,
            elsewhere=_IN_FORMGRADER if is_manual else "",
        )
        content = {
            "automatic": own.raw,
            "is_by_hand": own.override is not None,
            "code": inlined(answer).source if answer else "",
            "notes": own.notes,
            "result": RESULT.dump_python(result),
        }
        self.add(item, content)
        for mistake in {cause.name for cause in result.causes if cause.name}:
            self._insert("mistakes", name, mistake, task.subject)
        if group and not task.rows:
            lost = ", ".join(rule.name for rule in result.rules if not rule.passed)
            what = "does not load" if result.status == Status.BROKEN else f"fails {lost}"
            empty = _Group(Task(group, name, possible=possible), f"{name} {what}")
            self._groups.setdefault(group, empty).members[task.subject] = task.version, own.raw or 0

    def finish(
        self,
        grades: Sequence[StudentGrade],
        details: Mapping[str, Mapping[str, Any]],
        matches: Sequence[Match],
        drops: Mapping[str, Drop],
        about: dict[str, Any],
    ) -> None:
        """`details` has what each student's page shows. `about` is for the whole run."""
        for group in self._groups.values():
            members = dict(sorted(group.members.items()))
            stake = sum(group.task.possible - raw for _, raw in members.values())
            item = Item(group.task, group.title, stake, list(members), queued=True)
            self.add(item, {"members": members})
        for match in matches:
            keys = [self._students[grade.submission.id][0].key for grade in match.students]
            ours = f", and our {match.ours.name}" if match.ours else ""
            result = match.students[0].exercises[match.exercise.name].result
            what = "right" if result.status == Status.PASSED else "wrong"
            title = f"{match.exercise.name} is the same {what} code{ours}"
            self.add(Item(match.task, title, 0, keys, queued=True), {})  # it moves no points
        for student, drop in drops.items():
            stake = max(given - new for given, new in drop.marks.values())
            item = Item(drop.task, "A published mark would drop", stake, [drop.key], queued=True)
            self.add(item, {"marks": drop.marks, "why": drop.why})
            self._students[student][1].append(drop.task.subject)
        for grade in grades:
            self._add_person(grade, details[grade.submission.id])
        questions = {
            q.name: [markdown_html(q.text), markdown_html(q.rubric)]
            for q in self._written.questions
        }
        absent = [g.submission for g in grades if g.submission.enrolled and not g.lateness]
        absent_ids = [[student.id, student.name] for student in absent]
        self._insert("about", json.dumps(about | {"questions": questions, "absent": absent_ids}))

    def _add_person(self, grade: StudentGrade, details: Mapping[str, Any]) -> None:
        student = grade.submission
        reviewed, subjects = self._students[student.id]
        flags = [flag for flag in grade.flags if not isinstance(flag, Queued)]
        if any(flag.startswith(UNMATCHED) for flag in flags):
            task = Task(f"owner.{key_of(student.ids[0][1])}")
            item = Item(task, "Whose work is this?", grade.earned(), [reviewed.key], queued=True)
            self.add(item, {})
            subjects.append(task.subject)
            flags = [flag for flag in flags if not flag.startswith(UNMATCHED)]
        is_explained = bool(reviewed.disputed) or any(
            question.points is None
            and subject.startswith(
                "quiz." if question.assignment == QUIZ else f"written.{question.name}."
            )
            for question in grade.manual.written
            for subject in subjects
        )
        is_held = grade.total is None and not is_explained
        if is_held or (flags and grade.status != "no_submission"):
            task = Task(f"flags.{reviewed.key}", version=digest(flags)[:16])
            item = Item(
                task,
                "No total yet" if is_held else "Worth a look",
                grade.possible if is_held else 0,
                [reviewed.key],
                queued=True,
                elsewhere=_HELD if is_held else "",
            )
            self.add(item, {"flags": flags or grade.flags})
            subjects.append(task.subject)
        content = json.dumps({**details, "subjects": subjects, "enrolled": student.enrolled})
        words = folded(f"{student.id} {student.name}")
        self._insert("students", reviewed.key, student.id, student.label, words, content)

    def add(self, item: Item, content: Mapping[str, Any]) -> None:
        described = json.dumps(ITEM.dump_python(item))
        self._insert("items", item.task.subject, item.queued, described, json.dumps(content))

    def _insert(self, table: str, *row: object) -> None:
        marks = ", ".join("?" * len(row))
        self._connection.execute(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", row)


_IN_FORMGRADER = (
    "This has a manual mark in formgrader, which is the one that counts. Change it there."
)
_BLANK = {"notice": "No answer was found.", "documents": [], "html": "", "results": ""}
_HELD = "This stays in the queue until the student has a total. Mend the cause, or set a mark."


@contextmanager
def writing_index(out: Path, written: WrittenAnswers) -> Iterator[IndexWriter]:
    """A server that is running sees the old file or the new one, and never half of it."""
    draft = out / f".{uuid.uuid4().hex}.part"
    try:
        with closing(sqlite3.connect(draft)) as connection:
            connection.executescript(_SCHEMA)
            yield IndexWriter(connection, written)
            connection.commit()
        os.replace(draft, out / FILENAME)
    except sqlite3.OperationalError as error:
        raise KitError(f"Cannot write {out / FILENAME}: {error}. Is the disk full?") from None
    finally:
        draft.unlink(missing_ok=True)
