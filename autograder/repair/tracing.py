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
from autograder.repair import tuning
from autograder.repair.edits import changed

NUMBERS = ("int", "float")


class ValueInfo(NamedTuple):
    """`item` is a tensor's dtype, or the type of a list's first item. No `type` means no value."""

    type: str = ""
    shape: tuple[int, ...] = ()
    item: str = ""

    @property
    def can_index_rows(self) -> bool:
        return self.item in ("int", "bool") and len(self.shape) == 1


def _info_of(value: object) -> ValueInfo:
    if isinstance(value, Tensor):
        integer = "bool" if str(value.dtype) == "torch.bool" else "int"
        return ValueInfo(
            "tensor", tuple(value.shape), "float" if value.is_floating_point() else integer
        )
    if isinstance(value, list | tuple):
        first = type(value[0]).__name__.lower() if value else ""
        return ValueInfo("list" if isinstance(value, list) else "tuple", (len(value),), first)
    for kind in (bool, int, float, dict, set, str, ModuleType):
        if isinstance(value, kind):
            return ValueInfo(kind.__name__)
    return ValueInfo("none" if value is None else "callable" if callable(value) else "other")


@dataclass
class Run:
    """One case's result, the lines that ran, and how many lines that was with repeats."""

    seen: Observation
    lines: set[int]
    steps: int
    # Where it raised, innermost last.
    crash: list[int]


@dataclass
class Values:
    """By node number: each expression's type and sample value, and each statement's variables."""

    infos: dict[int, ValueInfo] = field(default_factory=dict)
    scopes: dict[int, dict[str, ValueInfo]] = field(default_factory=dict)
    samples: dict[int, object] = field(default_factory=dict)


class Tracer:
    """`heartbeat` is called before each run, so that a supervisor can tell which edit got stuck."""

    def __init__(self, probe: Probe, answer: Answer, heartbeat: Callable[[], None]) -> None:
        self._probe, self._answer, self.heartbeat = probe, answer, heartbeat
        self._compiled: dict[ast.stmt, CodeType] = {}
        self.calls = self.steps = 0
        # `while True: pass` is a jump to itself, which Python 3.11 does not report as a line.
        self._watches_jumps = any(
            isinstance(node, ast.While) and node.end_lineno == node.lineno
            for node in ast.walk(parse(answer.source))
        )

    def load(self, module: ast.Module, cache_code: bool = False) -> LoadedAnswer | None:
        """A fresh copy of the answer, or None if the edit is not valid Python.

        `cache_code` is for a module that is about to be edited: most statements will not change.
        """
        self.heartbeat()
        loaded = LoadedAnswer(self._answer)
        loaded.forbidden = self._probe.forbidden
        flags = __future__.annotations.compiler_flag
        for statement in module.body:
            if not (code := self._compiled.get(statement)):
                try:
                    code = compile(ast.Module([statement], []), "<edited>", "exec", flags)
                except (SyntaxError, ValueError, TypeError):
                    return None
                if cache_code:
                    self._compiled[statement] = code
            with suppress(Exception, SystemExit, AskedForInput):  # as when a file is salvaged
                exec(code, vars(loaded.module))
        return loaded

    def run(self, loaded: LoadedAnswer, case: Case, limit: int = tuning.MAX_LINES_PER_RUN) -> Run:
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
                checks_lengths = steps % tuning.LINES_BETWEEN_LENGTH_CHECKS == 0
                if steps > limit or (checks_lengths and _holds_a_huge_value(frame)):
                    raise OutOfTime
            elif event == "exception":
                crash.insert(0, frame.f_lineno)
            elif event == "opcode":
                previous, instruction = instruction, (id(frame), frame.f_lasti)
                if previous == instruction:
                    raise OutOfTime
            return on_line

        self.heartbeat()
        sys.settrace(on_call)
        try:
            seen = self._probe.run(loaded, case)
        finally:
            sys.settrace(None)
        self.calls, self.steps = self.calls + 1, self.steps + steps
        return Run(seen, lines, steps, crash)

    def values(self, module: ast.Module, case: Case) -> Values:
        """Run the case once more, and record what each expression evaluates to."""
        found, counts = Values(), dict[int, int]()

        def record(number: int, statement: int, value: Any) -> Any:
            counts[number] = count = counts.get(number, 0) + 1
            if count <= tuning.VALUES_RECORDED_PER_NODE:
                found.infos[number] = _info_of(value)
                frame, scope = sys._getframe(1), found.scopes.setdefault(statement, {})
                found.samples[number] = value
                constants = {k: v for k, v in frame.f_globals.items() if type(v) in (int, float)}
                names = constants | frame.f_locals
                scope.update({k: _info_of(v) for k, v in names.items() if k.isidentifier()})
            return value

        self.record(module, case, record)
        return found

    def record(self, module: ast.Module, case: Case, note: Callable[[int, int, Any], Any]) -> None:
        """Pass each expression's number, its statement's number and its value through `note`."""
        if loaded := self.load(_instrumented(module, 0)):
            vars(loaded.module)["_note_"] = note
            self.run(loaded, case, tuning.RECORDING_LINES)


def narrow_bare_excepts(module: ast.Module) -> None:
    """They would catch the OutOfTime that ends an endless loop."""
    for node in ast.walk(module):
        if isinstance(node, ast.ExceptHandler) and not node.type:
            node.type = ast.copy_location(ast.Name("Exception", ast.Load()), node)


def _holds_a_huge_value(frame: FrameType) -> bool:
    for value in frame.f_locals.values():
        if type(value) is list or type(value) is str or type(value) is tuple:
            if len(value) > tuning.MAX_VALUE_LENGTH:
                return True
        elif type(value) is int:
            if value.bit_length() > tuning.MAX_VALUE_LENGTH:
                return True
        elif type(value) is Tensor and value.numel() > tuning.MAX_VALUE_LENGTH:
            return True
    return False


def _instrumented(node: Any, statement: int, inside: bool = False) -> Any:
    """A copy in which each expression inside a function reports its value."""
    if isinstance(node, list):
        return [_instrumented(item, statement, inside) for item in node]
    if not isinstance(node, ast.AST) or isinstance(node, ast.JoinedStr | ast.pattern):
        return node
    clone, number = changed(node), vars(node)["number"]
    statement = number if isinstance(node, ast.stmt) else statement
    for name, value in ast.iter_fields(node):
        in_body = inside or (name == "body" and isinstance(node, ast.FunctionDef | ast.Lambda))
        setattr(clone, name, _instrumented(value, statement, in_body))
    is_value = isinstance(node, ast.expr) and not isinstance(node, ast.Starred | ast.Slice)
    if not (inside and is_value and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)):
        return clone
    place = {name: getattr(node, name) for name in node._attributes}
    arguments = [ast.Constant(number, **place), ast.Constant(statement, **place), clone]
    return ast.Call(ast.Name("_note_", ast.Load(), **place), arguments, [], **place)
