"""`python -m autograder.cli.regrade DIR` repeats that folder's last run. `s2s review` calls it."""

import io
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

from autograder.cli.grading import grade
from autograder.errors import KitError
from autograder.files import print_any_text
from autograder.review.index import Index

_PATHS = ("source", "roster", "extensions", "overrides", "sheet")


def regrade(out: Path) -> None:
    """Files that were in the folder are still found if it has been moved or copied."""
    command = Index(out).about["command"]
    for name in _PATHS:
        if path := command[name] and Path(command[name]):
            is_inside = path.is_relative_to(command["out"])
            command[name] = out / path.relative_to(command["out"]) if is_inside else path
    with redirect_stdout(io.StringIO()):
        grade(Namespace(**command | {"out": out}))


if __name__ == "__main__":
    print_any_text()
    try:
        regrade(Path(sys.argv[1]))
    except (KitError, OSError) as error:
        sys.exit(f"s2s: {error}")
