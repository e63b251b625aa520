"""Random models for the hidden checks of several exercises."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from autograder.checks import Draw, build, given
from seq2seq import (
    BOS,
    EOS,
    PAD,
    BigramDecoder,
    Score,
    State,
    Step,
    TableDecoder,
    TinyRNN,
    lstm_with,
)

# Right answers round differently, so no case may hang on a smaller difference than this.
MARGIN = 2e-3
Model = tuple[Any, State]  # a step, as `given(...)`, and its first state


def lstm(draw: Draw, inputs: int, hidden: int) -> Any:
    shapes = [(4 * hidden, inputs), (4 * hidden, hidden), (4 * hidden,), (4 * hidden,)]
    return given(lstm_with, *(draw.tensor(*shape) for shape in shapes))


def distribution(draw: Draw, tokens: Sequence[int]) -> dict[int, float]:
    """Different probabilities in whole percent, which sum to 1."""

    def shares() -> list[int]:
        cuts = [0, *sorted(draw.sample(range(1, 100), len(tokens) - 1)), 100]
        return [high - low for low, high in itertools.pairwise(cuts)]

    percents = draw.until(shares, lambda found: len(set(found)) == len(found))
    return {token: percent / 100 for token, percent in zip(tokens, percents, strict=True)}


def bigram(draw: Draw, size: int, banned: Iterable[int] = (), batch: int = 1) -> Model:
    possible = sorted(set(range(size)) - set(banned))
    rows = [distribution(draw, possible) for _ in range(size)]
    probabilities = [[row.get(token, 0.0) for token in range(size)] for row in rows]
    return given(BigramDecoder, probabilities), (torch.zeros(batch),)


def rnn(draw: Draw, size: int, banned: Sequence[int] = (), batch: int = 1, extra: int = 0) -> Model:
    """Large weights, so that the history decides. `extra` adds state tensors of other ranks."""
    width = draw.size(2, 3)
    weights = [draw.tensor(*shape, scale=2) for shape in [(size, width), (width, width)]]
    step = given(TinyRNN, *weights, draw.tensor(width, size, scale=2), list(banned))
    shapes = [(batch, width), (batch, 2, 1), (batch,)][: extra + 1]
    return step, tuple(draw.tensor(*shape) for shape in shapes)


def source(model: Model, row: int) -> Model:
    """One row of a batch, alone."""
    return model[0], tuple(part[row : row + 1] for part in model[1])


def table(draw: Draw, tokens: Sequence[int], depth: int, branches: int = 2) -> Model:
    """Each prefix shorter than `depth` can go on with `branches` of these tokens."""
    rows: dict[tuple[int, ...], dict[int, float]] = {}
    prefixes: list[tuple[int, ...]] = [()]
    for prefix in prefixes:
        rows[prefix] = distribution(draw, sorted(draw.sample(tokens, branches)))
        if len(prefix) + 1 < depth:
            prefixes += [(*prefix, token) for token in rows[prefix] if token != EOS]
    return given(TableDecoder, rows, max(*tokens, EOS) + 1), TableDecoder.start()


def nearly_impossible(draw: Draw, batch: int = 1) -> Model:
    """Two tokens are so unlikely that any cut-off would lose them, but they are not at -inf."""
    costs = torch.tensor([[0, 0, 0, -draw.randint(900, 990), -1e12]])
    step = given(TinyRNN, torch.ones(5, 1), torch.zeros(1, 1), costs, [PAD, BOS])
    return step, (torch.zeros(batch, 1),)


def unlikely_end(draw: Draw, batch: int = 1) -> Model:
    """In round 2, six candidates beat the finished one on logp. A score may yet prefer it."""
    rows = {(): {EOS: 1e-4, 3: 0.9999}, (3,): distribution(draw, range(3, 9))}
    return given(TableDecoder, rows, 9), TableDecoder.start(batch)


def well_apart(values: Iterable[float]) -> bool:
    return all(high - low > MARGIN for low, high in itertools.pairwise(sorted(values)))


def clear_winners(log_probs: Tensor) -> bool:
    best = log_probs.topk(2).values
    return bool((best[..., 0] - best[..., 1] > MARGIN).all())


@torch.no_grad()
def search_is_clear(model: Model, k: int, max_len: int, score: Any = None) -> bool:
    """Whether, in every round, the k best and the first to drop out are well apart."""
    step: Step = build(model[0])
    rank: Score = build(score) or (lambda logp, length: logp)
    beam = [([BOS], 0.0, model[1])]
    for _ in range(max_len):
        pool = [entry for entry in beam if entry[0][-1] == EOS]
        for read, total, state in (entry for entry in beam if entry[0][-1] != EOS):
            output, after = step(torch.tensor(read[-1:]), state)
            grown = [([*read, v], total + x, after) for v, x in enumerate(output[0].tolist())]
            pool += [entry for entry in grown if math.isfinite(entry[1])]
        pool.sort(key=lambda entry: -rank(entry[1], len(entry[0]) - 1))
        if not well_apart(rank(total, len(read) - 1) for read, total, _ in pool[: k + 1]):
            return False
        beam = pool[:k]
    return True
