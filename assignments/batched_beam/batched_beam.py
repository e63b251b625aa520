"""Beam search for many sources at once. README.md has the rules."""

import torch

from seq2seq import BOS, EOS, Hypothesis, Score, State, Step


def batched_beam(
    step: Step, state: State, k: int, max_len: int, score: Score | None = None
) -> list[list[Hypothesis]]:
    """For each source, what `beam_search` returns, with one call of `step` in each round.

    state:   a tuple of tensors, each with one row for each source
    score:   as in `beam_search`; it also works on tensors, element by element
    returns: B beams, each up to k hypotheses (tokens, raw summed log-probability), best first
    ids:     EOS = 2
    """
    # YOUR CODE HERE
    raise NotImplementedError()
