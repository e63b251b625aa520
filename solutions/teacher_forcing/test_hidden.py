import torch
from torch import Tensor

from autograder.checks import Cases, Draw, call, hidden_check
from seq2seq import BOS, EOS, PAD, pad


def labels(draw: Draw, lengths: list[int]) -> Tensor:
    return pad([[*draw.choices([3, 4], k=length - 1), EOS] for length in lengths])[0]


def batch(draw: Draw, lengths: list[int], scale: float = 2) -> tuple[Tensor, Tensor]:
    return draw.tensor(len(lengths), max(lengths), 5, scale=scale), labels(draw, lengths)


def targets(draw: Draw, lengths: list[int]) -> Tensor:
    return torch.cat([torch.full((len(lengths), 1), BOS), labels(draw, lengths)], dim=1)


@hidden_check
def test_shift(draw: Draw) -> Cases:
    for lengths in ([3], [1], [2, draw.size(4, 7), 1]):
        yield call("shift_targets", targets(draw, lengths))
    yield call("shift_targets", targets(draw, [1, 1]))
    # Every row ends in padding.
    yield call("shift_targets", targets(draw, [2, 1, draw.size(3, 5)])[:2])


@hidden_check
def test_loss(draw: Draw) -> Cases:
    for lengths in ([1], [2, 2], [draw.size(2, 4)] * 3, [5]):
        yield call("token_cross_entropy", *batch(draw, lengths))
    yield call("token_cross_entropy", *batch(draw, [1, 1]))
    yield call("token_cross_entropy", draw.tensor(2, 2, 2, scale=2), torch.full((2, 2), BOS))
    size = draw.size(7, 12)
    yield call("token_cross_entropy", draw.tensor(1, 2, size), torch.tensor([[size - 1, EOS]]))
    yield call("token_cross_entropy", *batch(draw, [2, 2]), watch="sliced labels")


@hidden_check
def test_padding(draw: Draw) -> Cases:
    if draw.public:
        yield call(
            "token_cross_entropy", torch.zeros(2, 2, 4), torch.tensor([[3, EOS], [EOS, PAD]])
        )
    for lengths in ([2, 1], [1, draw.size(3, 6), 2]):
        yield call("token_cross_entropy", *batch(draw, lengths))
    logits, wanted = batch(draw, [2, 3])
    wanted[0], wanted[1, :2] = PAD, torch.tensor([BOS, PAD])
    yield call("token_cross_entropy", logits, wanted)
    # PAD comes first, PAD ends every row, and real labels follow EOS.
    for rows in ([[PAD, 3, EOS]], [[EOS, PAD], [4, PAD]], [[EOS, 3, EOS]]):
        wanted = torch.tensor(rows)
        yield call("token_cross_entropy", draw.tensor(*wanted.shape, 5, scale=2), wanted)


@hidden_check
def test_extremes(draw: Draw) -> Cases:
    yield call(
        "token_cross_entropy", torch.tensor([[[0, 0, draw.size(20, 30) * 1.0]]]), labels(draw, [1])
    )
    logits, wanted = batch(draw, [2, 2])
    yield call("token_cross_entropy", logits + 200, wanted)
    yield call("token_cross_entropy", logits.scatter(2, wanted[..., None], -300.0), wanted)
    logits, wanted = batch(draw, [2, 1])
    logits[..., PAD] = -torch.inf
    yield call("token_cross_entropy", logits, wanted)
    logits, wanted = batch(draw, [2, 2])
    yield call("token_cross_entropy", logits + torch.tensor([[0], [300]]), wanted)
    yield call("token_cross_entropy", torch.tensor([[[0, 400.0, -400]]]), labels(draw, [1]))
    # Too far apart even for float64 probabilities.
    yield call("token_cross_entropy", torch.tensor([[[0, 900.0, -900]]]), labels(draw, [1]))
    logits, wanted = batch(draw, [1, 1])
    yield call("token_cross_entropy", logits + torch.tensor([[[-300]], [[100]]]), wanted)
    logits, wanted = batch(draw, [2])
    logits[..., BOS] = -torch.inf
    yield call("token_cross_entropy", logits, wanted)
    # The label is certain, so the loss is 0.
    yield call("token_cross_entropy", torch.tensor([[[-torch.inf, 3.0]]]), torch.tensor([[BOS]]))


@hidden_check
def test_gradients(draw: Draw) -> Cases:
    yield call("token_cross_entropy", *batch(draw, [draw.size(2, 4), 1]), watch="gradients")
    yield call("token_cross_entropy", *batch(draw, [1]), watch="gradients")
    logits, wanted = batch(draw, [2, 1])
    logits[..., PAD] = -torch.inf
    yield call("token_cross_entropy", logits, wanted, watch="gradients")


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield call("shift_targets", targets(draw, [1, draw.size(3, 6)]), watch="arguments")
    yield call("token_cross_entropy", *batch(draw, [2, 1]), watch="arguments")
    logits, wanted = batch(draw, [2])
    logits[..., BOS] = -torch.inf
    yield call("token_cross_entropy", logits, wanted, watch="arguments")
