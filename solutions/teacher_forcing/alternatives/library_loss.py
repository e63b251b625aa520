"""log_softmax before cross_entropy looks like a bug, but changes nothing."""

import torch
from torch import Tensor
from torch.nn import functional


def shift_targets(targets: Tensor) -> list[Tensor]:
    return list(targets.unfold(1, 2, 1).clone().unbind(-1))


def token_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    normalized = torch.log_softmax(logits, -1).transpose(1, 2)
    return functional.cross_entropy(normalized, labels, ignore_index=0)
