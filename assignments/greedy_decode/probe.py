"""Counts how often your function calls the decoder."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from autograder.errors import RuleBroken
from seq2seq import EOS, State


def observe(function: Callable[..., Any], args: list[Any], watch: str) -> Any:
    if watch != "calls":
        return function(*args)
    step, state, max_len = args
    batches: list[int] = []
    ends: list[Tensor] = []

    def counted(tokens: Tensor, state: State) -> Any:
        result = step(tokens, state)
        batches.append(len(tokens))
        ends.append(result[0].argmax(dim=-1) == EOS)
        return result

    outputs = function(counted, state, max_len)
    if len(batches) > 1 and batches[0] < len(state[0]):
        raise RuleBroken("calls `step` on a part of the batch at a time")
    if 0 < _rounds(outputs, max_len) < len(batches) and _idle(ends, max_len):
        raise RuleBroken("calls `step` more often than its longest output needs")
    return outputs


def _idle(ends: list[Tensor], max_len: int) -> bool:
    """Whether the last call had nothing left to do, by where each call favoured EOS.

    Short outputs alone do not show that, since tokens may have been lost from them.
    """
    if len(ends) > max_len:
        return True
    if len({end.shape for end in ends}) > 1:  # rows have left the batch
        return sum(int(end.sum()) for end in ends[:-1]) >= ends[0].numel()
    return bool(torch.stack(ends[:-1]).any(dim=0).all())


def _rounds(outputs: Any, max_len: int) -> int:
    """The most rounds that these outputs can have needed, or 0 if their form does not tell."""
    if not isinstance(outputs, list | tuple):
        return 0
    rows = [row.tolist() if isinstance(row, Tensor) else row for row in outputs]
    if not all(isinstance(row, list) and EOS not in row[:-1] for row in rows):
        return 0
    # A short row without EOS may have had it taken off.
    return max((len(row) + (EOS not in row and len(row) < max_len) for row in rows), default=0)
