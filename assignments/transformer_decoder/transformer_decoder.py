"""A Transformer's decoder block, with its key-value cache. README.md has the rules."""

import math

import torch
from torch import Tensor, nn

from seq2seq import State


def multi_head(
    queries: Tensor, keys: Tensor, values: Tensor, allowed: Tensor, heads: int
) -> Tensor:
    """Scaled dot-product attention, in each head's own slice of the last axis.

    queries: (B, T, D);  keys, values: (B, S, D);  allowed: bool (B, T, S)
    returns: (B, T, D)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


class DecoderBlock(nn.Module):
    """Self-attention, cross-attention and a feed-forward layer, each after its own norm."""

    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        # YOUR CODE HERE
        raise NotImplementedError()

    def forward(self, x: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
        """All positions at once, from x (B, T, D), memory (B, S, D) and its lengths (B,).

        returns: (B, T, D)
        """
        # YOUR CODE HERE
        raise NotImplementedError()

    def start(self, memory: Tensor, lengths: Tensor) -> State:
        """The cache before the first position: any tuple of tensors, each batch first."""
        # YOUR CODE HERE
        raise NotImplementedError()

    def step(self, x: Tensor, cache: State) -> tuple[Tensor, State]:
        """One position, x (B, D).

        returns: (output, cache), where output is (B, D)
        """
        # YOUR CODE HERE
        raise NotImplementedError()


class Decoder(nn.Module):
    """One block between an embedding and an output layer. Only `step` is left to write."""

    def __init__(self, size: int, width: int, heads: int, hidden: int, positions: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(size, width)
        self.position = nn.Embedding(positions, width)
        self.block = DecoderBlock(width, heads, hidden)
        self.output = nn.Linear(width, size)

    def forward(self, inputs: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
        """Log-probabilities (B, T, V) after each of the tokens (B, T)."""
        x = self.embedding(inputs) + self.position.weight[: inputs.shape[1]]
        return self.output(self.block(x, memory, lengths)).log_softmax(dim=2)

    def start(self, memory: Tensor, lengths: Tensor) -> State:
        """How many tokens each row has read (B,), and then the block's cache."""
        return torch.zeros_like(lengths), *self.block.start(memory, lengths)

    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """A `Step`, from tokens (B,).

        returns: (log_probs, state)
        """
        # YOUR CODE HERE
        raise NotImplementedError()
