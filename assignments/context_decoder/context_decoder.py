"""Remind the decoder of the source at every position. README.md has the rules."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from seq2seq import State

Layer = Callable[[Tensor], Tensor]


def context_start(h: Tensor, c: Tensor) -> State:
    """The decoder's first state, from the encoder's last h and c.

    returns: (h, c, context), each (B, H) like the arguments
    """
    # YOUR CODE HERE
    raise NotImplementedError()


def context_step(
    embed: Layer, cell: nn.LSTMCell, output: Layer, tokens: Tensor, state: State
) -> tuple[Tensor, State]:
    """One step that reads the previous token and the context.

    embed:   tokens (B,) -> (B, E)
    cell:    an LSTM cell whose input has size E + C
    output:  h (B, H) -> logits (B, V)
    state:   (h (B, H), c (B, H), context (B, C))
    returns: (log_probs, state), the log-probabilities (B, V) and the next state
    """
    # YOUR CODE HERE
    raise NotImplementedError()
