"""Which of a student's files is the answer to an exercise.

Work beats an untouched stub. Then the later upload counts, then whatever is not named as a backup,
then the later version by its name. If different answers are still left, a person has to choose.
"""

import ast
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from pathlib import Path, PurePosixPath

from autograder.answers.answer import Answer, gather_helpers
from autograder.answers.archives import (
    MAX_MODULE_MB,
    MAX_NOTEBOOK_MB,
    MODULE,
    NOTEBOOK,
    File,
    list_folder,
    unpack,
)
from autograder.answers.notebook import Notebook, code_cells, defines
from autograder.answers.syntax import try_parse, unwritten
from autograder.answers.versions import is_backup, plain, sortable, superseded, without_repeat
from autograder.errors import KitError
from autograder.files import decode_text, read_text

MAX_HELPERS = 50
_CHECKS = re.compile(r"test_.*\.py|conftest\.py|probe\.py")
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
    # Whether another, different answer is just as likely to be the one that was meant.
    undecided: bool = False
    # For an answer from a notebook: each line's cell, and its line there.
    cells: dict[int, tuple[int, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Candidate:
    kind: _Kind
    file: File
    source: str
    notes: list[str]
    cells: dict[int, tuple[int, int]]
    functions: Collection[str]

    @cached_property
    def has_work(self) -> bool:
        """Asked only where there is a choice, since it means parsing the file."""
        return _has_work(self.source, self.functions)

    @property
    def label(self) -> str:
        time = self.file.time
        return f"{self.file.path} of {time:%Y-%m-%d %H:%M %Z}".rstrip() if time else self.path

    @property
    def path(self) -> str:
        return str(self.file.path)


def exercise_named_by(filename: str, exercises: Collection[str]) -> str | None:
    """The exercise for which this is the name, in any case and with any copy mark."""
    module = MODULE.fullmatch(filename)
    copy = module and _COPY.fullmatch(module[1])
    stems = [plain(module[1]), plain(copy[1])] if module and copy else []
    return next((name for stem in stems for name in exercises if plain(name) == stem), None)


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
        candidates = self._candidates(exercise, functions)
        if not candidates:
            return Found(refused=bool(self.refusals))
        chosen, *tied = self._latest(candidates, exercise, self._files)
        helpers = self.helpers(chosen.file, chosen.source)
        answer = Answer(f"{exercise}.py", chosen.source, helpers)
        time = self._first_handed_in(answer, candidates, exercise) if chosen.file.time else None
        found = Found(answer, chosen.path, list(chosen.notes), time=time, cells=chosen.cells)
        used = {chosen.source, *helpers.values()}
        if unused := [c.label for c in candidates if c.source not in used and c.has_work]:
            found.notes.insert(0, f"{chosen.label} counted. Not used: {', '.join(unused[:5])}.")
        elif chosen.file.path.name != answer.filename or len(candidates) > 1:
            found.notes.insert(0, f"{chosen.path} counted.")
        if tied and chosen.has_work:
            code = self._code(chosen, functions)
            if rival := next((c for c in tied if self._code(c, functions) != code), None):
                found.undecided = True
                found.flags.append(
                    f"there are answers that differ, {chosen.path} and {rival.path}, "
                    "and nothing says which is the later."
                )
        return found

    def _candidates(self, exercise: str, functions: Collection[str]) -> list[_Candidate]:
        found = []
        for file in self._files:
            kind = self._kind(file, exercise, functions)
            if kind is not None and (read := self._source(kind, file, exercise, functions)):
                found.append(_Candidate(kind, file, *read, functions))
        return sorted(found, key=lambda candidate: _precedence(candidate, exercise))

    def _latest(
        self, candidates: list[_Candidate], exercise: str, files: Sequence[File]
    ) -> list[_Candidate]:
        """Those that no other is known to replace, the likeliest first."""
        if len(candidates) == 1:
            return candidates
        left = [c for c in candidates if c.has_work] or candidates
        # A helper may define one of the functions, and is still no answer by itself.
        if any(c.kind == _Kind.OTHER for c in left):
            imported = {s for c in left for s in self.helpers(c.file, c.source, files).values()}
            left = [c for c in left if c.kind != _Kind.OTHER or c.source not in imported] or left
        # A lab may hold pasted copies, which count only if there is nothing else.
        left = [c for c in left if id(c.file) not in self._labs] or left
        last_upload = max(c.file.order for c in left)
        left = [c for c in left if c.file.order == last_upload]
        left = [c for c in left if not is_backup(c.file.path)] or left
        earlier = superseded([c.file.path for c in left], exercise)
        return [c for c in left if c.file.path not in earlier]

    def _first_handed_in(
        self, answer: Answer, candidates: list[_Candidate], exercise: str
    ) -> datetime | None:
        """The first attempt after which this very answer, with these helpers, was the latest."""
        times = sorted({file.time for file in self._files if file.time}, key=sortable)
        for time in times[:-1]:
            files = [file for file in self._files if sortable(file.time) <= sortable(time)]
            if so_far := [c for c in candidates if sortable(c.file.time) <= sortable(time)]:
                then = self._latest(so_far, exercise, files)[0]
                helpers = self.helpers(then.file, then.source, files)
                if (then.source, helpers) == (answer.source, answer.helpers):
                    return time
        return times[-1]

    def _code(self, candidate: _Candidate, functions: Collection[str]) -> object:
        """Equal for a module and a notebook that differ only in comments or unused code."""
        needed = Notebook([candidate.source]).extract(functions)
        tree = try_parse(needed.source) if needed and try_parse(candidate.source) else None
        helpers = self.helpers(candidate.file, candidate.source)
        return ast.dump(tree) if tree else candidate.source, helpers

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
        self, kind: _Kind, file: File, exercise: str, functions: Collection[str]
    ) -> tuple[str, list[str], dict[int, tuple[int, int]]] | None:
        if kind != _Kind.NOTEBOOK:
            text = self._text(file)
            return None if text is None else (text, [], {})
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
        extract = notebook.extract(functions, exercise) if notebook else None
        return (extract.source, extract.notes, dict(extract.origins)) if extract else None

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

    def helpers(
        self, answer: File, source: str, among: Sequence[File] | None = None
    ) -> dict[str, str]:
        # `tools (2).py` stands for `tools.py` only beside an answer that is numbered too.
        modules = [
            (_dotted(file.path), file)
            for file in (self._files if among is None else among)
            if file.path != answer.path and (_repeat(answer) or not _repeat(file))
        ]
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
                        f.order < answer.order,
                        _distance(f, answer),
                        -f.order,
                        -_repeat(f),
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
    if not (module := MODULE.fullmatch(path.name)):
        return ""
    return ".".join([*path.parent.parts, without_repeat(module[1])[0]]).removesuffix(".__init__")


def _repeat(file: File) -> int:
    return without_repeat(file.path.name.partition(".")[0])[1]


def _distance(helper: File, answer: File) -> int:
    return len(set(helper.path.parents) ^ set(answer.path.parents))


def _precedence(candidate: _Candidate, exercise: str) -> tuple[int, bool, int, str]:
    path = candidate.file.path
    return candidate.kind, path.parent.name != exercise, len(path.parts), str(path)


def _has_work(source: str, functions: Collection[str]) -> bool:
    tree = try_parse(source)
    return tree is None or (bool(tree.body) and len(unwritten(tree, functions)) < len(functions))
