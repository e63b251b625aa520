from typing import Any

import torch

from autograder.checks import Case, Cases, Draw, build, call, hidden_check
from case_tools import bigram, clear_winners, rnn, table
from seq2seq import BOS, EOS, PAD, TableDecoder

SIZE = 5


def unroll(
    draw: Draw,
    epsilon: float,
    rows: int = 2,
    steps: int = 3,
    extra: int | None = 0,
    first: int = BOS,
    exact: bool = False,
    special: bool = False,
    watch: str = "",
) -> Case:
    """A case in which guesses differ from the teacher, so that every coin matters.

    `extra=None` takes a decoder without memory. With `exact`, some coins equal epsilon. With
    `special`, the teacher has EOS and PAD, and at one position all rows guess the same of them.
    """

    def make() -> list[Any]:
        banned = [] if special else [PAD, BOS, EOS]
        size = SIZE + (not special and not draw.public)
        model = bigram(draw, size, banned, rows) if extra is None else None
        step, state = model or rnn(draw, size, banned, rows, extra or 0)
        words = [[first, *draw.choices(range(3, size), k=steps - 1)] for _ in range(rows)]
        if special:
            words[0][1:3] = [EOS, PAD]
            words[-1][-2:] = [PAD, PAD]
        coins = torch.tensor([[coin() for _ in range(steps)] for _ in range(rows)])
        return [step, state, torch.tensor(words), epsilon, coins]

    def coin() -> float:
        if exact and draw.random() < 0.5:
            return epsilon
        return draw.until(lambda: draw.number(0, 0.99), lambda x: abs(x - epsilon) > 0.005)

    def every_coin_matters(args: list[Any]) -> bool:
        output = draw.reference.scheduled_unroll(*build(args))
        guesses, teacher, heads = (
            output.argmax(-1)[:, :-1],
            args[2][:, 1:],
            args[4][:, 1:] < epsilon,
        )
        differs = guesses != teacher
        mixed = not 0 < epsilon < 1 or bool((differs & heads).any() and (differs & ~heads).any())
        ends = (guesses == EOS).all(0).any() if special else True
        return clear_winners(output) and (steps == 1 or (differs.any() and mixed and ends))

    return call("scheduled_unroll", *draw.until(make, every_coin_matters), watch=watch)


@hidden_check
def test_schedule(draw: Draw) -> Cases:
    epochs = draw.size(5, 9) if draw.public else draw.randint(6, 60)
    for epoch in (1, 2, draw.randint(3, epochs - 1), epochs):
        yield call("linear_epsilon", epoch, epochs)
    for epoch, epochs in ((1, 1), (1, 2), (2, 2), (2, 3), (999, 1000), (draw.randint(2, 99), 100)):
        yield call("linear_epsilon", epoch, epochs)


@hidden_check
def test_teacher_forced(draw: Draw) -> Cases:
    yield unroll(draw, 1.0, extra=None)
    yield unroll(draw, 1.0, steps=draw.size(3, 5), first=4, extra=1)
    yield unroll(draw, 1.0, rows=1, steps=1)
    yield unroll(draw, 1.0, steps=1, first=3)


@hidden_check
def test_free_running(draw: Draw) -> Cases:
    yield unroll(draw, 0.0, extra=None)
    yield unroll(draw, 0.0, rows=draw.size(2, 3), steps=draw.size(4, 6), first=3, extra=2)
    yield unroll(draw, 0.0, rows=1, exact=True)
    yield unroll(draw, 0.0, steps=2)


@hidden_check
def test_coins(draw: Draw) -> Cases:
    yield unroll(draw, 0.5, extra=None)
    yield unroll(draw, 0.25, steps=4, exact=True)
    yield unroll(draw, draw.number(0.6, 0.8), rows=3, steps=3)
    yield unroll(draw, draw.number(0.2, 0.4), rows=draw.size(2, 5), steps=draw.size(4, 14))
    yield unroll(draw, 0.5, rows=1, steps=4)
    yield unroll(draw, 0.5, watch="slices")
    # An epsilon next to 0 or 1 still leaves the choice to the coins. The state here is int64.
    step, _ = table(draw, [3, 4], 3)
    inputs = torch.tensor([[BOS, 3, 3], [BOS, 4, 4]])
    for epsilon, coin in ((0.005, 0.001), (0.995, 0.999)):
        coins = torch.tensor([[0.5, coin, 0.5], [coin, coin, coin]])
        yield call("scheduled_unroll", step, TableDecoder.start(2), inputs, epsilon, coins)


@hidden_check
def test_all_steps(draw: Draw) -> Cases:
    for epsilon in (0.0, 0.5, 1.0):
        yield unroll(draw, epsilon, steps=draw.size(4, 6), special=True)
    # Every row opens with EOS or PAD, and the last columns hold nothing but PAD.
    inputs = torch.tensor([[EOS, draw.choice([3, 4]), PAD, PAD], [PAD, EOS, PAD, PAD]])
    coins = torch.tensor([[0.9, 0.1, 0.1, 0.9], [0.1, 0.1, 0.9, 0.1]])
    yield call("scheduled_unroll", *bigram(draw, SIZE, batch=2), inputs, 0.5, coins)


@hidden_check
def test_gradients(draw: Draw) -> Cases:
    yield unroll(draw, 1.0, watch="gradients")
    yield unroll(draw, 0.0, watch="gradients")
    yield unroll(draw, 0.5, steps=draw.size(3, 5), extra=1, watch="gradients")
    yield unroll(draw, 0.5, rows=1, steps=draw.size(7, 12), watch="gradients")


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield unroll(draw, 0.5, watch="arguments")
    yield unroll(draw, 0.0, extra=1, watch="arguments")
    yield unroll(draw, 0.0, rows=1, first=3, watch="arguments")
    yield unroll(draw, 0.5, steps=4, special=True, watch="arguments")
