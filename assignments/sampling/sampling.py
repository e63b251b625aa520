"""Draw outputs at random, with temperature, top-k and top-p. README.md has the rules."""

import torch
from torch import Generator, Tensor

from seq2seq import BOS, EOS, State, Step


def next_distribution(log_probs: Tensor, temperature: float, k: int | None, p: float) -> Tensor:
    """The probabilities (B, V) to draw from, given a step's log-probabilities (B, V)."""
    # YOUR CODE HERE
    raise NotImplementedError()


def draw_tokens(probs: Tensor, generator: Generator) -> Tensor:
    """One token for each row of probs (B, V), as int64 (B,)."""
    # YOUR CODE HERE
    raise NotImplementedError()


def sample_decode(
    step: Step,
    state: State,
    max_len: int,
    generator: Generator,
    temperature: float = 1.0,
    k: int | None = None,
    p: float = 1.0,
) -> list[list[int]]:
    """One drawn token list for each row: without BOS, and with EOS where it was reached.

    returns: B outputs, each a list of tokens
    ids:     EOS = 2
    """
    # YOUR CODE HERE
    raise NotImplementedError()
