"""The public module behind a course's shims: selfcheck.py, __main__.py and both conftest.py.

It ships in the handout. `root` is the folder `assignments/`. Students call these functions through
selfcheck.py, which fills `root` in, so most examples leave it out.
"""

import os
import re
import subprocess
import sys
import textwrap
import traceback
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from autograder.answers.answer import Answer
from autograder.answers.cell_lines import in_terms_of_cells
from autograder.answers.notebook import Extract
from autograder.errors import KitError
from autograder.feedback.text import FIGURE
from autograder.files import decode_text
from autograder.student import lab
from autograder.student.cells import answer_in_cells
from autograder.student.commands import main
from autograder.student.keeping import keep_cells
from autograder.student.places import is_unpacked_notebook
from autograder.student.selfcheck import SelfCheck

__all__ = [
    "KitError",
    "add_hidden_checks",
    "add_public_checks",
    "check",
    "check_cells",
    "decode_text",
    "hint",
    "main",
    "open_lab",
    "run",
    "validate",
    "validate_if_asked",
]


def run(root: Path, exercise: str, function: str, *args: Any, **options: Any) -> Any:
    """Call one of your functions, freshly read from its file or cell, as the checks call it.

    Example:
        run("length_norm", "normalized_score", -2.0, 4, 1.0)
    """
    found = answer_in_cells(root, exercise) if is_unpacked_notebook(root) else None
    if not found:
        return SelfCheck(root, exercise, echo=True).call(function, list(args), **options)
    answer = Answer(f"{exercise}.py", found.source)
    selfcheck = SelfCheck(root, exercise, echo=True, answer=answer)
    try:
        return selfcheck.call(function, list(args), **options)
    except Exception as error:
        # IPython shows this in place of a traceback, which would name a file.
        frames = traceback.extract_tb(error.__traceback__)
        own = traceback.format_list([f for f in frames if f.filename == answer.filename])
        text = _naming_cells("".join(own + traceback.format_exception_only(error)), exercise, found)
        vars(error)["_render_traceback_"] = text.splitlines
        raise


def check(root: Path, *exercises: str) -> None:
    """Print the self-check of these exercises, or of all of them.

    It runs in its own process, so it cannot take a notebook down.

    Example:
        check("bleu", "length_norm")
    """
    _command(root, "check", *exercises)


def hint(root: Path, exercise: str, step: int = 1) -> None:
    """Print one of an exercise's hints. A later `step` gives more away.

    Example:
        hint("bleu", 2)
    """
    _command(root, "hint", exercise, str(step))


def check_cells(root: Path, exercise: str) -> None:
    """Like `check`, for an answer that is in the notebook cells that have been run.

    Example:
        check_cells("bleu")
    """
    if not (found := _save_cells(root, exercise)):
        print(f"No cell that you have run defines the functions of {exercise}. Run your answer.")
        return
    _command(root, "check", exercise, cells=found)
    for name in found.redefined:
        print(
            f"Note: more than one cell defines {name}, and this check used the one that you ran "
            "last. The grader uses the last one above this self-check."
        )


def validate_if_asked(root: Path, exercise: str) -> None:
    """Call `validate` if nbgrader's Validate button is running the notebook, and else do nothing.

    A grade cell calls this, under the name that selfcheck.py gives it.

    Example:
        validate("bleu")
    """
    if os.environ.get("NBGRADER_EXECUTION") == "validate":
        validate(root, exercise, in_cells=is_unpacked_notebook(root))


