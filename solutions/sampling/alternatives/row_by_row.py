"""Python floats, an inverse CDF, and one whole row after another."""

import math
from bisect import bisect
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor


def next_distribution(log_probs: Tensor, heat: float, k: int | None, p: float) -> Tensor:
    table = []
    for row in log_probs.tolist():
        best = sorted(range(len(row)), key=row.__getitem__, reverse=True)[:k]
        weights = [math.exp((row[token] - max(row)) / heat) for token in best]
        count = 1 + sum(mass < p * sum(weights) for mass in accumulate(weights))
        stay = dict(zip(best[:count], weights, strict=False))
        table.append([stay.get(token, 0.0) / sum(stay.values()) for token in range(len(row))])
    return torch.tensor(table)


def draw_tokens(probs: Tensor, source: torch.Generator) -> Tensor:
    sums = [list(accumulate(row)) for row in probs.tolist()]
    darts = torch.rand(len(sums), generator=source).tolist()
    return torch.tensor([bisect(s, dart * s[-1]) for s, dart in zip(sums, darts, strict=True)])


def sample_decode(
    step: Any, state: Any, limit: int, source: Any, heat: float = 1, k: Any = None, p: float = 1
) -> list[list[int]]:
    def one(own: Any) -> list[int]:
        said = [1]
        while len(said) <= limit and said[-1] != 2:
            scores, own = step(torch.tensor(said[-1:]), own)
            said += draw_tokens(next_distribution(scores, heat, k, p), source).tolist()
        return said[1:]

    return [one(tuple(part[b : b + 1] for part in state)) for b in range(len(state[0]))]
