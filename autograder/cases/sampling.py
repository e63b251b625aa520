"""Calling a function that draws samples, and counting its outcomes."""

import bisect
import copy
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from autograder.cases.values import MAX_OUTCOMES, Plain, encode
from autograder.errors import RuleBroken

# With this many draws away from the commonest outcome, two seeds agree once in 2**50 at most.
_SPREAD = 50


@dataclass(frozen=True)
class Repeated:
    """A batch that is repeated once for each draw, so that a single call makes them all."""

    batch: Any


def seeded(seed: int) -> torch.Generator:
    return torch.Generator().manual_seed(seed)


def outcomes(
    call: Callable[[list[Any]], Any], args: list[Any], draws: int, shift: int = 0
) -> list[Plain]:
    """The result of each draw. `shift` is added to the seed of every generator."""
    args = [seeded(a.initial_seed() + shift) if isinstance(a, torch.Generator) else a for a in args]
    if not (batches := [a.batch for a in args if isinstance(a, Repeated)]):
        return [encode(call([_fresh(argument) for argument in args])) for _ in range(draws)]
    result = call([_repeat(a.batch, draws) if isinstance(a, Repeated) else a for a in args])
    rows = len(batches[0] if isinstance(batches[0], Tensor) else batches[0][0])
    if not isinstance(result, Tensor | list | tuple) or getattr(result, "ndim", 1) == 0:
        return [encode(result)] * draws
    if len(result) != rows * draws:
        raise RuleBroken("does not return one result for each row of the batch")
    if isinstance(result, Tensor):
        form = {
            "shape": [rows, *result.shape[1:]],
            "dtype": str(result.dtype).removeprefix("torch."),
        }
        return [{"tensor": flat, **form} for flat in result.reshape(draws, -1).tolist()]
    plain = encode(list(result))
    return [plain[start : start + rows] for start in range(0, len(plain), rows)]


def counted(drawn: Sequence[Plain], bins: Sequence[float]) -> Plain:
    """The commonest first. A long tail becomes one outcome."""
    drawn = [_binned(outcome, bins) for outcome in drawn] if bins else drawn
    keys = list(map(repr, drawn))
    examples = dict(zip(keys, drawn, strict=True))
    rows = [[examples[key], count] for key, count in Counter(keys).most_common(MAX_OUTCOMES)]
    if rest := len(keys) - sum(count for _, count in rows):
        rows.append(["something rare", rest])
    return {"sample": rows}


def require_own_generator(first: list[Plain], again: list[Plain], reseeded: list[Plain]) -> None:
    """`again` is from the same generator and another global seed, and `reseeded` the reverse."""
    if repr(first) != repr(again):
        raise RuleBroken("draws random numbers that do not come from its generator")
    commonest = Counter(map(repr, first)).most_common(1)[0][1]
    if len(first) - commonest >= _SPREAD and first == reseeded:
        raise RuleBroken("gives the same draws whatever its generator's seed was")


def _fresh(argument: Any) -> Any:
    if isinstance(argument, Tensor):
        return argument.clone()
    return copy.deepcopy(argument) if isinstance(argument, list | tuple | dict) else argument


def _repeat(batch: Any, times: int) -> Any:
    if isinstance(batch, Tensor):
        return batch.repeat(times, *[1] * (batch.ndim - 1))
    return tuple(_repeat(part, times) for part in batch)


def _binned(outcome: Plain, bins: Sequence[float]) -> Plain:
    """Each float becomes the edge below it."""
    if isinstance(outcome, float):
        return [-torch.inf, *bins][bisect.bisect(bins, outcome)]
    if isinstance(outcome, dict):
        return {key: _binned(part, bins) for key, part in outcome.items()}
    return [_binned(part, bins) for part in outcome] if isinstance(outcome, list) else outcome
