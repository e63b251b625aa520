"""The way in to the self-check, for pytest, notebooks and pasted snippets."""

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
    command = [sys.executable, "-X", "utf8", ".", "check", *exercises]
    done = subprocess.run(
        command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )
    print(done.stdout + done.stderr, end="")
