import torch
from torch import Tensor

from autograder.checks import Cases, Draw, call, hidden_check
from seq2seq import EOS, PAD


def sampled(draw: Draw, *rows: list[int]) -> tuple[Tensor, Tensor]:
    log_probs = draw.tensor(len(rows), len(rows[0]), 4, scale=2).log_softmax(2)
    return log_probs.round(decimals=3), torch.tensor(rows)


def episode(draw: Draw, rows: int) -> tuple[Tensor, Tensor]:
    return draw.tensor(rows) - 2, draw.tensor(rows).abs()


@hidden_check
def test_log_prob(draw: Draw) -> Cases:
    yield call("sequence_log_prob", *sampled(draw, [3, EOS]))
    yield call("sequence_log_prob", *sampled(draw, [3, 1, 3], [PAD, 3, EOS]))
    yield call("sequence_log_prob", *sampled(draw, [3], [EOS]))
    log_probs, samples = sampled(draw, [3, EOS])
    log_probs[0, 0, 3] = -draw.number(150, 900)
    yield call("sequence_log_prob", log_probs, samples)


@hidden_check
def test_after_eos(draw: Draw) -> Cases:
    yield call("sequence_log_prob", *sampled(draw, [EOS, 3, 3], [3, EOS, PAD]))
    yield call("sequence_log_prob", *sampled(draw, [3, EOS, 3, EOS], [3] * 4, [EOS, EOS, 3, 1]))
    log_probs, samples = sampled(draw, [3, EOS, PAD])
    log_probs[..., PAD] = -torch.inf
    yield call("sequence_log_prob", log_probs, samples)


@hidden_check
def test_baseline(draw: Draw) -> Cases:
    for old, rows, decay in ((0.5, 2, 0.9), (0.0, 3, draw.number(0.6, 0.8)), (0.3, 1, 0.0)):
        yield call("update_baseline", old, episode(draw, rows)[1], decay)
    yield call("update_baseline", 0.2, episode(draw, 2)[1], 0.9, watch="history")


@hidden_check
def test_loss(draw: Draw) -> Cases:
    yield call("reinforce_loss", *episode(draw, 2), 0.0)
    yield call("reinforce_loss", *episode(draw, draw.size(3, 6)), draw.number(0.2, 0.8))
    yield call("reinforce_loss", *episode(draw, 1), torch.tensor(draw.number(1.1, 1.5)))


@hidden_check
def test_gradients(draw: Draw) -> Cases:
    baseline = torch.tensor(draw.number(0.2, 0.8))
    yield call("reinforce_loss", *episode(draw, draw.size(2, 5)), baseline, watch="gradients")
    yield call("sequence_log_prob", *sampled(draw, [3, EOS, 3]), watch="gradients")


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield call("sequence_log_prob", *sampled(draw, [EOS, 3]), watch="arguments")
    yield call("reinforce_loss", *episode(draw, 2), 0.5, watch="arguments")
