"""A lab's cells and its written questions."""

from typing import Any

from autograder.course.layout import LAB_PREFIX, Course
from autograder.course.questions import BLANK, Question, model_answers
from autograder.errors import KitError
from autograder.feedback.wording import plural
from autograder.files import read_text

# Below the title of a lab that works alone, as on Colab.
STANDALONE_INTRO = """\
Run the next cell first. This lab uses your answers to {needs}. Upload your finished notebooks
beside this one, or paste each answer into the cell after next and run it. Hand in this notebook."""


def read_lab(course: Course, name: str) -> tuple[list[Any], list[Question]]:
    """A Markdown cell with `question` and `points` in its metadata gets an answer cell below."""
    import jupytext
    from nbformat.v4 import new_markdown_cell

    path, rubric = course.lab_files(name)
    answers = model_answers(read_text(rubric))
    cells, questions = [], []
    for number, cell in enumerate(jupytext.reads(read_text(path), fmt="py:percent").cells):
        question, points = cell.metadata.get("question"), cell.metadata.get("points")
        cell.update(id=f"cell-{number}", metadata={})
        cells.append(cell)
        if not question:
            continue
        if question not in answers or not isinstance(points, int | float):
            raise KitError(f"{path}: {question} needs `points`, and '## {question}' in {rubric}.")
        cell.source = f"**Question ({plural(points, 'point')}).** {cell.source}"
        questions.append(
            Question(
                LAB_PREFIX + name, f"{name}-{question}", points, cell.source, answers[question]
            )
        )
        cells.append(new_markdown_cell(BLANK, metadata={"points": points}))
        cells[-1].id = questions[-1].name
    return cells, questions
