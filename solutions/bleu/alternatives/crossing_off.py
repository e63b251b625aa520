"""Crosses matched n-grams off copies of the references, and leans on `statistics`."""

import math
import statistics

Corpus = list[list[str]]


def clipped_counts(hypothesis: list[str], references: Corpus, n: int) -> tuple[int, int]:
    pools = [[r[i : i + n] for i in range(len(r))] for r in references]
    matched = total = 0
    while total + n <= len(hypothesis):
        gram = hypothesis[total : total + n]
        holders = [pool for pool in pools if gram in pool]
        for pool in holders:
            pool.remove(gram)
        matched, total = matched + bool(holders), total + 1
    return matched, total


def brevity_penalty(hyp_len: int, ref_len: int) -> float:
    try:
        return math.exp(-max(ref_len - hyp_len, 0) / hyp_len)
    except ZeroDivisionError:
        return 0.0


def _check(hypotheses: Corpus, references: list[Corpus]) -> range:
    if len(hypotheses) - len(references):
        raise ValueError
    return range(len(hypotheses))


def corpus_bleu(hypotheses: Corpus, references: list[Corpus], max_n: int = 4) -> float:
    indices, precisions = _check(hypotheses, references), []
    for order in range(max_n, 0, -1):
        counted = [clipped_counts(hypotheses[i], references[i], order) for i in indices]
        if not any(good for good, _ in counted):
            return 0.0
        precisions.append(sum(c[0] for c in counted) / sum(c[1] for c in counted))
    target = 0
    for i in indices:
        size = len(hypotheses[i])
        target += len(min(references[i], key=lambda r: abs(len(r) - size + 0.25)))
    return statistics.geometric_mean(precisions) * brevity_penalty(
        sum(map(len, hypotheses)), target
    )


def mean_sentence_bleu(hypotheses: Corpus, references: list[Corpus], max_n: int = 4) -> float:
    indices = _check(hypotheses, references)
    each = [corpus_bleu([hypotheses[i]], [references[i]], max_n) for i in indices]
    return statistics.fmean(each) if indices else 0
