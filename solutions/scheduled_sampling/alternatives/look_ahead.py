"""Picks the next token at the end of each turn, by arithmetic on a mask."""

import torch
from torch import Tensor

from seq2seq import State, Step


def linear_epsilon(epoch: int, epochs: int) -> Tensor | int:
    return torch.tensor((epochs - epoch) / (epochs - 1)) if epochs > 1 else 1


def scheduled_unroll(step: Step, state: State, inputs: Tensor, eps: float, coins: Tensor) -> Tensor:
    teacher, token, pieces = (coins < eps).long(), inputs[:, 0], []
    for following in range(1, inputs.size(1) + 1):
        output, state = step(token, state)
        pieces.append(output.unsqueeze(1))
        if following < inputs.size(1):
            guess = output.detach().log_softmax(-1).topk(1).indices.squeeze(1)
            token = guess + teacher[:, following] * (inputs[:, following] - guess)
    return torch.cat(pieces, 1)
