"""Flips a slice of each row in a copy."""

from torch import Tensor


def reverse_source(sources: Tensor, lengths: Tensor) -> Tensor:
    result = sources.clone()
    for row, n in enumerate(lengths):
        result[row, :n] = sources[row, :n].flip(0)
    return result
