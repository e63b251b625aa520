import torch
from torch import Tensor

from autograder.checks import Cases, Draw, call, given, hidden_check
from case_tools import rnn, table
from seq2seq import BOS, EOS, PAD, TableDecoder, TinyRNN, garden_path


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
    # So is each single step.
    costs = torch.tensor([[0, 0, -110, -110 - draw.number(0.2, 1), -110]])
    steep = given(TinyRNN, torch.full((5, 1), 9.0), torch.zeros(1, 1), costs)
    yield call(function, steep, remote[1], [[3, EOS], [4, EOS]])
    yield call(function, *rnn(draw, 5), [[EOS]])
    # Prefixes with the same tokens in another order, or the same last two, and BOS as a token.
    yield call(function, *rnn(draw, 5), [[3, 4, EOS], [4, 3, BOS, EOS], [BOS, 3, 4, 4, EOS]])
    # Outputs that part only at their ends, where PAD is a token like any other.
    shared = [3] * draw.size(3, 12)
    yield call(function, *rnn(draw, 5), [[*shared, PAD, EOS], [*shared, EOS]])


@hidden_check
def test_renormalize(draw: Draw) -> Cases:
    yield call("mask_and_renormalize", *rows(draw, [0, 2]))
    yield call("mask_and_renormalize", *rows(draw, [1], [0, 1], [0, 1, 2]))
    log_probs, allowed = rows(draw, [1, 2])
    log_probs[0, 1:] -= 200
    yield call("mask_and_renormalize", log_probs, allowed)
    # As many rows as tokens, a single token, and an allowed token that is certain already.
    yield call(
        "mask_and_renormalize",
        draw.tensor(2, 2).log_softmax(1).round(decimals=3),
        torch.tensor([[True, True], [False, True]]),
    )
    yield call("mask_and_renormalize", torch.zeros(1, 1), torch.tensor([[True]]))
    yield call(
        "mask_and_renormalize",
        torch.tensor([[0, -draw.number(800, 900), -30]]),
        torch.tensor([[True, True, False]]),
    )
    # One row is too unlikely even for float64 probabilities, and the other is not.
    log_probs, allowed = rows(draw, [1, 2], [0, 1])
    log_probs[0, 1:] -= 800
    yield call("mask_and_renormalize", log_probs, allowed)
    yield call("mask_and_renormalize", torch.tensor([[0, -1e12]]), torch.tensor([[False, True]]))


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
    yield call("mask_and_renormalize", *rows(draw, []))
    yield call("mask_and_renormalize", *rows(draw, [], [0, 1]))
    # One possible token is enough, beside impossible ones that are allowed or not.
    log_probs = torch.tensor([[-torch.inf, 0, -torch.inf]])
    yield call("mask_and_renormalize", log_probs, torch.tensor([[True, True, False]]))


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
    log_probs, allowed = rows(draw, [0, 1, 2])
    log_probs[0, 1] = -torch.inf
    yield call("mask_and_renormalize", log_probs, allowed, watch="arguments")
