"""The notebook that a marker sees in formgrader: the one handed in, made safe."""

import copy
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from autograder.core.errors import KitError
from autograder.core.files import decode_text
from autograder.grading.fingerprint import digest
from autograder.reports.safe import markdown_html, plain_outputs
from autograder.submissions.archives import MAX_NOTEBOOK_MB
from autograder.submissions.submission import Upload

Cell = dict[str, Any]


def settings_of(cell: Cell) -> dict[str, Any]:
    return cell["metadata"].get("nbgrader", {})


class Page:
    """nbgrader's metadata comes from the master alone, so damage to the student's harms nothing.

    `answers` has a digest of what was written for each question, or "" if nothing was.
    """

    def __init__(self, master: Any, released: Mapping[str, str], upload: Upload, name: str) -> None:
        self.notebook = copy.deepcopy(master)
        self.answers: dict[str, str] = {}
        self._released, waiting = released, list(self.notebook["cells"])
        theirs = max(
            _notebooks(upload, name), key=lambda cells: _shared(cells, waiting), default=[]
        )
        cells: list[Cell] = []
        added: dict[str, list[Cell]] = {}
        question = ""
        for own in theirs:
            if match := next((c for c in waiting if _is_copy(own, c)), None):
                waiting = [cell for cell in waiting if cell is not match]
                cells.append(self._filled(match, own))
                is_question = settings_of(match).get("solution")
                question = settings_of(match)["grade_id"] if is_question else question
            elif own["source"].strip():
                cells.append(_safe(own, {"id": f"added-{len(cells)}", "metadata": {}}))
                added.setdefault(question, []).append(own)
        self.notebook["cells"] = cells + [self._filled(cell, None) for cell in waiting]
        # An answer may be in any added cell, so with one of those nothing counts as blank.
        for key, text in self.answers.items():
            extra = [(cell["source"], cell.get("attachments")) for cell in added.get(key, ())]
            self.answers[key] = digest(text, extra) if text or added else ""

    def cell(self, grade_id: str) -> Cell:
        return next(c for c in self.notebook["cells"] if settings_of(c).get("grade_id") == grade_id)

    def explain(self, paragraphs: list[str]) -> None:
        if paragraphs:
            text = {"source": "\n\n".join(paragraphs), "cell_type": "markdown"}
            self.notebook["cells"].insert(0, _safe(text, {"id": "about-the-total", "metadata": {}}))

    def _filled(self, cell: Cell, own: Cell | None) -> Cell:
        settings = settings_of(cell)
        name = settings.get("grade_id", "")
        if settings.get("solution"):
            # The master may hold a model answer, which must not reach the feedback.
            blank = self._released.get(name, "")
            own = own or {"source": blank, "cell_type": cell["cell_type"]}
            written = own["source"].strip() not in (blank.strip(), "")
            self.answers[name] = digest(own["source"], own.get("attachments")) if written else ""
            return _safe(own, cell, cell["cell_type"])
        unchanged = own and own["source"] == "".join(cell["source"]) and cell["cell_type"] != "code"
        return cell if not own or unchanged or settings.get("grade") else _safe(own, cell)


def _safe(own: Cell, frame: Cell, kind: str = "") -> Cell:
    cell = {
        "id": frame["id"],
        "metadata": frame["metadata"],
        "cell_type": kind or own.get("cell_type"),
    }
    if cell["cell_type"] == "code":
        return cell | {
            "source": own["source"],
            "outputs": list(plain_outputs(own)),
            "execution_count": None,
        }
    # On one line, it is one block of HTML, which nbconvert passes through as it is.
    html = markdown_html(own["source"], own.get("attachments")).replace("\n", "&#10;")
    return cell | {"cell_type": "markdown", "source": f"<div>{html}</div>"}


def _is_copy(own: Cell, master: Cell) -> bool:
    name = settings_of(master).get("grade_id")
    if name and name == own["grade_id"]:
        return True
    return own.get("id") == master["id"] or (
        not name and own["source"] == "".join(master["source"])
    )


def _shared(cells: list[Cell], masters: list[Cell]) -> int:
    return sum(any(_is_copy(own, master) for own in cells) for master in masters)


def _notebooks(upload: Upload, name: str) -> Iterator[list[Cell]]:
    """The cells of each readable one, starting with the one of the right name."""
    files = [file for file in upload.files if file.path.suffix == ".ipynb"]
    for file in sorted(files, key=lambda file: str(file.path) != name):
        with suppress(KitError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            cells = json.loads(decode_text(file.read(MAX_NOTEBOOK_MB), name))["cells"]
            yield [
                cell | {"source": "".join(cell.get("source") or ""), "grade_id": _grade_id(cell)}
                for cell in cells
            ]


def _grade_id(cell: Cell) -> Any:
    with suppress(LookupError, TypeError):
        return cell["metadata"]["nbgrader"]["grade_id"]
    return None
