"""Timing a command and everything that it starts."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

S2S = (sys.executable, "-m", "autograder")
_IMPORT_TORCH = (sys.executable, "-c", "import torch")


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mb: float


def measure(*command: str | Path, cwd: Path | None = None, memory: bool = False) -> Cost:
    """Memory is the proportional set size of the whole process tree, every second."""
    before, started, peak = _children_cpu(), time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=cwd, stdout=log, stderr=log)
        while memory and process.poll() is None:
            peak = max(peak, tree_memory(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
        if process.wait():
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read().decode()[-3000:]}")
    return Cost(time.perf_counter() - started, _children_cpu() - before, peak / 2**20)


def torch_seconds(runs: int = 5) -> float:
    return statistics.median(measure(*_IMPORT_TORCH).wall for _ in range(runs))


def against_torch(what: str, seconds: Callable[[], float], target: str, runs: int = 7) -> None:
    """The two take turns, since a shared machine's speed drifts within a minute."""
    pairs = [(seconds(), torch_seconds(1)) for _ in range(runs)]
    ours, torch = map(statistics.median, zip(*pairs, strict=True))
    report(what, f"{ours:.2f} s against {torch:.2f} s for `import torch`", ours / torch, target)


def report(what: str, figures: str, ratio: float, target: str) -> None:
    print(f"{what}: {figures}; ratio {ratio:.3g} (target: {target})", flush=True)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def tree_memory(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for member in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += member.memory_full_info().pss
    return total
