"""Walks along the positions with a flag for the rows that are still going."""

import torch
from torch import Tensor
from torch.nn.functional import nll_loss


def sequence_log_prob(log_probs: Tensor, samples: Tensor) -> Tensor:
    going, total = torch.ones(len(samples), dtype=torch.bool), torch.zeros(len(samples))
    for scores, words in zip(log_probs.unbind(1), samples.T, strict=True):
        total = total - nll_loss(scores, words.masked_fill(~going, -100), reduction="none")
        going = going & words.ne(2)
    return total


@torch.no_grad()
def update_baseline(baseline: float, rewards: Tensor, decay: float) -> Tensor:
    return torch.lerp(rewards.mean(), torch.tensor(baseline), decay)


def reinforce_loss(logp: Tensor, rewards: Tensor, baseline: Tensor | float) -> Tensor:
    with torch.no_grad():
        weights = (baseline - rewards) / rewards.numel()
    return logp @ weights
