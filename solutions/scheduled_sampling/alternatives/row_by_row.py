"""Unrolls each row alone, with plain `if`s."""

import numpy as np
import torch
from torch import Tensor

from seq2seq import State, Step


def linear_epsilon(epoch: int, epochs: int) -> float:
    return np.linspace(1, 0, epochs)[epoch - 1]


def scheduled_unroll(step: Step, state: State, inputs: Tensor, eps: float, coins: Tensor) -> Tensor:
    rows = []
    for b, (words, tosses) in enumerate(zip(inputs.tolist(), coins.tolist(), strict=True)):
        own = tuple(part[b : b + 1] for part in state)
        row: list[Tensor] = []
        for word, toss in zip(words, tosses, strict=True):
            token = int(row[-1].argmax()) if row and toss >= eps else word
            output, own = step(torch.tensor([token]), own)
            row.append(output[0])
        rows.append(torch.stack(row))
    return torch.stack(rows)
