"""Runs all rows of one length in one call."""

import torch
from torch import Tensor, nn


def masked_encode(encoder: nn.LSTM, e: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    h = torch.empty(len(e), encoder.hidden_size)
    c = torch.empty_like(h)
    for length in set(lengths.tolist()):
        rows = lengths == length
        last_h, last_c = encoder(e[rows, :length])[1]
        h[rows], c[rows] = last_h[0], last_c[0]
    return h, c
