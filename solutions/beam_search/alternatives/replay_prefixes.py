"""Stores no states: it replays each prefix from the start, which is slow but right."""

import heapq

import torch

from seq2seq import BOS, EOS, Hypothesis, Score, State, Step


def beam_search(
    step: Step, state: State, k: int, max_len: int, score: Score | None = None
) -> list[Hypothesis]:
    if not (k >= 1 and max_len >= 1):
        raise ValueError(f"bad sizes: {k}, {max_len}")

    def successors(prefix: tuple[int, ...], total: float) -> dict[tuple[int, ...], float]:
        if EOS in prefix:
            return {prefix: total}
        current = state
        for word in (BOS, *prefix):
            output, current = step(torch.full((1,), word), current)
        row = output.detach().double().numpy()[0]
        return {(*prefix, v): total + x for v, x in enumerate(row) if x != float("-inf")}

    measure = score or (lambda total, _: total)
    best: list[tuple[tuple[int, ...], float]] = [((), 0.0)]
    for _ in range(max_len):
        grown = (item for old in best for item in successors(*old).items())
        best = heapq.nlargest(k, grown, key=lambda item: measure(item[1], len(item[0])))
    return [(list(prefix), total) for prefix, total in best]
