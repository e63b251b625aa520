"""Commands that get a course to its students."""

from argparse import Namespace

from autograder.authoring.build import require_built
from autograder.authoring.handout import write_handout
from autograder.cli.common import find_course
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.files import write_whole, zipped
from autograder.platforms.gradescope.container import SCRIPTS, autograder_files


def _built_selection(options: Namespace) -> tuple[Course, list[Exercise]]:
    """The exercises that are named, and those that a named lab needs."""
    course = find_course(options)
    needed = course.select_labs(options.only).values() if options.only else ()
    exercises = course.select([*options.only, *(name for needs in needed for name in needs)])
    require_built(course, exercises)
    return course, exercises


def handout(options: Namespace) -> None:
    course, exercises = _built_selection(options)
    if options.notebook:
        from autograder.authoring.notebooks import write_notebooks

        names = [path.name for path in write_notebooks(course, options.only, options.out)]
        print(f"Wrote {', '.join(names)} in {options.out}.")
        return
    archive = write_handout(course, exercises, options.out)
    print(f"Wrote {options.out}, and {archive.name} beside it.")
    print(f"A student who has a folder runs: python assignments update {archive.name}")


def release(options: Namespace) -> None:
    from autograder.platforms.nbgrader.release import release as write_release

    course, _ = _built_selection(options)
    assignments = write_release(course, options.only, options.target, options.inline)
    print(f"Wrote {', '.join(assignments)} in {options.target / 'source'}.")
    print(f"Next, in {options.target}: nbgrader generate_assignment {assignments[0]} --force")


def gradescope(options: Namespace) -> None:
    course, exercises = _built_selection(options)
    out = options.out / "autograder.zip" if options.out.suffix.lower() != ".zip" else options.out
    write_whole(out, zipped(autograder_files(course, exercises, options.visibility), SCRIPTS))
    points = sum(exercise.possible for exercise in exercises)
    print(f"Wrote {out}. Upload it to a programming assignment worth {points:g} points.")
