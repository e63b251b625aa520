"""Labs: notebooks that are kept as text, with questions for a person to mark."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from autograder.course.labs import read_lab
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.files import write_whole
from autograder.student.lab import ENVIRONMENT

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def lab_notebook(course: Course, name: str) -> Any:
    from nbformat.v4 import new_notebook

    return new_notebook(cells=read_lab(course, name)[0], metadata={"kernelspec": KERNEL})


def run_lab(course: Course, name: str, answers: Path, out: Path, settings: dict[str, Any]) -> Path:
    """Run it in a real kernel, echoing what it prints. Returns the executed notebook."""
    import nbformat
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError

    class Echoing(NotebookClient):
        def output(self, outs: Any, msg: Any, display_id: Any, cell_index: int) -> Any:
            if msg["msg_type"] == "stream":
                text = msg["content"]["text"]
                if not sys.stdout.isatty():  # a log gets only the last state of a line
                    text = re.sub(r"\r[^\r\n]*(?=\r|\Z)|\r", "", text)
                print(text, end="", flush=True)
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
