"""The course and the exercises that a command is about."""

from argparse import Namespace
from pathlib import Path

from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.errors import KitError


def find_course(options: Namespace) -> Course:
    return Course.find(Path(options.course or "."))


def selection(options: Namespace) -> tuple[Course, list[Exercise]]:
    course = find_course(options)
    if not (exercises := course.select(options.only)):
        raise KitError("--only names labs alone, and this command is for exercises.")
    return course, exercises
