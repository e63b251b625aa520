"""One joint projection, einsum, and a mask that is added."""

import torch
from torch import Tensor


def additive_scores(q: Tensor, states: Tensor, wq: Tensor, ws: Tensor, v: Tensor) -> Tensor:
    pairs = torch.cat([q.unsqueeze(1).expand(-1, states.size(1), -1), states], -1)
    return torch.einsum(
        "bta,a->bt", torch.einsum("btd,ad->bta", pairs, torch.hstack([wq, ws])).tanh(), v
    )


def attend(scores: Tensor, states: Tensor, lengths: Tensor) -> list[Tensor]:
    penalty = 1e9 * torch.arange(scores.size(1)).ge(lengths.view(-1, 1))
    shares = torch.softmax(scores - penalty, -1)
    return [torch.bmm(shares.unsqueeze(1), states).squeeze(1), shares]
