from collections.abc import Callable, Sequence

from autograder.checks import Case, Cases, Draw, build, call, given, hidden_check
from case_tools import Model, rnn, search_is_clear, source
from seq2seq import BOS, EOS, PAD, TableDecoder, garden_path

Outputs = list[list[int]]


def decode(
    draw: Draw,
    rows: int,
    max_len: int,
    banned: Sequence[int],
    shows: Callable[[Outputs], bool] = bool,
    watch: str = "",
) -> Case:
    def suits(model: Model) -> bool:
        outputs = draw.reference.greedy_decode(*build(model), max_len)
        alone = (source(model, row) for row in range(rows))
        return shows(outputs) and all(search_is_clear(own, 1, max_len) for own in alone)

    model = draw.until(lambda: rnn(draw, 5, banned, rows, draw.randint(0, 2)), suits)
    return call("greedy_decode", *model, max_len, watch=watch)


def all_end_unevenly(outputs: Outputs) -> bool:
    return all(EOS in output for output in outputs) and len(set(map(len, outputs))) > 1


def some_end(outputs: Outputs) -> bool:
    return len({EOS in output for output in outputs}) > 1


@hidden_check
def test_one_row(draw: Draw) -> Cases:
    if draw.public:
        yield call("greedy_decode", given(garden_path), TableDecoder.start(), 5)
    yield decode(draw, 1, 1, [PAD, BOS, EOS])
    yield decode(draw, 1, draw.size(4, 15), [EOS], lambda outputs: len({*outputs[0]}) > 1)
    yield decode(draw, 1, 6, [PAD, BOS], lambda outputs: 2 < len(outputs[0]) < 6)


@hidden_check
def test_batch(draw: Draw) -> Cases:
    def varied(outputs: Outputs) -> bool:
        return outputs[0] != outputs[1] and {PAD, BOS} <= {*outputs[0], *outputs[1]}

    yield decode(draw, 2, 3, [PAD, BOS, EOS], lambda outputs: outputs[0] != outputs[1])
    yield decode(draw, draw.size(3, 6), 4, [EOS], varied)


@hidden_check
def test_endings(draw: Draw) -> Cases:
    yield decode(draw, 2, 5, [PAD, BOS], all_end_unevenly)
    yield decode(draw, 3, draw.size(4, 6), [PAD, BOS], some_end)
    yield decode(draw, draw.size(3, 5), 7, [], all_end_unevenly)


@hidden_check
def test_calls(draw: Draw) -> Cases:
    for rows in (2, 3):
        yield decode(draw, rows, 12, [PAD, BOS], all_end_unevenly, watch="calls")


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield decode(draw, 2, draw.size(2, 4), [PAD, BOS], watch="arguments")
