"""Steps each row alone."""

from typing import Any

import torch
from torch import Tensor


def context_start(*last: Tensor) -> tuple[Tensor, ...]:
    return (*last, last[0])


def context_step(embed: Any, cell: Any, output: Any, tokens: Tensor, state: Any) -> Any:
    rows = zip(embed(tokens), *state, strict=True)
    moved = [cell(torch.hstack((e, summary)), (h, c)) for e, h, c, summary in rows]
    new = [torch.stack(part) for part in zip(*moved, strict=True)]
    return torch.nn.LogSoftmax(-1)(output(new[0])), (*new, state[-1])
