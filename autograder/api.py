"""The public module behind a course's shims: selfcheck.py, __main__.py and both conftest.py.

It ships in the handout. `root` is the folder `assignments/`.
"""

import os
import re
import subprocess
import sys
from itertools import zip_longest
from pathlib import Path
from typing import Any

from autograder.core.errors import KitError
from autograder.core.files import decode_text
from autograder.core.notebook import Notebook, current_cells
from autograder.core.public import PublicChecks
from autograder.feedback.text import FIGURE
from autograder.student import lab
from autograder.student.commands import main
from autograder.student.selfcheck import SelfCheck

__all__ = ["KitError", "check", "check_cells", "decode_text", "hint", "main", "open_lab", "run"]


def run(root: Path, exercise: str, function: str, *args: Any, **options: Any) -> Any:
    """Call one of your functions, freshly read from its file, as the checks call it."""
    return SelfCheck(root, exercise, echo=True).call(function, list(args), **options)


def check(root: Path, *exercises: str) -> None:
    """Print the self-check. It runs in its own process, so it cannot take a notebook down."""
    _command(root, "check", *exercises)


def hint(root: Path, exercise: str, step: int = 1) -> None:
    _command(root, "hint", exercise, str(step))


def check_cells(root: Path, exercise: str) -> None:
    """Like `check`, for an answer that is in the notebook cells that have been run."""
    if _save_cells(root, exercise):
        check(root, exercise)
    else:
        print(f"No cell that you have run defines the functions of {exercise}. Run your answer.")


def validate(root: Path, exercise: str, in_cells: bool) -> None:
    """For nbgrader's Validate, which passes unless a grade cell raises."""
    if in_cells and not _save_cells(root, exercise):
        raise NotPassing(f"No cell defines the functions of {exercise}.")
    done = _run_command(root, "check", exercise)
    if done.returncode:
        raise NotPassing(done.stdout + done.stderr)


class NotPassing(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


def _save_cells(root: Path, exercise: str) -> bool:
    functions = PublicChecks.read(root / exercise).signatures
    if found := Notebook(current_cells(lab.cell_history(), functions)).extract(functions):
        (root / exercise / f"{exercise}.py").write_text(found.source, encoding="utf-8")
    return bool(found)


def open_lab(root: Path, name: str, /, **settings: Any) -> Any:
    """Load the answers that a lab needs, or say which exercise to finish first."""
    return lab.open_lab(root, name, settings)


def add_public_checks(root: Path, pluginmanager: Any) -> None:
    from autograder.student.plugin import SelfCheckPlugin

    pluginmanager.register(SelfCheckPlugin(root))


def add_hidden_checks(pluginmanager: Any) -> None:
    pluginmanager.import_plugin("autograder.grading.plugin")


def _command(root: Path, *arguments: str) -> None:
    if "NBGRADER_EXECUTION" not in os.environ:  # there, the grade cells do the checking
        draws = {"S2S_FIGURES": "1"} if "ipykernel" in sys.modules else {}
        done = _run_command(root, *arguments, **draws)
        pieces = re.split(f"(?m)^{FIGURE}(.*)\n", done.stdout + done.stderr)
        for text, figure in zip_longest(pieces[::2], pieces[1::2]):
            print(text, end="", flush=True)
            if figure:
                sys.modules["IPython"].display.display({"image/svg+xml": figure}, raw=True)


def _run_command(
    root: Path, *arguments: str, **variables: str
) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, "-X", "utf8", ".", *arguments]
    environment = os.environ | {"S2S_NOTEBOOK": "1"} | variables
    return subprocess.run(
        command, cwd=root, env=environment, input="", capture_output=True, encoding="utf-8"
    )
