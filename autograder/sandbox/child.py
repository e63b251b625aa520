"""What a worker does: load one answer, run it on some cases, and report.

Its `main` is the portable worker, which is spawned and has no confinement.
"""

import gc
import importlib
import io
import json
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from autograder.core.answer import Answer
from autograder.core.cases import Case, Observation, Outcome
from autograder.core.loading import LoadedAnswer
from autograder.core.probe import Probe, settled_torch
from autograder.core.public import PublicChecks
from autograder.feedback.search.search import find_repair
from autograder.sandbox.wire import IMPORTING, frame

Send = Callable[[Observation], None]


def prepare(setup: dict[str, Any]) -> dict[str, Probe]:
    """Import the staged given code and probes. Nothing secret is among them."""
    stage = Path(setup["stage"])
    sys.path.append(str(stage / "given"))
    warnings.simplefilter("ignore")
    for package in setup["given"]:
        importlib.import_module(package)
    return {
        name: Probe(signatures, stage / "probes" / f"{name}.py", setup["forbidden"][name])
        for name, signatures in setup["signatures"].items()
    }


def serve(probes: dict[str, Probe], requests: BinaryIO, replies: int) -> Send:
    """One job. Returns the means to say more about it."""
    job = json.loads(requests.readline())
    probe = probes[job["exercise"]]
    answer = LoadedAnswer(Answer(**job["answer"]), job["output_limit"])

    def send(seen: Observation) -> None:
        data = memoryview(frame(job["token"], seen, job["result_limit"]))
        while data:
            data = data[os.write(replies, data) :]

    send(Observation(Outcome.RETURNED))  # from here on, a failure is the answer's
    if "search" in job:
        checks, skip = PublicChecks.from_data(job["search"]["checks"]), job["search"]["skip"]
        found = find_repair(
            probe, checks, answer.answer, skip, lambda key: send(Observation(Outcome.RETURNED, key))
        )
        send(Observation(Outcome.RETURNED, found.as_data() if found else []))
        return send
    announcer = _Announcer(f"\n{job['token']}".encode() + IMPORTING + b"\n", replies)
    sys.meta_path.insert(0, announcer)
    send(probe.load(answer, job["only"]))
    # The cases arrive only now, so nothing reported about loading can echo them.
    for case in json.loads(requests.readline()):
        send(probe.run(answer, Case(**case), job["detailed"]))
    sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not announcer]
    return send


def silence() -> None:
    """No keyboard, and output that costs nothing. `print` is recorded by the loader."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
    sys.stdin = _NoKeyboard()


class _Announcer:
    """A finder that finds nothing, and tells the supervisor of each new import."""

    def __init__(self, message: bytes, replies: int) -> None:
        self._message, self._replies, self._seen = message, replies, set[str]()

    def find_spec(self, name: str, *_: Any) -> None:
        if name not in self._seen:
            self._seen.add(name)
            os.write(self._replies, self._message)


class _NoKeyboard(io.StringIO):
    def read(self, size: int | None = -1, /) -> str:
        raise EOFError

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        raise EOFError


def main() -> None:
    from autograder.sandbox.sharing import Baseline

    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    setup = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    probes = prepare(setup)
    silence()
    try:
        with settled_torch():
            baseline = Baseline(setup["given"])
            gc.freeze()
            gc.enable()
            while True:  # the supervisor ends a worker that is not to be used again
                send = serve(probes, requests, replies)
                send(Observation(Outcome.RETURNED, baseline.holds()))
    finally:
        os._exit(0)
