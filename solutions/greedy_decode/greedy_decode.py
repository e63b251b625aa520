"""Decode a whole batch, taking the best token each time. README.md has the rules."""

import torch

from seq2seq import BOS, EOS, State, Step


def greedy_decode(step: Step, state: State, max_len: int) -> list[list[int]]:
    """One token list for each row: without BOS, and with EOS where it was reached.

    step:    (tokens (B,), state) -> (log-probabilities (B, V), next state)
    state:   a tuple of tensors, each with the batch size B first
    returns: B outputs, each a list of tokens
    ids:     EOS = 2
    """
    ### BEGIN SOLUTION
    outputs: list[list[int]] = [[] for _ in state[0]]
    tokens = torch.tensor([BOS] * len(outputs))
    for _ in range(max_len):
        log_probs, state = step(tokens, state)
        tokens = log_probs.argmax(dim=1)
        for output, token in zip(outputs, tokens.tolist(), strict=True):
            if EOS not in output:
                output.append(token)
        if all(EOS in output for output in outputs):
            break
    return outputs
    ### END SOLUTION
