"""Counts your calls of the decoder, and shows your beams after each round."""

from collections.abc import Callable
from typing import Any

from autograder.errors import RuleBroken
from seq2seq.toys import Counted


def observe(function: Callable[..., Any], args: list[Any], watch: str) -> Any:
    step = Counted(args[0]) if watch == "calls" else args[0]
    beams = function(step, *args[1:])
    extra = step.calls - args[3] if watch == "calls" else 0
    if extra == 1:
        raise RuleBroken("calls `step` once more than there are rounds")
    if extra > 1:
        raise RuleBroken("calls `step` more than once in a round")
    return beams


def stages(function: Callable[..., Any], args: list[Any]) -> dict[str, Any]:
    rounds = range(1, args[3] + 1)
    return {f"the beams after round {n}": function(*args[:3], n, *args[4:]) for n in rounds}
