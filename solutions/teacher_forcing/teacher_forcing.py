"""What the decoder reads, what it should say, and the loss. README.md has the rules."""

import torch
from torch import Tensor

from seq2seq import PAD


def shift_targets(targets: Tensor) -> tuple[Tensor, Tensor]:
    """Split targets into what the decoder reads and what it must predict.

    targets: int64 (B, T), each row BOS, its tokens, EOS, then PAD
    returns: (inputs, labels), each int64 (B, T - 1)
    """
    ### BEGIN SOLUTION
    return targets[:, :-1], targets[:, 1:]
    ### END SOLUTION


def token_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean of -log p(label) over all the positions whose label is not PAD.

    logits:  float32 (B, T, V)
    labels:  int64 (B, T)
    returns: a float32 tensor of shape ()
    """
    ### BEGIN SOLUTION
    log_probs = torch.log_softmax(logits, dim=2)
    picked = log_probs.gather(2, labels[..., None])[..., 0]
    return -picked[labels != PAD].mean()
    ### END SOLUTION
