"""Calling an answer on a case and recording what happens.

The same code serves the self-check, the reference and the confined worker.
"""

import builtins
import random
import runpy
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy
import torch

from autograder.answers.forbidden import enforcing, watch_function
from autograder.answers.loading import AskedForInput, LoadedAnswer
from autograder.calls.inspection import Function, call_watching
from autograder.cases.author_code import compiled
from autograder.cases.case import Case, Observation, Outcome, stopped
from autograder.cases.compare import first_difference
from autograder.cases.instances import caller_of
from autograder.cases.sampling import counted, outcomes, require_own_generator
from autograder.cases.values import Plain, TooLarge, decode, encode
from autograder.errors import RuleBroken

REFERENCE_FACTOR = 4


class OutOfTime(BaseException):
    """Raised inside an answer that has used up its time."""


class _OwnRandomness(RuleBroken):
    pass


@contextmanager
def single_threaded_torch() -> Iterator[None]:
    """The same arithmetic everywhere, and no thread pool to hang a forked worker."""
    # oneDNN compiles a kernel for each new shape, which costs more than these small cases.
    mkldnn: Any = torch.backends.mkldnn
    before = torch.get_num_threads(), mkldnn.enabled
    torch.set_num_threads(1)
    mkldnn.enabled = False
    try:
        yield
    finally:
        torch.set_num_threads(before[0])
        mkldnn.enabled = before[1]


