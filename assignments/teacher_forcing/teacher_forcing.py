"""What the decoder reads, what it should say, and the loss. README.md has the rules."""

import torch
from torch import Tensor

from seq2seq import PAD


def shift_targets(targets: Tensor) -> tuple[Tensor, Tensor]:
    """Split targets into what the decoder reads and what it must predict.

    targets: int64 (B, T), each row BOS, its tokens, EOS, then PAD
    returns: (inputs, labels), each int64 (B, T - 1)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


def token_cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean of -log p(label) over all the positions whose label is not PAD.

    logits:  float32 (B, T, V)
    labels:  int64 (B, T)
    returns: a float32 tensor of shape ()
    """
    # YOUR CODE HERE
    raise NotImplementedError()
