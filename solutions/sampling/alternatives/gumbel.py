"""No sort, the Gumbel trick, and rows that leave the batch when they end."""

from typing import Any

import torch
from torch import Tensor


def next_distribution(x: Tensor, heat: float, k: int | None, p: float) -> Tensor:
    better = x.unsqueeze(1) > x.unsqueeze(2)
    x = (x / heat).masked_fill(better.sum(2) >= (k or x.size(1)), -torch.inf)
    mass = (better * x.softmax(1).unsqueeze(1)).sum(2)
    return x.masked_fill(mass >= p, -torch.inf).softmax(1)


def draw_tokens(probs: Tensor, source: torch.Generator) -> Tensor:
    waits = torch.empty_like(probs).exponential_(generator=source)
    return (probs.log() - waits.log()).argmax(-1)


def sample_decode(
    step: Any, state: Any, limit: int, source: Any, heat: float = 1, k: Any = None, p: float = 1
) -> list[list[int]]:
    live = torch.arange(state[0].size(0))
    said: list[list[int]] = [[] for _ in live]
    last = torch.ones_like(live)
    while limit and len(live):
        scores, state = step(last, state)
        last = draw_tokens(next_distribution(scores, heat, k, p), source)
        for row, token in zip(live.tolist(), last.tolist(), strict=True):
            said[row].append(token)
        on, limit = last != 2, limit - 1
        live, last, state = live[on], last[on], tuple(part[on] for part in state)
    return said
