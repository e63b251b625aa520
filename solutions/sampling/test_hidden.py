from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from autograder.checks import Case, Cases, Draw, call, given, hidden_check, repeated, sample
from case_tools import MARGIN, distribution, rnn
from seq2seq import BOS, EOS, PAD, TableDecoder


def log_probs(draw: Draw, rows: int, size: int, banned: Sequence[int] = ()) -> Tensor:
    possible = [token for token in range(size) if token not in banned]
    drawn = [distribution(draw, possible) for _ in range(rows)]
    return torch.tensor([[row.get(token, 0.0) for token in range(size)] for row in drawn]).log()


def shaped(
    draw: Draw, rows: int, size: int, temperature: float, k: int | None, p: float, **more: Any
) -> Case:
    """A case whose result is the same for a slightly other p."""

    def is_clear(x: Tensor) -> bool:
        low, high = (
            draw.reference.next_distribution(x, temperature, k, p + d) for d in (-MARGIN, MARGIN)
        )
        return p == 1 or torch.equal(low, high)

    banned = more.pop("banned", ())
    x = draw.until(lambda: log_probs(draw, rows, size, banned), is_clear)
    return call("next_distribution", x, temperature, k, p, **more)


def decoding(draw: Draw, table: dict[Any, dict[int, float]], max_len: int, **settings: Any) -> Case:
    """`settings` are none or all of temperature, k and p, in that order."""
    step, state = given(TableDecoder, table, 6), repeated(TableDecoder.start())
    arguments = step, state, max_len, draw.generator(), *settings.values()
    return sample(call("sample_decode", *arguments), draws=600)


def forks(draw: Draw) -> dict[Any, dict[int, float]]:
    a, b = draw.sample([3, 4, 5], 2)
    odds = draw.number(0.55, 0.65)
    return {(): {a: odds, b: 1 - odds}, (a,): {EOS: 0.45, b: 0.55}, (b,): {a: 0.7, b: 0.3}}


@hidden_check
def test_temperature(draw: Draw) -> Cases:
    yield shaped(draw, rows=2, size=3, temperature=0.5, k=None, p=1.0)
    yield shaped(
        draw,
        rows=1,
        size=draw.size(4, 8),
        temperature=draw.number(1.5, 3),
        k=None,
        p=1.0,
        banned=[1],
    )
    yield shaped(draw, rows=2, size=2, temperature=1.0, k=None, p=1.0)
    yield call("next_distribution", torch.tensor([[0.3, 0.36, 0.34]]).log(), 0.001, None, 1.0)


@hidden_check
def test_top_k(draw: Draw) -> Cases:
    yield shaped(draw, rows=2, size=draw.size(4, 8), temperature=1.0, k=2, p=1.0)
    yield shaped(draw, rows=2, size=3, temperature=1.0, k=1, p=1.0)
    yield shaped(draw, rows=1, size=3, temperature=1.0, k=draw.size(4, 9), p=1.0)
    yield shaped(draw, rows=1, size=4, temperature=1.0, k=3, p=1.0, banned=[0, 2])
    yield shaped(draw, rows=3, size=draw.size(5, 7), temperature=1.0, k=3, p=1.0)


@hidden_check
def test_top_p(draw: Draw) -> Cases:
    yield shaped(draw, rows=2, size=4, temperature=1.0, k=None, p=0.7)
    yield shaped(draw, rows=1, size=3, temperature=1.0, k=None, p=0.1)
    yield shaped(
        draw,
        rows=3,
        size=draw.size(5, 8),
        temperature=1.0,
        k=None,
        p=draw.number(0.5, 0.9),
        banned=[1],
    )
    yield shaped(draw, rows=1, size=draw.size(4, 6), temperature=1.0, k=None, p=0.85)


@hidden_check
def test_order(draw: Draw) -> Cases:
    yield shaped(draw, rows=2, size=4, temperature=0.5, k=3, p=0.85)
    yield shaped(draw, rows=2, size=draw.size(5, 8), temperature=draw.number(2, 4), k=None, p=0.6)
    yield shaped(draw, rows=3, size=draw.size(6, 8), temperature=1.0, k=3, p=0.7)
    yield shaped(draw, rows=1, size=4, temperature=2.0, k=2, p=1.0)


@hidden_check
def test_draw(draw: Draw) -> Cases:
    def counted(rows: list[list[float]]) -> Case:
        return sample(call("draw_tokens", repeated(torch.tensor(rows)), draw.generator()))

    odds = draw.number(0.7, 0.8)
    yield counted([[1 - odds, 0, odds]])
    yield counted([[0, 0.05, 0.15, 0.8]])
    two = repeated(torch.tensor([[0.5, 0.5, 0], [0, odds, 1 - odds]]))
    yield sample(call("draw_tokens", two, draw.generator()), 500)
    yield sample(call("draw_tokens", torch.tensor([[0.5, 0.5]]), draw.generator()), 100)


@hidden_check
def test_decode(draw: Draw) -> Cases:
    # With k = 1 nothing is left to chance, so the whole result can be compared.
    certain = {(): {3: 0.6, 4: 0.4}, (3,): {PAD: 1.0}, (3, PAD): {BOS: 1.0}}
    for max_len in (5, 2):
        step = given(TableDecoder, certain, 5)
        yield call("sample_decode", step, TableDecoder.start(2), max_len, draw.generator(), 1.0, 1)
    yield decoding(draw, forks(draw), max_len=2)
    yield decoding(draw, forks(draw), max_len=4)
    steep = {(): {3: 0.1, 4: 0.54, 5: 0.36}, (4,): {3: 0.43, EOS: 0.57}}
    yield decoding(draw, steep, max_len=2, temperature=0.2, k=None, p=1.0)
    yield decoding(draw, steep, max_len=2, temperature=1.0, k=None, p=0.5)
    yield decoding(draw, {(): {EOS: 0.37, 3: 0.33, 4: 0.3}}, max_len=1, temperature=1.0, k=2, p=1.0)
    step, state = rnn(draw, 3, [PAD], extra=2)
    yield sample(call("sample_decode", step, repeated(state), 3, draw.generator()), 600)


@hidden_check
def test_generator(draw: Draw) -> Cases:
    even = repeated(torch.tensor([[0.4, 0.3, 0.3]]))
    yield sample(call("draw_tokens", even, draw.generator(), watch="generator"), 200)
    step, state = given(TableDecoder, {(): {3: 0.5, 4: 0.3, 5: 0.2}}, 6), TableDecoder.start()
    drawn = call("sample_decode", step, repeated(state), 1, draw.generator(), watch="generator")
    yield sample(drawn, 200)


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield shaped(draw, rows=2, size=4, temperature=0.5, k=3, p=0.7, watch="arguments")
    yield shaped(draw, rows=1, size=4, temperature=1.0, k=2, p=1.0, watch="arguments")
    yield shaped(draw, rows=1, size=4, temperature=1.0, k=None, p=0.5, watch="arguments")
    yield call("draw_tokens", torch.eye(3).flip(0), draw.generator(), watch="arguments")
    step, state = given(TableDecoder, {(): {3: 1.0}}, 4), TableDecoder.start(2)
    yield call("sample_decode", step, state, 2, draw.generator(), watch="arguments")
