"""Takes rows out of the batch as they end."""

import torch

from seq2seq import BOS, EOS, State, Step


def greedy_decode(step: Step, state: State, max_len: int) -> list[list[int]]:
    alive = torch.arange(state[0].shape[0])
    said: dict[int, list[int]] = {row: [] for row in alive.tolist()}
    last = torch.full_like(alive, BOS)
    while max_len and len(alive):
        scores, state = step(last, state)
        last, max_len = scores.topk(1)[1].flatten(), max_len - 1
        for place, row in enumerate(alive.tolist()):
            said[row] += [int(last[place])]
        going = last != EOS
        alive, last, state = alive[going], last[going], tuple(s[going] for s in state)
    return list(said.values())
