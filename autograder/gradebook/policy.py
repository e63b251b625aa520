"""Due dates, extensions and overrides. They are applied when reporting, and run no code."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from autograder.core.errors import KitError
from autograder.course.layout import Course
from autograder.course.settings import SETTINGS
from autograder.gradebook.identity import Directory
from autograder.gradebook.parsing import in_zone, plain_width, read_number, read_time
from autograder.gradebook.tables import Row, read_table
from autograder.submissions.submission import Upload

_STUDENT = ("student", "id", "student id")
EXTENSION_COLUMNS = {
    "student": _STUDENT,
    "assignment": ("assignment",),
    "due": ("due", "due date", "new due date", "deadline"),
    "reason": ("reason",),
}
OVERRIDE_COLUMNS = {
    "student": _STUDENT,
    "exercise": ("exercise",),
    "points": ("points", "score"),
    "reason": ("reason",),
}
EVERYONE, TOTAL, PENALTY = "*", "total", "penalty"


@dataclass(frozen=True)
class Override:
    """With `by`, it is relative, and `points` is worked out from the automatic mark."""

    points: float
    reason: str
    by: float | None = None

    def applied_to(self, base: float, most: float = math.inf) -> "Override":
        if self.by is None:
            return self
        return replace(self, points=round(min(max(base + self.by, 0), max(most, base)), 4))


@dataclass(frozen=True)
class Lateness:
    due: datetime | None = None
    submitted: datetime | None = None
    days: int = 0
    share: float = 0.0
    extended: bool = False
    flag: str = ""
    untimed: bool = False

    @property
    def still_open(self) -> bool:
        return bool(self.due and self.due > datetime.now(UTC))


def zone_of(course: Course) -> ZoneInfo | None:
    return ZoneInfo(course.settings.timezone) if course.settings.timezone else None


@contextmanager
def _at(where: str) -> Iterator[None]:
    try:
        yield
    except KitError as error:
        raise KitError(f"{where}: {error}") from None


class Policy:
    def __init__(self, course: Course, directory: Directory, warnings: list[str]) -> None:
        self._course, self.zone = course, zone_of(course)
        self._assignments = course.assignment_names()
        self._directory, self._warnings = directory, warnings
        self._due: dict[tuple[str, str], datetime] = {}
        self._overrides: dict[str, dict[str, Override]] = {}
        for assignment, text in course.settings.due.items():
            with _at(f"{SETTINGS}, due.{assignment}"):
                _one_of(assignment, self._assignments, "assignment")
                self._due[EVERYONE, assignment] = read_time(text, self.zone)

    def read_extensions(self, path: Path) -> None:
        """A row without an assignment is for all of them. The student `*` is the whole class."""
        due: dict[tuple[str, str], datetime] = {}
        blanket: set[tuple[str, str]] = set()
        for row in read_table(path, EXTENSION_COLUMNS, ["student due"], self._warnings):
            with _at(row.where):
                student = EVERYONE if row["student"] == EVERYONE else self._student(row)
                typed = row["assignment"]
                named = typed and _one_of(typed, self._assignments, "assignment")
                time = read_time(row["due"], self.zone)
                for assignment in [named] if named else self._assignments:
                    if due.setdefault((student, assignment), time) != time:
                        raise KitError(f"an earlier row gives {student} another date.")
                    blanket |= set() if named else {(student, assignment)}
        for key in sorted(due, key=lambda key: key[0] != EVERYONE):
            (student, assignment), before = key, self._due.get((EVERYONE, key[1]))
            # An extension never brings a deadline forward, nor sets one for other work.
            has_others = any(who == EVERYONE for who, _ in self._due) and student != EVERYONE
            if before and due[key] <= before:
                if student == EVERYONE and due[key] < before and key not in blanket:
                    self._warnings.append(
                        f"{path}: {assignment} is due later already, so that date stands."
                    )
            elif before or not (has_others and key in blanket):
                self._due[key] = due[key]

    def due_dates(self, assignments: Collection[str]) -> set[datetime]:
        return {
            time
            for (who, name), time in self._due.items()
            if who == EVERYONE and name in assignments
        }

    def read_overrides(self, path: Path) -> None:
        for row in read_table(path, OVERRIDE_COLUMNS, [" ".join(OVERRIDE_COLUMNS)], self._warnings):
            with _at(row.where):
                student = self._student(row)
                targets = [*self._course.exercises, TOTAL, PENALTY]
                target = _one_of(row["exercise"], targets, "exercise")
                typed = plain_width(row["points"]).replace("\u2212", "-")
                number = read_number(typed[1:].strip() if typed.startswith(("+", "-")) else typed)
                by = {"+": number, "-": -number}.get(typed[0])
                override = Override(number, row["reason"], by)
                if not override.reason:
                    raise KitError("an override needs a reason.")
                exercise = self._course.exercises.get(target)
                if exercise and override.points > exercise.possible:
                    raise KitError(f"{target} is worth {exercise.possible:g}, not {row['points']}.")
                if self._overrides.setdefault(student, {}).setdefault(target, override) != override:
                    raise KitError(f"an earlier row overrides {target} for {student} too.")

    def withdraw(self, student: str, target: str) -> None:
        del self._overrides[student][target]

    def overrides(self, student: str) -> dict[str, Override]:
        return dict(self._overrides.get(student, {}))

    def lateness(self, student: str, assignment: str, upload: Upload) -> Lateness:
        extended = (student, assignment) in self._due
        due = self._due.get((student if extended else EVERYONE, assignment))
        time = upload.time
        if (
            time
            and upload.zone_name
            and time.replace(tzinfo=self.zone).tzname() != upload.zone_name
        ):
            flag = f"Its time is in {upload.zone_name}, not the course's zone, and was not used."
            return Lateness(due, extended=extended, flag=flag if due else "")
        if time and (due or time.tzinfo or self.zone):
            time = in_zone(time, self.zone, str(time))
        if not time and upload.marked_late:
            flag = "Canvas marks this late but gives no time. Give one in a --roster's `submitted`."
            return Lateness(due, extended=extended, flag=flag)
        if not due or not time:
            untimed = bool(due) and upload.marked_late is None
            return Lateness(due, time, extended=extended, untimed=untimed)
        rule = self._course.settings.late
        # As in an LMS, work handed in at 23:59:40 meets a deadline of 23:59.
        overdue = time.replace(second=0, microsecond=0) - due
        if overdue <= timedelta(minutes=rule.grace_minutes):
            return Lateness(due, time, extended=extended)
        days = math.ceil(overdue / timedelta(days=1))
        percent = min(days * rule.percent_per_day, rule.max_percent)
        return Lateness(due, time, days, percent / 100, extended)

    def _student(self, row: Row) -> str:
        if not (student := self._directory.find(row["student"])):
            self._warnings.append(f"{row.where}: nobody in this run is called {row['student']!r}.")
        return student or row["student"]


def _one_of(typed: str, known: Collection[str], what: str) -> str:
    for name in known:
        if name.casefold() == plain_width(typed).casefold().replace(" ", "_"):
            return name
    raise KitError(f"no {what} is called {typed!r}. Known: {', '.join(known)}.")
