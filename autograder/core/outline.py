"""What the student's side knows of the course: the file course.json in `assignments/`."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from autograder.core.errors import KitError
from autograder.core.files import read_versioned

FILENAME = "course.json"
VERSION = 1
# After one call has timed out, later calls get this share of the limit.
SHARE_AFTER_TIMEOUT = 0.25
LOAD_FACTOR = 3  # imports are slow


@dataclass(frozen=True)
class Outline:
    title: str
    exercises: list[str]
    labs: dict[str, list[str]]
    given: list[str]
    call_seconds: float
    output_characters: int
    credit_by_cause: bool = False
    line_in_self_check: bool = True

    @classmethod
    def read(cls, folder: Path) -> "Outline":
        return cls(**read_versioned(folder / FILENAME, VERSION))

    def as_data(self) -> dict[str, Any]:
        """Defaults are left out, so that a course from an earlier release stays as it is."""
        defaults = {field.name: field.default for field in fields(self)}
        return {"version": VERSION} | {k: v for k, v in asdict(self).items() if v != defaults[k]}

    def find(self, typed: str) -> str:
        """The exercise meant by a name, a folder or a file."""
        name = Path(typed).stem.lower().replace("-", "_")
        if name not in self.exercises:
            raise KitError(f"No exercise is called {typed!r}. Try: {', '.join(self.exercises)}.")
        return name
