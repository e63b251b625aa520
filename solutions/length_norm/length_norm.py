"""Stop short outputs from winning just by being short. README.md has the rules."""

from seq2seq import Hypothesis


def normalized_score(logp: float, length: int, alpha: float) -> float:
    """A summed log-probability, normalized for a length of 1 or more."""
    ### BEGIN SOLUTION
    return logp / length**alpha
    ### END SOLUTION


def rerank(hypotheses: list[Hypothesis], alpha: float) -> list[Hypothesis]:
    """A new list of the same (tokens, raw logp) pairs, best first by normalized score.

    returns: hypotheses (tokens, raw log-probability), best first
    """
    ### BEGIN SOLUTION

    def rank(hypothesis: Hypothesis) -> float:
        tokens, logp = hypothesis
        return normalized_score(logp, len(tokens), alpha)

    return sorted(hypotheses, key=rank, reverse=True)  # stable, so ties keep their order
    ### END SOLUTION


def choose_alpha(
    nbest: list[list[Hypothesis]], references: list[list[int]], alphas: list[float]
) -> float:
    """The alpha that puts the right output on top for the most sources.

    nbest[i]:      the hypotheses for source i
    references[i]: its one right token list, EOS included
    """
    ### BEGIN SOLUTION

    def hits(alpha: float) -> int:
        tops = [rerank(hypotheses, alpha)[0][0] for hypotheses in nbest]
        return sum(tops[source] == right for source, right in enumerate(references))

    return max(alphas, key=hits)  # the first, on a tie
    ### END SOLUTION
