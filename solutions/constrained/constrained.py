"""Decode under a rule, and see what that does to the odds. README.md has the rules."""

import math

import torch
from torch import Tensor

from seq2seq import BOS, State, Step


def mask_and_renormalize(log_probs: Tensor, allowed: Tensor) -> Tensor:
    """Share each row's probability among its allowed tokens.

    log_probs: float32 (B, V);  allowed: bool (B, V)
    returns:   float32 (B, V) log-probabilities, -inf where not allowed
    """
    ### BEGIN SOLUTION
    masked = log_probs.masked_fill(~allowed, -math.inf)
    if masked.isinf().all(dim=1).any():
        raise ValueError("a row has no token that is both allowed and possible")
    return masked.log_softmax(dim=1)
    ### END SOLUTION


def masked_distribution(step: Step, state: State, outputs: list[list[int]]) -> list[float]:
    """The chance of each allowed output, if we sample with a mask at every step."""
    ### BEGIN SOLUTION
    chances = []
    for output in outputs:
        logp = 0.0
        for t, row in enumerate(rows_along(step, state, output)):
            options = {other[t] for other in outputs if other[:t] == output[:t]}
            allowed = torch.tensor([[token in options for token in range(len(row))]])
            [masked] = mask_and_renormalize(row[None], allowed)
            logp += masked[output[t]].item()
        chances.append(math.exp(logp))
    return chances
    ### END SOLUTION


def conditioned_distribution(step: Step, state: State, outputs: list[list[int]]) -> list[float]:
    """The chance of each allowed output, if we sample freely until we get an allowed one."""
    ### BEGIN SOLUTION
    totals = [
        sum(row[output[t]].item() for t, row in enumerate(rows_along(step, state, output)))
        for output in outputs
    ]
    return torch.tensor(totals).softmax(dim=0).tolist()
    ### END SOLUTION


### BEGIN SOLUTION
def rows_along(step: Step, state: State, output: list[int]) -> list[Tensor]:
    """The model's log-probabilities (V,) before each token of the output."""
    rows = []
    for previous in [BOS, *output[:-1]]:
        log_probs, state = step(torch.tensor([previous]), state)
        rows.append(log_probs[0])
    return rows


### END SOLUTION
