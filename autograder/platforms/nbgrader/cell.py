"""`s2s cell`: one answer's points and feedback, for a grade cell that asks for them."""

from pathlib import Path

from autograder.classroom.batch import grade_upload
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.marking.scoring import score
from autograder.platforms.nbgrader.link import FILENAME, Link
from autograder.platforms.nbgrader.submitted import read_upload
from autograder.reports.plain import graded_text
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
    upload = read_upload(folder)
    graded = grade_upload(course, exercises, upload, available([root]), root / ".s2s")
    exercise, result = course.exercises[name], graded.results[name]
    found = graded.found[name]
    source = found.answer.source if found.answer else ""
    # A cell cannot know of the student's extension, so it shows no edit.
    text = graded_text(
        exercise, result, found.notes, shows_edits=False, source=source, cells=found.cells
    )
    return score(exercise.scheme, result).points, text
