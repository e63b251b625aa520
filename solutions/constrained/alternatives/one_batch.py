"""Runs all the outputs as one padded batch."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from seq2seq import BOS, pad


def mask_and_renormalize(log_probs: Tensor, allowed: Tensor) -> Tensor:
    if 0 in (allowed & log_probs.isfinite()).sum(1).tolist():
        raise ValueError("dead end")
    return torch.log_softmax(torch.where(allowed, log_probs, -torch.inf), -1)


def _sums(step: Any, state: Any, outputs: list[list[int]], masking: bool) -> Tensor:
    grid, sizes = pad([[BOS, *output] for output in outputs])
    state = tuple(torch.cat([part] * len(grid)) for part in state)
    sums = torch.zeros(len(grid))
    for t in range(1, grid.size(1)):
        scores, state = step(grid[:, t - 1], state)
        if masking:
            alike = (grid[:, None, :t] == grid[None, :, :t]).all(-1).float()
            fits = alike @ one_hot(grid[:, t], scores.size(1)).float() > 0
            scores = mask_and_renormalize(scores, fits | (t >= sizes)[:, None])
        sums = sums + scores[range(len(grid)), grid[:, t]].where(t < sizes, 0)
    return sums


def masked_distribution(step: Any, state: Any, outputs: list[list[int]]) -> list[Tensor]:
    return list(_sums(step, state, outputs, True).exp())


def conditioned_distribution(step: Any, state: Any, outputs: list[list[int]]) -> list[Tensor]:
    return list(torch.softmax(_sums(step, state, outputs, False), 0))
