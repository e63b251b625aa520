"""No Counter and no logarithm: list.count, exact fractions and a root."""

import math
from fractions import Fraction

Corpus = list[list[str]]


def clipped_counts(hypothesis: list[str], references: Corpus, n: int) -> list[int]:
    own, *others = (
        [" ".join(s[end - n : end]) for end in range(n, len(s) + 1)]
        for s in (hypothesis, *references)
    )
    caps = [min(own.count(g), max(other.count(g) for other in others)) for g in set(own)]
    return [sum(caps), len(own)]


def brevity_penalty(hyp_len: int, ref_len: int) -> float:
    if not hyp_len:
        return 0
    return 1 if hyp_len > ref_len else math.e ** ((hyp_len - ref_len) / hyp_len)


def corpus_bleu(hypotheses: Corpus, references: list[Corpus], max_n: int = 4) -> float:
    if len(hypotheses) != len(references):
        raise ValueError("one list of references for each hypothesis, please")
    hits, tries, wanted = [0] * max_n, [0] * max_n, 0
    for i, sentence in enumerate(hypotheses):
        wanted += sorted((abs(len(r) - len(sentence)), len(r)) for r in references[i])[0][1]
        for order in range(max_n):
            hit, tried = clipped_counts(sentence, references[i], order + 1)
            hits[order] += hit
            tries[order] += tried
    product = math.prod(Fraction(h, t or 1) for h, t in zip(hits, tries, strict=True))
    return brevity_penalty(tries[0], wanted) * float(product) ** (1 / max_n)


def mean_sentence_bleu(hypotheses: Corpus, references: list[Corpus], max_n: int = 4) -> float:
    corpus_bleu(hypotheses, references, max_n)  # for its check of the lengths
    mean = 0.0
    for i in range(len(hypotheses)):
        mean += (corpus_bleu(hypotheses[i : i + 1], references[i : i + 1], max_n) - mean) / (i + 1)
    return mean
