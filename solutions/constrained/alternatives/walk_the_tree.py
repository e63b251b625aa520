"""Recurses over the tree of allowed outputs, in Python floats."""

import math
from typing import Any

import torch
from torch import Tensor


def mask_and_renormalize(log_probs: Tensor, allowed: Tensor) -> Tensor:
    kept = log_probs + allowed.float().log()
    mass = kept.logsumexp(-1, keepdim=True)
    if not mass.isfinite().all():
        raise ValueError
    return kept - mass


def _leaves(step: Any, state: Any, last: int, tails: dict[int, list[int]], local: bool) -> Any:
    if last == 2:
        return dict.fromkeys(tails, 1.0)
    scores, after = step(torch.tensor([last]), state)
    edges = {tail[0]: math.exp(scores[0, tail[0]].item()) for tail in tails.values()}
    found: dict[int, float] = {}
    for word, chance in edges.items():
        below = {i: tail[1:] for i, tail in tails.items() if tail[0] == word}
        share = chance / sum(edges.values()) if local else chance
        found |= {i: share * p for i, p in _leaves(step, after, word, below, local).items()}
    return found


def masked_distribution(step: Any, state: Any, outputs: list[list[int]]) -> list[float]:
    return [p for _, p in sorted(_leaves(step, state, 1, dict(enumerate(outputs)), True).items())]


def conditioned_distribution(step: Any, state: Any, outputs: list[list[int]]) -> list[float]:
    found = _leaves(step, state, 1, dict(enumerate(outputs)), False)
    return [found[i] / sum(found.values()) for i in range(len(outputs))]
