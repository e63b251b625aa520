"""What works on the student's machine and would not on the grader's."""

import ast
import hashlib
import io
import os
import site
import sys
import tempfile
import tokenize
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from autograder.answers import library
from autograder.answers.syntax import try_parse
from autograder.files import read_text, read_versioned

FILENAME = "grader.json"
VERSION = 2
_IMPORTERS = ("importlib", "_frozen_importlib", "zipimport", "tokenize", "linecache", "runpy")
_OUTSIDE = {
    "subprocess.Popen": "starts a process",
    "os.system": "starts a process",
    "os.fork": "starts a process",
    "socket.connect": "uses the network",
}
_watching: list[tuple[tuple[str, ...], set[str]]] = []


def text_digest(path: Path) -> str:
    return hashlib.sha256(read_text(path).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class GraderFacts:
    """What a handout knows of the machine that made it. `given` has each given file's digest."""

    python: list[int]
    packages: list[str]
    given: dict[str, str]
    # Format 1 lacks these two. `names` has each module's names, with spaces between them.
    standard_library: list[str] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, root: Path) -> "GraderFacts | None":
        path = root / FILENAME
        return cls(**read_versioned(path, VERSION, oldest=1)) if path.is_file() else None

    def changed_given(self, root: Path) -> Iterator[str]:
        for package in {name.partition("/")[0] for name in self.given}:
            for path in sorted((root / package).rglob("*.py")):
                name = path.relative_to(root).as_posix()
                if ".ipynb_checkpoints" not in name and self.given.get(name) != text_digest(path):
                    verb = "changed" if name in self.given else "added"
                    yield f"you have {verb} {name}, but the grader uses the given code as it came."

    def importable(self) -> set[str]:
        return {*(self.standard_library or sys.stdlib_module_names), *self.packages}

    def newer_names(self, source: str) -> Iterator[str]:
        """Library names that this machine has and the grader has not."""
        if not (tree := try_parse(source)):
            return
        lines: dict[tuple[str, str], int] = {}
        for owner, name, line in sorted({*library.names_used(tree), *self._methods_used(tree)}):
            lacks = owner in self.names and f" {name} " not in f" {self.names[owner]} "
            if lacks and name in (library.names_here(owner) or ()):
                lines.setdefault((owner, name), line)
        for (owner, name), line in lines.items():
            package = owner.partition(".")[0]
            if package not in library.PACKAGES:
                package = "Python {}.{}".format(*self.python)
            yield (
                f"line {line} uses {owner}.{name}, which the grader's {package} does not have. "
                "Write it another way."
            )

    def _methods_used(self, tree: ast.Module) -> Iterator[tuple[str, str, int]]:
        """Attributes that can only be a tensor's or an array's, as nothing else here has them."""
        attributes = [n for n in library.outside_annotations(tree) if isinstance(n, ast.Attribute)]
        known = {getattr(node, "name", "") for node in ast.walk(tree)}
        known |= {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
        known |= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        known |= {name for _, name, _ in library.names_used(tree)}
        known |= {name for kind in (list, dict, set, str, int, float) for name in dir(kind)}
        known |= {name for owner in library.TYPES for name in self.names.get(owner, "").split()}
        for node in attributes:
            if node.attr not in known:
                yield from ((owner, node.attr, node.lineno) for owner in library.TYPES)

    def newer_syntax(self, source: str) -> Iterator[str]:
        if not try_parse(source):
            return
        major, minor = self.python
        try:
            ast.parse(source, feature_version=(major, minor))
            line = _new_f_string(source) if (major, minor) < (3, 12) else 0
        except SyntaxError as error:
            line = error.lineno or 1
        if line:
            yield f"line {line} is not valid in the grader's Python {major}.{minor}. Fix it."


def _new_f_string(source: str) -> int:
    """The line of an f-string that Python 3.11 cannot read, which `feature_version` lets pass."""
    quotes: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        kind = tokenize.tok_name[token.type]
        if kind == "FSTRING_END":
            quotes.pop()
        elif quotes and (kind != "FSTRING_MIDDLE" or quotes[1:]):
            clashes = any(
                quote in token.string
                for quote in quotes[: -1 if kind == "FSTRING_MIDDLE" else None]
            )
            broken = kind == "NL" and len(quotes[-1]) == 1
            if clashes or broken or kind == "COMMENT" or "\\" in token.string:
                return token.start[0]
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("fFrR"))
    return 0


@contextmanager
def as_in_grading(
    root: Path, given: list[str], scratch: Path, warnings: set[str]
) -> Iterator[None]:
    """Run in the scratch folder, and note whatever the answer reaches for outside it."""
    _listen()
    libraries = [
        sys.prefix,
        sys.base_prefix,
        site.getusersitepackages(),
        str(Path(__file__).parents[1]),
    ]
    libraries += [str(root / name) for name in given]
    before = {*sys.modules}
    with chdir(scratch):
        allowed = (
            os.getcwd(),
            "/dev/",
            "/proc/",
            "/sys/",
            "/usr/",
            *map(os.path.abspath, libraries),
        )
        _watching.append((allowed, warnings))
        usual, tempfile.tempdir = tempfile.tempdir, os.getcwd()
        try:
            yield
        finally:
            tempfile.tempdir = usual
            _watching.pop()
    for name in sys.modules.keys() - before:
        file = str(getattr(sys.modules[name], "__dict__", {}).get("__file__"))
        is_own = file.startswith(str(root.parent)) and not file.startswith(allowed)
        if is_own and not name.startswith("_answer_"):
            warnings.add(f"it loads {file} without an import line, so the grader will not.")


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)  # a hook cannot be removed


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watching or (event != "open" and event not in _OUTSIDE):
        return
    frame: Any = sys._getframe(1)
    while frame and not (name := str(frame.f_globals.get("__name__"))).startswith("_answer_"):
        if name.startswith((*_IMPORTERS, "bdb", "pdb")):
            return
        frame = frame.f_back
    allowed, warnings = _watching[-1]
    if frame and event != "open":
        warnings.add(f"it {_OUTSIDE[event]}, which the grader does not allow.")
    elif frame and not isinstance(arguments[0], int):
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if not path.startswith(allowed):
            warnings.add(f"it opens {path}, which the grader cannot.")
