"""The whole class's term, from the weeks and the course's settings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from autograder.classroom.identity import Directory
from autograder.classroom.roster import Person
from autograder.course.layout import Course
from autograder.course.settings import SETTINGS
from autograder.errors import KitError
from autograder.term.people import Student, students_of
from autograder.term.totals import Total, add_up, possible_points
from autograder.term.weeks import Week


@dataclass(frozen=True)
class TermGrade:
    student: Student
    sums: Total

    @cached_property
    def total(self) -> float | None:
        return self.sums.total

    @property
    def status(self) -> str:
        if not self.sums.counted:
            return "excused"
        if self.total is None:
            return "pending"
        return "no_submission" if all(line.is_absent for line in self.sums.counted) else "graded"

    @cached_property
    def flags(self) -> list[str]:
        return [*self.student.flags, *self._about_the_weeks()]

    def _about_the_weeks(self) -> Iterator[str]:
        lines = [line for line in self.sums.lines if line.left_out in ("", "dropped")]
        if waiting := [line.week.name for line in lines if line.points is None]:
            yield f"There is no final mark yet for {', '.join(waiting)}, so there is no total."
        if unknown := [line.week.name for line in lines if not line.result]:
            present = [bool(line.result) for line in lines]
            guess = ""
            if any(present) and present == sorted(present):
                guess = " They may have joined late."
            elif any(present) and present == sorted(present, reverse=True):
                guess = " They may have dropped out."
            yield f"They are not in {', '.join(unknown)}, which counts as 0 unless excused.{guess}"


class Gradebook:
    def __init__(self, course: Course, weeks: Sequence[Week], roster: Sequence[Person]) -> None:
        self.title, self.weeks, self.rule = course.settings.title, weeks, course.settings.term
        self.weights = self._weights()
        self.possible = possible_points(self.weights.values(), self.rule)
        students = students_of(weeks, roster)
        excused = self._excused(students, course.assignment_names())
        self.grades = [
            TermGrade(s, add_up(weeks, s.results, self.weights, excused.get(s.id, ()), self.rule))
            for s in students
        ]

    def by_week(self, setting: Mapping[str, object], what: str) -> dict[str, str]:
        """For each week that a table of course.toml names: the name that it uses."""
        found: dict[str, str] = {}
        for name in setting:
            if (week := self._week_called(name)) and found.setdefault(week.name, name) != name:
                raise KitError(f"{SETTINGS}: term.{what} has {week.name} under two names.")
        return found

    def _week_called(self, name: str) -> Week | None:
        found = [week for week in self.weeks if name == week.name]
        found = found or [week for week in self.weeks if name in week.names]
        if found[1:] or (not found and (found := [w for w in self.weeks if name in w.assignments])):
            folders = " and ".join(week.name for week in found)
            raise KitError(
                f"{SETTINGS}: under [term], {name} is not one whole week. "
                f"Name the folder: {folders}."
            )
        return found[0] if found else None

    def _weights(self) -> dict[str, float]:
        if not self.rule.weights:
            return {week.name: week.possible for week in self.weeks}
        named = self.by_week(self.rule.weights, "weights")
        if missing := [week.name for week in self.weeks if week.name not in named]:
            raise KitError(f"{SETTINGS}: term.weights has no weight for {', '.join(missing)}.")
        if not any(self.rule.weights[name] for name in named.values()):
            raise KitError(f"{SETTINGS}: term.weights gives every week 0.")
        return {week: self.rule.weights[name] for week, name in named.items()}

    def _excused(self, students: Sequence[Student], later: Sequence[str]) -> dict[str, set[str]]:
        """An assignment may be excused before its week has been graded."""
        directory, excused = Directory([s.submission for s in students]), dict[str, set[str]]()
        for typed, names in self.rule.excused.items():
            if not (student := directory.find(typed)):
                raise KitError(f"{SETTINGS}: term.excused names {typed!r}, who is in no week.")
            for name in names:
                if week := self._week_called(name):
                    excused.setdefault(student, set()).add(week.name)
                elif name not in later:
                    known = ", ".join(week.name for week in self.weeks)
                    raise KitError(
                        f"{SETTINGS}: term.excused names {name!r}. The weeks are {known}."
                    )
        return excused
