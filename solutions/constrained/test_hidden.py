import torch
from torch import Tensor

from autograder.checks import Cases, Draw, call, given, hidden_check
from case_tools import rnn, table
from seq2seq import EOS, TableDecoder, TinyRNN, garden_path


def rows(draw: Draw, *allowed: list[int]) -> tuple[Tensor, Tensor]:
    size = draw.size(3, 5)
    mask = torch.tensor([[token in own for token in range(size)] for own in allowed])
    return draw.tensor(len(allowed), size, scale=2).log_softmax(1).round(decimals=3), mask


def distributions(draw: Draw, function: str) -> Cases:
    if draw.public:
        yield call(function, given(garden_path), TableDecoder.start(), [[3, 5, EOS], [4, 6, EOS]])
    yield call(function, *table(draw, [3, 4], 2), [[4, 3, EOS], [3, 3, EOS], [3, 4, EOS]])
    yield call(function, *rnn(draw, 5, extra=1), [[3, 4, EOS], [EOS], [3, EOS], [4, 0, 3, EOS]])
    # The same token at the same place, but after different prefixes.
    yield call(function, *rnn(draw, 5), [[3, 3, 3, EOS], [4, 3, 4, EOS], [4, 4, EOS]])
    yield call(function, *rnn(draw, 5), [[4, EOS]])
    # As text, [3] would be a prefix of [30].
    digits = {(): {3: 0.6, 30: 0.4}, (3,): {EOS: 0.7, 4: 0.3}, (30,): {EOS: 0.2, 4: 0.8}}
    start = TableDecoder.start()
    yield call(function, given(TableDecoder, digits, 31), start, [[3, EOS], [30, 4, EOS]])
    # Every allowed output is far too unlikely for a float32 probability.
    costs = torch.tensor([[0, 0, -60, -60 - draw.number(0.2, 1), -60]])
    remote = given(TinyRNN, torch.full((5, 1), 9.0), torch.zeros(1, 1), costs), (torch.zeros(1, 1),)
    yield call(function, *remote, [[3, EOS], [4, EOS]])


@hidden_check
def test_renormalize(draw: Draw) -> Cases:
    yield call("mask_and_renormalize", *rows(draw, [0, 2]))
    yield call("mask_and_renormalize", *rows(draw, [1], [0, 1], [0, 1, 2]))
    log_probs, allowed = rows(draw, [1, 2])
    log_probs[0, 1:] -= 200
    yield call("mask_and_renormalize", log_probs, allowed)


@hidden_check
def test_dead_ends(draw: Draw) -> Cases:
    yield call(
        "mask_and_renormalize", torch.tensor([[0, -torch.inf]]), torch.tensor([[False, True]])
    )
    yield call("mask_and_renormalize", *rows(draw, [0, 1], []))
    log_probs, allowed = rows(draw, [0, 1, 2], [1, 2])
    log_probs[:, 1] = -torch.inf
    yield call("mask_and_renormalize", log_probs, allowed)
    # Each row has a possible token and an allowed one, but in the second they are not the same.
    log_probs = torch.tensor([[0, -torch.inf]] * 2)
    yield call("mask_and_renormalize", log_probs, torch.eye(2, dtype=torch.bool))


@hidden_check
def test_masked(draw: Draw) -> Cases:
    yield from distributions(draw, "masked_distribution")


@hidden_check
def test_conditioned(draw: Draw) -> Cases:
    yield from distributions(draw, "conditioned_distribution")


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield call("mask_and_renormalize", *rows(draw, [0, 2]), watch="arguments")
    for function in ("masked_distribution", "conditioned_distribution"):
        yield call(function, *rnn(draw, 5), [[4, EOS], [3, EOS]], watch="arguments")
