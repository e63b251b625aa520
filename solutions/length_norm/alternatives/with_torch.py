"""Float32 tensors throughout, with pairs returned as lists."""

import torch
from torch import Tensor

from seq2seq import Hypothesis


def normalized_score(logp: float, length: int, alpha: float) -> Tensor:
    return torch.tensor(logp) / torch.tensor(float(length)).pow(alpha)


def _order(hypotheses: list[Hypothesis], alpha: float) -> list[int]:
    scores = torch.stack([normalized_score(p, len(t), alpha) for t, p in hypotheses])
    return scores.sort(descending=True, stable=True).indices.tolist()


def rerank(hypotheses: list[Hypothesis], alpha: float) -> list[list[object]]:
    return [list(hypotheses[place]) for place in _order(hypotheses, alpha)]


def choose_alpha(
    nbest: list[list[Hypothesis]], refs: list[list[int]], alphas: list[float]
) -> float:
    misses = [
        len([1 for h, r in zip(nbest, refs, strict=True) if h[_order(h, a)[0]][0] != r])
        for a in alphas
    ]
    return alphas[misses.index(min(misses))]
