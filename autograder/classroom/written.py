"""Finding the written answers in the lab notebooks and documents that were handed in."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from difflib import SequenceMatcher
from functools import cache

from autograder.answers.archives import MAX_NOTEBOOK_MB, NOTEBOOK, File, unpack
from autograder.answers.ipynb import Cell, read_notebook
from autograder.classroom.documents import Document, Documents
from autograder.classroom.submission import Upload
from autograder.course.labs import STANDALONE_INTRO, read_lab
from autograder.course.layout import LAB_PREFIX, Course
from autograder.course.questions import BLANK, Question
from autograder.errors import KitError
from autograder.files import decode_text
from autograder.grading.digests import digest
from autograder.student.places import UNPACKED_PREFIX

_HEADING = re.compile(r"\*\*Question \([\d.]+ points?\)\.\*\*")


@dataclass(frozen=True)
class WrittenAnswer:
    """With a `notice`, it was not under its question, and the marker has to look for it."""

    cells: list[Cell]
    digest: str
    time: datetime | None
    notice: str = ""


@dataclass
class HandedIn:
    """One student's work on one lab. A question that was left blank has no answer."""

    file: str = ""
    order: int = 0
    answers: dict[str, WrittenAnswer] = field(default_factory=dict)
    # The lab's own code cells, whose plots and figures the answers are about.
    results: list[Cell] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    @property
    def time(self) -> datetime | None:
        return max((answer.time for answer in self.answers.values() if answer.time), default=None)

    @property
    def placed(self) -> dict[str, WrittenAnswer]:
        return {name: answer for name, answer in self.answers.items() if not answer.notice}


class LabReader:
    def __init__(self, course: Course) -> None:
        # Reading a lab is slow, and most classes hand in none.
        self._read = cache(lambda lab: read_lab(course, lab))
        self._needs, self.documents = course.select_labs(), Documents(course)

    def questions(self, lab: str) -> list[Question]:
        return self._read(lab)[1]

    def find(self, upload: Upload, labs: Sequence[str]) -> dict[str, HandedIn]:
        """By lab. For each question, the latest notebook that answers it counts."""
        copies: dict[str, list[HandedIn]] = {lab: [] for lab in labs}
        documents: list[Document] = []
        with suppress(OSError):  # reported where the exercises' answers are looked for
            documents = self.documents.find(upload)
            for file, cells in _notebooks(upload):
                for lab in labs:
                    copies[lab] += filter(None, [self._match(lab, file, cells)])
        return {
            lab: with_documents(_merged(lab, own), self.questions(lab), documents)
            for lab, own in copies.items()
            if own or documents
        }

    def _match(self, lab: str, file: File, cells: list[Cell]) -> HandedIn | None:
        """By the questions' words, since Colab and copying lose the ids of cells."""
        masters, questions = self._read(lab)
        intro = STANDALONE_INTRO.format(needs=", ".join(self._needs[lab]))
        known = {" ".join(text.split()) for text in (intro, *(c.source for c in masters))} - {BLANK}
        own = HandedIn(str(file.path), file.order)
        under: dict[str, list[Cell]] = {}
        current, elsewhere = "", list[Cell]()
        for cell in cells:
            text, is_code = cell["source"], cell.get("cell_type") == "code"
            if question := next((q for q in questions if _asks(text, q)), None):
                current, text = question.name, _typed_below(text, question)
            elif by_id := next((q for q in questions if q.name == cell.get("id")), None):
                current = by_id.name
            elif " ".join(text.split()) in known or UNPACKED_PREFIX in text:
                current, text = "", ""
            if is_code and not current:
                own.results.append(cell)
            place = under.setdefault(current, []) if current else elsewhere
            if text := text.replace(BLANK, "").strip():
                place.append(cell | {"source": text})
        opens = re.compile(rf"""open_lab\(\s*["']{re.escape(lab)}["']""")
        if not (under or any(opens.search(cell["source"]) for cell in cells)):
            return None
        prose = [c for c in elsewhere if c.get("cell_type") != "code" and _is_new(c, known)]
        everything = [*elsewhere, *(cell for answer in under.values() for cell in answer)]
        for question in questions:
            found, notice = under.get(question.name), ""
            if found is None:
                found, notice = (
                    everything,
                    "This question was deleted. Here is all they wrote.",
                )
            elif not found:
                found, notice = prose, "Nothing is under this question. They wrote this elsewhere."
            if found:
                version = digest([(c["source"].split(), c.get("attachments")) for c in found])
                own.answers[question.name] = WrittenAnswer(found, version, file.time, notice)
        return own


