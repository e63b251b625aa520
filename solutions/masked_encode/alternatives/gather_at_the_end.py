"""Reads the padding too, keeps every state, and picks each row's at the end."""

import torch
from torch import Tensor, nn


def masked_encode(encoder: nn.LSTM, e: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    # No pack_padded_sequence here: the word alone must cost nothing.
    cell = nn.LSTMCell(encoder.input_size, encoder.hidden_size)
    for name, parameter in encoder.named_parameters():
        setattr(cell, name.removesuffix("_l0"), parameter)
    state, history = None, []
    for column in e.unbind(1):
        state = cell(column, state)
        history.append(torch.stack(state))
    picked = torch.stack(history)[lengths - 1, :, torch.arange(len(e))]
    return picked[:, 0], picked[:, 1]
