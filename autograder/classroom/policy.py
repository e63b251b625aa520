"""Due dates, extensions and late penalties. They are applied when reporting, and run no code."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Protocol
from zoneinfo import ZoneInfo

from autograder.classroom.identity import Directory
from autograder.classroom.parsing import in_zone, plain_width, read_time
from autograder.classroom.submission import Submission, Upload
from autograder.classroom.tables import Row, read_table
from autograder.course.layout import LAB_PREFIX, Course
from autograder.course.settings import SETTINGS
from autograder.errors import KitError

STUDENT_HEADINGS = ("student", "id", "student id")
EXTENSION_COLUMNS = {
    "student": STUDENT_HEADINGS,
    "assignment": ("assignment",),
    "due": ("due", "due date", "new due date", "deadline"),
    "reason": ("reason",),
}
EVERYONE = "*"


@dataclass(frozen=True)
class Lateness:
    """How late some work is. `share` is the part of its points that this costs, from 0 to 1."""

    due: datetime | None = None
    submitted: datetime | None = None
    days: int = 0
    share: float = 0.0
    extended: bool = False
    flag: str = ""
    untimed: bool = False

    @property
    def due_has_passed(self) -> bool:
        return bool(self.due and self.due < datetime.now(UTC))

    @property
    def undecided(self) -> bool:
        """It may well be late, and the time that would settle its penalty is not known."""
        return bool(self.due and self.flag)


class Platform(Protocol):
    """A system that keeps due dates of its own, as nbgrader does."""

    def due_dates(self) -> Mapping[str, datetime]: ...

    def extensions(self, student: Submission) -> Mapping[str, timedelta]: ...

    def late_share(
        self, student: Submission, assignment: str, earned: float, overdue: timedelta
    ) -> float | None:
        """The share of `earned` that its own rule takes off, or None if it has no rule."""


def zone_of(course: Course) -> ZoneInfo | None:
    return ZoneInfo(course.settings.timezone) if course.settings.timezone else None


@contextmanager
def errors_at(where: str) -> Iterator[None]:
    try:
        yield
    except KitError as error:
        raise KitError(f"{where}: {error}") from None


class Policy:
    def __init__(
        self,
        course: Course,
        students: Collection[Submission],
        warnings: list[str],
        extensions: Path | None = None,
        platform: Platform | None = None,
    ) -> None:
        self._course, self._zone, self._platform = course, zone_of(course), platform
        self._assignments, self._warnings = course.assignment_names(), warnings
        homes = course.labs_completed_by(course.select())
        self._week_of = {LAB_PREFIX + lab: home for lab, home in homes.items()}
        self._due: dict[tuple[str, str], datetime] = {}
        for assignment, text in course.settings.due.items():
            with errors_at(f"{SETTINGS}, due.{assignment}"):
                name = one_of(assignment, self._assignments, "assignment")
                self._due[EVERYONE, name] = read_time(text, self._zone)
        # The course's default penalty goes with the course's own dates.
        self._dated_by_platform = self._adopt_due_dates(platform) if platform else set()
        usual = dict(self._due)
        if extensions:
            self._read_extensions(extensions, Directory(list(students)))
        if platform:
            for student in students:
                self._adopt_extensions(student, platform.extensions(student), usual)

    def due_dates(self, assignments: Collection[str]) -> set[datetime]:
        return {time for name in assignments if (time := self._due.get((EVERYONE, name)))}

    def lateness(
        self, student: Submission, assignment: str, upload: Upload, earned: float
    ) -> Lateness:
        """`earned` is before any penalty, since a platform's rule may take off fixed points."""
        dated = self._dated_as(assignment)
        own = [self._due[key] for a in {assignment, dated} if (key := (student.id, a)) in self._due]
        due = max(filter(None, [*own, self._due.get((EVERYONE, dated))]), default=None)
        found = self._timed(Lateness(due, extended=bool(own)), upload)
        if not (due and found.submitted):
            return found
        rule = self._course.settings.late
        # As in an LMS, work handed in at 23:59:40 meets a deadline of 23:59.
        overdue = _to_minute(found.submitted) - due
        if self._platform and "late" not in self._course.settings.model_fields_set:
            exactly = found.submitted - due
            share = self._platform.late_share(student, assignment, earned, exactly)
            if share is not None or dated in self._dated_by_platform:
                return replace(found, days=_days(exactly if share else overdue), share=share or 0.0)
        if overdue <= timedelta(minutes=rule.grace_minutes):
            return found
        percent = min(_days(overdue) * rule.percent_per_day, rule.max_percent)
        return replace(found, days=_days(overdue), share=percent / 100)

    def _dated_as(self, assignment: str) -> str:
        """A lab with no date of its own is due with the assignment that it goes out with."""
        if (EVERYONE, assignment) in self._due:
            return assignment
        return self._week_of.get(assignment) or assignment

    def _timed(self, found: Lateness, upload: Upload) -> Lateness:
        time, zone = upload.time, self._zone
        if time and upload.zone_name and time.replace(tzinfo=zone).tzname() != upload.zone_name:
            flag = (
                f"Its time is in {upload.zone_name}, not the course's zone. "
                "Give the time in a --roster's `submitted`, or override the penalty."
            )
            return replace(found, flag=flag if found.due else "")
        if time and (found.due or time.tzinfo or zone):
            time = in_zone(time, zone, str(time))
        if not time and upload.marked_late:
            flag = (
                "Canvas marks this late but gives no time. "
                "Give one in a --roster's `submitted`, or override the penalty."
            )
            return replace(found, flag=flag)
        untimed = bool(found.due) and not time and upload.marked_late is None
        return replace(found, submitted=time, untimed=untimed)

    def _read_extensions(self, path: Path, directory: Directory) -> None:
        """A row without an assignment is for all of them. The student `*` is the whole class."""
        due: dict[tuple[str, str], datetime] = {}
        blanket: set[tuple[str, str]] = set()
        for row in read_table(path, EXTENSION_COLUMNS, ["student due"], self._warnings):
            with errors_at(row.where):
                student = row["student"]
                if student != EVERYONE:
                    student = student_in(row, directory, self._warnings)
                typed = row["assignment"]
                named = typed and one_of(typed, self._assignments, "assignment")
                time = read_time(row["due"], self._zone)
                for assignment in [named] if named else self._assignments:
                    if due.setdefault((student, assignment), time) != time:
                        raise KitError(f"an earlier row gives {student} another date.")
                    if not named:
                        blanket.add((student, assignment))
        # The class's dates go first, and of those the labs' last, since they follow their week's.
        for key in sorted(due, key=lambda key: (key[0] != EVERYONE, key[1] in self._week_of)):
            student, assignment = key
            before = self._due.get((EVERYONE, self._dated_as(assignment)))
            # An extension never brings a deadline forward, nor sets one for other work.
            has_others = any(who == EVERYONE for who, _ in self._due) and student != EVERYONE
            if before and due[key] <= before:
                if student == EVERYONE and due[key] < before and key not in blanket:
                    self._warnings.append(
                        f"{path}: {assignment} is due later already, so that date stands."
                    )
            elif before or not (has_others and key in blanket):
                self._due[key] = due[key]

    def _adopt_due_dates(self, platform: Platform) -> set[str]:
        adopted = set()
        for assignment, theirs in platform.due_dates().items():
            if ours := self._due.get((EVERYONE, assignment)):
                self._require_same(f"{assignment} is due", ours, str(SETTINGS), theirs)
                continue
            self._due[EVERYONE, assignment] = theirs
            if self._week_of.get(assignment) not in self._course.settings.due:
                adopted.add(assignment)
        return adopted

    def _adopt_extensions(
        self,
        student: Submission,
        extensions: Mapping[str, timedelta],
        usual: Mapping[tuple[str, str], datetime],
    ) -> None:
        for assignment, extension in extensions.items():
            if not (start := usual.get((EVERYONE, self._dated_as(assignment)))):
                continue
            if ours := self._due.get((student.id, assignment)):
                what = f"For {student.id}, {assignment} is due"
                self._require_same(what, ours, "the extensions table", start + extension)
            self._due[student.id, assignment] = start + extension

    def _require_same(self, what: str, ours: datetime, source: str, theirs: datetime) -> None:
        if _to_minute(ours) != _to_minute(theirs):
            one, other = (
                f"{t.astimezone(self._zone or UTC):%Y-%m-%d %H:%M %Z}" for t in (ours, theirs)
            )
            raise KitError(
                f"{what} {one} in {source}, but {other} in nbgrader. "
                "Make them agree, or remove one of them."
            )


def _to_minute(time: datetime) -> datetime:
    return time.replace(second=0, microsecond=0)


def _days(overdue: timedelta) -> int:
    return max(0, math.ceil(overdue / timedelta(days=1)))


def student_in(row: Row, directory: Directory, warnings: list[str]) -> str:
    if not (student := directory.find(row["student"])):
        warnings.append(f"{row.where}: nobody in this run is called {row['student']!r}.")
    return student or row["student"]


def one_of(typed: str, known: Collection[str], what: str) -> str:
    for name in known:
        if name.casefold() == plain_width(typed).casefold().replace(" ", "_"):
            return name
    raise KitError(f"no {what} is called {typed!r}. Known: {', '.join(known)}.")
