"""Normalizes by hand, and leaves the picking to nll_loss, which the page allows."""

import torch
from torch import Tensor
from torch.nn import functional


def shift_targets(targets: Tensor) -> list[Tensor]:
    return list(targets.unfold(1, 2, 1).clone().unbind(-1))


def token_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    normalized = torch.log_softmax(logits, -1).transpose(1, 2)
    return functional.nll_loss(normalized, labels, ignore_index=0)
