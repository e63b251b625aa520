"""Which kit a course came from, and what its files were then: the file solutions/kit.json."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from autograder import __version__
from autograder.authoring.kit import KIT_COURSE
from autograder.course.exercise import RULE
from autograder.course.layout import Course
from autograder.errors import KitError
from autograder.files import read_text, read_versioned, write_whole

RECORD = "solutions/kit.json"
VERSION = 1
# Release 1.0.0 wrote no record, so the kit carries the one that it would have written.
_FIRST_RELEASE = Path(__file__).with_name("release_1_0_0.json")
_NOT_COURSE = ("__pycache__", ".*", "results", "*.bak")


def course_files(root: Path) -> list[str]:
    paths = [path for part in ("assignments", "solutions") for path in (root / part).rglob("*")]
    names = [path.relative_to(root) for path in paths if path.is_file()]
    return sorted(
        name.as_posix()
        for name in names
        if not any(fnmatch(part, pattern) for part in name.parts for pattern in _NOT_COURSE)
    )


def file_digest(path: Path) -> str:
    """Saving a file on another system is no edit, and nor are the points that `build` restates."""
    if not path.is_file():
        return ""
    try:
        content = RULE.sub(r"- **\1**: \2", read_text(path)).encode()
    except KitError:  # a picture
        content = path.read_bytes()
    return hashlib.sha256(content).hexdigest()[:16]


@dataclass(frozen=True)
class Record:
    kit: str
    files: dict[str, str]

    @classmethod
    def of(cls, root: Path) -> "Record":
        return cls(__version__, {name: file_digest(root / name) for name in course_files(root)})

    @classmethod
    def read(cls, course: Course) -> "Record":
        if course.root == KIT_COURSE.resolve():
            return cls(__version__, {})
        path = course.root / RECORD
        return cls(**read_versioned(path if path.is_file() else _FIRST_RELEASE, VERSION))

    def only(self, names: Collection[str]) -> "Record":
        return Record(self.kit, {name: d for name, d in self.files.items() if name in names})

    def write(self, root: Path) -> None:
        write_whole(root / RECORD, json.dumps({"version": VERSION, **vars(self)}, indent=0) + "\n")

    def is_edited(self, root: Path, name: str) -> bool:
        return file_digest(root / name) not in ("", self.files.get(name))
