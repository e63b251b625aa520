"""What a worker does: load an answer, run it on some cases or search for its repair, and report.

It gets lines of JSON. An object starts a job, and a list has the cases for that job.
"""

import io
import json
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from types import FrameType, TracebackType
from typing import Any

from autograder.answers.answer import Answer
from autograder.answers.loading import LoadedAnswer
from autograder.calls.probe import OutOfTime, Probe
from autograder.cases.case import Case, Observation, Outcome, stopped
from autograder.cases.public import PublicChecks
from autograder.quiz.asking import make_questions
from autograder.quiz.question import Wanted
from autograder.repair.borrowing.search import borrow_repair
from autograder.repair.search import find_repair
from autograder.runner.wire import IMPORTING, frame, repair_as_value


class Host:
    """Where a worker's probes come from. The self-check's host also watches each call."""

    def __init__(self, probes: Mapping[str, Probe]) -> None:
        self._probes = probes

    def probe(self, exercise: str) -> Probe:
        return self._probes[exercise]

    def answer(self, answer: Answer, output_limit: int) -> LoadedAnswer:
        return LoadedAnswer(answer, output_limit)

    def observe(self, call: Callable[[], Observation], function: str) -> Observation:
        """`function` is empty while the file is being loaded."""
        return call()

    def is_clean(self) -> bool:
        """Whether the process is fit for another answer."""
        return True


class Server:
    def __init__(self, host: Host, write: Callable[[bytes], object]) -> None:
        self._host, self._write = host, write

    def handle(self, line: bytes) -> None:
        message = json.loads(line)
        if isinstance(message, list):
            self._run(message)
            return
        self._job, self._probe = message, self._host.probe(message["exercise"])
        self._answer = self._host.answer(Answer(**message["answer"]), message["output_limit"])
        self._reply()  # from here on, a failure is the answer's
        if "search" in message:
            self._search(**message["search"])
            return
        # The cases arrive only after this, so nothing reported about loading can echo them.
        with self._announcing_imports():
            load = partial(self._probe.load, self._answer, message["only"])
            self._send(self._host.observe(load, ""))

    def report_where(self, innermost: FrameType | None) -> None:
        """Of a call that is out of time. The process must end after this."""
        stack = None
        for outer, line in traceback.walk_stack(innermost):
            stack = TracebackType(stack, outer, outer.f_lasti, line)
        text, lines = self._answer.own_traceback(OutOfTime().with_traceback(stack))
        where, printed = text.rpartition("\n")[0], self._answer.take_output()
        self._send(replace(stopped("time"), traceback=where, lines=lines, printed=printed))

    def _run(self, cases: list[dict[str, Any]]) -> None:
        with self._announcing_imports():
            for case in map(Case.from_data, cases):
                call = partial(self._probe.run, self._answer, case, self._job["detailed"])
                self._send(self._host.observe(call, case.function))
        self._reply(self._host.is_clean())

    def _search(self, checks: dict[str, Any], **job: Any) -> None:
        """A reply with an edit's key is a heartbeat, and the last reply has what was found."""
        on = self._probe, PublicChecks.from_data(checks), self._answer.answer
        sleep, time.sleep = time.sleep, lambda seconds: None  # it makes thousands of calls
        try:
            if "wanted" in job:
                found = [make_questions(*on, Wanted(**job["wanted"]), job["skip"], self._reply)]
            elif "right_answers" in job:
                found = [borrow_repair(*on, **job, heartbeat=self._reply)]
            else:
                found = repair_as_value(find_repair(*on, **job, heartbeat=self._reply))
        finally:
            time.sleep = sleep
        self._reply(found)
        self._reply(self._host.is_clean())

    def _reply(self, value: Any = None) -> None:
        self._send(Observation(Outcome.RETURNED, value))

    def _send(self, seen: Observation) -> None:
        self._write(frame(self._job["token"], seen, self._job["result_limit"]))

    @contextmanager
    def _announcing_imports(self) -> Iterator[None]:
        message = f"\n{self._job['token']}".encode() + IMPORTING + b"\n"
        announcer = _Announcer(partial(self._write, message))
        sys.meta_path.insert(0, announcer)
        try:
            yield
        finally:
            sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not announcer]


class _Announcer:
    """A finder that finds nothing, and tells the runner of each new import."""

    def __init__(self, announce: Callable[[], object]) -> None:
        self._announce, self._seen = announce, set[str]()

    def find_spec(self, name: str, *_: Any) -> None:
        if name not in self._seen:
            self._seen.add(name)
            self._announce()


def write_all(descriptor: int, data: bytes) -> None:
    left = memoryview(data)
    while left:
        left = left[os.write(descriptor, left) :]


def silence() -> None:
    """No keyboard, and output that costs nothing. `print` is recorded by the loader."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
    sys.stdin = _NoKeyboard()


class _NoKeyboard(io.StringIO):
    def read(self, size: int | None = -1, /) -> str:
        raise EOFError

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        raise EOFError
