"""The way in to the self-check, for notebooks and pasted snippets. Written by the kit."""

import sys
from functools import partial
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(f"These exercises need Python 3.11 or later, and this is {sys.version.split()[0]}.")

ROOT = Path(__file__).resolve().parent


def find_kit() -> None:
    """A handout carries the checking code in `_kit`; a full course has it installed."""
    if (ROOT / "_kit").is_dir() and str(ROOT / "_kit") not in sys.path:
        sys.path.insert(0, str(ROOT / "_kit"))


find_kit()
from autograder import api as api  # noqa: E402

run, check, hint = partial(api.run, ROOT), partial(api.check, ROOT), partial(api.hint, ROOT)
check_cells, open_lab = partial(api.check_cells, ROOT), partial(api.open_lab, ROOT)
validate = partial(api.validate_if_asked, ROOT)
