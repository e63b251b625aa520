import torch

from autograder.checks import Case, Cases, Draw, call, hidden_check
from case_tools import lstm


def batch(
    draw: Draw,
    lengths: list[int],
    spare: int = 0,
    padding: float = 1.0,
    blank: bool = False,
    watch: str = "",
) -> Case:
    """`spare` columns hold only padding. With `blank`, a real token in each row is all zeros."""
    inputs, hidden = draw.size(1, 3), draw.size(2, 4)
    e = draw.tensor(len(lengths), max(lengths) + spare, inputs)
    for row, length in enumerate(lengths):
        e[row, length:] = (e[row, length:].double() * padding).float()
        if blank:
            e[row, draw.choice([length - 1, draw.randrange(length)])] = 0
    return call("masked_encode", lstm(draw, inputs, hidden), e, torch.tensor(lengths), watch=watch)


def falling(draw: Draw) -> list[int]:
    """Different lengths, longest first."""
    rows = draw.size(2, 4)
    return sorted(draw.sample(range(1, draw.size(rows + 1, 7) + 1), rows), reverse=True)


def shuffled(draw: Draw) -> list[int]:
    """An order that sorting twice does not bring back."""
    longest, middle, shortest = sorted(draw.sample(range(1, draw.size(4, 7)), 3), reverse=True)
    return [middle, shortest, longest]


@hidden_check
def test_unpadded(draw: Draw) -> Cases:
    yield batch(draw, [1, 1])
    yield batch(draw, [draw.size(2, 5)] * draw.size(3, 4))


@hidden_check
def test_padding(draw: Draw) -> Cases:
    yield batch(draw, [2, 1])
    yield batch(draw, falling(draw), padding=0)
    yield batch(draw, [draw.size(4, 6), 2, 2, 1])


@hidden_check
def test_any_batch(draw: Draw) -> Cases:
    yield batch(draw, shuffled(draw))
    yield batch(draw, [1, draw.size(2, 4), 1], spare=draw.size(1, 3), padding=100)
    yield batch(draw, falling(draw), padding=0, blank=True)
    yield batch(draw, [draw.size(2, 4)], spare=1)
    yield batch(draw, [2, 2], spare=2, blank=True)
    one_unit = lstm(draw, 2, 1), draw.tensor(2, 2, 2), torch.tensor([1, 2])
    yield call("masked_encode", *one_unit)
    yield call("masked_encode", lstm(draw, 1, 1), draw.tensor(1, 1, 1), torch.tensor([1]))
    # Every axis has the same size, so that a mask or a state along the wrong one still fits.
    yield call("masked_encode", lstm(draw, 2, 2), draw.tensor(2, 2, 2), torch.tensor([1, 2]))
    yield batch(draw, [2, 1, 3, 2, 1])
    yield batch(draw, [1, 1], spare=1)
    if not draw.public:
        yield batch(draw, [draw.randint(1, 4) for _ in range(8)] + [draw.randint(18, 24)])


@hidden_check
def test_batched(draw: Draw) -> Cases:
    yield batch(draw, [draw.size(2, 3), 1], watch="batching")
    yield batch(draw, [2, 2], watch="batching")
    yield batch(draw, [1, 3, 2], spare=1, watch="batching")


@hidden_check
def test_gradients(draw: Draw) -> Cases:
    yield batch(draw, [2, 1], watch="gradients")
    yield batch(draw, [draw.size(4, 6), 3, 1], padding=100, watch="gradients")
    yield batch(draw, [2], watch="gradients")
    yield batch(draw, [1, 2], spare=1, blank=True, watch="gradients")


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield batch(draw, [2, 1], watch="arguments")
    yield batch(draw, shuffled(draw), spare=1, watch="arguments")
    yield batch(draw, [2], spare=1, watch="arguments")
