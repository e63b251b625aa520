"""Records what your unroll feeds the decoder, to show where it first goes wrong."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from seq2seq import State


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
