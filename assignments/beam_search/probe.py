"""Shows your beam after each round, by running your search with max_len = 1, 2, ..."""

from collections.abc import Callable
from typing import Any

MOST_ROUNDS = 8


def stages(function: Callable[..., Any], args: list[Any]) -> dict[str, Any]:
    step, state, k, max_len, *score = args
    return {
        f"the beam after round {rounds}": function(step, state, k, rounds, *score)
        for rounds in range(1, min(max_len, MOST_ROUNDS) + 1)
    }
