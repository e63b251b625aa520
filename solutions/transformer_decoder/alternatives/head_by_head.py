"""A loop over the heads, and a `forward` that steps through the positions."""

from typing import Any

import torch
from torch import Tensor, nn


def multi_head(q: Tensor, k: Tensor, v: Tensor, allowed: Tensor, heads: int) -> Tensor:
    results = []
    for a, b, c in zip(*(part.chunk(heads, -1) for part in (q, k, v)), strict=True):
        logits = torch.bmm(a, b.transpose(1, 2)) * a.size(-1) ** -0.5
        results.append(torch.where(allowed, logits, -1e9).softmax(-1).bmm(c))
    return torch.cat(results, -1)


class DecoderBlock(nn.Module):
    def __init__(self, d: int, heads: int, inner: int) -> None:
        super().__init__()
        self.count = heads
        self.expand, self.contract = nn.Linear(d, inner), nn.Linear(inner, d)
        for side in ("self", "cross", "feed"):
            self.add_module(f"{side}_norm", nn.LayerNorm(d))
        for role in ("query", "key", "value", "output"):
            self.add_module(f"self_{role}", nn.Linear(d, d))
            self.add_module(f"cross_{role}", nn.Linear(d, d))

    def through(self, name: str, x: Tensor) -> Tensor:
        return self.get_submodule(name)(x)

    def pair(self, side: str, x: Tensor) -> Tensor:
        return torch.stack([self.through(f"{side}_{role}", x) for role in ("key", "value")], 1)

    def attend(self, side: str, x: Tensor, pair: Tensor, mask: Tensor) -> Tensor:
        q = self.through(f"{side}_query", self.through(f"{side}_norm", x))
        heard = multi_head(q, pair[:, 0], pair[:, 1], mask, self.count)
        return x + self.through(f"{side}_output", heard)

    def start(self, memory: Tensor, lengths: Tensor) -> Any:
        return torch.arange(memory.size(1)) < lengths.view(-1, 1, 1), self.pair("cross", memory)

    def step(self, x: Tensor, cache: Any) -> tuple[Tensor, Any]:
        """The cache gains a tensor at each position."""
        x = x.unsqueeze(1)
        cache = (*cache, self.pair("self", self.through("self_norm", x)))
        x = self.attend("self", x, torch.cat(cache[2:], 2), torch.tensor(True))
        x = self.attend("cross", x, cache[1], cache[0]).squeeze(1)
        return x + self.contract(self.expand(self.through("feed_norm", x)).clamp(min=0)), cache

    def forward(self, x: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
        trail = [(x, self.start(memory, lengths))]
        for column in x.unbind(1):
            trail.append(self.step(column, trail[-1][1]))
        return torch.stack([y for y, _ in trail[1:]], 1)


class Decoder(nn.Module):
    def __init__(self, v: int, d: int, heads: int, inner: int, longest: int) -> None:
        super().__init__()
        self.embedding, self.position = nn.Embedding(v, d), nn.Embedding(longest, d)
        self.block, self.output = DecoderBlock(d, heads, inner), nn.Linear(d, v)

    def start(self, memory: Tensor, lengths: Tensor) -> Any:
        return 0 * lengths, *self.block.start(memory, lengths)

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        x = self.position.weight[state[0]] + self.embedding.weight[tokens]
        x, cache = self.block.step(x, state[1:])
        return self.output(x).softmax(-1).log(), (state[0] + 1, *cache)
