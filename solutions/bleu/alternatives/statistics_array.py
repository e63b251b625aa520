"""One row of statistics for each sentence, in numpy."""

from collections import Counter
from typing import Any

import numpy as np

Corpus = list[list[str]]


def _grams(sentence: list[str], n: int) -> Counter[Any]:
    return Counter(zip(*(sentence[shift:] for shift in range(n)), strict=False))


def clipped_counts(hypothesis: list[str], references: Corpus, n: int) -> tuple[Any, Any]:
    own = _grams(hypothesis, n)
    caps = np.array([[_grams(r, n)[g] for g in own] for r in references], dtype=int).max(axis=0)
    counts = np.array(list(own.values()), dtype=int)
    return np.minimum(counts, caps).sum(), counts.sum()


def brevity_penalty(hyp_len: int, ref_len: int) -> Any:
    return np.exp(min(0, 1 - ref_len / hyp_len)) if hyp_len > 0 else np.float32(0)


def _rows(hypotheses: Corpus, references: list[Corpus], max_n: int) -> Any:
    rows = []
    for sentence, options in zip(hypotheses, references, strict=True):
        sizes = np.sort([len(option) for option in options])
        nearest = sizes[np.abs(sizes - len(sentence)).argmin()]
        orders = [clipped_counts(sentence, options, n + 1) for n in range(max_n)]
        rows.append([(len(sentence), nearest), *orders])
    return np.array(rows).reshape(-1, max_n + 1, 2)


def _score(row: Any) -> float:
    if not row[1:, 0].all():
        return 0.0
    return brevity_penalty(*row[0]) * np.exp(np.log(row[1:, 0] / row[1:, 1]).mean())


def corpus_bleu(hypotheses: Corpus, references: list[Corpus], max_n: int = 4) -> float:
    return _score(_rows(hypotheses, references, max_n).sum(axis=0))


def mean_sentence_bleu(hypotheses: Corpus, references: list[Corpus], max_n: int = 4) -> Any:
    return np.mean([_score(row) for row in _rows(hypotheses, references, max_n)] or [0])
