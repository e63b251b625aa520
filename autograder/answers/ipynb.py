"""The one reader of notebook JSON. It ships in the handout, so it does without nbformat."""

import json
from typing import Any

from autograder.errors import KitError

Cell = dict[str, Any]


def read_notebook(content: str | bytes, name: str = "The file") -> dict[str, Any]:
    """A notebook in which each `source` is one string and each `metadata` is a dict.

    Nothing else is validated: students' notebooks pass through tools that bend the format.
    """
    try:
        notebook = json.loads(content)
        # Format 3 keeps its cells in a worksheet.
        sheet = notebook if "cells" in notebook else notebook["worksheets"][0]
        cells = [
            cell | {"source": _source(cell), "metadata": _dict_at(cell, "metadata")}
            for cell in sheet["cells"]
        ]
        return notebook | {"cells": cells, "metadata": _dict_at(notebook, "metadata")}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise KitError(f"{name} is not a notebook that can be read. Save it again.") from None


def nbgrader_metadata(cell: Cell) -> dict[str, Any]:
    """Such as the cell's `grade_id`, and whether it is a `solution`. It may be empty."""
    return _dict_at(cell["metadata"], "nbgrader")


def _source(cell: Cell) -> str:
    try:
        return "".join(cell.get("source", cell.get("input")) or "")  # `input` is format 3's
    except TypeError:
        if cell.get("cell_type") == "code":
            raise
        return ""  # a damaged text cell must not cost a student the answers beside it


def _dict_at(data: dict[str, Any], key: str) -> dict[str, Any]:
    return data[key] if isinstance(data.get(key), dict) else {}
