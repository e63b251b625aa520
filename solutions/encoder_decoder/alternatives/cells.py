"""Stacks of cells, and a mask that holds the state of a row that has ended."""

import torch
from torch import Tensor, nn

Pair = tuple[Tensor, Tensor]


class Stack(nn.ModuleList):
    def __init__(self, inputs: int, size: int, depth: int) -> None:
        super().__init__(nn.LSTMCell(size if n else inputs, size) for n in range(depth))

    def forward(self, x: Tensor, state: Pair) -> Pair:
        hs, cs = [], []
        for n, cell in enumerate(self):
            x, c = cell(x, (state[0][:, n], state[1][:, n]))
            hs.append(x)
            cs.append(c)
        return torch.stack(hs, 1), torch.stack(cs, 1)


class EncoderDecoder(nn.Module):
    def __init__(self, sources: int, targets: int, e: int, h: int, depth: int = 1) -> None:
        super().__init__()
        self.shape = depth, h
        self.source_embedding = nn.Embedding(sources, e, padding_idx=0)
        self.target_embedding = nn.Embedding(targets, e, padding_idx=0)
        self.encoder, self.decoder = Stack(e, h, depth), Stack(e, h, depth)
        self.output = nn.Linear(h, targets)

    def start(self, rows: Tensor, lengths: Tensor) -> Pair:
        h = c = torch.zeros(len(rows), *self.shape)
        for t, column in enumerate(rows.T):
            new_h, new_c = self.encoder(self.source_embedding(column), (h, c))
            going = (t < lengths).view(-1, 1, 1)
            h, c = torch.where(going, new_h, h), torch.where(going, new_c, c)
        return h, c

    def step(self, tokens: Tensor, state: Pair) -> tuple[Tensor, Pair]:
        state = self.decoder(self.target_embedding(tokens), state)
        return self.output(state[0][:, -1]).softmax(1).log(), state

    def forward(self, rows: Tensor, lengths: Tensor, read: Tensor) -> Tensor:
        trail = [(read, self.start(rows, lengths))]
        for column in read.T:
            trail.append(self.step(column, trail[-1][1]))
        return torch.stack([scores for scores, _ in trail[1:]], 1)