def validate(root: Path, exercise: str, in_cells: bool) -> None:
    """Raise `NotPassing` unless the self-check passes with no warning.

    nbgrader's Validate shows only a cell that raises. The grade cells of notebooks from release
    1.1.0 call this directly.

    Example:
        api.validate(selfcheck.ROOT, "bleu", in_cells=False)
    """
    found = _save_cells(root, exercise, in_page_order=True) if in_cells else None
    if in_cells and not found:
        raise NotPassing(f"No cell defines the functions of {exercise}.")
    passed, output = _run_command(root, ["check", exercise], found)
    if not passed:
        raise NotPassing(output)
    if re.search(rf"(?m)^Warning: {exercise}: ", output):
        # nbgrader cuts long lines short.
        lines = (textwrap.fill(line, 80, break_on_hyphens=False) for line in output.splitlines())
        advice = "It passes here, but may fail in grading. Fix each warning."
        raise NotPassing("\n".join([*lines, advice]))
    print(output, end="")


class NotPassing(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


def _save_cells(root: Path, exercise: str, in_page_order: bool = False) -> Extract | None:
    if found := answer_in_cells(root, exercise, in_page_order):
        (root / exercise / f"{exercise}.py").write_text(found.source, encoding="utf-8")
        for line in keep_cells(root, exercise, found.source):
            print(line)
    return found


def open_lab(root: Path, name: str, /, **settings: Any) -> Any:
    """Load the answers that a lab needs, or say which exercise to finish first.

    The result has those functions in `yours`, and the keyword arguments in `settings`.

    Example:
        lab = open_lab("padding", quick=True)
        lab.yours.greedy_decode(step, state, max_len=10)
    """
    return lab.open_lab(root, name, settings)


def add_public_checks(root: Path, pluginmanager: Any) -> None:
    """Make `pytest assignments` run the self-check. It is for assignments/conftest.py.

    Example:
        def pytest_configure(config):
            api.add_public_checks(ROOT, config.pluginmanager)
    """
    from autograder.student.plugin import SelfCheckPlugin

    pluginmanager.register(SelfCheckPlugin(root))


def add_hidden_checks(pluginmanager: Any) -> None:
    """Make `pytest solutions` run the hidden checks. It is for solutions/conftest.py.

    Example:
        def pytest_addoption(pluginmanager):
            api.add_hidden_checks(pluginmanager)
    """
    pluginmanager.import_plugin("autograder.grading.plugin")


def _command(root: Path, *arguments: str, cells: Extract | None = None) -> None:
    if "NBGRADER_EXECUTION" not in os.environ:  # there, the grade cells do the checking
        draws = {"S2S_FIGURES": "1"} if "ipykernel" in sys.modules else {}
        _, output = _run_command(root, arguments, cells, **draws)
        pieces = re.split(f"(?m)^{FIGURE}(.*)\n", output)
        for text, figure in zip_longest(pieces[::2], pieces[1::2]):
            print(text, end="", flush=True)
            if figure:
                sys.modules["IPython"].display.display({"image/svg+xml": figure}, raw=True)


def _run_command(
    root: Path, arguments: Sequence[str], cells: Extract | None, **variables: str
) -> tuple[bool, str]:
    """Whether it succeeded, and what it said."""
    command = [sys.executable, "-X", "utf8", ".", *arguments]
    environment = os.environ | {"S2S_NOTEBOOK": "1"} | variables
    done = subprocess.run(
        command, cwd=root, env=environment, input="", capture_output=True, encoding="utf-8"
    )
    output = done.stdout + done.stderr
    if cells or (is_unpacked_notebook(root) and arguments[1:]):
        output = _naming_cells(output, arguments[1], cells)
    return done.returncode == 0, output


def _naming_cells(text: str, exercise: str, cells: Extract | None) -> str:
    """Jupyter shows a cell's number in brackets beside it. The problem page is a cell too."""
    given = r"the module \1.\2 (to read it, run `import \1.\2`, then `\1.\2??`)"
    text = re.sub(r"(?<=\bin )`?(\w+)/(\w+)\.py\b`?", given, text)
    text = re.sub(r"`?\bREADME\.md\b`?", "the problem above", text)
    return in_terms_of_cells(text, f"{exercise}.py", cells.origins if cells else {}, "cell [{}]")
