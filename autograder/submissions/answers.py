"""Which of a student's files is the answer to an exercise.

Work beats an untouched stub. Then: the exact name, a changed name, a notebook, any other module
that defines the functions. Then the later upload, the highest copy number, the exercise's own
folder, the shortest path, and the alphabet.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import PurePosixPath

from autograder.core.answer import Answer, gather_helpers
from autograder.core.errors import KitError
from autograder.core.files import decode_text
from autograder.core.notebook import Notebook, code_cells, defines
from autograder.core.syntax import try_parse, unwritten
from autograder.submissions.archives import File, unpack

MAX_MODULE_MB = 1
MAX_NOTEBOOK_MB = 50
MAX_HELPERS = 50
_MODULE = re.compile(r"(?i)(.+?)(\.py)+(\.txt)?")
_NOTEBOOK = re.compile(r"(?i).+\.ipynb(\.txt|\.json)?")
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


def _plain(stem: str) -> str:
    return re.sub(r"[\s_-]", "", stem.lower())


def exercise_named_by(filename: str, exercises: Collection[str]) -> str | None:
    """The exercise for which this is the name, in any case and with any copy mark."""
    module = _MODULE.fullmatch(filename)
    copy = module and _COPY.fullmatch(module[1])
    stems = [_plain(module[1]), _plain(copy[1])] if module and copy else []
    return next((name for stem in stems for name in exercises if _plain(name) == stem), None)


class StudentFiles:
    def __init__(self, files: Sequence[File], exercises: Collection[str], given: Collection[str]):
        unpacked = unpack(files)
        self.refusals = unpacked.refusals
        self._given = given
        self._files = [
            file
            for file in unpacked.files
            if _NOTEBOOK.fullmatch(file.path.name) or _MODULE.fullmatch(file.path.name)
            if not re.fullmatch(r"test_.*\.py|conftest\.py|probe\.py", file.path.name)
        ]
        self._named = {id(f): exercise_named_by(f.path.name, exercises) for f in self._files}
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
        worked = [entry for entry in read if len(read) == 1 or _has_work(entry[1], functions)]
        file, source, notes = (worked or read)[0]
        if rivals := [str(other.path) for other, text, _ in worked if text != source]:
            notes.insert(0, f"{file.path} counted. Not used: {', '.join(rivals[:5])}.")
        elif file.path.name != f"{exercise}.py" or len(read) > 1:
            notes.insert(0, f"{file.path} counted.")
        answer = Answer(f"{exercise}.py", source, self._helpers(file, source))
        return Found(answer, str(file.path), notes)

    def _kind(self, file: File, exercise: str, functions: Collection[str]) -> _Kind | None:
        if self._named[id(file)] == exercise:
            return _Kind.EXACT if file.path.name == f"{exercise}.py" else _Kind.RENAMED
        if _NOTEBOOK.fullmatch(file.path.name):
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

    def _helpers(self, answer: File, source: str) -> dict[str, str]:
        modules = [(_dotted(f.path), f) for f in self._files if f is not answer]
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
            return self._text(min(matching, key=lambda f: (_distance(f, answer), -f.order)))

        return gather_helpers(source, find)


def _dotted(path: PurePosixPath) -> str:
    module = _MODULE.fullmatch(path.name)
    return ".".join([*path.parent.parts, module[1]]).removesuffix(".__init__") if module else ""


def _distance(helper: File, answer: File) -> int:
    return len(set(helper.path.parents) ^ set(answer.path.parents))


def _precedence(kind: _Kind, file: File, exercise: str) -> tuple[int, int, int, bool, int, str]:
    copy = _COPY.fullmatch(file.path.name.partition(".")[0])
    number = int(copy[2] or 0) if copy else 0
    elsewhere = file.path.parent.name != exercise
    return kind, -file.order, -number, elsewhere, len(file.path.parts), str(file.path)


def _has_work(source: str, functions: Collection[str]) -> bool:
    tree = try_parse(source)
    return tree is None or (bool(tree.body) and len(unwritten(tree, functions)) < len(functions))
