"""Encode a padded batch as if the padding were not there. README.md has the rules."""

import torch
from torch import Tensor, nn


def masked_encode(encoder: nn.LSTM, e: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """The LSTM's state after each row's last real token, starting from zeros.

    encoder: one layer, one direction, batch first, with biases; hidden size H
    e:       float32 (B, T, E), the embedded tokens, padded on the right
    lengths: int64 (B,), each in 1..T
    returns: (h, c), each float32 (B, H)
    """
    # YOUR CODE HERE
    raise NotImplementedError()
