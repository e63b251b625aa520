"""A beam of fixed width from the start, read off backwards at the end."""

from typing import Any

import torch

from seq2seq import BOS, EOS, State, Step


def batched_beam(step: Step, state: State, k: int, max_len: int, score: Any = None) -> Any:
    if k <= 0 or max_len <= 0:
        raise ValueError("too small")
    n = state[0].size(0)
    state = tuple(part.repeat_interleave(k, 0) for part in state)
    sums = torch.tensor([0.0, *[-torch.inf] * (k - 1)]).repeat(n)
    last, sizes, trail = torch.full((n * k,), BOS), torch.zeros(n * k), []
    for _ in range(max_len):
        table, state = step(last, state)
        table, ended, v = table.detach().clone(), last.eq(EOS), table.size(1)
        table[ended] = -torch.inf
        table[ended, EOS] = 0
        table, sizes = table + sums[:, None], sizes + ~ended
        keys = score(table, sizes[:, None]) if score else table
        chosen = (keys.view(n, -1).topk(k)[1] + torch.arange(n)[:, None] * k * v).flatten()
        back, last, sums = chosen // v, chosen % v, table.flatten()[chosen]
        sizes, state = sizes[back], tuple(part[back] for part in state)
        trail.append((back.tolist(), last.tolist()))

    def read(row: int) -> tuple[list[int], float]:
        at, words = row, []
        for pointers, tokens in reversed(trail):
            words.append(tokens[at])
            at = pointers[at]
        return words[::-1][: int(sizes[row])], float(sums[row])

    return [[read(r) for r in range(s * k, s * k + k) if sums[r].isfinite()] for s in range(n)]
