"""Folders that hold copies of a student's work, out of reach of any handout's zip."""

import hashlib
import json
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import KitError
from autograder.files import read_versioned, write_whole

VERSION = 1
BESIDE_ASSIGNMENTS = ".kept-work"


@dataclass(frozen=True)
class Copies:
    """Each piece of work, such as an exercise, has a list of its files as last checked.

    The files themselves are named by their content, so a new version never replaces an old one.
    They end in .bak, so that no grader takes one for an answer.
    """

    folder: Path

    def pieces(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("latest/*.json"))

    def keep(self, piece: str, files: Mapping[str, bytes]) -> None:
        names = {}
        for name, data in files.items():
            names[name] = f"{Path(name).name}.{_digest(data)}.bak"
            if not (path := self.folder / "files" / names[name]).is_file():
                write_whole(path, data)
        if names != self._names(piece):
            write_whole(self._list(piece), json.dumps({"version": VERSION, "files": names}))

    def latest(self, piece: str) -> dict[str, Path]:
        """The copy of each of its files, by the file's path in the student's folder."""
        copies = {name: self.folder / "files" / copy for name, copy in self._names(piece).items()}
        return {name: copy for name, copy in copies.items() if copy.is_file()}

    def stop_restoring(self, piece: str) -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            self._list(piece).unlink()

    def _list(self, piece: str) -> Path:
        return self.folder / "latest" / f"{piece}.json"

    def _names(self, piece: str) -> dict[str, str]:
        try:
            return dict(read_versioned(self._list(piece), VERSION)["files"])
        except (KitError, LookupError, TypeError, ValueError):
            return {}


def copies_for(folder: Path, title: str) -> list[Copies]:
    """Where the work in this folder of this course is kept.

    A handout's own copies move with it. The user's outlive the replacing of the whole handout.
    """
    folder, places = folder.resolve(), []
    if folder.name == "assignments" and (folder.parent / "pytest.ini").is_file():
        places.append(folder.parent / BESIDE_ASSIGNMENTS)
    with suppress(RuntimeError):  # an account with no home
        key = _digest(json.dumps([os.path.normcase(folder), title]).encode())
        places.append(_user_data() / "seq2seq-kit" / "kept-work" / key)
    return [Copies(place) for place in places]


def _user_data() -> Path:
    for variable in ("XDG_DATA_HOME", "LOCALAPPDATA"):
        if os.path.isabs(folder := os.environ.get(variable, "")):
            return Path(folder)
    on_mac = sys.platform == "darwin"
    return Path.home() / ("Library/Application Support" if on_mac else ".local/share")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
