"""Cuts the padding off each row, so that it needs no mask."""

import torch
from torch import Tensor
from torch.nn.functional import pad


def additive_scores(q: Tensor, states: Tensor, wq: Tensor, ws: Tensor, v: Tensor) -> Tensor:
    rows = [[v.dot((wq @ q[b] + ws @ s).tanh()) for s in states[b]] for b in range(len(q))]
    return torch.stack([torch.stack(row) for row in rows])


def attend(scores: Tensor, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    short = [scores[b, :n].softmax(0) for b, n in enumerate(lengths)]
    contexts = [w @ states[b, : len(w)] for b, w in enumerate(short)]
    return torch.stack(contexts), torch.stack([pad(w, (0, scores.size(1) - len(w))) for w in short])
