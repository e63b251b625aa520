"""Arrays, a stable argsort, and numpy's scalars."""

import numpy as np

from seq2seq import Hypothesis


def normalized_score(logp: float, length: int, alpha: float) -> float:
    return logp * np.power(float(length), -alpha)


def rerank(hypotheses: list[Hypothesis], alpha: float) -> list[Hypothesis]:
    scores = np.array([normalized_score(p, len(t), alpha) for t, p in hypotheses])
    return [hypotheses[i] for i in np.argsort(-scores, kind="stable")]


def choose_alpha(
    nbest: list[list[Hypothesis]], refs: list[list[int]], alphas: list[float]
) -> float:
    right = [[rerank(h, a)[0][0] == r for h, r in zip(nbest, refs, strict=True)] for a in alphas]
    return np.array(alphas)[np.mean(right, axis=1).argmax()]
