"""An assignment's notebook, as nbgrader wants it in `source/`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.authoring.labs import KERNEL, lab_notebook
from autograder.authoring.notebooks import INTRO, problem_cell, unpacking_cell
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.course.markers import BEGIN, END

_FILES_INTRO = """\
Each exercise has a folder beside this notebook. Open the `.py` file that is linked, write your
answer there, save it, and run the self-check cell. For a hint, run `hint("{first}", 1)`,
then 2 and 3. Hand in the whole folder: it is those files that are graded."""
# It imports nothing of ours: a student's cell may have loaded the handout's copy of the package.
_GRADE = """\
# Your points for {name} appear here when the assignment is graded.
if __import__("os").environ.get("NBGRADER_EXECUTION") == "validate":
    import selfcheck

    selfcheck.find_kit()
    from autograder.api import validate

    validate(selfcheck.ROOT, "{name}", in_cells={inline})
### BEGIN HIDDEN TESTS
import json, os, subprocess, sys
from builtins import float, max, min, print
from IPython import get_ipython

_run = subprocess.run(
    [sys.executable, "-P", "-m", "autograder", "cell", "{name}"],
    cwd=get_ipython().starting_dir, capture_output=True,
)
if _run.returncode:  # the grader failed, which must stop nbgrader and not be saved as 0
    os.write(sys.__stderr__.fileno(), _run.stderr)
    subprocess.run([sys.executable, "-c", ""])  # time for the message to get out
    os._exit(1)
_points, _feedback = json.loads(_run.stdout)
print(_feedback)
min(max(float(_points), 0.0), {possible!r})
### END HIDDEN TESTS"""


def grade_id(exercise: str) -> str:
    return f"grade-{exercise}"


def marked(cell: NotebookNode, identity: str, **flags: Any) -> NotebookNode:
    """Ids never change, or nbgrader would refuse a second release."""
    settings: dict[str, Any] = dict.fromkeys(("grade", "solution", "task"), False)
    settings |= {"schema_version": 3, "grade_id": identity, "locked": not flags.get("solution")}
    cell.metadata["nbgrader"] = settings | flags
    cell["id"] = identity[:64]
    return cell


def assignment_notebook(
    title: str, exercises: Sequence[Exercise], inline_kit: dict[str, bytes] | None
) -> NotebookNode:
    """With `inline_kit`, the answers go in cells and those files travel inside the notebook."""
    intro = (INTRO if inline_kit else _FILES_INTRO).format(first=exercises[0].name)
    setup = (
        unpacking_cell(inline_kit)
        if inline_kit
        else new_code_cell("from selfcheck import check, hint")
    )
    cells = [marked(new_markdown_cell(f"# {title}\n\n{intro}"), "intro"), marked(setup, "setup")]
    cells += [cell for exercise in exercises for cell in _cells(exercise, bool(inline_kit))]
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def marked_lab(course: Course, name: str) -> NotebookNode:
    notebook = lab_notebook(course, name)
    for cell in notebook.cells:
        if points := cell.metadata.pop("points", None):
            marked(cell, cell.id, grade=True, solution=True, points=points)
        elif cell.cell_type == "code":
            cell.metadata["tags"] = ["skip-execution"]  # autograde must not train the models again
    return notebook


def _cells(exercise: Exercise, inline: bool) -> Iterator[NotebookNode]:
    name = exercise.name
    where = "the cell below" if inline else f"[{name}.py]({name}/{name}.py)"
    yield marked(problem_cell(exercise, where), f"problem-{name}")
    if inline:
        # nbgrader turns each marked region back into the stub's two lines.
        placeholder = r"(?m)^( +)# YOUR CODE HERE\n( +raise NotImplementedError\(\))$"
        stub = re.sub(placeholder, rf"\1{BEGIN}\n\2\n\1{END}", exercise.checks.stub).rstrip()
        yield marked(new_code_cell(stub), f"answer-{name}", solution=True)
    yield marked(new_code_cell(f'check("{name}")'), f"check-{name}")
    source = _GRADE.format(name=name, inline=inline, possible=float(exercise.possible))
    yield marked(new_code_cell(source), grade_id(name), grade=True, points=exercise.possible)
