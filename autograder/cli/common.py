"""The course and the exercises that a command is about."""

import sys
from argparse import Namespace
from pathlib import Path

from autograder.authoring.old_shims import is_old_shim
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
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
