"""Let the decoder look back at the whole source. README.md has the rules."""

import torch
from torch import Tensor


def additive_scores(
    query: Tensor, states: Tensor, w_query: Tensor, w_state: Tensor, v: Tensor
) -> Tensor:
    """How well each source position suits the query.

    query:   (B, H), the decoder's state
    states:  (B, T, D), the encoder's state at every position
    w_query: (A, H);  w_state: (A, D);  v: (A,)
    returns: (B, T)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


def attend(scores: Tensor, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """The weighted mean of each row's real states.

    scores:  (B, T);  states: (B, T, D);  lengths: int64 (B,), each in 1..T
    returns: (context, weights), of shapes (B, D) and (B, T)
    """
    # YOUR CODE HERE
    raise NotImplementedError()
