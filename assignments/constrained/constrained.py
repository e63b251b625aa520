"""Decode under a rule, and see what that does to the odds. README.md has the rules."""

import math

import torch
from torch import Tensor

from seq2seq import BOS, State, Step


def mask_and_renormalize(log_probs: Tensor, allowed: Tensor) -> Tensor:
    """Share each row's probability among its allowed tokens.

    log_probs: float32 (B, V);  allowed: bool (B, V)
    returns:   float32 (B, V) log-probabilities, -inf where not allowed
    """
    # YOUR CODE HERE
    raise NotImplementedError()


def masked_distribution(step: Step, state: State, outputs: list[list[int]]) -> list[float]:
    """The chance of each allowed output, if we sample with a mask at every step."""
    # YOUR CODE HERE
    raise NotImplementedError()


def conditioned_distribution(step: Step, state: State, outputs: list[list[int]]) -> list[float]:
    """The chance of each allowed output, if we sample freely until we get an allowed one."""
    # YOUR CODE HERE
    raise NotImplementedError()
