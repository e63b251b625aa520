"""What grading is measured against: stock nbgrader, and no protection at all."""

import json
import sys
import time
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from autograder.answers.answer import Answer
from autograder.answers.loading import LoadedAnswer
from autograder.authoring.labs import KERNEL
from autograder.calls.probe import single_threaded_torch
from autograder.checks.plan import Planner
from autograder.course.layout import Course
from autograder.files import write_whole
from autograder.platforms.nbgrader.notebooks import marked
from bench.measure import measure

SAMPLES = (2, 10)
_PLAIN_CHECK = """\
import json, pathlib, types
from autograder.answers.answer import Answer
from autograder.cases.case import Case, Observation
from autograder.answers.loading import LoadedAnswer
from autograder.calls.probe import Probe, single_threaded_torch

stored = json.loads(pathlib.Path("{name}.json").read_text())
answer = LoadedAnswer(Answer("answer.py", ""))
vars(answer.module).update(globals())
probe = Probe(stored["signatures"], pathlib.Path("{name}_probe.py"))
with single_threaded_torch():
    cases = [(Case.from_data(case), Observation(**want)) for case, want in stored["cases"]]
    right = [probe.run(answer, case).matches(want) for case, want in cases]
assert all(right)"""


def floor_seconds(course: Course, folder: Path) -> float:
    """Every hidden case on every answer in this process: no worker, diagnosis, example or page."""
    started = time.process_time()
    for exercise in course.select(["core"]):
        planner = Planner(course, exercise)
        plan = planner.plan(f"hidden/{course.settings.seed}", public=False)
        for path in folder.glob(f"*/{exercise.reference.name}"):
            answer = LoadedAnswer(Answer(path.name, path.read_text()))
            planner.probe.load(answer)
            with single_threaded_torch():
                for case, expected in zip(plan.cases, plan.expected, strict=True):
                    planner.probe.run(answer, case).matches(expected)
    return time.process_time() - started


def stock_seconds(course: Course, scratch: Path) -> float:
    """What one more submission costs `nbgrader autograde`. Its start-up is left out."""
    root, exercises = scratch / "nbgrader", course.select(["core"])
    source, cells = root / "source" / "plain", []
    write_whole(root / "nbgrader_config.py", "get_config().CourseDirectory.course_id = 'bench'\n")
    for path in course.given_files():
        write_whole(source / path.relative_to(course.assignments), path.read_bytes())
    for exercise in exercises:
        name, planner = exercise.name, Planner(course, exercise)
        plan = planner.plan(f"hidden/{course.settings.seed}", public=False)
        cases = [(c.as_data(), e.as_data()) for c, e in zip(plan.cases, plan.expected, strict=True)]
        stored = {"signatures": planner.signatures, "cases": cases}
        write_whole(source / f"{name}.json", json.dumps(stored))
        if exercise.probe.exists():
            write_whole(source / f"{name}_probe.py", exercise.probe.read_bytes())
        cells.append(marked(new_code_cell("pass"), name, solution=True))
        check = new_code_cell(_PLAIN_CHECK.format(name=name))
        cells.append(marked(check, f"check-{name}", grade=True, points=10))
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    write_whole(source / "plain.ipynb", nbformat.writes(notebook))
    nbgrader = (sys.executable, "-m", "nbgrader")
    measure(*nbgrader, "generate_assignment", "plain", cwd=root)

    walls = []
    for count in SAMPLES:
        for student in sorted((scratch / "class").iterdir())[:count]:
            for cell, exercise in zip(notebook.cells[::2], exercises, strict=True):
                cell.source = (student / exercise.reference.name).read_text()
            path = root / "submitted" / student.name / "plain" / "plain.ipynb"
            write_whole(path, nbformat.writes(notebook))
        walls.append(measure(*nbgrader, "autograde", "plain", "--force", cwd=root).wall)
    return (walls[1] - walls[0]) / (SAMPLES[1] - SAMPLES[0])
