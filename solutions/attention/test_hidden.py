import torch
from torch import Tensor

from autograder.checks import Case, Cases, Draw, call, hidden_check


def scoring(
    draw: Draw, rows: int, steps: int, query: int, state: int, inner: int, watch: str = ""
) -> Case:
    """The sizes are the reference's B, T, H, D and A."""
    shapes = [(rows, query), (rows, steps, state), (inner, query), (inner, state), (inner,)]
    return call("additive_scores", *(draw.tensor(*shape) for shape in shapes), watch=watch)


def batch(draw: Draw, lengths: list[int], width: int = 2, spare: int = 0) -> list[Tensor]:
    shape = len(lengths), max(lengths) + spare
    return [draw.tensor(*shape, scale=2), draw.tensor(*shape, width), torch.tensor(lengths)]


@hidden_check
def test_scores(draw: Draw) -> Cases:
    yield scoring(draw, rows=2, steps=2, query=2, state=2, inner=2)
    yield scoring(draw, rows=1, steps=2, query=1, state=1, inner=1)
    yield scoring(draw, rows=2, steps=1, query=1, state=2, inner=3)
    yield scoring(draw, rows=2, steps=draw.size(3, 6), query=3, state=draw.size(1, 4), inner=2)
    yield scoring(draw, rows=1, steps=1, query=1, state=1, inner=1)
    yield scoring(draw, rows=3, steps=2, query=2, state=3, inner=1)


@hidden_check
def test_weights(draw: Draw) -> Cases:
    yield call("attend", *batch(draw, [2, 2]))
    yield call("attend", *batch(draw, [draw.size(3, 6)], width=1))
    yield call("attend", *batch(draw, [1, 1]))
    yield call("attend", *batch(draw, [1], width=1))
    yield call("attend", *batch(draw, [3, 3], width=1))
    # Equal scores share the weight, and a score of 0 is a score like any other.
    scores, states, lengths = batch(draw, [3])
    scores[0, :2] = 0
    yield call("attend", scores, states, lengths)


@hidden_check
def test_padding(draw: Draw) -> Cases:
    yield call("attend", *batch(draw, [3, 2]))
    yield call("attend", *batch(draw, [1, draw.size(3, 6), 2], spare=1))
    # A real score or state may be 0.
    scores, states, lengths = batch(draw, [2, 2], spare=1)
    scores[0, 0] = states[1, 1] = 0
    yield call("attend", scores, states, lengths)
    yield call("attend", *batch(draw, [draw.size(2, 4)], spare=2))
    yield call("attend", *batch(draw, [1, 1], spare=1))
    yield call("attend", *batch(draw, [2, 3, 1], width=3))
    # However large the padding's states are, nothing of them is left in the context.
    scores, states, lengths = batch(draw, [2, 1])
    states[1, 1] = 1e12
    yield call("attend", scores, states, lengths)


@hidden_check
def test_extremes(draw: Draw) -> Cases:
    scores, states, lengths = batch(draw, [3, 2])
    yield call("attend", scores + 200, states, lengths)
    yield call("attend", scores - 200, states, lengths)
    scores[1, 2] = 500
    yield call("attend", scores, states, lengths)
    scores, states, lengths = batch(draw, [2, 3])
    yield call("attend", scores + torch.tensor([[-995], [500]]), states, lengths)
    yield call("attend", torch.full_like(scores, -1000), states, lengths)
    # The two ends of the range, in the padding and out of it.
    _, states, lengths = batch(draw, [1, 2])
    yield call("attend", torch.tensor([[-1000.0, 1000]] * 2), states, lengths)
    scores, states, lengths = batch(draw, [2])
    yield call("attend", scores + 995, states, lengths)


@hidden_check
def test_gradients(draw: Draw) -> Cases:
    yield scoring(draw, rows=1, steps=2, query=2, state=1, inner=2, watch="gradients")
    yield call("attend", *batch(draw, [draw.size(3, 5), 2]), watch="gradients")
    yield scoring(draw, rows=2, steps=2, query=1, state=2, inner=2, watch="gradients")
    scores, states, lengths = batch(draw, [2], spare=1)
    scores[0, 2] = 1000
    yield call("attend", scores, states, lengths, watch="gradients")


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield scoring(draw, rows=1, steps=2, query=2, state=2, inner=2, watch="arguments")
    yield call("attend", *batch(draw, [2, 1]), watch="arguments")
    yield call("attend", *batch(draw, [2], spare=1), watch="arguments")
