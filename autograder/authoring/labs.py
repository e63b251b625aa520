"""Labs: notebooks that are kept as text, with questions for a person to mark."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from autograder.core.errors import KitError
from autograder.core.files import read_text, write_whole
from autograder.course.layout import Course
from autograder.student.lab import ENVIRONMENT

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def lab_notebook(course: Course, name: str) -> Any:
    """A Markdown cell with `question` and `points` in its metadata gets an answer cell below."""
    import jupytext
    from nbformat.v4 import new_markdown_cell, new_notebook

    path, rubric = course.lab_files(name)
    answered, cells = re.findall(r"(?m)^## (\w+)", read_text(rubric)), []
    for number, cell in enumerate(jupytext.reads(read_text(path), fmt="py:percent").cells):
        question, points = cell.metadata.get("question"), cell.metadata.get("points")
        cell.update(id=f"cell-{number}", metadata={})
        cells.append(cell)
        if question:
            if question not in answered or not isinstance(points, int | float):
                raise KitError(
                    f"{path}: {question} needs `points`, and '## {question}' in {rubric}."
                )
            cell.source = f"**Question ({points:g} points).** {cell.source}"
            cells.append(new_markdown_cell("YOUR ANSWER HERE", metadata={"points": points}))
            cells[-1].id = f"{name}-{question}"
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def run_lab(course: Course, name: str, answers: Path, out: Path, settings: dict[str, Any]) -> Path:
    """Run it in a real kernel, echoing what it prints. Returns the executed notebook."""
    import nbformat
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError

    class Echoing(NotebookClient):
        def output(self, outs: Any, msg: Any, display_id: Any, cell_index: int) -> Any:
            if msg["msg_type"] == "stream":
                print(msg["content"]["text"], end="", flush=True)
            return super().output(outs, msg, display_id, cell_index)

    notebook, path = lab_notebook(course, name), out / f"{name}.ipynb"
    # The kernel starts in the lab's folder, but a path on the command line means one from here.
    settings = {
        key: str(Path(value).resolve())
        if isinstance(value, str) and Path(value).is_dir() and value
        else value
        for key, value in settings.items()
    }
    job = {"answers": str(answers.resolve()), "out": str(out.resolve()), "settings": settings}
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    environment = os.environ | {ENVIRONMENT: json.dumps(job), "PATH": search_path}
    client = Echoing(
        notebook, timeout=None, coalesce_streams=True, extra_arguments=["--log-level=ERROR"]
    )
    try:
        client.execute(cwd=str(course.assignments / "labs"), env=environment)
    except CellExecutionError as error:
        cause = error.evalue if error.ename == "LabBlocked" else f"{error.ename}: {error.evalue}"
        raise KitError(f"The lab {name} stopped. {cause}") from None
    finally:
        write_whole(path, nbformat.writes(notebook))
    return path
