"""How the checks watch your function: for packing, and for a loop over rows."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from autograder.errors import RuleBroken

LSTM_WORK = {"lstm", "lstm_cell", "tanh", "tanh_", "sigmoid", "sigmoid_"}


class Calls(TorchFunctionMode):
    """Sees every torch function that is called, under whatever name it was imported."""

    packed = False
    lstm_work = 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "").partition(".")[0]
        self.lstm_work += name in LSTM_WORK
        # For a packed batch, the second argument of `lstm` is the batch size at each position.
        if name == "_pack_padded_sequence" or (name == "lstm" and torch.is_tensor(args[1])):
            self.packed = True
        return func(*args, **(kwargs or {}))


def observe(function: Callable[..., Any], args: list[Any], watch: str) -> Any:
    result, work = _watched(function, args)
    if watch == "arguments" and not args[0].batch_first:
        raise RuleBroken("changed its argument `encoder`")
    if watch == "batching":
        encoder, e, lengths = args
        _, more_work = _watched(function, [encoder, e.repeat(3, 1, 1), lengths.repeat(3)])
        if more_work > work:
            raise RuleBroken("makes more LSTM calls when the same rows are repeated in the batch")
    return result


def _watched(function: Callable[..., Any], args: list[Any]) -> tuple[Any, int]:
    calls = Calls()
    try:
        with calls:
            return function(*args), calls.lstm_work
    finally:
        if calls.packed:
            raise RuleBroken("packs the batch")
