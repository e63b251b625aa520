"""Flips whole rows, and pours the real tokens back in from the left."""

import torch
from torch import Tensor


def reverse_source(sources: Tensor, lengths: Tensor) -> Tensor:
    real = torch.arange(sources.size(1)).lt(lengths.unsqueeze(1))
    return sources.masked_scatter(real, sources.flip(1)[real.flip(1)])
