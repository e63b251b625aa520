"""Keep the k best outputs alive instead of one. README.md has the rules."""

import math

import torch

from seq2seq import BOS, EOS, Hypothesis, Score, State, Step


def beam_search(
    step: Step, state: State, k: int, max_len: int, score: Score | None = None
) -> list[Hypothesis]:
    """The last beam for one source, best first.

    step:    (tokens (B,), state) -> (log-probabilities (B, V), next state)
    state:   a tuple of tensors, each with a batch of 1
    score:   (summed log-probability, length) -> rank; None ranks by log-probability
    returns: up to k hypotheses (tokens without BOS, raw summed log-probability), best first
    ids:     EOS = 2
    """
    ### BEGIN SOLUTION
    if k < 1 or max_len < 1:
        raise ValueError("k and max_len must be at least 1")

    def rank(entry: tuple[list[int], float, State]) -> float:
        tokens, logp, _ = entry
        return logp if score is None else score(logp, len(tokens))

    # Each hypothesis carries the state from which its last token is to be read.
    beam: list[tuple[list[int], float, State]] = [([], 0.0, state)]
    for _ in range(max_len):
        candidates = []
        for tokens, logp, own_state in beam:
            last = tokens[-1] if tokens else BOS
            if last == EOS:
                candidates.append((tokens, logp, own_state))
                continue
            log_probs, next_state = step(torch.tensor([last]), own_state)
            for token, token_logp in enumerate(log_probs[0].tolist()):
                if token_logp > -math.inf:
                    candidates.append(([*tokens, token], logp + token_logp, next_state))
        beam = sorted(candidates, key=rank, reverse=True)[:k]
        if all(tokens[-1] == EOS for tokens, _, _ in beam):
            break
    return [(tokens, logp) for tokens, logp, _ in beam]
    ### END SOLUTION
