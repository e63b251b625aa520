"""Writes out the LSTM's equations, and blends old and new states with a 0/1 mask."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear


def masked_encode(encoder: nn.LSTM, e: Tensor, lengths: Tensor) -> list[Tensor]:
    from_inputs = linear(e, encoder.weight_ih_l0, encoder.bias_ih_l0)  # type: ignore[arg-type]
    h, c = torch.zeros(2, len(e), encoder.hidden_size)
    for t in range(int(lengths.max())):
        from_state = linear(h, encoder.weight_hh_l0, encoder.bias_hh_l0)  # type: ignore[arg-type]
        i, f, g, o = (from_inputs[:, t] + from_state).chunk(4, dim=1)
        cell = torch.sigmoid(f) * c + torch.sigmoid(i) * torch.tanh(g)
        m = (lengths > t).float().unsqueeze(1)
        h, c = m * torch.sigmoid(o) * torch.tanh(cell) + (1 - m) * h, m * cell + (1 - m) * c
    return [h, c]
