import torch

from autograder.checks import Case, Cases, Draw, call, hidden_check
from seq2seq import BOS, EOS, PAD


def batch(
    draw: Draw, lengths: list[int], spare: int = 0, odd: bool = False, watch: str = ""
) -> Case:
    """With `odd`, the padding is not PAD, and a real token is."""
    width = max(lengths) + spare
    sources = torch.tensor([draw.sample(range(3, 40), width) for _ in lengths])
    for row, length in enumerate(lengths):
        sources[row, slice(0, 1) if odd else slice(length, None)] = 0
    return call("reverse_source", sources, torch.tensor(lengths), watch=watch)


def written(rows: list[list[int]], lengths: list[int]) -> Case:
    return call("reverse_source", torch.tensor(rows), torch.tensor(lengths))


@hidden_check
def test_full_rows(draw: Draw) -> Cases:
    for lengths in ([3], [1, 1], [draw.size(4, 9)] * 2):
        yield batch(draw, lengths)
    yield batch(draw, [1])
    a, b, c = draw.sample(range(3, 40), 3)
    yield written([[a, a, b, a, c], [BOS, b, c, c, EOS]], [5, 5])


@hidden_check
def test_padding(draw: Draw) -> Cases:
    yield batch(draw, [3, 2])
    yield batch(draw, [draw.size(5, 9), 4, 3, 1])
    yield batch(draw, [3, 2, 1])  # square, so that a mask along the wrong axis still fits
    a, b = draw.sample(range(3, 40), 2)
    yield written([[a, b, b, EOS], [b, a, EOS, PAD], [a, EOS, PAD, PAD]], [4, 3, 2])


@hidden_check
def test_any_batch(draw: Draw) -> Cases:
    yield batch(draw, [2, draw.size(4, 8), 1])
    yield batch(draw, [3, 2], spare=draw.size(1, 3))
    yield batch(draw, [2, 4, 3], spare=1, odd=True)
    yield batch(draw, [2, 2], spare=1)
    yield call("reverse_source", torch.tensor([[2**24 + 1, 3]]), torch.tensor([2]))
    yield batch(draw, [draw.size(2, 5)], spare=2, odd=True)
    yield batch(draw, [1, 1], spare=2, odd=True)
    yield batch(draw, [2, 3, 2, 3])
    a, b, c = draw.sample(range(3, 40), 3)
    yield written([[a, PAD, b, PAD, a], [PAD, PAD, c, b, PAD], [a, EOS, b, c, EOS]], [4, 2, 4])
    yield batch(draw, [draw.size(18, 30), 2], spare=draw.size(1, 5), odd=True)


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield batch(draw, [draw.size(3, 6), 2], watch="arguments")
    yield batch(draw, [2, 4, 3], spare=1, odd=True, watch="arguments")
    yield batch(draw, [3], watch="arguments")
