"""Passes slices as a training loop would, and records what your unroll feeds the decoder."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from seq2seq import State


def observe(function: Callable[..., Any], args: list[Any], watch: str) -> Any:
    if watch != "slices":
        return function(*args)
    step, state, inputs, epsilon, coins = args
    return function(step, state, _as_slice(inputs), epsilon, _as_slice(coins))


def _as_slice(values: Tensor) -> Tensor:
    """The same values, as all but the last column of a wider tensor."""
    return torch.cat([values, values[:, :1]], dim=1)[:, :-1]


def stages(function: Callable[..., Any], args: list[Any]) -> dict[str, Any]:
    if function.__name__ != "scheduled_unroll":
        return {}
    step, state, inputs, *rest = args
    fed: list[list[int]] = []

    def recording(tokens: Tensor, state: State) -> tuple[Tensor, State]:
        fed.append(tokens.tolist())
        return step(tokens, state)

    function(recording, state, inputs, *rest)
    # Calls stand for positions only if each one took the whole batch.
    if any(len(tokens) != len(inputs) for tokens in fed) or len(fed) > inputs.shape[1]:
        return {}
    return {f"the tokens read at position {t}": tokens for t, tokens in enumerate(fed)}
