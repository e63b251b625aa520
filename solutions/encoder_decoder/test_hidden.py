from typing import Any

import torch
from torch import Tensor

from autograder.checks import Cases, Draw, Instance, hidden_check
from seq2seq import BOS, EOS, PAD

NAME, SOURCE, TARGET = "EncoderDecoder", 5, 4


def model(draw: Draw, layers: int = 1, hidden: int = 2, width: int = 1) -> Instance:
    return draw.instance(NAME, SOURCE, TARGET, width, hidden, layers, scale=1.5)


def tokens(draw: Draw, rows: int, columns: int, size: int = TARGET) -> Tensor:
    """Never PAD, so that a missing padding index costs its own rule alone."""
    return torch.tensor([[draw.randrange(1, size) for _ in range(columns)] for _ in range(rows)])


def batch(draw: Draw, lengths: list[int], spare: int = 0) -> list[Tensor]:
    sources = tokens(draw, len(lengths), max(lengths) + spare, SOURCE)
    for row, length in zip(sources, lengths, strict=True):
        row[length:] = PAD
    return [sources, torch.tensor(lengths)]


def stepping(draw: Draw, rows: int, layers: int = 1, hidden: int = 2) -> list[Any]:
    state = tuple(draw.tensor(rows, layers, hidden) for _ in "hc")
    return [tokens(draw, rows, columns=1)[:, 0], state]


def inputs(draw: Draw, rows: int, columns: int) -> Tensor:
    return tokens(draw, rows, columns).index_fill(1, torch.tensor(0), BOS)


def pad_vectors(model: Any) -> dict[str, Any]:
    found = {}
    for name in ("source_embedding", "target_embedding"):
        table = getattr(model, name)
        vectors = table(torch.tensor([0, 1]))
        vectors.sum().backward()
        found[f"whether PAD's vector is zero in {name}"] = vectors[0].abs().sum().item() == 0
        found[f"gradients of tokens 0 and 1 in {name}"] = table.weight.grad[:2, 0]
    return found


@hidden_check
def test_parts(draw: Draw) -> Cases:
    yield Instance(NAME, (37, 14, 32, 128), {}).parameters()
    yield model(draw, layers=draw.size(2, 3), hidden=1, width=2).parameters()
    yield model(draw).parameters()


@hidden_check
def test_pad_index(draw: Draw) -> Cases:
    sizes = draw.size(4, 9), draw.size(3, 9), draw.size(2, 5), 2
    yield Instance(NAME, sizes, {}).call("__init__", using=pad_vectors)


@hidden_check
def test_start(draw: Draw) -> Cases:
    yield model(draw).call("start", *batch(draw, [3, 3]))
    yield model(draw, layers=2, hidden=1).call("start", *batch(draw, [draw.size(2, 5)] * 3))
    yield model(draw, layers=1, hidden=1).call("start", *batch(draw, [1]))
    yield model(draw, layers=2, width=2).call("start", *batch(draw, [2, 2]))


@hidden_check
def test_lengths(draw: Draw) -> Cases:
    yield model(draw).call("start", *batch(draw, [3, 2]))
    yield model(draw, layers=2, hidden=1).call(
        "start", *batch(draw, [2, 1, draw.size(3, 6)], spare=1)
    )
    yield model(draw).call("start", *batch(draw, [1], spare=2))
    # The lengths decide, and not where PAD or EOS stands.
    sources = tokens(draw, rows=2, columns=3, size=SOURCE)
    sources[0, :2] = torch.tensor([EOS, PAD])
    yield model(draw).call("start", sources, torch.tensor([3, 2]))


@hidden_check
def test_step(draw: Draw) -> Cases:
    yield model(draw).call("step", *stepping(draw, rows=2))
    yield model(draw, layers=2, hidden=1).call(
        "step", *stepping(draw, rows=draw.size(3, 5), layers=2, hidden=1)
    )
    yield model(draw, layers=1, hidden=1).call("step", *stepping(draw, rows=1, layers=1, hidden=1))
    yield model(draw, layers=2, width=2).call(
        "step", torch.tensor([PAD, EOS]), stepping(draw, rows=2, layers=2)[1]
    )


@hidden_check
def test_forward(draw: Draw) -> Cases:
    yield model(draw).call(
        "forward", *batch(draw, [2, 2]), inputs(draw, rows=2, columns=draw.size(3, 5))
    )
    yield model(draw, layers=2, hidden=1).call(
        "forward", *batch(draw, [3, 3, 3]), inputs(draw, rows=3, columns=2)
    )
    yield model(draw, layers=1, hidden=1).call(
        "forward", *batch(draw, [1]), inputs(draw, rows=1, columns=1)
    )
    read = torch.tensor([[3, EOS, PAD], [BOS, PAD, 3]])
    yield model(draw, layers=2).call("forward", *batch(draw, [1, 2], spare=1), read)


@hidden_check
def test_gradients(draw: Draw) -> Cases:
    arguments = *batch(draw, [draw.size(2, 4)] * 2), inputs(draw, rows=2, columns=3)
    yield model(draw, layers=1, hidden=1).call("forward", *arguments, watch="gradients")
    yield model(draw, layers=1, hidden=1).call("start", *batch(draw, [2]), watch="gradients")
    yield model(draw, layers=2, hidden=1).call(
        "step", *stepping(draw, rows=1, layers=2, hidden=1), watch="gradients"
    )


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    sources, lengths = tokens(draw, rows=2, columns=3, size=SOURCE), torch.tensor([2, 3])
    yield model(draw).call("start", sources, lengths, watch="arguments")
    yield model(draw).call("step", *stepping(draw, rows=2), watch="arguments")
    yield model(draw).call(
        "forward", sources, lengths, inputs(draw, rows=2, columns=2), watch="arguments"
    )
