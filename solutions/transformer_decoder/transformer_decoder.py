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
    ### BEGIN SOLUTION
    q, k, v = (split_heads(part, heads) for part in (queries, keys, values))
    scores = q @ k.mT / math.sqrt(q.shape[3])
    weights = scores.masked_fill(~allowed[:, None], -torch.inf).softmax(dim=3)
    return (weights @ v).transpose(1, 2).flatten(2)
    ### END SOLUTION


### BEGIN SOLUTION
def split_heads(x: Tensor, heads: int) -> Tensor:
    return x.unflatten(2, (heads, x.shape[2] // heads)).transpose(1, 2)


### END SOLUTION
class DecoderBlock(nn.Module):
    """Self-attention, cross-attention and a feed-forward layer, each after its own norm."""

    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        ### BEGIN SOLUTION
        self.heads = heads
        self.self_norm = nn.LayerNorm(width)
        self.self_query = nn.Linear(width, width)
        self.self_key = nn.Linear(width, width)
        self.self_value = nn.Linear(width, width)
        self.self_output = nn.Linear(width, width)
        self.cross_norm = nn.LayerNorm(width)
        self.cross_query = nn.Linear(width, width)
        self.cross_key = nn.Linear(width, width)
        self.cross_value = nn.Linear(width, width)
        self.cross_output = nn.Linear(width, width)
        self.feed_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, hidden)
        self.contract = nn.Linear(hidden, width)
        ### END SOLUTION

    def forward(self, x: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
        """All positions at once, from x (B, T, D), memory (B, S, D) and its lengths (B,).

        returns: (B, T, D)
        """
        ### BEGIN SOLUTION
        normed = self.self_norm(x)
        order = torch.arange(x.shape[1]).to(lengths)
        causal = order[None, :, None] >= order
        own = self.self_key(normed), self.self_value(normed)
        source = self.cross_key(memory), self.cross_value(memory)
        return self.layers(x, normed, own, causal, source, lengths)
        ### END SOLUTION

    def start(self, memory: Tensor, lengths: Tensor) -> State:
        """The cache before the first position: any tuple of tensors, each batch first."""
        ### BEGIN SOLUTION
        nothing = memory[:, :0]
        return nothing, nothing, self.cross_key(memory), self.cross_value(memory), lengths
        ### END SOLUTION

    def step(self, x: Tensor, cache: State) -> tuple[Tensor, State]:
        """One position, x (B, D).

        returns: (output, cache), where output is (B, D)
        """
        ### BEGIN SOLUTION
        keys, values, *source, lengths = cache
        latest = x[:, None]
        seen = self.self_norm(latest)
        keys = torch.cat([keys, self.self_key(seen)], dim=1)
        values = torch.cat([values, self.self_value(seen)], dim=1)
        everything = x.new_ones(1, 1, 1).bool()
        output = self.layers(latest, seen, (keys, values), everything, tuple(source), lengths)
        return output[:, 0], (keys, values, *source, lengths)
        ### END SOLUTION

    ### BEGIN SOLUTION
    def layers(
        self, x: Tensor, normed: Tensor, own: State, allowed: Tensor, source: State, lengths: Tensor
    ) -> Tensor:
        keys, values = own
        mixed = multi_head(self.self_query(normed), keys, values, allowed, self.heads)
        x = x + self.self_output(mixed)
        keys, values = source
        real = torch.arange(keys.shape[1]).to(lengths) < lengths[:, None, None]
        asked = self.cross_query(self.cross_norm(x))
        x = x + self.cross_output(multi_head(asked, keys, values, real, self.heads))
        return x + self.contract(self.expand(self.feed_norm(x)).relu())

    ### END SOLUTION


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
        ### BEGIN SOLUTION
        count, *cache = state
        read = self.embedding(tokens) + self.position(count)
        y, after = self.block.step(read, tuple(cache))
        return self.output(y).log_softmax(dim=1), (count + 1, *after)
        ### END SOLUTION
