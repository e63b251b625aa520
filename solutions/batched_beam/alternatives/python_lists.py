"""Keeps the beams in lists, and batches only the call."""

from typing import Any

import torch

from seq2seq import BOS, EOS, State, Step


def batched_beam(step: Step, state: State, k: int, max_len: int, score: Any = None) -> Any:
    if min(k, max_len) < 1:
        raise ValueError
    beams: Any = [[((BOS,), 0.0, row)] for row in range(state[0].shape[0])]
    for _ in range(max_len):
        live: Any = [(s, *h) for s, beam in enumerate(beams) for h in beam if h[0][-1] != EOS]
        if not live:
            break
        rows = [entry[3] for entry in live]
        table, state = step(torch.tensor([e[1][-1] for e in live]), tuple(s[rows] for s in state))
        beams = [[h for h in beam if h[0][-1] == EOS] for beam in beams]
        for row, (owner, words, so_far, _) in enumerate(live):
            options = enumerate(table[row].tolist())
            beams[owner] += [((*words, v), so_far + x, row) for v, x in options if x != -torch.inf]
        for beam in beams:
            beam.sort(key=lambda h: -(score(h[1], len(h[0]) - 1) if score else h[1]))
            del beam[k:]
    return [[(list(words[1:]), so_far) for words, so_far, _ in beam] for beam in beams]
