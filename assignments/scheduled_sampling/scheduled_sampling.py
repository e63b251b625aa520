"""Wean a decoder off the teacher, one coin at a time. README.md has the rules."""

import torch
from torch import Tensor

from seq2seq import State, Step


def linear_epsilon(epoch: int, epochs: int) -> float:
    """The chance of reading the teacher's token in `epoch`, which is in 1..epochs."""
    # YOUR CODE HERE
    raise NotImplementedError()


def scheduled_unroll(
    step: Step, state: State, inputs: Tensor, epsilon: float, coins: Tensor
) -> Tensor:
    """Run T steps, each row reading the teacher's token or its own last guess.

    step:    (tokens (B,), state) -> (log-probabilities (B, V), next state)
    inputs:  int64 (B, T), the teacher-forced input
    coins:   float32 (B, T), in [0, 1)
    returns: float32 (B, T, V), the log-probabilities from every step
    """
    # YOUR CODE HERE
    raise NotImplementedError()
