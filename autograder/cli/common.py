"""The course and the exercises that a command is about."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from autograder.authoring.old_shims import is_old_shim
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.course.settings import SETTINGS
from autograder.errors import KitError


def find_course(options: Namespace) -> Course:
    course = Course.find(Path(options.course or "."))
    if options.command != "upgrade" and is_old_shim(course.solutions / "conftest.py"):
        print(
            "s2s: this course is from release 1.0.0, and its own pytest and notebook checks "
            "no longer all work. Run: s2s upgrade",
            file=sys.stderr,
        )
    if not course.exercises and options.command not in ("new", "upgrade"):
        raise KitError(f"The course in {course.root} has no exercises yet. Run: s2s new NAME")
    return course


def selection(options: Namespace) -> tuple[Course, list[Exercise]]:
    course = find_course(options)
    if not (exercises := course.select(options.only)):
        raise KitError("--only names labs alone, and this command is for exercises.")
    return course, exercises


def course_of(options: Namespace, outs: Sequence[Path]) -> Course:
    """Outside any course, it is the one that these output folders were graded with."""
    from autograder.classroom.store import FILENAME, open_store  # slow, and seldom needed

    here = Path.cwd()
    if not (options.course or any((f / SETTINGS).is_file() for f in (here, *here.parents))):
        for out in sorted(out for out in outs if (out / FILENAME).is_file()):
            with open_store(out) as store:
                if noted := store.notes("run").get("course"):
                    return Course.find(Path(noted))
    return Course.find(Path(options.course or "."))
