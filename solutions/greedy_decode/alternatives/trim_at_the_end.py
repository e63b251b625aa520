"""Fills a matrix, and cuts each row afterwards."""

import torch

from seq2seq import State, Step


def greedy_decode(step: Step, state: State, max_len: int) -> list[list[int]]:
    grid = torch.ones(state[0].size(0), 1, dtype=torch.long)
    while grid.size(1) <= max_len and not grid.eq(2).any(1).all():
        scores, state = step(grid[:, -1], state)
        grid = torch.hstack([grid, scores.log_softmax(-1).max(-1, keepdim=True).indices])
    return [row[1 : [*row, 2].index(2) + 1] for row in grid.tolist()]
