"""einsum, one path for any number of positions, and a cache of a fixed size."""

from typing import Any

import torch
from torch import Tensor, nn

ROOM = 64


def multi_head(q: Tensor, k: Tensor, v: Tensor, allowed: Tensor, heads: int) -> Tensor:
    a, b, c = (part.reshape(*part.shape[:2], heads, -1) for part in (q, k, v))
    logits = torch.einsum("bthd,bshd->hbts", a, b) / a.size(3) ** 0.5 + allowed.float().log()
    return torch.einsum("hbts,bshd->bthd", logits.softmax(3), c).reshape(q.shape)


class DecoderBlock(nn.Module):
    def __init__(self, d: int, heads: int, inner: int) -> None:
        super().__init__()
        self.n = heads
        self.feed_norm, self.cross_norm, self.self_norm = (nn.LayerNorm(d) for _ in range(3))
        made = (nn.Linear(d, d) for _ in range(8))
        self.cross_query, self.self_query = next(made), next(made)
        self.cross_key, self.self_key = next(made), next(made)
        self.cross_value, self.self_value = next(made), next(made)
        self.cross_output, self.self_output = made
        self.contract, self.expand = nn.Linear(inner, d), nn.Linear(d, inner)

    def start(self, memory: Tensor, lengths: Tensor) -> Any:
        room = memory.new_zeros(len(memory), ROOM, memory.size(2))
        mask = lengths[:, None, None] > torch.arange(memory.size(1))
        return 0 * lengths, room, room, self.cross_key(memory), self.cross_value(memory), mask

    def extend(self, x: Tensor, cache: Any) -> tuple[Tensor, Any]:
        used, k, v, far_k, far_v, mask = cache
        places, y = used[0] + torch.arange(x.size(1)), self.self_norm(x)
        k, v = (
            k.index_copy(1, places, self.self_key(y)),
            v.index_copy(1, places, self.self_value(y)),
        )
        past = torch.arange(ROOM) <= places[:, None]
        x = self.self_output(multi_head(self.self_query(y), k, v, past, self.n)) + x
        y = multi_head(self.cross_query(self.cross_norm(x)), far_k, far_v, mask, self.n)
        x = self.cross_output(y) + x
        x = self.contract(torch.relu(self.expand(self.feed_norm(x)))) + x
        return x, (used + len(places), k, v, far_k, far_v, mask)

    def forward(self, x: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
        return self.extend(x, self.start(memory, lengths))[0]

    def step(self, x: Tensor, cache: Any) -> list[Any]:
        y, cache = self.extend(x.unsqueeze(1), cache)
        return [y.squeeze(1), cache]


class Decoder(nn.Module):
    def __init__(self, v: int, d: int, heads: int, inner: int, longest: int) -> None:
        super().__init__()
        self.block, self.output = DecoderBlock(d, heads, inner), nn.Linear(d, v)
        self.embedding, self.position = nn.Embedding(v, d), nn.Embedding(longest, d)

    def start(self, memory: Tensor, lengths: Tensor) -> Any:
        return self.block.start(memory, lengths)

    def step(self, tokens: Tensor, state: Any) -> tuple[Tensor, Any]:
        y, state = self.block.step(self.embedding(tokens) + self.position(state[0]), state)
        return nn.functional.log_softmax(self.output(y), -1), state
