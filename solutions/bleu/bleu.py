"""Score translations by the n-grams that they share with references. README.md has the rules."""

import math
from collections import Counter

Sentence = list[str]


### BEGIN SOLUTION
def ngrams(sentence: Sentence, n: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(sentence[i : i + n]) for i in range(len(sentence) - n + 1))


def closest_length(hypothesis: Sentence, references: list[Sentence]) -> int:
    lengths = [len(reference) for reference in references]
    return min(lengths, key=lambda length: (abs(length - len(hypothesis)), length))


### END SOLUTION


def clipped_counts(hypothesis: Sentence, references: list[Sentence], n: int) -> tuple[int, int]:
    """Count the hypothesis's n-grams against one or more references.

    returns: (matched, total)
    """
    ### BEGIN SOLUTION
    found = ngrams(hypothesis, n)
    allowed: Counter[tuple[str, ...]] = Counter()
    for reference in references:
        allowed |= ngrams(reference, n)  # | keeps the larger count, and & the smaller
    return (found & allowed).total(), found.total()
    ### END SOLUTION


def brevity_penalty(hyp_len: int, ref_len: int) -> float:
    """The factor, from 0 to 1, that an output pays for being too short."""
    ### BEGIN SOLUTION
    if hyp_len == 0:
        return 0.0
    return min(1.0, math.exp(1 - ref_len / hyp_len))
    ### END SOLUTION


def corpus_bleu(
    hypotheses: list[Sentence], references: list[list[Sentence]], max_n: int = 4
) -> float:
    """BLEU from 0 to 1. references[i] is the list of references for hypotheses[i]."""
    ### BEGIN SOLUTION
    pairs = list(zip(hypotheses, references, strict=True))  # strict raises the ValueError
    log_precisions = []
    for n in range(1, max_n + 1):
        counts = [clipped_counts(hypothesis, refs, n) for hypothesis, refs in pairs]
        matched = sum(m for m, _ in counts)
        total = sum(t for _, t in counts)
        if matched == 0:
            return 0.0
        log_precisions.append(math.log(matched / total))
    hyp_len = sum(len(hypothesis) for hypothesis in hypotheses)
    ref_len = sum(closest_length(hypothesis, refs) for hypothesis, refs in pairs)
    return brevity_penalty(hyp_len, ref_len) * math.exp(sum(log_precisions) / max_n)
    ### END SOLUTION


def mean_sentence_bleu(
    hypotheses: list[Sentence], references: list[list[Sentence]], max_n: int = 4
) -> float:
    """The mean BLEU of the sentences, each scored as a corpus of one."""
    ### BEGIN SOLUTION
    sentences = zip(hypotheses, references, strict=True)
    scores = [corpus_bleu([hypothesis], [refs], max_n) for hypothesis, refs in sentences]
    return sum(scores) / len(scores) if scores else 0.0
    ### END SOLUTION
