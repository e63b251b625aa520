"""Written work that was handed in outside a notebook, such as a PDF."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from autograder.answers.archives import MAX_DOCUMENT_MB, File, unpack
from autograder.classroom.submission import Upload
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.files import write_whole

MAX_DOCUMENTS = 40
# What a handout, nbgrader or a lab's own run leaves among a student's files.
_NOT_WRITING = re.compile(
    r"(?i)(^|/)(readme\.md|hints\.md|requirements[^/]*|timestamp\.txt|submission_secret\.txt)$"
    r"|(^|/)(results|feedback)/|(^|/)\.[^./]"
)


@dataclass(frozen=True)
class Document:
    """`copy` is the name that it is saved under for a marker. With a `problem`, it has none."""

    name: str
    copy: str
    time: datetime | None
    problem: str = ""


class Documents:
    def __init__(self, course: Course) -> None:
        self._pictures = {
            (exercise.name, name) for exercise in course.select() for name in exercise.pictures()
        }

    def find(self, upload: Upload) -> list[Document]:
        return [document for document, _ in self._read(upload)]

    def save(self, upload: Upload, folder: Path) -> None:
        for document, content in self._read(upload):
            if document.copy and not (folder / document.copy).exists():
                write_whole(folder / document.copy, content)

    def _read(self, upload: Upload) -> Iterator[tuple[Document, bytes]]:
        unpacked = unpack(upload.files)  # it holds the archives open
        own = [file for file in unpacked.documents if self._is_own(file)]
        for file in own[:MAX_DOCUMENTS]:
            try:
                content = file.read(MAX_DOCUMENT_MB)
            except KitError as error:
                yield Document(str(file.path), "", file.time, str(error)), b""
                continue
            # A page of the student's could run a script in the marker's browser.
            suffix = re.sub(r"\.html?$", ".txt", file.path.suffix.lower())
            copy = hashlib.sha256(content).hexdigest()[:16] + suffix
            if content.strip():
                yield Document(str(file.path), copy, file.time), content
        if left := len(own[MAX_DOCUMENTS:]):
            yield Document("", "", None, f"{left} more files are only in the submission."), b""

    def _is_own(self, file: File) -> bool:
        is_picture = (file.path.parent.name, file.path.name) in self._pictures
        return not (is_picture or _NOT_WRITING.search(str(file.path)))
