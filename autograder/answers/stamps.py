"""Telling a notebook as it was handed out from one with work in it."""

import hashlib
import json
from contextlib import suppress
from typing import Any

KEY = "seq2seq_kit"


def cells_digest(notebook: Any) -> str:
    sources = ["".join(cell["source"]).strip() for cell in notebook["cells"]]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]


def stamped(notebook: Any) -> bytes:
    notebook["metadata"][KEY] = {"cells": cells_digest(notebook)}
    return json.dumps(notebook, indent=1).encode()


def stamp_of(data: bytes) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(data)["metadata"][KEY]["cells"])
    return ""


def is_edited(data: bytes) -> bool:
    """Whether someone has written in it, and not merely run it."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        notebook = json.loads(data)
        # nbgrader rewrites cells when it releases a notebook, so there the answers' cells tell.
        answers = [
            "".join(cell["source"]).strip()
            for cell in notebook["cells"]
            if cell["metadata"].get("nbgrader", {}).get("solution")
        ]
        if answers and not stamp_of(data):
            return any(text != "YOUR ANSWER HERE" for text in answers)
        return stamp_of(data) != cells_digest(notebook)
    return True


def is_untouched(data: bytes) -> bool:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        notebook = json.loads(data)
        has_run = any(cell.get("outputs") for cell in notebook["cells"])
        return stamp_of(data) == cells_digest(notebook) and not has_run
    return False
