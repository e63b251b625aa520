"""Counts how often your function calls the decoder."""

from collections.abc import Callable
from typing import Any

from autograder.core.errors import RuleBroken
from seq2seq import EOS
from seq2seq.toys import Counted


def observe(function: Callable[..., Any], args: list[Any], watch: str) -> Any:
    if watch != "calls":
        return function(*args)
    step = Counted(args[0])
    outputs = function(step, *args[1:])
    # A result of the wrong form is left for the comparison to report.
    ended = isinstance(outputs, list) and all(
        isinstance(row, list) and EOS in row for row in outputs
    )
    if ended and step.calls > max(map(len, outputs), default=step.calls):
        raise RuleBroken("calls `step` more often than its longest output has tokens")
    return outputs
