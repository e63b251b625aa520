"""Grading an nbgrader course: for `s2s grade`, and for nbgrader's own commands.

The plugin in the course runs this module, with its job as JSON on standard input.
"""

import json
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from autograder.classroom.declared import Inherited
from autograder.classroom.local import LocalEngine, default_jobs
from autograder.classroom.store import open_store
from autograder.course.exercise import Exercise
from autograder.course.layout import LAB_PREFIX, Course
from autograder.errors import KitError
from autograder.feedback.arithmetic import shown
from autograder.files import print_any_text
from autograder.pipeline import GradingRun, InstructorFiles
from autograder.platforms.nbgrader.config import connect, load_config
from autograder.platforms.nbgrader.gradebook import NbgraderBook, generated_assignments
from autograder.platforms.nbgrader.link import Link
from autograder.platforms.nbgrader.submitted import folder_name
from autograder.reports.folder import earlier_results
from autograder.reports.terminal import printable
from autograder.sandbox.confinement.protection import required

_TABLES = ("roster", "extensions", "overrides")


class NbgraderCourse:
    """The released assignments that `only` names, or else all that have been generated."""

    def __init__(
        self, root: Path, only: Sequence[str], out: Path, course: Course | None = None
    ) -> None:
        self.root, self.link, self.config = root, Link.read(root), load_config(root)
        course = _in_exchange_zone(course or Course.find(Path(self.link.course)), self.config)
        self.course = Inherited.of(earlier_results(out)).applied_to(course)
        self.course.select(only)  # refuses an unknown name
        released, generated = self.link.assignments, generated_assignments(root, self.config)
        if only:
            self.assignments = [a for a, names in released.items() if {a, *names} & {*only}]
        else:
            labs = self.course.settings.labs
            practice = [LAB_PREFIX + name for name, lab in labs.items() if lab.counts is False]
            self.assignments = [a for a in released if a in generated and a not in practice]
        if not self.assignments:
            raise KitError(f"{root} has no such assignment to grade. Run: s2s release {root}")
        if missing := [name for name in self.assignments if name not in generated]:
            raise KitError(f"First run, in {root}: nbgrader generate_assignment {missing[0]}")
        if not any(root.glob("submitted/*/*")):
            raise KitError(f"{root} has no submissions to grade. Run `nbgrader collect`.")
        names = [
            name
            for assignment in self.assignments
            for name in released[assignment]
            if not only or {name, assignment} & {*only}
        ]
        self.exercises: list[Exercise] = self.course.select(names) if names else []

    def open_gradebook(self) -> "closing[NbgraderBook]":
        return closing(NbgraderBook(self.root, self.config, self.course, self.assignments))

    def remember(self, out: Path, files: InstructorFiles, unconfined: bool) -> None:
        """So that nbgrader's own commands grade as this run does."""
        tables = {k: str(path.resolve()) for k in _TABLES if (path := getattr(files, k))}
        run = {"out": str(out.resolve()), "assignments": self.assignments, "tables": tables}
        self.link.runs |= dict.fromkeys(self.assignments, run | {"unconfined": unconfined})
        connect(self.root, self.link)


def _in_exchange_zone(course: Course, config: Any) -> Course:
    """Times are shown in the zone of nbgrader's exchange, if the course names none."""
    if not course.settings.timezone and "timezone" in config.Exchange:
        with suppress(KeyError, ValueError, OSError):
            return course.with_settings(timezone=ZoneInfo(config.Exchange.timezone).key)
    return course


def run_step(job: dict[str, Any]) -> None:
    """`autograde` fills the gradebook. `feedback` brings it up to date, and writes the pages."""
    root, assignment = Path(job["root"]), job["assignment"]
    stage = "submitted" if job["step"] == "autograde" else "autograded"
    wanted = {
        folder.parent.name
        for folder in root.glob(f"{stage}/*/{assignment}")
        if fnmatchcase(folder.parent.name, job["students"])
    } - {*job["excluded"]}
    if not wanted:
        if job["required"]:
            raise KitError(f"Nothing in {root / stage} matches {job['students']}/{assignment}.")
        return
    last = Link.read(root).runs.get(assignment, {})
    out = Path(last.get("out", root / ".s2s"))
    if last and not out.is_dir():
        raise KitError(
            f"{out} is gone, with any overrides and extensions in it. "
            f"Say where it is now: s2s grade {root} --out DIR"
        )
    own = NbgraderCourse(root, last.get("assignments", [assignment]), out)
    if job["penalty_method"]:  # it may have been given on the command line
        own.config.LateSubmissionPlugin.penalty_method = job["penalty_method"]
    tables: dict[str, Any] = {name: Path(path) for name, path in last.get("tables", {}).items()}
    files = InstructorFiles(**tables)
    secrets = [own.course.solutions, root, out]
    protection = required(secrets, last.get("unconfined", False))
    engine = LocalEngine(own.course, own.exercises, protection, secrets, default_jobs())
    failures = []
    with own.open_gradebook() as book, open_store(out) as store, closing(engine):
        run = GradingRun(own.course, own.exercises, root, out, files, (), book)
        students = [s for s in run.students if folder_name(s) in wanted and assignment in s.uploads]
        print(engine.description)
        for _, grade, _ in run.grades(students, engine, store):
            label, part = grade.submission.label, grade.for_assignment(assignment)
            if grade.status in ("grader_error", "stale"):
                failures.append(f"{label}: {' '.join(grade.flags)}")
                continue
            if job["step"] == "feedback":
                book.write_feedback(grade, assignment)
            total = f"{shown(part.total)} of {shown(part.possible)}"
            words = [f"{label}: {'pending' if part.total is None else total}.", *grade.flags]
            print(printable(" ".join(words)))
    if failures:
        raise KitError(printable("\n".join(["The grader failed.", *failures])))


if __name__ == "__main__":
    print_any_text()
    try:
        run_step(json.load(sys.stdin))
    except (KitError, OSError) as error:
        sys.exit(f"s2s: {error}")
