"""One output folder, cut down to what the term needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from autograder.classroom.decisions import Decisions
from autograder.classroom.overrides import PENALTY, TOTAL
from autograder.classroom.submission import Id, IdKind
from autograder.course.layout import LAB_PREFIX, Course
from autograder.course.settings import LateRule
from autograder.errors import KitError
from autograder.files import read_versioned
from autograder.reports.gradefiles import RESULTS_VERSION
from autograder.reports.published import read_published

# term.csv's own columns.
RESERVED = ("student", "total", "possible", "percent", "status", "name", "slip_days", "notes")


class Late(NamedTuple):
    """Work that lost `cost` of the points that it `earned`."""

    assignment: str
    days: int
    earned: float
    cost: float


@dataclass(frozen=True, slots=True)
class Result:
    """One student's week. Its `total` is None until it is final."""

    id: str
    name: str
    ids: list[Id]
    total: float | None
    status: str
    penalty: float
    late: list[Late]
    mistakes: tuple[str, ...] = ()
    failed_rules: tuple[str, ...] = ()


@dataclass(frozen=True)
class Week:
    name: str
    folder: Path
    # Its exercises and written questions, and the assignments that those are in.
    parts: list[str]
    assignments: list[str]
    possible: float
    rule: LateRule
    # The column of the LMS's sheet that its last run filled.
    column: str
    results: list[Result]

    @property
    def names(self) -> list[str]:
        """What course.toml may call it."""
        only = self.assignments if len(self.assignments) == 1 else []
        return list(dict.fromkeys([self.name, self.folder.name, *only]))


def read_weeks(folders: Sequence[Path], course: Course) -> list[Week]:
    """In the course's order, whatever the order of the folders."""
    weeks: list[Week] = []
    for folder in folders:
        week = _read_week(folder, course)
        for other in weeks:
            if other.folder == week.folder:
                raise KitError(f"{folder} is given twice.")
            if shared := [part for part in week.parts if part in other.parts]:
                raise KitError(
                    f"{other.folder} and {week.folder} both have marks for {shared[0]}, which "
                    "would count twice. Give only one of them."
                )
        weeks.append(week)
    order = {name: position for position, name in enumerate(course.settings.exercises)}
    weeks.sort(key=lambda w: (min(order.get(part, len(order)) for part in w.parts), w.parts))
    taken = Counter([*RESERVED, *(week.name for week in weeks)])
    weeks = [replace(w, name="+".join(w.assignments)) if taken[w.name] > 1 else w for w in weeks]
    taken = Counter([*RESERVED, *(week.name for week in weeks)])
    return [replace(w, name="+".join(w.parts)) if taken[w.name] > 1 else w for w in weeks]


def read_results(folder: Path) -> dict[str, Any]:
    if not (folder / "results.json").is_file():
        raise KitError(f"{folder} has no results.json. Name a folder that `s2s grade` wrote.")
    results = read_versioned(folder / "results.json", RESULTS_VERSION)
    if not isinstance(results.get("students"), dict) or not results["students"]:
        raise KitError(f"{folder / 'results.json'} has no students. Run `s2s grade` again.")
    return results


def _read_week(folder: Path, course: Course) -> Week:
    results = read_results(folder)
    if Decisions(folder).latest > results.get("decided", 0):
        raise KitError(
            f"{folder} has decisions that have not reached its totals. Wait for `s2s review` to "
            "finish, or start it again there."
        )
    records = results["students"]
    # Someone who has left the download keeps the marks that they were given.
    known = {text for own in records.values() for _, text in own.get("ids", ())}
    gone = {k: own["record"] for k, own in read_published(folder).items() if k not in known}
    homes = {LAB_PREFIX + k: home for k, home in course.labs_completed_by(course.select()).items()}
    first = next(iter(records.values()))
    parts = [*first["exercises"], *first.get("questions", ())]
    assignments = [_assignment_of(part, course) for part in parts if not part.startswith("quiz-")]
    assignments = [a for a in assignments if homes.get(a) not in assignments]
    rule = LateRule(**results["late_rule"]) if "late_rule" in results else course.settings.late
    return Week(
        folder.resolve().name,
        folder.resolve(),
        parts,
        list(dict.fromkeys(assignments)),
        max(record["possible"] for record in records.values()),
        rule,
        results.get("column", ""),
        [_result(k, record, course, homes) for k, record in sorted((gone | records).items())],
    )


def _assignment_of(part: str, course: Course) -> str:
    """`part` is an exercise, or a written question of an exercise or a lab."""
    home = part.rpartition("-")[0] or part
    return course.assignment_of.get(home, home if home == part else LAB_PREFIX + home)


def _result(student: str, record: dict[str, Any], course: Course, homes: dict[str, str]) -> Result:
    late = [Late(**row) for row in record["late"]] if "late" in record else _late_in(record, course)
    if record["overrides"].keys() & {TOTAL, PENALTY}:  # a person has had the last word
        late = []
    exercises = record["exercises"].values()
    attempted = [own for own in exercises if own["status"] in ("partial", "failed")]
    return Result(
        student,
        record["name"],
        [(IdKind(kind), text) for kind, text in record.get("ids", [("", student)])],
        record["total"],
        record["status"],
        record["penalty"],
        # A day that covers an assignment covers the lab that goes with it.
        [row._replace(assignment=homes.get(row.assignment) or row.assignment) for row in late],
        tuple(dict.fromkeys(name for own in exercises for name in own["mistakes"])),
        tuple({rule: 0 for own in attempted for rule, ok in own["criteria"].items() if not ok}),
    )


def _late_in(record: dict[str, Any], course: Course) -> list[Late]:
    """Releases before 1.3.0 stored only the days and the whole penalty."""
    parts, rule = record["exercises"] | record.get("questions", {}), course.settings.late
    rows = []
    for assignment, days in record["days_late"].items():
        own = (parts[k]["points"] or 0 for k in parts if _assignment_of(k, course) == assignment)
        earned, percent = sum(own), min(days * rule.percent_per_day, rule.max_percent)
        rows.append(Late(assignment, days, earned, earned * percent / 100))
    if abs(sum(row.cost for row in rows) - record["penalty"]) < 0.001:
        return [row for row in rows if row.cost]
    return [Late("", max(record["days_late"].values(), default=0), 0, record["penalty"])]
