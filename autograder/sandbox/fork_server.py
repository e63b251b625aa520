"""The fork server: it imports torch once, then forks a confined worker on request.

It is started by exec with a clean environment and one thread, and never holds a reference,
an expected value or a submission, because every worker inherits its memory.
"""

import ctypes
import gc
import importlib
import itertools
import json
import os
import shutil
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import torch

from autograder.calls.probe import Probe, single_threaded_torch
from autograder.runner.server import Host, Server, silence, write_all
from autograder.sandbox.confinement.guards import Confinement
from autograder.sandbox.portable import prepare

# Imported here, they cost a worker nothing.
_PRELOAD = """
    bisect collections copy dataclasses decimal encodings.idna fractions functools heapq itertools
    logging math numpy.random operator statistics torch.nn.functional torch.nn.utils.rnn
    unicodedata __future__
""".split()  # noqa: SIM905
_HUGE_PAGE, _MADV_COLLAPSE = 2**21, 25
_WORTH_HUGE_PAGES = 60  # requests; a run that is shorter would not earn back the copying


def _warm_up() -> None:
    """Touch what torch sets up on first use. No backward pass: that would not survive a fork."""
    for name in _PRELOAD:
        importlib.import_module(name)
    with torch.no_grad():
        values, _ = torch.nn.LSTM(2, 2, batch_first=True)(torch.ones(2, 2, 2))
        torch.nn.LSTMCell(2, 2)(values[0])
        best = values.log_softmax(-1).flatten().topk(2).indices
        repr(torch.where(best > 0, values[0, 0], 0.0).sort().values.tanh().sum())


def _use_huge_pages() -> None:
    """Most of a fork's cost is copying page tables. Where the kernel declines, nothing is lost."""
    madvise = ctypes.CDLL(None).madvise
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, permissions, _, _, _, *name = line.split()
        start, end = (int(address, 16) for address in span.split("-"))
        if permissions == "rw-p" and name in ([], ["[heap]"]):
            for page in range(-(-start // _HUGE_PAGE), end // _HUGE_PAGE):
                madvise(ctypes.c_void_p(page * _HUGE_PAGE), _HUGE_PAGE, _MADV_COLLAPSE)


def _work(
    channel: int, scratch: Path, setup: dict[str, Any], guard: Confinement, probes: dict[str, Probe]
) -> NoReturn:
    try:
        os.setsid()
        os.environ.update(HOME=str(scratch), TMPDIR=str(scratch))
        tempfile.tempdir = str(scratch)
        guard.enter(scratch, setup["memory_mb"], setup["cpu_seconds"])
        silence()
        os.closerange(3, channel)
        os.closerange(channel + 1, 1024)
        server = Server(Host(probes), partial(write_all, channel))
        for line in os.fdopen(channel, "rb"):
            server.handle(line)
    except BaseException as error:
        print(f"worker: {error!r}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)


def _kill(pid: int) -> None:
    for send in (os.kill, os.killpg):
        with suppress(ProcessLookupError, PermissionError):
            send(pid, signal.SIGKILL)


def _fork_on_request() -> None:
    stage, control = Path(sys.argv[1]).parent, socket.socket(fileno=int(sys.argv[2]))
    live: set[int] = set()
    try:
        _warm_up()
        if not control.recv(64):
            return
        setup = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
        probes = prepare(setup)
        guard = Confinement(setup["guards"], stage, [Path(path) for path in setup["secrets"]])
        gc.freeze()  # a worker's collections then leave the shared pages alone
        gc.enable()
        for count in itertools.count():
            if count == _WORTH_HUGE_PAGES:
                _use_huge_pages()
            message, descriptors, _, _ = socket.recv_fds(control, 4096, 1)
            if not message:
                return
            request = json.loads(message)
            if "reap" in request:
                _kill(request["reap"])
                live.discard(request["reap"])
                reply = os.waitstatus_to_exitcode(os.waitpid(request["reap"], 0)[1])
            else:
                if (reply := os.fork()) == 0:
                    _work(descriptors[0], Path(request["scratch"]), setup, guard, probes)
                os.close(descriptors[0])
                live.add(reply)
            control.send(str(reply).encode())
    except ConnectionError:
        return
    finally:
        # This also runs when the grader is killed outright, since that closes the socket.
        for pid in live:
            _kill(pid)
        shutil.rmtree(stage, ignore_errors=True)


def main() -> None:
    with single_threaded_torch():
        _fork_on_request()
    os._exit(0)
