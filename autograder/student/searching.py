"""The search for the faulty line, in a process that can be ended, on any system."""

import multiprocessing
import os
import sys
import tempfile
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from autograder.core.answer import Answer
from autograder.core.probe import Probe, settled_torch
from autograder.core.public import PublicChecks
from autograder.feedback.search.repair import Repair, Stuck
from autograder.feedback.search.search import find_repair

START_SECONDS = 120
MEMORY_MB = 1024


def search_apart(
    folder: Path, answer: Answer, skip: Sequence[str], seconds: float
) -> Repair | None:
    """`seconds` is for one run of one edit."""
    # A fork saves importing torch again, but gradients do not survive one where there is a GPU.
    forks = sys.platform == "linux" and not torch.accelerator.is_available()
    context: Any = multiprocessing.get_context("fork" if forks else "spawn")
    ours, theirs = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, ours:
        process = context.Process(target=_search, args=(folder, answer, skip, scratch, theirs))
        with theirs, warnings.catch_warnings(action="ignore"):
            process.start()
        message, patience = "", START_SECONDS
        try:
            with suppress(EOFError, OSError):
                while isinstance(message, str) and ours.poll(patience):
                    message, patience = ours.recv(), seconds  # type: ignore[assignment]
        finally:
            process.kill()
            process.join()
    if isinstance(message, str):
        raise Stuck(message)
    return message


def _search(folder: Path, answer: Answer, skip: Sequence[str], scratch: str, pipe: Any) -> None:
    checks = PublicChecks.read(folder)
    probe = Probe(checks.signatures, folder / "probe.py", checks.forbidden)
    sys.path[:] = map(os.path.abspath, sys.path)
    os.chdir(scratch)  # an edit must not write over the student's files
    sys.breakpointhook = lambda *args, **options: None
    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    warnings.simplefilter("ignore")
    if sys.platform == "linux":
        import resource

        held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_AS, (held + MEMORY_MB * 2**20,) * 2)
    with settled_torch():
        pipe.send(find_repair(probe, checks, answer, skip, pipe.send))
