"""Turning an answer's text into a module, apart from every other answer."""

import __future__

import ast
import builtins
import copy
import io
import linecache
import sys
import traceback
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import PurePath
from types import FrameType, ModuleType
from typing import Any

from autograder.answers.answer import Answer, relative_homes
from autograder.answers.definitions import definitions
from autograder.answers.forbidden import StandIn
from autograder.answers.syntax import parse, try_parse

# Python 3.14 does not evaluate annotations, so an undefined name in one must be harmless in any.
_LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


class AskedForInput(BaseException):
    """Not an Exception, so that a retry loop around input() ends too."""


class LoadedAnswer:
    """The answer's module, with its own `import`, `print` and `input`.

    Nothing goes on sys.path, so two exercises can each have a `helpers.py`.
    """

    def __init__(self, answer: Answer, output_limit: int = 0, echo: bool = False) -> None:
        self.answer = answer
        self.echo = echo
        self._output_limit = output_limit
        self._printed = io.StringIO()
        self._helpers: dict[str, ModuleType] = {}
        self._filenames: set[str] = set()
        self._definitions_only = False
        self.forbidden: Collection[str] = ()
        # In the self-check: the packages that the grader has, if the handout lists them.
        self.importable: Collection[str] | None = None
        self._builtins = vars(builtins) | {
            "__import__": self._import,
            "print": self._print,
            "input": self._input,
            "exit": sys.exit,
            "quit": sys.exit,
        }
        self.module = self._new_module(PurePath(answer.filename).stem, answer.filename)

    def load(self, only: Iterable[str] | None = None) -> None:
        """Run the file, or with `only`, just the definitions that those names need."""
        self._definitions_only = only is not None
        self._run(self.module, self.answer.source, only)

    def take_output(self) -> str:
        text, self._printed = self._printed.getvalue(), io.StringIO()
        if len(text) >= self._output_limit > 0:
            return text[: self._output_limit] + "\n[output cut short]"
        return text

    def own_traceback(self, error: BaseException) -> tuple[str, list[int]]:
        """A traceback of the student's own frames, and their line numbers."""
        frames = [
            traceback.FrameSummary(PurePath(f.filename).name, f.lineno, f.name, line=f.line)
            for f in traceback.extract_tb(error.__traceback__)
            if f.filename in self._filenames
        ]
        if isinstance(error, SyntaxError) and error.filename:
            error.filename = PurePath(error.filename).name
        ending = "".join(traceback.format_exception_only(error))[:1500]
        own = [f for f, _ in traceback.walk_tb(error.__traceback__) if self._is_own(f)]
        shapes = _shapes(own[-1], frames[-1].lineno or 0) if own and frames else ""
        text = "".join(traceback.format_list(frames[-3:])) + shapes + ending
        return text.rstrip(), [frame.lineno or 0 for frame in frames[-8:]]

    def _is_own(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename in self._filenames

    def _new_module(self, name: str, filename: str) -> ModuleType:
        module = ModuleType(f"_answer_{name.replace('.', '_')}")
        vars(module).update(__file__=filename, __builtins__=self._builtins)
        sys.modules[module.__name__] = module  # dataclasses look their module up here
        return module

    def _run(self, module: ModuleType, source: str, only: Iterable[str] | None) -> None:
        filename = str(module.__file__)
        self._filenames.add(filename)
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        if not self._definitions_only:
            exec(_compiled(source, filename), vars(module))
            return
        statements = definitions(parse(source, filename), only)
        future: list[ast.stmt] = [
            s for s in statements if isinstance(s, ast.ImportFrom) and s.module == "__future__"
        ]
        for statement in (part for whole in statements for part in _one_name_each(whole)):
            alone = ast.Module([*future, statement], [])
            try:
                exec(compile(alone, filename, "exec", _LAZY_ANNOTATIONS), vars(module))
            except (Exception, SystemExit, AskedForInput):
                continue  # whatever needed this statement fails later, by name

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        """The answer's own `__import__`, which each of its `import` statements calls.

        A finder on `sys.meta_path` would serve the whole process, and this serves one answer.
        """
        names = fromlist or ()
        if names:
            name = self._without_project_prefix(name)
        if level:
            importer = (globals or {}).get("_helper_name_", "")
            name = self._absolute(name, names, importer, level)
            if not name:  # `from . import tools`, where tools.py lies beside the answer
                folder = ModuleType("helpers")
                vars(folder).update({part: self._helper(part) for part in names})
                return folder
        package = name.partition(".")[0]
        if package in self.forbidden:
            return StandIn(package)
        if self._is_helper(name):
            return self._import_helper(name, names)
        if self.importable is not None and package not in self.importable:
            raise ModuleNotFoundError(
                f"The grader has no module named {package!r}. Keep modules of your own in "
                "the exercise's folder, and import them by their plain names."
            )
        return builtins.__import__(name, globals, locals, names, level=0)

    def _without_project_prefix(self, name: str) -> str:
        """An editor writes `from assignments.bleu.tools import f` for the file tools.py."""
        if not name.startswith("assignments."):
            return name
        name = name.removeprefix("assignments.")
        inside_exercise = name.partition(".")[2]
        return inside_exercise if self._is_helper(inside_exercise) else name

    def _absolute(self, name: str, names: Sequence[str], importer: str, level: int) -> str:
        """The helper that `from .name import names` means. Failing that, the dots are ignored."""
        for home in relative_homes(importer, level):
            if any(self._is_helper(home + part) for part in ([name] if name else names)):
                return (home + name).rstrip(".")
        return name

    def _import_helper(self, name: str, names: Sequence[str]) -> ModuleType:
        """As in Python, `import a.b` gives `a`, and `from a.b import c` gives `a.b`."""
        module = self._helper(name)
        for part in names:
            if self._is_helper(f"{name}.{part}"):
                self._helper(f"{name}.{part}")
        return module if names else self._helper(name.partition(".")[0])

    def _is_helper(self, name: str) -> bool:
        return any(f"{helper}.".startswith(f"{name}.") for helper in self.answer.helpers)

    def _helper(self, name: str) -> ModuleType:
        if not self._is_helper(name):
            raise ModuleNotFoundError(f"No module named {name!r}")
        if name not in self._helpers:
            filename = PurePath(self.answer.filename).with_name(f"{name}.py")
            module = self._helpers[name] = self._new_module(name, str(filename))
            vars(module)["_helper_name_"] = name
            package, _, last = name.rpartition(".")
            if package:
                setattr(self._helper(package), last, module)
            self._run(module, self.answer.helpers.get(name, ""), None)
        return self._helpers[name]

    def _print(self, *parts: object, file: Any = None, **options: Any) -> None:
        if self.echo or file not in (None, sys.stdout, sys.stderr):
            print(*parts, file=file, **options)
        elif self._printed.tell() < self._output_limit:  # past it, even formatting is skipped
            print(*parts, file=self._printed, **options)

    def _input(self, prompt: object = "") -> str:
        raise AskedForInput


def _one_name_each(statement: ast.stmt) -> list[ast.stmt]:
    """So that one missing module does not take the rest of its line with it."""
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return [statement]
    parts = [copy.copy(statement) for _ in statement.names]
    for part, name in zip(parts, statement.names, strict=True):
        part.names = [name]
    return list(parts)


@lru_cache(maxsize=16)
def _compiled(source: str, filename: str) -> Any:
    """A search loads the same helpers for each edit."""
    return compile(source, filename, "exec", _LAZY_ANNOTATIONS)


def _shapes(frame: FrameType, line: int) -> str:
    """The dtype and shape of each tensor that is named in the statement on this line."""
    tree = try_parse("".join(linecache.getlines(frame.f_code.co_filename)))
    torch, found = sys.modules.get("torch"), []
    statements = [n for n in ast.walk(tree) if isinstance(n, ast.stmt)] if tree else []
    first, last = next(
        (
            (node.lineno, node.end_lineno or line)
            for node in statements
            if not hasattr(node, "body") and node.lineno <= line <= (node.end_lineno or 0)
        ),
        (line, line),
    )
    names = [n for n in ast.walk(tree) if isinstance(n, ast.Name)] if tree else []
    names.sort(key=lambda name: (name.lineno, name.col_offset))
    for name in dict.fromkeys(n.id for n in names if first <= n.lineno <= last):
        value: Any = frame.f_locals.get(name)
        parts = value[:2] if type(value) in (list, tuple) else ()
        for label, part in [(name, value), *((f"{name}[{i}]", p) for i, p in enumerate(parts))]:
            if torch and isinstance(part, torch.Tensor):
                found.append(
                    f"{label} is {str(part.dtype).removeprefix('torch.')} {tuple(part.shape)}"
                )
    return f"  where {', '.join(found[:8])}\n" if found else ""
