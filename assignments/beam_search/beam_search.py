"""Keep the k best outputs alive instead of one. README.md has the rules."""

import math

import torch

from seq2seq import BOS, EOS, Hypothesis, Score, State, Step


def beam_search(
    step: Step, state: State, k: int, max_len: int, score: Score | None = None
) -> list[Hypothesis]:
    """The last beam for one source, best first.

    step:    (tokens (B,), state) -> (log-probabilities (B, V), next state)
    state:   a tuple of tensors, each with a batch of 1
    score:   (summed log-probability, length) -> rank; None ranks by log-probability
    returns: up to k hypotheses (tokens without BOS, raw summed log-probability), best first
    ids:     EOS = 2
    """
    # YOUR CODE HERE
    raise NotImplementedError()
