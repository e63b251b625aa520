"""Ending an endless loop in this process, on any system."""

import _thread
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from types import FrameType

from autograder.core.probe import OutOfTime

_DEBUGGERS = ("bdb", "pdb", "pydevd", "_pydevd_bundle", "debugpy")
_POLL_SECONDS = 0.05


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise OutOfTime in the block after `seconds` of CPU, or three times that on the clock."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    done, overdue = threading.Event(), threading.Event()

    def on_interrupt(number: int, frame: FrameType | None) -> None:
        if not overdue.is_set():
            raise KeyboardInterrupt
        if not done.is_set() and _inside_probe(frame):
            raise OutOfTime

    def watch() -> None:
        cpu_limit, ticks, imported = time.process_time() + seconds, 0, len(sys.modules)
        while not done.wait(_POLL_SECONDS):
            ticks += 1
            if len(sys.modules) > imported:  # a library's lazy import is not the answer's time
                cpu_limit, ticks, imported = time.process_time() + seconds, 0, len(sys.modules)
            if _debugging():
                return
            if time.process_time() > cpu_limit or ticks * _POLL_SECONDS > 3 * seconds:
                overdue.set()
                _interrupt_main()

    previous = signal.signal(signal.SIGINT, on_interrupt)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        signal.signal(signal.SIGINT, previous)


def _interrupt_main() -> None:
    if hasattr(signal, "pthread_kill"):  # a real signal also ends a sleep
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    else:
        _thread.interrupt_main()


def _modules(frame: FrameType | None) -> list[str]:
    """Innermost first."""
    return [str(f.f_globals.get("__name__")) for f, _ in traceback.walk_stack(frame)]


def _inside_probe(frame: FrameType | None) -> bool:
    """Only the answer is interrupted, never the code that is recording its end."""
    return any(name.startswith("_answer_") for name in _modules(frame))


def _debugging() -> bool:
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    called = takewhile(lambda name: not name.startswith("_answer_"), _modules(frame))
    return _inside_probe(frame) and any(name.startswith(_DEBUGGERS) for name in called)
