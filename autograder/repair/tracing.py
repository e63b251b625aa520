"""Running an edited answer on a public case, with a count of lines in place of a clock."""

import __future__

import ast
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from torch import Tensor

from autograder.answers.answer import Answer
from autograder.answers.loading import AskedForInput, LoadedAnswer
from autograder.answers.syntax import parse
from autograder.calls.probe import OutOfTime, Probe
from autograder.cases.case import Case, Observation
from autograder.repair.mutations import changed

MAX_LINES = 60_000
# Nothing that a small public case needs is this long. It is checked every few lines.
MAX_LENGTH = 300_000
NUMBERS = ("int", "float")
_NOTED_PER_PLACE = 3


class Seen(NamedTuple):
    """What sort of value an expression had. `item` is a tensor's dtype, or a list's first type."""

    type: str = ""
    shape: tuple[int, ...] = ()
    item: str = ""


def sort_of(value: object) -> Seen:
    if isinstance(value, Tensor):
        integer = "bool" if str(value.dtype) == "torch.bool" else "int"
        return Seen("tensor", tuple(value.shape), "float" if value.is_floating_point() else integer)
    if isinstance(value, list | tuple):
        first = type(value[0]).__name__.lower() if value else ""
        return Seen("list" if isinstance(value, list) else "tuple", (len(value),), first)
    for kind in (bool, int, float, dict, set, str, ModuleType):
        if isinstance(value, kind):
            return Seen(kind.__name__)
    return Seen("none" if value is None else "callable" if callable(value) else "other")


@dataclass
class Run:
    seen: Observation
    lines: set[int]
    steps: int
    # Where it raised, innermost last.
    crash: list[int]


@dataclass
class Values:
    """By node number: each expression's sort, and the names in reach of each statement."""

    sorts: dict[int, Seen] = field(default_factory=dict)
    scopes: dict[int, dict[str, Seen]] = field(default_factory=dict)
    samples: dict[int, object] = field(default_factory=dict)


class Tracer:
    """`heartbeat` is called before each run, so that a supervisor can tell which edit got stuck."""

    def __init__(self, probe: Probe, answer: Answer, heartbeat: Callable[[], None]) -> None:
        self._probe, self._answer, self._heartbeat = probe, answer, heartbeat
        self._compiled: dict[ast.stmt, CodeType] = {}
        self.calls = self.steps = 0
        # `while True: pass` is a jump to itself, which Python 3.11 does not report as a line.
        self._watches_jumps = any(
            isinstance(node, ast.While) and node.end_lineno == node.lineno
            for node in ast.walk(parse(answer.source))
        )

    def load(self, module: ast.Module, keep: bool = False) -> LoadedAnswer | None:
        """A fresh copy of the answer, or None if the edit is not valid Python."""
        self._heartbeat()
        loaded = LoadedAnswer(self._answer)
        loaded.forbidden = self._probe.forbidden
        flags = __future__.annotations.compiler_flag
        for statement in module.body:
            if not (code := self._compiled.get(statement)):
                try:
                    code = compile(ast.Module([statement], []), "<edited>", "exec", flags)
                except (SyntaxError, ValueError, TypeError):
                    return None
                if keep:
                    self._compiled[statement] = code
            with suppress(Exception, SystemExit, AskedForInput):  # as when a file is salvaged
                exec(code, vars(loaded.module))
        return loaded

    def run(self, loaded: LoadedAnswer, case: Case, limit: int = MAX_LINES) -> Run:
        lines: set[int] = set()
        crash: list[int] = []
        steps, instruction = 0, (0, 0)

        def on_call(frame: FrameType, event: str, _: object) -> Any:
            if frame.f_code.co_filename != "<edited>":
                return None
            frame.f_trace_opcodes = self._watches_jumps
            return on_line

        def on_line(frame: FrameType, event: str, _: object) -> Any:
            nonlocal steps, instruction
            if event == "line":
                steps += 1
                lines.add(frame.f_lineno)
                crash.clear()
                if steps > limit or (steps % 13 == 0 and _has_grown(frame)):
                    raise OutOfTime
            elif event == "exception":
                crash.insert(0, frame.f_lineno)
            elif event == "opcode":
                previous, instruction = instruction, (id(frame), frame.f_lasti)
                if previous == instruction:
                    raise OutOfTime
            return on_line

        self._heartbeat()
        sys.settrace(on_call)
        try:
            seen = self._probe.run(loaded, case)
        finally:
            sys.settrace(None)
        self.calls, self.steps = self.calls + 1, self.steps + steps
        return Run(seen, lines, steps, crash)

    def values(self, module: ast.Module, case: Case) -> Values:
        found, counts = Values(), dict[int, int]()

        def note(number: int, statement: int, value: Any) -> Any:
            counts[number] = count = counts.get(number, 0) + 1
            if count <= _NOTED_PER_PLACE:
                found.sorts[number] = sort_of(value)
                frame, scope = sys._getframe(1), found.scopes.setdefault(statement, {})
                found.samples[number] = value
                constants = {k: v for k, v in frame.f_globals.items() if type(v) in (int, float)}
                names = constants | frame.f_locals
                scope.update({k: sort_of(v) for k, v in names.items() if k.isidentifier()})
            return value

        if loaded := self.load(_noting(module, 0)):
            vars(loaded.module)["_note_"] = note
            self.run(loaded, case, 3000)
        return found


def _has_grown(frame: FrameType) -> bool:
    for value in frame.f_locals.values():
        if type(value) is list or type(value) is str or type(value) is tuple:
            if len(value) > MAX_LENGTH:
                return True
        elif type(value) is int:
            if value.bit_length() > MAX_LENGTH:
                return True
        elif type(value) is Tensor and value.numel() > MAX_LENGTH:
            return True
    return False


def _noting(node: Any, statement: int, inside: bool = False) -> Any:
    """A copy in which each expression inside a function reports its value."""
    if isinstance(node, list):
        return [_noting(item, statement, inside) for item in node]
    if not isinstance(node, ast.AST) or isinstance(node, ast.JoinedStr | ast.pattern):
        return node
    clone, number = changed(node), vars(node)["number"]
    statement = number if isinstance(node, ast.stmt) else statement
    for name, value in ast.iter_fields(node):
        in_body = inside or (name == "body" and isinstance(node, ast.FunctionDef | ast.Lambda))
        setattr(clone, name, _noting(value, statement, in_body))
    is_value = isinstance(node, ast.expr) and not isinstance(node, ast.Starred | ast.Slice)
    if not (inside and is_value and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)):
        return clone
    place = {name: getattr(node, name) for name in node._attributes}
    arguments = [ast.Constant(number, **place), ast.Constant(statement, **place), clone]
    return ast.Call(ast.Name("_note_", ast.Load(), **place), arguments, [], **place)
