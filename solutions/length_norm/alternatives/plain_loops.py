"""An insertion sort, and a running best."""

import math

from seq2seq import Hypothesis


def normalized_score(logp: float, length: int, alpha: float) -> float:
    return logp / math.exp(alpha * math.log(length))


def _value(pair: Hypothesis, alpha: float) -> float:
    return normalized_score(pair[1], len(pair[0]), alpha)


def rerank(hypotheses: list[Hypothesis], alpha: float) -> list[Hypothesis]:
    result: list[Hypothesis] = []
    for pair in hypotheses:
        ahead = sum(_value(other, alpha) >= _value(pair, alpha) for other in result)
        result.insert(ahead, (list(pair[0]), pair[1]))
    return result


def choose_alpha(
    nbest: list[list[Hypothesis]], refs: list[list[int]], alphas: list[float]
) -> float:
    winner, record = alphas[0], -1
    for alpha in alphas:
        count = 0
        for i in range(len(nbest)):
            count += tuple(rerank(nbest[i], alpha)[0][0]) == tuple(refs[i])
        if count > record:
            winner, record = alpha, count
    return winner
