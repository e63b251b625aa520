"""What the student's side knows of the course: the file course.json in `assignments/`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from autograder.errors import KitError
from autograder.files import read_versioned

FILENAME = "course.json"
VERSION = 1


def last_needs(needs: Sequence[str], assignment_of: Mapping[str, str]) -> set[str]:
    """The exercises that a lab needs from the latest assignment, with which it is handed out."""
    order = list(dict.fromkeys(assignment_of.values()))
    last = max((assignment_of.get(name, order[-1]) for name in needs), key=order.index, default="")
    return {name for name in needs if assignment_of.get(name) == last}


@dataclass(frozen=True)
class Manifest:
    title: str
    exercises: list[str]
    labs: dict[str, list[str]]
    given: list[str]
    call_seconds: float
    output_characters: int
    # A file that lacks this means false, whatever the default in course.toml is.
    credit_by_cause: bool = False
    line_in_self_check: bool = True
    # In a handout, for the whole course, so that a later week's file covers the earlier ones too.
    assignment_of: dict[str, str] | None = None

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        manifest = cls(**read_versioned(folder / FILENAME, VERSION))
        here = [
            name
            for name in manifest.assignment_of or ()
            if (folder / name / "checks.json").is_file()
        ]
        return replace(manifest, exercises=here or manifest.exercises)

    def as_data(self) -> dict[str, Any]:
        """The content of course.json, which leaves out the fields that have their defaults."""
        defaults = {field.name: field.default for field in fields(self)}
        return {"version": VERSION} | {k: v for k, v in asdict(self).items() if v != defaults[k]}

    def select(self, typed: Sequence[str]) -> list[str]:
        """The exercises meant by these exercises and assignments; all if none."""
        names: list[str] = []
        for text in typed:
            own = [e for e in self.exercises if (self.assignment_of or {}).get(e) == text]
            names += own if own and text not in self.exercises else [self.find(text)]
        return list(dict.fromkeys(names)) or self.exercises

    def find(self, typed: str) -> str:
        """The exercise meant by a name, a folder or a file."""
        name = Path(typed).stem.lower().replace("-", "_")
        if name not in self.exercises:
            raise KitError(f"No exercise is called {typed!r}. Try: {', '.join(self.exercises)}.")
        return name
