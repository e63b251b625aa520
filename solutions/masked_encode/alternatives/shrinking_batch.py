"""Sorts by length, and drops rows from the batch as they end."""

import torch
from torch import Tensor, nn


def masked_encode(encoder: nn.LSTM, e: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    order = torch.argsort(-lengths)
    state = torch.zeros(2, 1, len(e), encoder.hidden_size)
    for t in range(int(lengths.max())):
        n = int((lengths > t).sum())
        moved = encoder(e[order[:n], t, None], (state[0, :, :n], state[1, :, :n]))[1]
        state = torch.cat([torch.stack(moved), state[:, :, n:]], dim=2)
    h, c = state[:, 0, torch.argsort(order)]
    return h, c
