"""Let the encoder read each source backwards. README.md has the rules."""

import torch
from torch import Tensor


def reverse_source(sources: Tensor, lengths: Tensor) -> Tensor:
    """Each row's real tokens in reverse order, with its padding where it was.

    sources: int64 (B, T), padded on the right
    lengths: int64 (B,), each in 1..T
    returns: int64 (B, T)
    """
    ### BEGIN SOLUTION
    positions = torch.arange(sources.shape[1])
    ends = lengths[:, None]
    origins = torch.where(positions < ends, ends - 1 - positions, positions)
    return sources.gather(1, origins)
    ### END SOLUTION
