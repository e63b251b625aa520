import torch
from torch import Tensor

from autograder.checks import Cases, Draw, call, hidden_check
from seq2seq import BOS, EOS, PAD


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
    yield call("sequence_log_prob", *sampled(draw, [EOS]))
    yield call("sequence_log_prob", *sampled(draw, [3, PAD, PAD]))
    yield call("sequence_log_prob", *sampled(draw, [BOS, 3], [3, EOS]))
    # A token that was not sampled may be impossible.
    log_probs, samples = sampled(draw, [3, EOS])
    log_probs[..., BOS] = -torch.inf
    yield call("sequence_log_prob", log_probs, samples)


@hidden_check
def test_after_eos(draw: Draw) -> Cases:
    yield call("sequence_log_prob", *sampled(draw, [EOS, 3, 3], [3, EOS, PAD]))
    yield call("sequence_log_prob", *sampled(draw, [3, EOS, 3, EOS], [3] * 4, [EOS, EOS, 3, 1]))
    log_probs, samples = sampled(draw, [3, EOS, PAD])
    log_probs[..., PAD] = -torch.inf
    yield call("sequence_log_prob", log_probs, samples)
    yield call("sequence_log_prob", *sampled(draw, [EOS, EOS, EOS]))
    yield call("sequence_log_prob", *sampled(draw, [PAD, EOS, 3], [3, 3, EOS]))
    log_probs, samples = sampled(draw, [EOS, 3, EOS])
    log_probs[0, 1, 3] = log_probs[0, 2, EOS] = -torch.inf
    yield call("sequence_log_prob", log_probs, samples)


@hidden_check
def test_baseline(draw: Draw) -> Cases:
    for old, rows, decay in ((0.5, 2, 0.9), (0.0, 3, draw.number(0.6, 0.8)), (0.3, 1, 0.0)):
        yield call("update_baseline", old, episode(draw, rows)[1], decay)
    yield call("update_baseline", 0.2, episode(draw, 2)[1], 0.9, watch="history")
    yield call("update_baseline", draw.number(0.2, 0.8), episode(draw, 2)[1], 1.0)
    yield call("update_baseline", draw.number(0.2, 0.8), torch.zeros(2), 0.8)
    yield call("update_baseline", draw.number(2, 3), torch.tensor([0.0, 5, 5, 0, 0]), 0.7)
    yield call("update_baseline", -0.4, episode(draw, 3)[1] - 3, 0.25)


@hidden_check
def test_loss(draw: Draw) -> Cases:
    yield call("reinforce_loss", *episode(draw, 2), 0.0)
    yield call("reinforce_loss", *episode(draw, draw.size(3, 6)), draw.number(0.2, 0.8))
    yield call("reinforce_loss", *episode(draw, 1), torch.tensor(draw.number(1.1, 1.5)))
    # Rewards of 0, equal rewards, and rewards of any size and sign all count.
    for values in ([1.0, 0, 0.5], [1.0, 1], [0.0, 0], [-4.0, 7]):
        logp = episode(draw, len(values))[0]
        yield call("reinforce_loss", logp, torch.tensor(values), 0.5)
    logp, rewards = episode(draw, 2)
    yield call("reinforce_loss", logp * 100, rewards + 1, torch.tensor(-0.5))


@hidden_check
def test_gradients(draw: Draw) -> Cases:
    baseline = torch.tensor(draw.number(0.2, 0.8))
    yield call("reinforce_loss", *episode(draw, draw.size(2, 5)), baseline, watch="gradients")
    yield call("sequence_log_prob", *sampled(draw, [3, EOS, 3]), watch="gradients")
    yield call("reinforce_loss", *episode(draw, 2), 0.5, watch="gradients")
    log_probs, samples = sampled(draw, [EOS, PAD], [3, 3])
    log_probs[..., PAD] = -torch.inf
    yield call("sequence_log_prob", log_probs, samples, watch="gradients")


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield call("sequence_log_prob", *sampled(draw, [EOS, 3]), watch="arguments")
    yield call("reinforce_loss", *episode(draw, 2), 0.5, watch="arguments")
    yield call("reinforce_loss", *episode(draw, 2), torch.tensor(0.5), watch="arguments")
    yield call("update_baseline", 0.5, episode(draw, 2)[1], 0.9, watch="arguments")
    log_probs, samples = sampled(draw, [EOS, PAD])
    log_probs[..., PAD] = -torch.inf
    yield call("sequence_log_prob", log_probs, samples, watch="arguments")
