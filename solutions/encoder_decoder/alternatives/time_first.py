"""Time-first LSTMs, one source at a time, and a `forward` that calls `step`."""

import torch
from torch import Tensor, nn


class EncoderDecoder(nn.Module):
    def __init__(self, n_in: int, n_out: int, e: int, h: int, depth: int = 1) -> None:
        super().__init__()
        self.output = nn.Linear(h, n_out)
        self.decoder, self.encoder = (nn.LSTM(e, h, num_layers=depth) for _ in range(2))
        self.target_embedding = nn.Embedding(n_out, e, 0)
        self.source_embedding = nn.Embedding(n_in, e, 0)

    def start(self, rows: Tensor, lengths: Tensor) -> list[Tensor]:
        ends = [
            self.encoder(self.source_embedding(row[:n]))[1]
            for row, n in zip(rows, lengths, strict=True)
        ]
        return [torch.stack(parts) for parts in zip(*ends, strict=True)]

    def step(self, tokens: Tensor, state: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        old = state[0].permute(1, 0, 2), state[1].permute(1, 0, 2)
        new = self.decoder(self.target_embedding(tokens).unsqueeze(0), old)[1]
        scores = self.output(new[0][-1])
        return scores - scores.logsumexp(-1, keepdim=True), [s.permute(1, 0, 2) for s in new]

    def forward(self, rows: Tensor, lengths: Tensor, read: Tensor) -> Tensor:
        state, said = self.start(rows, lengths), []
        for column in read.unbind(1):
            scores, state = self.step(column, state)
            said.append(scores)
        return torch.stack(said, 1)
