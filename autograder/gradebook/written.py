"""Finding the written answers in the lab notebooks that were handed in."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cache
from typing import Any

from autograder.core.errors import KitError
from autograder.core.files import decode_text
from autograder.course.labs import BLANK, Question, read_lab
from autograder.course.layout import LAB_PREFIX, Course
from autograder.grading.fingerprint import digest
from autograder.submissions.archives import MAX_NOTEBOOK_MB, NOTEBOOK, unpack
from autograder.submissions.submission import Submission

Cell = dict[str, Any]
_HEADING = re.compile(r"\*\*Question \([\d.]+ points?\)\.\*\*")


@dataclass
class HandedIn:
    """One student's notebook for one lab. A question that was left blank has no answer."""

    file: str
    answers: dict[str, list[Cell]]
    # The lab's own code cells, whose plots and figures the answers are about.
    results: list[Cell]
    flags: list[str] = field(default_factory=list)

    def digest(self, question: str) -> str:
        return digest([(c["source"].split(), c.get("attachments")) for c in self.answers[question]])


class LabReader:
    def __init__(self, course: Course, labs: Sequence[str]) -> None:
        self._labs = labs
        # Reading a lab is slow, and most classes hand in none.
        self._read = cache(lambda lab: read_lab(course, lab))

    def questions(self, lab: str) -> list[Question]:
        return self._read(lab)[1]

    def find(self, student: Submission) -> dict[str, HandedIn]:
        """By lab. Of several notebooks, the one with most answers counts, and then the latest."""
        found: dict[str, list[tuple[int, HandedIn]]] = {}
        for order, file, cells in _notebooks(student) if self._labs else ():
            for lab in self._labs:
                if own := self._match(lab, file, cells):
                    found.setdefault(lab, []).append((order, own))
        chosen = {}
        for lab, copies in found.items():
            order, best = max(copies, key=lambda pair: (len(pair[1].answers), pair[0]))
            if rivals := [
                c.file for at, c in copies if at >= order and c.answers and _differ(c, best)
            ]:
                best.flags.append(f"{LAB_PREFIX}{lab}: {best.file} counted, and not {rivals[0]}.")
            chosen[lab] = best
        return chosen

    def _match(self, lab: str, file: str, cells: list[Cell]) -> HandedIn | None:
        """By the questions' words, since Colab and copying lose the ids of cells."""
        masters, questions = self._read(lab)
        known = {" ".join(cell.source.split()) for cell in masters} - {BLANK}
        own, current, seen = HandedIn(file, {}, []), "", set()
        for cell in cells:
            text = cell["source"]
            question = next((q for q in questions if _asks(text, q)), None)
            if question:  # an answer may have been typed below the question, in its cell
                current, text = (
                    question.name,
                    "\n\n".join(text.strip().split("\n\n")[question.text.count("\n\n") + 1 :]),
                )
                text = cell["source"].partition(question.text)[2] or text
            elif by_id := next((q for q in questions if q.name == cell.get("id")), None):
                current = by_id.name
            elif " ".join(text.split()) in known or (
                not current and cell.get("cell_type") == "code"
            ):
                own.results += [cell] * (cell.get("cell_type") == "code")
                current = ""
            seen.add(current)
            if current and (text := text.replace(BLANK, "").strip()):
                own.answers.setdefault(current, []).append(cell | {"source": text})
        if not seen - {""}:
            return None
        if own.answers and (lost := [q.name for q in questions if q.name not in seen]):
            own.flags.append(f"{file} lacks the question {lost[0]}, so look for its answer there.")
        return own


def _asks(text: str, question: Question) -> bool:
    if not _HEADING.match(text.lstrip()):
        return False
    asked = question.text.split()
    return SequenceMatcher(None, asked, text.split()[: len(asked)], autojunk=False).ratio() > 0.7


def _differ(one: HandedIn, other: HandedIn) -> bool:
    return any(
        name not in other.answers or one.digest(name) != other.digest(name) for name in one.answers
    )


def _notebooks(student: Submission) -> Iterator[tuple[int, str, list[Cell]]]:
    """One that cannot be read is reported where the exercises' answers are looked for."""
    for upload in student.uploads.values():
        with suppress(OSError):
            unpacked = unpack(upload.files)
            for file in (file for file in unpacked.files if NOTEBOOK.fullmatch(file.path.name)):
                with suppress(
                    KitError, ValueError, LookupError, TypeError, AttributeError, RecursionError
                ):
                    text = decode_text(file.read(MAX_NOTEBOOK_MB), str(file.path))
                    cells = [
                        c | {"source": "".join(c.get("source") or "")}
                        for c in json.loads(text)["cells"]
                    ]
                    if "**Question (" in text or "open_lab(" in text:
                        yield file.order, str(file.path), cells
