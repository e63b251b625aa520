"""Score translations by the n-grams that they share with references. README.md has the rules."""

import math
from collections import Counter

Sentence = list[str]


def clipped_counts(hypothesis: Sentence, references: list[Sentence], n: int) -> tuple[int, int]:
    """Count the hypothesis's n-grams against one or more references.

    returns: (matched, total)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


def brevity_penalty(hyp_len: int, ref_len: int) -> float:
    """The factor, from 0 to 1, that an output pays for being too short."""
    # YOUR CODE HERE
    raise NotImplementedError()


def corpus_bleu(
    hypotheses: list[Sentence], references: list[list[Sentence]], max_n: int = 4
) -> float:
    """BLEU from 0 to 1. references[i] is the list of references for hypotheses[i]."""
    # YOUR CODE HERE
    raise NotImplementedError()


def mean_sentence_bleu(
    hypotheses: list[Sentence], references: list[list[Sentence]], max_n: int = 4
) -> float:
    """The mean BLEU of the sentences, each scored as a corpus of one."""
    # YOUR CODE HERE
    raise NotImplementedError()
