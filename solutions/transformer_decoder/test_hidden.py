from typing import Any

import torch
from torch import Tensor

from autograder.checks import Case, Cases, Draw, Instance, call, hidden_check

WIDTH = 4


def attending(
    draw: Draw, rows: int, steps: int, keys: int, width: int, masked: bool = False
) -> list[Tensor]:
    def row() -> list[bool]:
        return draw.until(lambda: [not masked or draw.random() < 0.5 for _ in range(keys)], any)

    allowed = torch.tensor([[row() for _ in range(steps)] for _ in range(rows)])
    return [*(draw.tensor(rows, n, width, scale=2) for n in (steps, keys, keys)), allowed]


def block(draw: Draw, heads: int = 2) -> Instance:
    return draw.instance("DecoderBlock", WIDTH, heads, 3)


def batch(draw: Draw, steps: int, lengths: list[int], spare: int = 0) -> list[Tensor]:
    x, memory = (
        draw.tensor(len(lengths), n, WIDTH, scale=2) for n in (steps, max(lengths) + spare)
    )
    return [x, memory, torch.tensor(lengths)]


def last_position(model: Any, x: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
    return model(x, memory, lengths)[:, -1]


def step_by_step(model: Any, x: Tensor, memory: Tensor, lengths: Tensor) -> list[Tensor]:
    cache, outputs = model.start(memory, lengths), []
    for position in range(x.shape[1]):
        output, cache = model.step(x[:, position], cache)
        outputs.append(output)
    return outputs


def with_rows_picked(model: Any, x: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
    rows = torch.tensor([1, 1, 0])
    cache = model.step(x[:, 0], model.start(memory, lengths))[1]
    return model.step(x[rows, 1], tuple(part[rows] for part in cache))[0]


def from_an_old_cache(model: Any, x: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
    cache = model.step(x[:, 0], model.start(memory, lengths))[1]
    model.step(x[:, 1], cache)
    model.start(-memory, lengths)
    return model.step(x[:, 2], cache)[0]


def with_weights_changed(model: Any, x: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
    """Keys and values that are in the cache do not change with the weights."""
    cache = model.step(x[:, 0], model.start(memory, lengths))[1]
    for layer in (model.self_key, model.self_value, model.cross_key, model.cross_value):
        for parameter in layer.parameters():
            parameter.data.neg_()
    return model.step(x[:, 1], cache)[0]


def with_rows_swapped(model: Any, tokens: Tensor, memory: Tensor, lengths: Tensor) -> list[Tensor]:
    state, outputs = model.start(memory, lengths), []
    for column in tokens.T:
        model.step(column, state)  # a search may go on from the same state twice
        log_probs, state = model.step(column, state)
        outputs.append(log_probs)
        state = tuple(part.flip(0) for part in state)
    return outputs


def decoding(draw: Draw, steps: int, lengths: list[int]) -> Case:
    tokens = torch.tensor([[draw.randrange(3) for _ in range(steps)] for _ in lengths])
    decoder, source = (
        draw.instance("Decoder", 3, WIDTH, 1, 2, steps),
        batch(draw, steps, lengths)[1:],
    )
    return decoder.call("step", tokens, *source, using=with_rows_swapped)


@hidden_check
def test_multi_head(draw: Draw) -> Cases:
    yield call("multi_head", *attending(draw, rows=1, steps=2, keys=2, width=2), 1)
    yield call("multi_head", *attending(draw, rows=1, steps=2, keys=3, width=4), 2)
    yield call("multi_head", *attending(draw, rows=2, steps=2, keys=2, width=2, masked=True), 2)
    yield call(
        "multi_head",
        *attending(draw, rows=2, steps=1, keys=draw.size(3, 5), width=6, masked=True),
        3,
    )
    yield call("multi_head", *attending(draw, rows=1, steps=1, keys=1, width=1), 1)
    # Scores of -999 and -998, and one of 1,000 that is not allowed.
    keys, allowed = torch.tensor([[[-999.0], [-998], [1000]]]), torch.tensor([[[1, 1, 0]]]).bool()
    yield call("multi_head", torch.ones(1, 1, 1), keys, draw.tensor(1, 3, 1), allowed, 1)


@hidden_check
def test_block(draw: Draw) -> Cases:
    yield Instance("DecoderBlock", (8, 2, draw.size(16, 32)), {}).parameters()
    yield block(draw, heads=1).call("forward", *batch(draw, steps=1, lengths=[1]))
    yield block(draw).call("forward", *batch(draw, steps=1, lengths=[2, 2]))
    yield block(draw).call(
        "forward", *batch(draw, steps=draw.size(2, 4), lengths=[3]), using=last_position
    )


@hidden_check
def test_masks(draw: Draw) -> Cases:
    yield block(draw, heads=1).call("forward", *batch(draw, steps=3, lengths=[2]))
    yield block(draw).call("forward", *batch(draw, steps=1, lengths=[draw.size(3, 5), 2]))
    yield block(draw).call("forward", *batch(draw, steps=2, lengths=[1, 2], spare=1))


@hidden_check
def test_step(draw: Draw) -> Cases:
    yield block(draw, heads=1).call("step", *batch(draw, steps=1, lengths=[2]), using=step_by_step)
    yield block(draw).call(
        "step", *batch(draw, steps=draw.size(3, 5), lengths=[2]), using=step_by_step
    )
    yield block(draw).call(
        "step", *batch(draw, steps=2, lengths=[1, 2], spare=1), using=step_by_step
    )


@hidden_check
def test_cache(draw: Draw) -> Cases:
    yield block(draw).call(
        "step", *batch(draw, steps=2, lengths=[draw.size(3, 4), 2]), using=with_rows_picked
    )
    yield block(draw).call("step", *batch(draw, steps=3, lengths=[2]), using=from_an_old_cache)
    yield block(draw).call("step", *batch(draw, steps=2, lengths=[2]), using=with_weights_changed)


@hidden_check
def test_decoder(draw: Draw) -> Cases:
    yield decoding(draw, steps=draw.size(3, 4), lengths=[2])
    yield decoding(draw, steps=2, lengths=[1, 2])


@hidden_check
def test_gradients(draw: Draw) -> Cases:
    yield call(
        "multi_head",
        *attending(draw, rows=1, steps=2, keys=3, width=2, masked=True),
        2,
        watch="gradients",
    )
    yield block(draw).call(
        "forward", *batch(draw, steps=2, lengths=[2], spare=1), watch="gradients"
    )


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield call(
        "multi_head",
        *attending(draw, rows=1, steps=2, keys=3, width=2, masked=True),
        1,
        watch="arguments",
    )
    yield block(draw).call(
        "forward", *batch(draw, steps=2, lengths=[1], spare=1), watch="arguments"
    )
    arguments = batch(draw, steps=1, lengths=[1], spare=1)
    yield block(draw).call("step", *arguments, using=step_by_step, watch="arguments")
