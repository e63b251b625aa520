"""What the commands share. Each imports its machinery late, so that `s2s` starts quickly."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from autograder.core.errors import KitError

if TYPE_CHECKING:
    from autograder.course.layout import Course, Exercise

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
Options = argparse.Namespace


def add_command(
    commands: Commands,
    run: Callable[[Options], int],
    example: str,
    course: bool = True,
    only: bool = True,
) -> argparse.ArgumentParser:
    name, summary = run.__name__, (run.__doc__ or "").strip()
    parser = commands.add_parser(
        name,
        help=summary.partition("\n")[0],
        description=summary,
        epilog=f"example:\n  s2s {name} {example}".rstrip(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=run)
    if course:
        meaning = "the course (default: the one that the working directory is in)"
        parser.add_argument("--course", metavar="DIR", default=argparse.SUPPRESS, help=meaning)
    if course and only:
        meaning = "exercises or assignments, separated by commas (default: all)"
        parser.add_argument("--only", metavar="A,B", type=_names, default=[], help=meaning)
    return parser


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def find_course(options: Options) -> "Course":
    from autograder.course.layout import Course

    return Course.find(Path(options.course or "."))


def selection(options: Options) -> tuple["Course", list["Exercise"]]:
    course = find_course(options)
    if not (exercises := course.select(options.only)):
        raise KitError("--only names labs alone, and this command is for exercises.")
    return course, exercises
