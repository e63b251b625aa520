"""Loops over the positions, and subtracts the largest logit by hand."""

from torch import Tensor


def shift_targets(targets: Tensor) -> tuple[Tensor, Tensor]:
    width = targets.size(1) - 1
    return targets.narrow(1, 0, width), targets.roll(-1, 1).narrow(1, 0, width)


def token_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    total, count = logits.new_zeros(()), 0
    for row, label in zip(logits.flatten(0, 1), labels.flatten().tolist(), strict=True):
        if label:
            row = row - row.max()
            total, count = total + row.exp().sum().log() - row[label], count + 1
    return total / count
