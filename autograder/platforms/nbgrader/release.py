"""Creating or updating an nbgrader course."""

from collections.abc import Sequence
from pathlib import Path

import nbformat

from autograder.answers.ipynb import nbgrader_metadata, read_notebook
from autograder.authoring.handout import student_files
from autograder.authoring.leaks import require_no_leak
from autograder.course.exercise import Exercise, by_assignment
from autograder.course.layout import LAB_PREFIX, Course
from autograder.errors import KitError
from autograder.files import read_text, write_whole
from autograder.platforms.nbgrader.config import connect, course_folders, load_config
from autograder.platforms.nbgrader.link import FILENAME, Link
from autograder.platforms.nbgrader.notebooks import assignment_notebook, marked_lab

Files = dict[str, bytes]
# A module with a `__path__` is a package, whose modules Python then looks for in that folder.
_FEEDBACK_REDIRECT = b'__path__ = [__file__.removesuffix("feedback.py") + "_feedback"]\n'


def release(course: Course, only: Sequence[str], target: Path, inline: bool) -> list[str]:
    """Returns the assignments that were written."""
    if target.is_file():
        raise KitError(f"{target} is a file. Name a folder for the nbgrader course.")
    target.mkdir(parents=True, exist_ok=True)
    course_folders(target, load_config(target))  # refuses a layout that we cannot grade
    link = Link.read(target) if (target / FILENAME).is_file() else Link("", {}, {})
    link.course = str(course.root)
    planned: dict[str, Files] = {}
    for assignment, own in by_assignment(course.select(only)).items():
        files = _student_files(course, own)
        require_no_leak(course, files)
        title = f"{course.settings.title}: {assignment}"
        notebook = assignment_notebook(title, own, files if inline else None)
        text = nbformat.writes(notebook).encode()
        planned[assignment] = ({} if inline else files) | {f"{assignment}.ipynb": text}
        link.assignments[assignment] = [exercise.name for exercise in own]
    for lab, needs in course.select_labs(only).items():
        assignment, files = LAB_PREFIX + lab, _student_files(course, course.select(needs))
        for name in needs:  # work in a stub here would not be graded
            del files[f"{name}/{name}.py"]
        files[f"{assignment}.ipynb"] = nbformat.writes(marked_lab(course, lab)).encode()
        require_no_leak(course, files)
        planned[assignment], link.assignments[assignment] = files, []
    for assignment, files in planned.items():
        _require_safe(target, assignment, files, link)
    for assignment, files in planned.items():
        folder = target / "source" / assignment
        for name in set(link.files.get(assignment, ())) - files.keys():
            (folder / name).unlink(missing_ok=True)
        for name, content in files.items():
            write_whole(folder / name, content)
        link.files[assignment] = sorted(files)
    connect(target, link)
    return list(planned)


def _student_files(course: Course, exercises: Sequence[Exercise]) -> Files:
    """nbgrader drops every folder called `feedback`, so that package travels as `_feedback`."""
    files = student_files(course, exercises)
    del files["README.md"]  # it describes the handout; here the notebook does that job
    files["_kit/autograder/feedback.py"] = _FEEDBACK_REDIRECT
    return {n.replace("autograder/feedback/", "autograder/_feedback/"): d for n, d in files.items()}


def _require_safe(target: Path, assignment: str, files: Files, link: Link) -> None:
    folder, name = target / "source" / assignment, f"{assignment}.ipynb"
    if assignment not in link.files and any((folder / path).exists() for path in files):
        raise KitError(f"{folder} holds an assignment that is not ours. Move it, or rename ours.")
    if (folder / name).is_file() and any(target.glob(f"submitted/*/{assignment}")):
        before, after = _cell_ids(read_text(folder / name), name), _cell_ids(files[name], name)
        if before != after:
            raise KitError(
                f"{assignment} has submissions, so nbgrader lets no cell be added or removed, but "
                f"this release differs in: {', '.join(sorted(before ^ after))}. Release it with "
                "the same exercises, and the same choice of --inline, as before."
            )


def _cell_ids(notebook: str | bytes, name: str) -> set[str]:
    cells = read_notebook(notebook, name)["cells"]
    return {nbgrader_metadata(cell).get("grade_id", "") for cell in cells} - {""}