def with_documents(
    own: HandedIn, questions: Sequence[Question], documents: list[Document]
) -> HandedIn:
    own.documents = documents
    if not documents:
        return own
    version = digest([document.copy or document.name for document in documents])
    time = max((document.time for document in documents if document.time), default=None)
    notice = "This answer is not under its question. It may be in the files that were handed in."
    for question in questions:
        own.answers.setdefault(question.name, WrittenAnswer([], version, time, notice))
    return own


def written_in_code(source: str, questions: Sequence[Question]) -> HandedIn:
    """By the text alone, so that a syntax error elsewhere in the file loses no writing."""
    own = HandedIn()
    for question in questions:
        string = rf"""(?ms)^{question.variable}\b[^=\n]*=\s*[rf]?("{{3}}|'{{3}})(.*?)\1[ \t]*$"""
        texts = [text.replace(BLANK, "").strip() for _, text in re.findall(string, source)]
        if text := next(filter(None, reversed(texts)), ""):
            cell, notice = {"cell_type": "markdown", "source": textwrap.dedent(text)}, ""
        elif texts:
            continue
        else:
            cell = {"cell_type": "code", "source": source}
            notice = f"The code has no string called {question.variable}. Here is all of it."
        version = digest(cell["source"].split())
        own.answers[question.name] = WrittenAnswer([cell], version, None, notice)
    return own


def _merged(lab: str, copies: list[HandedIn]) -> HandedIn:
    if not copies:
        return HandedIn()
    best, *others = sorted(copies, key=lambda c: (not c.placed, -c.order, -len(c.placed)))
    for other in others:
        for name, answer in other.answers.items():
            counted = best.answers.get(name)
            if (
                not counted
                or (counted.notice and not answer.notice)
                or counted.digest == answer.digest
            ):
                best.answers[name] = answer
            elif other.order == best.order and not (answer.notice or best.flags):
                best.flags.append(f"{LAB_PREFIX}{lab}: {best.file} counted, and not {other.file}.")
    return best


def _typed_below(text: str, question: Question) -> str:
    """An answer may have been typed in the question's own cell."""
    later_paragraphs = text.strip().split("\n\n")[question.text.count("\n\n") + 1 :]
    return text.partition(question.text)[2] or "\n\n".join(later_paragraphs)


def _is_new(cell: Cell, known: set[str]) -> bool:
    """Whether it is more than one of the lab's cells from before a correction."""
    words = cell["source"].split()
    return all(SequenceMatcher(None, text.split(), words).quick_ratio() < 0.8 for text in known)


def _asks(text: str, question: Question) -> bool:
    if not _HEADING.match(text.lstrip()):
        return False
    asked = question.text.split()
    return SequenceMatcher(None, asked, text.split()[: len(asked)], autojunk=False).ratio() > 0.7


def _notebooks(upload: Upload) -> Iterator[tuple[File, list[Cell]]]:
    """One that cannot be read is reported where the exercises' answers are looked for."""
    unpacked = unpack(upload.files)
    for file in (file for file in unpacked.files if NOTEBOOK.fullmatch(file.path.name)):
        with suppress(KitError):
            text = decode_text(file.read(MAX_NOTEBOOK_MB), str(file.path))
            if "**Question (" in text or "open_lab(" in text:
                yield file, read_notebook(text)["cells"]
