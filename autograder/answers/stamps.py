"""Whether a notebook is as it was handed out: a digest of its cells is stamped in its metadata."""

import hashlib
import json
from contextlib import suppress
from typing import Any

from autograder.answers.ipynb import nbgrader_metadata, read_notebook
from autograder.errors import KitError

KEY = "seq2seq_kit"


def stamped(notebook: Any) -> bytes:
    """The file to hand out."""
    notebook["metadata"][KEY] = {"cells": _cells_digest(notebook)}
    return json.dumps(notebook, indent=1).encode()


def stamp_of(data: bytes) -> str:
    """The digest of the cells as they were handed out, or "" if the file has none."""
    with suppress(KitError):
        return _stamp(read_notebook(data))
    return ""


def is_edited(data: bytes) -> bool:
    """Whether someone has written in it, and not merely run it. A damaged file counts as edited."""
    try:
        notebook = read_notebook(data)
    except KitError:
        return True
    # nbgrader rewrites cells when it releases a notebook, so there only the answer cells count.
    answers = [cell for cell in notebook["cells"] if nbgrader_metadata(cell).get("solution")]
    if answers and not _stamp(notebook):
        return any(cell["source"].strip() != "YOUR ANSWER HERE" for cell in answers)
    return _stamp(notebook) != _cells_digest(notebook)


def is_untouched(data: bytes) -> bool:
    """Whether it has been neither edited nor run, so that replacing it loses nothing."""
    try:
        notebook = read_notebook(data)
    except KitError:
        return False
    has_run = any(cell.get("outputs") for cell in notebook["cells"])
    return _stamp(notebook) == _cells_digest(notebook) and not has_run


def _stamp(notebook: dict[str, Any]) -> str:
    with suppress(LookupError, TypeError):
        return str(notebook["metadata"][KEY]["cells"])
    return ""


def _cells_digest(notebook: dict[str, Any]) -> str:
    sources = [cell["source"].strip() for cell in notebook["cells"]]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]
