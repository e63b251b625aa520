"""The file in an nbgrader course that says which of our courses it was released from."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from autograder.errors import KitError
from autograder.files import read_versioned, write_whole

FILENAME = "s2s.json"
VERSION = 1


@dataclass
class Link:
    """`assignments` lists each released assignment's exercises, and `files` what we wrote."""

    course: str
    assignments: dict[str, list[str]]
    files: dict[str, list[str]]
    # The Python that has the kit installed.
    python: str = ""
    # For each assignment, the output folder and tables of its last `s2s grade`, so that
    # nbgrader's own commands apply the same extensions and overrides.
    runs: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, nbgrader_course: Path) -> "Link":
        path = nbgrader_course / FILENAME
        if not path.is_file():
            raise KitError(f"{path} is missing. Run: s2s release {nbgrader_course}")
        return cls(**read_versioned(path, VERSION))

    def write(self, nbgrader_course: Path) -> None:
        text = json.dumps({"version": VERSION, **vars(self)}, indent=1)
        write_whole(nbgrader_course / FILENAME, text + "\n")
