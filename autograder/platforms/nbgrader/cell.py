"""What a grade cell runs under stock `nbgrader autograde`."""

from pathlib import Path

from autograder.core.errors import KitError
from autograder.course.layout import Course
from autograder.feedback.text import graded_text
from autograder.grading.batch import grade_upload
from autograder.platforms.nbgrader.link import FILENAME, Link
from autograder.platforms.nbgrader.submitted import read_upload
from autograder.sandbox.confinement.protection import available


def grade_for_cell(name: str, here: Path) -> tuple[float, str]:
    """`here` is autograded/<student>/<assignment>. The answers come from submitted/."""
    root = next((folder for folder in here.parents if (folder / FILENAME).is_file()), None)
    if root is None:
        raise KitError(f"{here} is not in an nbgrader course made by `s2s release`.")
    link = Link.read(root)
    course = Course.find(Path(link.course))
    stage, *rest = here.relative_to(root).parts
    # Validating the instructor's own copy in source/ grades the stubs there.
    folder = root.joinpath("submitted", *rest) if stage == "autograded" else here
    if not folder.is_dir() or here.name not in link.assignments:
        raise KitError(f"There is no submission in {folder}.")
    exercises = course.select(link.assignments[here.name])
    graded = grade_upload(course, exercises, read_upload(folder), available([root]), root / ".s2s")
    checks, result = course.exercises[name].checks, graded.results[name]
    return result.points(checks.points), graded_text(checks, result, graded.found[name].notes)
