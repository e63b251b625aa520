"""The inside of a self-check's worker: like the grader's, but it notes what would fail there."""

import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import FrameType

from autograder.answers.answer import Answer
from autograder.answers.loading import LoadedAnswer
from autograder.calls.probe import Probe, single_threaded_torch
from autograder.cases.case import Observation
from autograder.cases.public import PublicChecks
from autograder.runner.server import Host, Server, silence
from autograder.student.manifest import Manifest
from autograder.student.parity import GraderFacts, as_in_grading


class HomeHost(Host):
    def __init__(self, root: Path, scratch: Path, echo: bool) -> None:
        self._root, self._scratch, self._echo = root, scratch, echo
        self._manifest, self._facts = Manifest.read(root), GraderFacts.read(root)
        if str(root) not in sys.path:
            sys.path.append(str(root))  # for the given code

    def probe(self, exercise: str) -> Probe:
        checks = PublicChecks.read(self._root / exercise)
        return Probe(checks.signatures, self._root / exercise / "probe.py", checks.forbidden)

    def answer(self, answer: Answer, output_limit: int) -> LoadedAnswer:
        loaded = LoadedAnswer(answer, output_limit, echo=self._echo and output_limit > 0)
        if self._facts:
            loaded.importable = {*self._facts.importable(), *self._manifest.given}
        return loaded

    def observe(self, call: Callable[[], Observation], function: str) -> Observation:
        started, imported, found = time.process_time(), len(sys.modules), set[str]()
        with as_in_grading(self._root, self._manifest.given, self._scratch, found):
            seen = call()
        # The hidden cases are larger, and the grader's machine may be slower.
        limit = self._manifest.call_seconds
        is_slow = time.process_time() - started > limit / 2 and len(sys.modules) == imported
        if function and is_slow and not seen.fatal:
            found.add(f"{function} is slow, and the grader stops a call at {limit:g} s.")
        return replace(seen, warnings=sorted(found))


def serve(channel: socket.socket, root: Path, scratch: Path, echo: bool, memory_mb: int) -> None:
    """The whole life of a worker's process. `memory_mb` is 0 where it cannot be limited."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the self-check, which ends us
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.path[:] = map(os.path.abspath, sys.path)
    os.chdir(scratch)  # an edit that the search tries must not write over the student's files
    sys.breakpointhook = lambda *args, **options: None
    if not echo:
        silence()
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        warnings.simplefilter("ignore")
    if memory_mb:
        _limit_memory(memory_mb)
    channel.settimeout(None)
    try:
        server = Server(HomeHost(root, scratch, echo), channel.sendall)

        def on_timeout(number: int, frame: FrameType | None) -> None:
            try:
                server.report_where(frame)
            finally:
                os._exit(0)  # an exception could be caught by the answer

        if hasattr(signal, "SIGUSR1"):
            signal.signal(signal.SIGUSR1, on_timeout)
        with single_threaded_torch():
            for line in channel.makefile("rb"):
                server.handle(line)
                sys.stdout.flush()
    except Exception:
        scratch.with_name("complaints.txt").write_text(traceback.format_exc(), encoding="utf-8")
    finally:
        os._exit(0)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _limit_memory(megabytes: int) -> None:
    import resource

    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (held + megabytes * 2**20,) * 2)
