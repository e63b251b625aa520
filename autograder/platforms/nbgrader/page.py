"""The notebook that a marker sees in formgrader: the one handed in, made safe."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from html import escape
from typing import Any

from autograder.answers.archives import MAX_NOTEBOOK_MB
from autograder.answers.ipynb import Cell, nbgrader_metadata, read_notebook
from autograder.classroom.documents import Document
from autograder.classroom.submission import Upload
from autograder.classroom.written import HandedIn, WrittenAnswer
from autograder.errors import KitError
from autograder.files import decode_text
from autograder.grading.digests import digest
from autograder.reports.safe import answer_html, plain_outputs


class Page:
    """nbgrader's metadata comes from the master alone, so damage to the student's harms nothing.

    `answers` has a digest of what was written for each question, or "" if nothing was.
    """

    def __init__(
        self,
        master: Any,
        released: Mapping[str, str],
        upload: Upload,
        name: str,
        lab: HandedIn | None = None,
    ) -> None:
        self.notebook = copy.deepcopy(master)
        self.answers: dict[str, str] = {}
        self._released, waiting = released, list(self.notebook["cells"])
        notebooks = dict(_notebooks(upload, name))
        theirs = notebooks.get(lab.file if lab else "") or max(
            notebooks.values(), key=lambda cells: _shared(cells, waiting), default=[]
        )
        cells: list[Cell] = []
        added: dict[str, list[Cell]] = {}
        question = ""
        for own in theirs:
            if match := next((c for c in waiting if _is_copy(own, c)), None):
                waiting = [cell for cell in waiting if cell is not match]
                cells.append(self._filled(match, own))
                is_question = nbgrader_metadata(match).get("solution")
                question = nbgrader_metadata(match)["grade_id"] if is_question else question
            elif own["source"].strip():
                cells.append(_safe(own, {"id": f"added-{len(cells)}", "metadata": {}}))
                added.setdefault(question, []).append(own)
        self.notebook["cells"] = cells + [self._filled(cell, None) for cell in waiting]
        # An answer may be in any added cell, so with one of those nothing counts as blank.
        for key, text in self.answers.items():
            extra = [(cell["source"], cell.get("attachments")) for cell in added.get(key, ())]
            if lab and key in lab.answers and not (text or extra):
                text = self._show_found(key, lab.answers[key])
            self.answers[key] = digest(text, extra) if text or added else ""
        if lab and lab.documents:
            links = "".join(map(_link, lab.documents))
            self.notebook["cells"].insert(0, _html_cell("documents", links))

    def _show_found(self, question: str, answer: WrittenAnswer) -> str:
        """Fill an empty answer cell with what was found elsewhere, and return its digest."""
        texts = [answer.notice, *(cell["source"] for cell in answer.cells)]
        attachments = next((c["attachments"] for c in answer.cells if c.get("attachments")), None)
        own, cell = {"source": "\n\n".join(texts), "attachments": attachments}, self.cell(question)
        cell.update(_safe(own, cell, "markdown"))
        return answer.digest

    def cell(self, grade_id: str) -> Cell:
        return next(
            c for c in self.notebook["cells"] if nbgrader_metadata(c).get("grade_id") == grade_id
        )

    def show_rubric(self, question: str) -> str:
        """Returns the name of the file to write it to. In the notebook, it could reach feedback."""
        name, cells = f"rubric-{question}.txt", self.notebook["cells"]
        frame = f'<iframe src="{name}" style="width: 100%; height: 9em; border: 1px solid #ccc">'
        html = f"<p><b>Model answer and rubric</b></p>{frame}</iframe>"
        cells.insert(cells.index(self.cell(question)) + 1, _html_cell(f"rubric-{len(cells)}", html))
        return name

    def explain(self, paragraphs: list[str]) -> None:
        if paragraphs:
            text = {"source": "\n\n".join(paragraphs), "cell_type": "markdown"}
            self.notebook["cells"].insert(0, _safe(text, {"id": "about-the-total", "metadata": {}}))

    def _filled(self, cell: Cell, own: Cell | None) -> Cell:
        settings = nbgrader_metadata(cell)
        name = settings.get("grade_id", "")
        if settings.get("solution"):
            # The master may hold a model answer, which must not reach the feedback.
            blank = self._released.get(name, "")
            own = own or {"source": blank, "cell_type": cell["cell_type"]}
            written = own["source"].strip() not in (blank.strip(), "")
            self.answers[name] = digest(own["source"], own.get("attachments")) if written else ""
            return _safe(own, cell, cell["cell_type"])
        unchanged = own and own["source"] == cell["source"] and cell["cell_type"] != "code"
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
    html = answer_html(own["source"], own.get("attachments"))
    return _html_cell(frame["id"], html) | {"metadata": frame["metadata"]}


def _html_cell(identity: str, html: str) -> Cell:
    # On one line, it is one block of HTML, which nbconvert passes through as it is.
    source = "<div>" + html.replace("\n", "&#10;") + "</div>"
    return {"id": identity, "metadata": {}, "cell_type": "markdown", "source": source}


def _link(document: Document) -> str:
    """Formgrader serves the files that lie beside the notebook."""
    if document.problem:
        return f"<p>{escape(document.problem)}</p>"
    return (
        f'<p>Handed in: <a href="{document.copy}" target="_blank">{escape(document.name)}</a></p>'
    )


def _is_copy(own: Cell, master: Cell) -> bool:
    name = nbgrader_metadata(master).get("grade_id")
    if name and name == nbgrader_metadata(own).get("grade_id"):
        return True
    return own.get("id") == master["id"] or (not name and own["source"] == master["source"])


def _shared(cells: list[Cell], masters: list[Cell]) -> int:
    return sum(any(_is_copy(own, master) for own in cells) for master in masters)


def _notebooks(upload: Upload, name: str) -> Iterator[tuple[str, list[Cell]]]:
    """The path and cells of each readable one, starting with the one of the right name."""
    files = [file for file in upload.files if file.path.suffix == ".ipynb"]
    for file in sorted(files, key=lambda file: str(file.path) != name):
        with suppress(KitError):
            text = decode_text(file.read(MAX_NOTEBOOK_MB), name)
            yield str(file.path), read_notebook(text)["cells"]
