"""Wean a decoder off the teacher, one coin at a time. README.md has the rules."""

import torch
from torch import Tensor

from seq2seq import State, Step


def linear_epsilon(epoch: int, epochs: int) -> float:
    """The chance of reading the teacher's token in `epoch`, which is in 1..epochs."""
    ### BEGIN SOLUTION
    if epochs == 1:
        return 1.0
    return 1 - (epoch - 1) / (epochs - 1)
    ### END SOLUTION


def scheduled_unroll(
    step: Step, state: State, inputs: Tensor, epsilon: float, coins: Tensor
) -> Tensor:
    """Run T steps, each row reading the teacher's token or its own last guess.

    step:    (tokens (B,), state) -> (log-probabilities (B, V), next state)
    inputs:  int64 (B, T), the teacher-forced input
    coins:   float32 (B, T), in [0, 1)
    returns: float32 (B, T, V), the log-probabilities from every step
    """
    ### BEGIN SOLUTION
    outputs: list[Tensor] = []
    for t in range(inputs.shape[1]):
        tokens = inputs[:, t]
        if t > 0:
            own_guess = outputs[-1].argmax(dim=1)
            tokens = torch.where(coins[:, t] < epsilon, tokens, own_guess)
        log_probs, state = step(tokens, state)
        outputs.append(log_probs)
    return torch.stack(outputs, dim=1)
    ### END SOLUTION
