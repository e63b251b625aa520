"""Slices each row at its EOS."""

import torch
from torch import Tensor


def sequence_log_prob(log_probs: Tensor, samples: Tensor) -> Tensor:
    kept = [row[: [*row, 2].index(2) + 1] for row in samples.tolist()]
    return torch.stack([log_probs[b, range(len(row)), row].sum() for b, row in enumerate(kept)])


def update_baseline(baseline: float, rewards: Tensor, decay: float) -> float:
    return baseline + (sum(rewards.tolist()) / len(rewards) - baseline) * (1 - decay)


def reinforce_loss(logp: Tensor, rewards: Tensor, baseline: Tensor | float) -> Tensor:
    terms = [(float(baseline) - reward) * logp[b] for b, reward in enumerate(rewards.tolist())]
    return torch.stack(terms).sum() / len(terms)
