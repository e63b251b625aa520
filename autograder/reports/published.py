"""published.json: the marks that students have been given. A regrade never lowers one by itself."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from autograder.classroom.decisions import Decisions
from autograder.classroom.grade import StudentGrade
from autograder.classroom.overrides import TOTAL, Override
from autograder.classroom.submission import Submission
from autograder.classroom.verdicts import Queued, Task
from autograder.feedback.arithmetic import shown
from autograder.files import read_versioned, write_whole
from autograder.grading.digests import digest
from autograder.reports import history
from autograder.reports.gradefiles import student_record
from autograder.reports.history import Record

FILENAME = "published.json"
VERSION = 1
_KEPT = "You keep the mark that you were given, though a regrade came out lower."
_SLACK = 1e-4


@dataclass(frozen=True)
class Drop:
    """What a student would lose: by exercise, question or TOTAL, the mark given and the new one."""

    marks: dict[str, tuple[float, float]]
    why: str
    key: str

    @property
    def task(self) -> Task:
        return Task(f"drop.{self.key}", version=digest(self.marks)[:16])

    @property
    def text(self) -> str:
        losses = (f"{k} from {shown(old)} to {shown(new)}" for k, (old, new) in self.marks.items())
        return f"A regrade would lower {', and '.join(losses)}. {self.why}".strip()


def read_published(out: Path) -> dict[str, Any]:
    """By student: `record` as in results.json, `time`, `decided`, and the record `before` it."""
    path = out / FILENAME
    return read_versioned(path, VERSION)["students"] if path.exists() else {}


def unpublished(given: Mapping[str, Any], records: Mapping[str, Record]) -> list[str]:
    """The students whose final marks are not the ones on record."""
    return [
        student
        for student, record in records.items()
        if record["total"] is not None
        if student not in given or marks_in(given[student]["record"]) != marks_in(record)
    ]


def publish(out: Path, records: Mapping[str, Record], decided: int) -> list[str]:
    """Returns the students whose marks are new. `decided` is the latest decision so far."""
    given, time = read_published(out), datetime.now(UTC).isoformat(timespec="seconds")
    for student in (new := unpublished(given, records)):
        earlier = _entry_for(
            student, [text for _, text in records[student].get("ids", ())], given, records
        )
        before = given.pop(earlier, {}).get("record")
        given[student] = {
            "record": records[student],
            "time": time,
            "decided": decided,
            "before": before,
        }
    write_whole(out / FILENAME, json.dumps({"version": VERSION, "students": given}))
    return new


def marks_in(record: Record) -> dict[str, tuple[float | None, float]]:
    """By exercise, question and TOTAL: the points, and the points possible."""
    parts = record["exercises"] | record.get("questions", {})
    marks = {name: (own["points"], own["possible"]) for name, own in parts.items()}
    return marks | {TOTAL: (record["total"], record["possible"])}


def _entry_for(student: str, ids: Sequence[str], given: Mapping[str, Any], here: Any) -> str:
    """A roster that comes later renames a student."""
    return next((k for k in (student, *ids) if k in given and (k == student or k not in here)), "")


class Published:
    def __init__(self, out: Path, log: Decisions, students: Sequence[Submission]) -> None:
        self.given, self._log = read_published(out), log
        self._here = {student.id for student in students}

    def hold(
        self, grade: StudentGrade, key: str, in_nbgrader: bool
    ) -> tuple[StudentGrade, Drop | None]:
        """The grade with each drop held back, and with what has changed for the student."""
        student = grade.submission
        found = _entry_for(student.id, [text for _, text in student.ids], self.given, self._here)
        if not (entry := self.given.get(found)):
            return grade, None
        record = json.loads(json.dumps(student_record(grade)))
        now, floors = marks_in(record), self._floors(entry, record, key)
        lower = {
            name: (floor, points)
            for name, floor in floors.items()
            if (points := now[name][0]) is not None and points < floor - _SLACK
        }
        drop = None
        if lower:
            drop = Drop(lower, " ".join(history.reasons(entry["record"], record)), key)
            grade = _held(grade, {name: floor for name, (floor, _) in lower.items()}, in_nbgrader)
            grade.flags.append(
                Queued(f"{drop.text} The published marks stand until you accept that.")
            )
            record = student_record(grade)
        news = [*_news(entry["record"], record)]
        if not news and entry["before"]:  # these pages may be going out only now
            news = [*_news(entry["before"], record)]
        return replace(grade, news=news), drop

    def _floors(self, entry: Mapping[str, Any], record: Record, key: str) -> dict[str, float]:
        """If an exercise is now worth other points, the student keeps their share of them."""
        given, now = marks_in(entry["record"]), marks_in(record)
        floors = {
            name: round((points or 0) * now[name][1] / (possible or 1), 4)
            for name, (points, possible) in given.items()
            if name in now
        }
        if given.keys() != now.keys():  # the totals are of different things
            floors[TOTAL] = (
                min(given[TOTAL][0] or 0, floors[TOTAL]) if given.keys() < now.keys() else 0
            )
        elif now[TOTAL][1] != given[TOTAL][1]:
            parts = sum(floor for name, floor in floors.items() if name != TOTAL)
            before = sum(points or 0 for name, (points, _) in given.items() if name != TOTAL)
            floors[TOTAL] = round((given[TOTAL][0] or 0) * parts / (before or 1), 4)
        for decision in self._log.live(f"drop.{key}"):
            for name, (_, accepted) in decision.body["marks"].items():
                if decision.id > entry["decided"] and name in floors:
                    floors[name] = min(floors[name], accepted)
        return floors


def _held(grade: StudentGrade, floors: Mapping[str, float], in_nbgrader: bool) -> StudentGrade:
    """A mark that nbgrader's gradebook has by hand cannot be held, so there only the total is."""
    kept = {
        name: Override(floors[name], _KEPT, held=True)
        for name in grade.exercises
        if name in floors and name not in grade.manual.scores
    }
    exercises = {
        k: replace(own, override=kept.get(k, own.override)) for k, own in grade.exercises.items()
    }
    written = [
        replace(q, points=floors[q.name], comment=_KEPT)
        if q.name in floors and not in_nbgrader
        else q
        for q in grade.manual.written
    ]
    manual = replace(grade.manual, written=written)
    grade = replace(grade, exercises=exercises, overrides=grade.overrides | kept, manual=manual)
    if grade.total is not None and grade.total < floors.get(TOTAL, 0) - _SLACK:
        grade.overrides[TOTAL] = Override(floors[TOTAL], _KEPT, held=True)
    return grade


def _news(before: Record, now: Record) -> Iterator[str]:
    old, new = marks_in(before), marks_in(now)
    for name, (points, possible) in new.items():
        what = "Your total" if name == TOTAL else name
        if points is None or old.get(name) == new[name]:
            continue
        if name == TOTAL and before["penalty"] != now["penalty"]:
            was, penalty = shown(before["penalty"]), shown(now["penalty"])
            yield f"The late penalty went from {was} to {penalty}."
        if name not in old:
            yield f"{what} now counts too."
        else:
            was = f"{shown(old[name][0])} of {shown(old[name][1])}"
            yield f"{what} went from {was} to {shown(points)} of {shown(possible)}."