class Probe:
    """An exercise's optional probe.py may define two functions.

    `observe(function, args, watch)` makes the call and returns what is to be compared.
    `stages(function, args)` returns named intermediate results, to show where a run went wrong.
    """

    def __init__(
        self,
        signatures: dict[str, list[str]],
        path: Path | None = None,
        forbidden: Collection[str] = (),
    ) -> None:
        self.forbidden = forbidden
        for name in forbidden:
            if "." in name:
                watch_function(name)
        hooks = runpy.run_path(str(path)) if path and path.is_file() else {}
        self.signatures = signatures
        self._observe = hooks.get("observe")
        self._stages = hooks.get("stages")
        self.last_error: BaseException | None = None
        self.reference: LoadedAnswer | None = None

    def load(self, answer: LoadedAnswer, only: Iterable[str] | None = None) -> Observation:
        answer.forbidden = self.forbidden
        seen = self._record(answer, lambda: answer.load(only), detailed=True)
        return replace(seen, printed=answer.take_output())

    def run(self, answer: LoadedAnswer, case: Case, detailed: bool = False) -> Observation:
        """Observe one case. Only `detailed` runs keep text that could echo the input."""
        owner, _, method = case.function.partition(".")
        function = vars(answer.module).get(owner)
        if not callable(function) or (method and not hasattr(function, method)):
            return stopped("missing")
        seen = self._record(answer, lambda: self._result(function, case, answer), detailed)
        if not detailed:
            return seen
        seen = replace(seen, printed=answer.take_output())
        if self._stages and seen.outcome == Outcome.RETURNED and not (method or case.draws):
            echo, answer.echo = answer.echo, False
            staged = self._record(answer, lambda: self._staged(function, case), False)
            answer.echo = echo
            answer.take_output()
            if staged.outcome == Outcome.RETURNED:
                seen = replace(seen, stages=staged.value)
        return seen

    def prepared(
        self, function: Function, case: Case, args: list[Any]
    ) -> Callable[[list[Any]], Any]:
        """What makes the call. For a method, `function` is its class, and `args[0]` is built."""
        weights, names = None, case.parameters(self.signatures)
        if method := case.function.partition(".")[2]:
            with enforcing(self.forbidden):
                args[0], weights = args[0].build(function, sampled=bool(case.draws))
            function = compiled(case.driver) if case.driver else caller_of(method)

        def watched(*arguments: Any) -> Any:
            with enforcing(self.forbidden):
                return call_watching(function, arguments, names, case.watch, weights)

        def call(arguments: list[Any]) -> Any:
            hook = self._observe
            return hook(watched, arguments, case.watch) if hook else watched(*arguments)

        watched.__name__ = case.function
        return call

    def _result(self, function: Function, case: Case, answer: LoadedAnswer) -> Plain:
        if case.draws:
            return self._sample(function, case, answer is self.reference)
        result, drew = self._seeded(function, case, 0)
        # Drawing random numbers is harmless unless the result depends on them.
        for seed in (1, 2) if drew and not case.assertion else ():
            if first_difference(self._seeded(function, case, seed)[0], result):
                raise _OwnRandomness("gives results that depend on random numbers of its own")
        return result

    def _seeded(self, function: Function, case: Case, seed: int) -> tuple[Plain, bool]:
        args, untouched = decode(case.args), _first_draws(seed)
        if "." in case.function:
            _seed(seed)  # for any parameter that the case does not set
        call = self.prepared(function, case, args)
        _seed(seed)
        return encode(call(args)), _next_draws() != untouched

    def _sample(self, function: Function, case: Case, is_reference: bool) -> Plain:
        def draw(count: int, seed: int, shift: int) -> list[Plain]:
            _seed(seed)
            args = decode(case.args)
            return outcomes(self.prepared(function, case, args), args, count, shift)

        # The two samples must be independent, and a larger one of ours makes the test sharper.
        seed = zlib.crc32(repr(case.args).encode()) // 2
        drawn = draw(
            case.draws * (REFERENCE_FACTOR if is_reference else 1),
            seed + is_reference,
            is_reference,
        )
        if case.watch == "generator":
            few = min(case.draws, 200)
            require_own_generator(draw(few, 0, 0), draw(few, 1, 0), draw(few, 0, 2))
        return counted(drawn, case.bins)

    def _staged(self, function: Function, case: Case) -> Plain:
        def named(*arguments: Any) -> Any:
            return function(*arguments)

        assert self._stages
        named.__name__ = case.function
        stages = self._stages(named, decode(case.args))
        return {label: encode(value) for label, value in stages.items()}

    def _record(self, answer: LoadedAnswer, work: Callable[[], Any], detailed: bool) -> Observation:
        self.last_error = None
        try:
            return Observation(Outcome.RETURNED, work())
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if type(error).__name__ in ("BdbQuit", "Exit"):  # someone quit the debugger
                raise
            seen = _classify(error)
            if detailed and seen.outcome in (Outcome.RAISED, Outcome.STOPPED):
                self.last_error = error
                text, lines = answer.own_traceback(error)
                if seen.outcome == Outcome.STOPPED:  # the last line would name a class of ours
                    text = text.rpartition("\n")[0]
                seen = replace(seen, traceback=text, lines=lines)
            return seen
        finally:
            # One answer's global settings must not reach the next.
            torch.set_grad_enabled(True)
            torch.set_default_dtype(torch.float32)


_STOPPING = {
    OutOfTime: "time",
    MemoryError: "memory",
    AskedForInput: "input",
    EOFError: "input",
    SystemExit: "exit",
    TooLarge: "size",
}


def _classify(error: BaseException) -> Observation:
    if isinstance(error, RuleBroken):
        return Observation(
            Outcome.BROKE_RULE, str(error), by_chance=isinstance(error, _OwnRandomness)
        )
    if type(error) is NotImplementedError and not error.args:
        return Observation(Outcome.NOT_STARTED)
    for kind, reason in _STOPPING.items():
        if isinstance(error, kind):
            return stopped(reason)
    if isinstance(error, RuntimeError) and "allocate memory" in str(error):
        return stopped("memory")
    builtin = next(c for c in type(error).__mro__ if vars(builtins).get(c.__name__) is c)
    return Observation(Outcome.RAISED, builtin.__name__)


def _seed(seed: int) -> None:
    torch.default_generator.manual_seed(seed)
    numpy.random.seed(seed)
    random.seed(seed)


@cache
def _first_draws(seed: int) -> tuple[float, float, float]:
    _seed(seed)
    return _next_draws()


def _next_draws() -> tuple[float, float, float]:
    return torch.rand(()).item(), numpy.random.random(), random.random()
