import torch

from autograder.checks import Case, Cases, Draw, call, hidden_check


def batch(
    draw: Draw, lengths: list[int], spare: int = 0, odd: bool = False, watch: str = ""
) -> Case:
    """With `odd`, the padding is not PAD, and a real token is."""
    width = max(lengths) + spare
    sources = torch.tensor([draw.sample(range(3, 40), width) for _ in lengths])
    for row, length in enumerate(lengths):
        sources[row, slice(0, 1) if odd else slice(length, None)] = 0
    return call("reverse_source", sources, torch.tensor(lengths), watch=watch)


@hidden_check
def test_full_rows(draw: Draw) -> Cases:
    for lengths in ([3], [1, 1], [draw.size(4, 9)] * 2):
        yield batch(draw, lengths)


@hidden_check
def test_padding(draw: Draw) -> Cases:
    yield batch(draw, [3, 2])
    yield batch(draw, [draw.size(5, 9), 4, 3, 1])


@hidden_check
def test_any_batch(draw: Draw) -> Cases:
    yield batch(draw, [2, draw.size(4, 8), 1])
    yield batch(draw, [3, 2], spare=draw.size(1, 3))
    yield batch(draw, [2, 4, 3], spare=1, odd=True)
    yield batch(draw, [2, 2], spare=1)
    yield call("reverse_source", torch.tensor([[2**24 + 1, 3]]), torch.tensor([2]))


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield batch(draw, [draw.size(3, 6), 2], watch="arguments")
