"""Which of a student's files is the answer to an exercise.

Work beats an untouched stub, and any folder beats one that is named as a copy. Then: the exact
name, a changed name, a notebook, any other module that defines the functions. Then the later
upload, the highest copy number, the exercise's own folder, the shortest path, and the alphabet.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from pathlib import Path, PurePosixPath

from autograder.core.answer import Answer, gather_helpers
from autograder.core.errors import KitError
from autograder.core.files import decode_text, read_text
from autograder.core.notebook import Notebook, code_cells, defines
from autograder.core.syntax import try_parse, unwritten
from autograder.submissions.archives import (
    MAX_MODULE_MB,
    MAX_NOTEBOOK_MB,
    MODULE,
    NOTEBOOK,
    File,
    list_folder,
    unpack,
)

MAX_HELPERS = 50
_CHECKS = re.compile(r"test_.*\.py|conftest\.py|probe\.py")
_SPARE_FOLDER = re.compile(
    r"(?i)(?<![a-z])(copy|kopie|copie|copia|backups?|bak|old|orig|original|tmp)(?![a-z])"
)
_COPY = re.compile(r"(?i)(?:copy of )?(.+?)(?:[ _-]*copy)?(?:[ _-]*\(?([0-9]{1,6})\)?)?")


class _Kind(IntEnum):
    EXACT = 0
    RENAMED = 1
    NOTEBOOK = 2
    OTHER = 3


@dataclass
class Found:
    """`answer` is None if there is none. `refused` is true if one may be in a refused file."""

    answer: Answer | None = None
    path: str = ""
    notes: list[str] = field(default_factory=list)
    refused: bool = False
    flags: list[str] = field(default_factory=list)
    # When this answer was handed in, where that differs from one file to the next.
    time: datetime | None = None
    undecided: bool = False


def _plain(stem: str) -> str:
    return re.sub(r"[\s_-]", "", stem.lower())


def exercise_named_by(filename: str, exercises: Collection[str]) -> str | None:
    """The exercise for which this is the name, in any case and with any copy mark."""
    module = MODULE.fullmatch(filename)
    copy = module and _COPY.fullmatch(module[1])
    stems = [_plain(module[1]), _plain(copy[1])] if module and copy else []
    return next((name for stem in stems for name in exercises if _plain(name) == stem), None)


class StudentFiles:
    def __init__(self, files: Sequence[File], exercises: Collection[str], given: Collection[str]):
        self._unpacked = unpack(files)  # it holds the archives open
        self.refusals, self._files = self._unpacked.refusals, self._unpacked.files
        self._given = given
        self._named = {id(f): exercise_named_by(f.path.name, exercises) for f in self._files}
        self._labs: set[int] = set()
        self._texts: dict[int, str | None] = {}
        self._notebooks: dict[int, Notebook | None] = {}

    def find(self, exercise: str, functions: Collection[str]) -> Found:
        kinds = [(self._kind(file, exercise, functions), file) for file in self._files]
        candidates = sorted(
            ((kind, file) for kind, file in kinds if kind is not None),
            key=lambda pair: _precedence(pair[0], pair[1], exercise),
        )
        read = [(f, *got) for kind, f in candidates if (got := self._source(kind, f, functions))]
        if not read:
            return Found(refused=bool(self.refusals))
        # A lab may hold pasted copies, which count only if there is nothing else.
        worked_elsewhere = (
            any(id(f) not in self._labs and _has_work(s, functions) for f, s, _ in read)
            if self._labs
            else False
        )
        read = [entry for entry in read if not (worked_elsewhere and id(entry[0]) in self._labs)]
        worked = [entry for entry in read if len(read) == 1 or _has_work(entry[1], functions)]
        file, source, notes = (worked or read)[0]
        helpers = self.helpers(file, source)
        used, flags = {source, *helpers.values()}, []
        if rivals := [other for other, text, _ in worked if text not in used]:
            names = ", ".join(str(other.path) for other in rivals[:5])
            notes.insert(0, f"{file.path} counted. Not used: {names}.")
            if any(_is_spare(r) <= _is_spare(file) and r.order >= file.order for r in rivals):
                flags.append(f"there are answers that differ. {notes[0]}")
        elif file.path.name != f"{exercise}.py" or len(read) > 1:
            notes.insert(0, f"{file.path} counted.")
        answer = Answer(f"{exercise}.py", source, helpers)
        return Found(answer, str(file.path), notes, flags=flags, time=file.time)

    def _kind(self, file: File, exercise: str, functions: Collection[str]) -> _Kind | None:
        if _CHECKS.fullmatch(file.path.name):
            return None
        if self._named[id(file)] == exercise:
            return _Kind.EXACT if file.path.name == f"{exercise}.py" else _Kind.RENAMED
        if NOTEBOOK.fullmatch(file.path.name):
            return _Kind.NOTEBOOK
        # Another exercise's file may hold a pasted copy, which is not meant as this answer.
        if self._named[id(file)] or file.size > MAX_MODULE_MB * 2**20:
            return None
        return _Kind.OTHER if defines(self._text(file, quietly=True) or "", functions) else None

    def _source(
        self, kind: _Kind, file: File, functions: Collection[str]
    ) -> tuple[str, list[str]] | None:
        if kind != _Kind.NOTEBOOK:
            text = self._text(file)
            return None if text is None else (text, [])
        if id(file) not in self._notebooks:
            self._notebooks[id(file)] = None
            try:
                text = decode_text(file.read(MAX_NOTEBOOK_MB), str(file.path))
                cells = code_cells(text, str(file.path))
                if sum(map(len, cells)) > MAX_MODULE_MB * 2**20:
                    raise KitError(f"{file.path} has more than {MAX_MODULE_MB} MB of code.")
                self._notebooks[id(file)] = Notebook(cells)
                self._labs |= {id(file) for cell in cells if "open_lab(" in cell}
            except KitError as error:
                self.refusals.append(str(error))
        notebook = self._notebooks[id(file)]
        extract = notebook.extract(functions) if notebook else None
        return (extract.source, extract.notes) if extract else None

    def _text(self, file: File, quietly: bool = False) -> str | None:
        if id(file) not in self._texts:
            try:
                self._texts[id(file)] = decode_text(file.read(MAX_MODULE_MB), str(file.path))
            except KitError as error:
                if quietly:
                    return None
                self._texts[id(file)] = None
                self.refusals.append(str(error))
        return self._texts[id(file)]

    def helpers(self, answer: File, source: str) -> dict[str, str]:
        modules = [(_dotted(f.path), f) for f in self._files if f.path != answer.path]
        words = set(re.findall(r"\w+", source))
        if not any(words.intersection(name.split(".")[-2:]) for name, _ in modules):
            return {}  # the usual case, and it saves parsing the file
        found = 0

        def find(name: str) -> str | None:
            nonlocal found
            matching = [f for dotted, f in modules if f".{dotted}".endswith(f".{name}")]
            if not matching or name.partition(".")[0] in self._given or found == MAX_HELPERS:
                return None
            found += 1
            return self._text(
                min(
                    matching,
                    key=lambda f: (
                        _distance(f, answer),
                        -f.order,
                        f.path.suffix != ".py",
                        len(f.path.parts),
                        f.path,
                    ),
                )
            )

        return gather_helpers(source, find)


def read_answer(path: Path, given: Collection[str] = ()) -> Answer:
    """The answer in an exercise's folder, with the helpers that the grader would find for it."""
    if not path.is_file():
        raise KitError(f"{path.name} is missing from {path.parent}.")
    if path.stat().st_size > MAX_MODULE_MB * 2**20:
        raise KitError(f"{path.name} is larger than the limit of {MAX_MODULE_MB} MB.")
    source = read_text(path)
    modules = [file for file in list_folder(path.parent.parent) if MODULE.fullmatch(file.path.name)]
    own = File(PurePosixPath(path.parent.name, path.name))
    return Answer(str(path), source, StudentFiles(modules, (), given).helpers(own, source))


def _dotted(path: PurePosixPath) -> str:
    module = MODULE.fullmatch(path.name)
    return ".".join([*path.parent.parts, module[1]]).removesuffix(".__init__") if module else ""


def _distance(helper: File, answer: File) -> int:
    return len(set(helper.path.parents) ^ set(answer.path.parents))


def _precedence(
    kind: _Kind, file: File, exercise: str
) -> tuple[bool, int, int, int, bool, int, str]:
    copy = _COPY.fullmatch(file.path.name.partition(".")[0])
    number = int(copy[2] or 0) if copy else 0
    elsewhere = file.path.parent.name != exercise
    depth = len(file.path.parts)
    return _is_spare(file), kind, -file.order, -number, elsewhere, depth, str(file.path)


def _is_spare(file: File) -> bool:
    return bool(_SPARE_FOLDER.search(str(file.path.parent)))


def _has_work(source: str, functions: Collection[str]) -> bool:
    tree = try_parse(source)
    return tree is None or (bool(tree.body) and len(unwritten(tree, functions)) < len(functions))
