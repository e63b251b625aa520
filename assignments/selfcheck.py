"""The way in to the self-check, for pytest, notebooks and pasted snippets."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent


def find_kit() -> None:
    """A handout carries the checking code in `_kit`; a full course has it installed."""
    kit = str(ROOT / "_kit")
    if Path(kit).is_dir() and kit not in sys.path:
        sys.path.insert(0, kit)


def run(exercise: str, function: str, *args: Any, watch: str = "") -> Any:
    """Call one of your functions, freshly read from its file, as the checks call it."""
    find_kit()
    from autograder.student.selfcheck import SelfCheck

    return SelfCheck(ROOT, exercise, echo=True).call(function, list(args), watch)


def check(*exercises: str) -> None:
    """Print the self-check. It runs in its own process, so it cannot take a notebook down."""
    _command("check", *exercises)


def hint(exercise: str, step: int = 1) -> None:
    _command("hint", exercise, str(step))


def check_cells(exercise: str) -> None:
    """Like `check`, for an answer that is in the notebook cells that have been run."""
    find_kit()
    from autograder.core.notebook import Notebook
    from autograder.core.public import PublicChecks

    checks = PublicChecks.read(ROOT / exercise)
    history = sys.modules["IPython"].get_ipython().history_manager.input_hist_raw[1:]
    found = Notebook(history).extract(checks.signatures)
    if found is None:
        print(f"Run the cell with your answer to {exercise} first.")
        return
    (ROOT / exercise / f"{exercise}.py").write_text(found.source, encoding="utf-8")
    check(exercise)


def open_lab(name: str, **settings: Any) -> Any:
    """Load the answers that a lab needs, or say which exercise to finish first."""
    find_kit()
    from autograder.student import lab

    return lab.open_lab(ROOT, name, settings)


def _command(*arguments: str) -> None:
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        return
    done = subprocess.run(
        [sys.executable, "-X", "utf8", ".", *arguments],
        cwd=ROOT,
        env=os.environ | {"S2S_NOTEBOOK": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    print(done.stdout + done.stderr, end="")
