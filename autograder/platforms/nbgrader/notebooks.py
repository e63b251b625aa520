"""An assignment's notebook, as nbgrader wants it in `source/`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from autograder.authoring.labs import KERNEL, lab_notebook
from autograder.authoring.notebooks import INTRO, hint_sentence, problem_cell, unpacking_cell
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.course.markers import BEGIN, END
from autograder.course.questions import page_questions

_FILES_INTRO = """\
Each exercise has a folder beside this notebook. Open the `.py` file that is linked, write your
answer there, save it, and run the self-check cell.{hint}
Hand in the whole folder: it is those files that are graded."""
# Students see the first line. The rest runs only where nbgrader was started without our config.
_GRADE = """\
validate("{name}")  # for the Validate button; your points for {name} go here
### BEGIN HIDDEN TESTS
import os, sys, time
if os.environ.get("NBGRADER_EXECUTION") == "autograde":
    # Ending the kernel makes nbgrader keep no mark and none of this notebook's output.
    os.write(sys.__stderr__.fileno(), b"Run nbgrader in the folder that `s2s release` wrote.\\n")
    time.sleep(1)
    os._exit(1)
### END HIDDEN TESTS"""


def grade_id(exercise: str) -> str:
    return f"grade-{exercise}"


def marked(cell: NotebookNode, identity: str, **options: Any) -> NotebookNode:
    """Ids never change, or nbgrader would refuse a second release."""
    settings: dict[str, Any] = dict.fromkeys(("grade", "solution", "task"), False)
    settings |= {"schema_version": 3, "grade_id": identity, "locked": not options.get("solution")}
    cell.metadata["nbgrader"] = settings | options
    cell["id"] = identity[:64]
    return cell


def assignment_notebook(
    title: str, exercises: Sequence[Exercise], inline_kit: dict[str, bytes] | None
) -> NotebookNode:
    """With `inline_kit`, the answers go in cells and those files travel inside the notebook."""
    intro = (INTRO if inline_kit else _FILES_INTRO).format(hint=hint_sentence(exercises))
    setup = (
        unpacking_cell(inline_kit)
        if inline_kit
        else new_code_cell("from selfcheck import check, hint, validate")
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
    source = _GRADE.format(name=name)
    yield marked(new_code_cell(source), grade_id(name), grade=True, points=exercise.possible)
    for question in page_questions(exercise):
        text = f"{question.text}\n\nAnswer in the string `{question.variable}`, below your code."
        yield marked(new_markdown_cell(text), question.name, task=True, points=question.points)
