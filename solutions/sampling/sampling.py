"""Draw outputs at random, with temperature, top-k and top-p. README.md has the rules."""

import torch
from torch import Generator, Tensor

from seq2seq import BOS, EOS, State, Step


def next_distribution(log_probs: Tensor, temperature: float, k: int | None, p: float) -> Tensor:
    """The probabilities (B, V) to draw from, given a step's log-probabilities (B, V)."""
    ### BEGIN SOLUTION
    ranked, order = log_probs.sort(dim=1, descending=True)
    ranked = (ranked[:, :k] / temperature).softmax(dim=1)
    ahead = ranked.cumsum(dim=1) - ranked
    kept = ranked * (ahead < p)
    kept = kept / kept.sum(dim=1, keepdim=True)
    return torch.zeros_like(log_probs).scatter(1, order[:, :k], kept)
    ### END SOLUTION


def draw_tokens(probs: Tensor, generator: Generator) -> Tensor:
    """One token for each row of probs (B, V), as int64 (B,)."""
    ### BEGIN SOLUTION
    return torch.multinomial(probs, 1, generator=generator)[:, 0]
    ### END SOLUTION


def sample_decode(
    step: Step,
    state: State,
    max_len: int,
    generator: Generator,
    temperature: float = 1.0,
    k: int | None = None,
    p: float = 1.0,
) -> list[list[int]]:
    """One drawn token list for each row: without BOS, and with EOS where it was reached.

    returns: B outputs, each a list of tokens
    ids:     EOS = 2
    """
    ### BEGIN SOLUTION
    tokens, columns = torch.tensor([BOS] * len(state[0])), []
    for _ in range(max_len):
        scores, state = step(tokens, state)
        probs = next_distribution(scores, temperature, k, p)
        tokens = draw_tokens(probs, generator)
        columns.append(tokens)
    rows = torch.stack(columns, dim=1).tolist()
    return [row[: row.index(EOS) + 1] if EOS in row else row for row in rows]
    ### END SOLUTION
