import torch

from autograder.checks import Case, Cases, Draw, call, given, hidden_check
from seq2seq import BOS, EOS, PAD, cell_with, embedding_with, linear_with


def step(
    draw: Draw,
    rows: int,
    width: int,
    hidden: int,
    context: int,
    watch: str = "",
    spread: float = 0,
    tokens: list[int] | None = None,
) -> Case:
    """`spread` is how far the largest and the smallest logit lie from 0."""
    bias = draw.tensor(4) + spread * torch.tensor([0, 1, -1, 0.5])
    shapes = [(4 * hidden, width + context), (4 * hidden, hidden), (4 * hidden,), (4 * hidden,)]
    layers = (
        given(embedding_with, draw.tensor(4, width)),
        given(cell_with, *(draw.tensor(*shape) for shape in shapes)),
        given(linear_with, draw.tensor(4, hidden, scale=2), bias),
    )
    state = tuple(draw.tensor(rows, size) for size in (hidden, hidden, context))
    return call(
        "context_step",
        *layers,
        torch.tensor(tokens or draw.sample(range(4), rows)),
        state,
        watch=watch,
    )


@hidden_check
def test_start(draw: Draw) -> Cases:
    for shape in ((1, 2), (2, 1), (1, 1), (2, draw.size(3, 5))):
        yield call("context_start", draw.tensor(*shape), draw.tensor(*shape))


@hidden_check
def test_step(draw: Draw) -> Cases:
    yield step(draw, rows=2, width=1, hidden=1, context=1)
    yield step(draw, rows=2, width=2, hidden=2, context=2)
    # With one row and one unit, a stray squeeze() would crash torch itself.
    yield step(draw, rows=1, width=1, hidden=2, context=1, spread=900)
    # No token is special, and a token may be read by several rows.
    yield step(draw, rows=4, width=1, hidden=1, context=1, tokens=[EOS, PAD, BOS, EOS])
    yield step(draw, rows=2, width=1, hidden=1, context=1, watch="plain functions")


@hidden_check
def test_sizes(draw: Draw) -> Cases:
    yield step(draw, rows=1, width=1, hidden=2, context=2)
    yield step(draw, rows=3, width=2, hidden=1, context=draw.size(3, 5))
    yield step(draw, rows=2, width=3, hidden=2, context=1)
    yield step(draw, rows=1, width=2, hidden=3, context=draw.size(4, 5))


@hidden_check
def test_gradients(draw: Draw) -> Cases:
    yield call("context_start", draw.tensor(1, 2), draw.tensor(1, 2), watch="gradients")
    yield step(draw, rows=2, width=1, hidden=draw.size(1, 3), context=2, watch="gradients")
    yield step(draw, rows=1, width=2, hidden=2, context=2, watch="gradients")


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield step(draw, rows=2, width=2, hidden=2, context=2, watch="arguments")
    yield call("context_start", draw.tensor(2, 2), draw.tensor(2, 2), watch="arguments")
