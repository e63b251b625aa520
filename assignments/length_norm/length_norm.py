"""Stop short outputs from winning just by being short. README.md has the rules."""

from seq2seq import Hypothesis


def normalized_score(logp: float, length: int, alpha: float) -> float:
    """A summed log-probability, normalized for a length of 1 or more."""
    # YOUR CODE HERE
    raise NotImplementedError()


def rerank(hypotheses: list[Hypothesis], alpha: float) -> list[Hypothesis]:
    """A new list of the same (tokens, raw logp) pairs, best first by normalized score.

    returns: hypotheses (tokens, raw log-probability), best first
    """
    # YOUR CODE HERE
    raise NotImplementedError()


def choose_alpha(
    nbest: list[list[Hypothesis]], references: list[list[int]], alphas: list[float]
) -> float:
    """The alpha that puts the right output on top for the most sources.

    nbest[i]:      the hypotheses for source i
    references[i]: its one right token list, EOS included
    """
    # YOUR CODE HERE
    raise NotImplementedError()
