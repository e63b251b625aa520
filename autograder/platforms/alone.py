"""Grading one upload where another system is in charge of the class."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from autograder.core.errors import KitError
from autograder.core.results import ExerciseResult, Status
from autograder.course.layout import Course, Exercise
from autograder.grading.batch import ClassGrader
from autograder.grading.engines import LocalEngine
from autograder.grading.store import open_store
from autograder.intake.sources import read_nbgrader_upload
from autograder.intake.submission import ANY_ASSIGNMENT, Submission
from autograder.platforms.link import FILENAME, Link
from autograder.running.protection import Protection, available
from autograder.student.text import result_text


def grade_alone(
    course: Course,
    exercises: Sequence[Exercise],
    submission: Submission,
    protection: Protection,
    store_folder: Path,
) -> dict[str, ExerciseResult]:
    """Raises if the grader fails, since the other system would record anything as a grade."""
    engine = LocalEngine(course, exercises, protection, [store_folder])
    with open_store(store_folder) as store, closing(engine):
        graded = ClassGrader(course, exercises, engine, store).grade(submission)
    failures = [r.problem for r in graded.results.values() if r.status == Status.GRADER_ERROR]
    if failures or graded.stale:
        raise KitError(" ".join(["The grader failed.", *failures, *graded.stale.values()]))
    return graded.results


def feedback_text(exercise: Exercise, result: ExerciseResult) -> str:
    passed = {criterion.name for criterion in result.criteria if criterion.passed}
    lines = [f"{exercise.name}: {result.status.replace('_', ' ')}"]
    for name, worth in exercise.worth.items() if result.criteria else ():
        lines.append(f"  {name:<16} {worth * (name in passed):.3g}/{worth:.3g}")
    return "\n".join([*lines, "", result_text(exercise.checks, result)]).rstrip()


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
    submission = Submission(
        here.parent.name, uploads={ANY_ASSIGNMENT: read_nbgrader_upload(folder)}
    )
    exercises = course.select(link.assignments[here.name])
    result = grade_alone(course, exercises, submission, available([root]), root / ".s2s")[name]
    exercise = course.exercises[name]
    return result.points(exercise.worth), feedback_text(exercise, result)
