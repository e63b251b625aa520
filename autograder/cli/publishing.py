"""Commands that get a course to its students."""

from pathlib import Path
from typing import TYPE_CHECKING

from autograder.cli.common import Commands, Options, add_command, find_course

if TYPE_CHECKING:
    from autograder.course.layout import Course, Exercise


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, handout, "--out handout --only core")
    meaning = "the folder (default: handout)"
    parser.add_argument("--out", metavar="DIR", type=Path, default=Path("handout"), help=meaning)

    parser = add_command(commands, release, "../cs5-nbgrader --only core")
    parser.add_argument("target", metavar="NBGRADER_COURSE", type=Path, help="its folder")
    meaning = "put the stubs in cells, in a notebook that works alone"
    parser.add_argument("--inline", action="store_true", help=meaning)

    parser = add_command(commands, gradescope, "--only core --out autograder.zip")
    default, meaning = Path("autograder.zip"), "the zip (default: autograder.zip)"
    parser.add_argument("--out", metavar="FILE", type=Path, default=default, help=meaning)
    parser.add_argument(
        "--visibility",
        choices=["after_published", "after_due_date", "visible", "hidden"],
        default="after_published",
        help="when students see their points (default: after_published)",
    )


def _built_selection(options: Options) -> tuple["Course", list["Exercise"]]:
    """The exercises that are named, and those that a named lab needs."""
    from autograder.authoring.build import require_built

    course = find_course(options)
    needed = course.select_labs(options.only).values() if options.only else ()
    exercises = course.select([*options.only, *(name for needs in needed for name in needs)])
    require_built(course, exercises)
    return course, exercises


def handout(options: Options) -> int:
    """Write the students' folder, and a zip of it beside the folder."""
    from autograder.authoring.handout import write_handout

    archive = write_handout(*_built_selection(options), options.out)
    print(f"Wrote {options.out}, and {archive.name} beside it.")
    return 0


def release(options: Options) -> int:
    """Create or update an nbgrader course."""
    from autograder.platforms.release import release as write_release

    course, _ = _built_selection(options)
    assignments = write_release(course, options.only, options.target, options.inline)
    print(f"Wrote {', '.join(assignments)} in {options.target / 'source'}.")
    print(f"Next, in {options.target}: nbgrader generate_assignment {assignments[0]} --force")
    return 0


def gradescope(options: Options) -> int:
    """Build the autograder zip for Gradescope. It holds the solutions."""
    from autograder.authoring.handout import zipped
    from autograder.core.files import write_whole
    from autograder.platforms.gradescope import SCRIPTS, autograder_files

    course, exercises = _built_selection(options)
    out = options.out / "autograder.zip" if options.out.suffix.lower() != ".zip" else options.out
    write_whole(out, zipped(autograder_files(course, exercises, options.visibility), SCRIPTS))
    points = sum(exercise.possible for exercise in exercises)
    print(f"Wrote {out}. Upload it to a programming assignment worth {points:g} points.")
    return 0
