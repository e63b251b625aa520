"""The small models that the checks pass to your functions, built from listed numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, nn

from seq2seq.interface import State, Step, check_step_arguments

Layer = TypeVar("Layer", bound=nn.Module)


def _filled(layer: Layer, *values: Tensor) -> Layer:
    for parameter, value in zip(layer.parameters(), values, strict=True):
        parameter.data.copy_(value)
    return layer


def lstm_with(weight_ih: Tensor, weight_hh: Tensor, *biases: Tensor) -> nn.LSTM:
    """A one-layer, batch-first LSTM with these parameters."""
    lstm = nn.LSTM(weight_ih.shape[1], weight_hh.shape[1], batch_first=True)
    return _filled(lstm, weight_ih, weight_hh, *biases)


def cell_with(weight_ih: Tensor, weight_hh: Tensor, *biases: Tensor) -> nn.LSTMCell:
    return _filled(
        nn.LSTMCell(weight_ih.shape[1], weight_hh.shape[1]), weight_ih, weight_hh, *biases
    )


def embedding_with(weight: Tensor) -> nn.Embedding:
    return _filled(nn.Embedding(weight.shape[0], weight.shape[1]), weight)


def linear_with(weight: Tensor, bias: Tensor) -> nn.Linear:
    return _filled(nn.Linear(weight.shape[1], weight.shape[0]), weight, bias)


class Counted:
    """A step that counts how often it is called."""

    def __init__(self, step: Step) -> None:
        self.step, self.calls = step, 0

    def __call__(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        self.calls += 1
        return self.step(tokens, state)


class BigramDecoder:
    """`probabilities[read][next]` depends on the last token alone. The state passes through."""

    def __init__(self, probabilities: list[list[float]]) -> None:
        self._log_probs = torch.tensor(probabilities).log()

    def __call__(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        check_step_arguments(tokens, state)
        return self._log_probs[tokens], tuple(state)


class TinyRNN(nn.Module):
    """A step whose output depends on everything that it has read.

    The state is h (B, H), then any number of further tensors of any rank, which all matter.
    """

    def __init__(
        self, embedding: Tensor, recurrent: Tensor, output: Tensor, banned: Sequence[int] = ()
    ) -> None:
        super().__init__()
        self.embedding = nn.Parameter(embedding)  # (V, H)
        self.recurrent = nn.Parameter(recurrent)  # (H, H)
        self.output = nn.Parameter(output)  # (H, V)
        self._ban = torch.tensor([-math.inf if v in banned else 0.0 for v in range(len(embedding))])

    def forward(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        check_step_arguments(tokens, state)
        h, *memories = state
        drive = torch.addmm(self.embedding[tokens], h, self.recurrent)
        for memory in memories:
            drive = drive + memory.unsqueeze(-1).flatten(1).mean(1, keepdim=True)
        h = drive.tanh()
        memories = [h[:, 0].view(len(h), *[1] * (m.ndim - 1)) - 0.5 * m for m in memories]
        return torch.addmm(self._ban, h, self.output).log_softmax(-1), (h, *memories)


@dataclass(frozen=True)
class LengthScore:
    """A `score` for searches. With stretch=1 and bonus=0 it is the mean log-probability."""

    stretch: float
    bonus: float = 0.0

    def __call__(self, logp: float, length: int) -> float:
        return logp / (1 + self.stretch * (length - 1)) + self.bonus * length
