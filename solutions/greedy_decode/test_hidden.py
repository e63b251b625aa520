from collections.abc import Callable, Sequence

from autograder.checks import Case, Cases, Draw, build, call, given, hidden_check
from case_tools import Model, bigram, rnn, search_is_clear, source, table
from seq2seq import BOS, EOS, PAD, TableDecoder, garden_path

Outputs = list[list[int]]


def decode(
    draw: Draw,
    rows: int,
    max_len: int,
    banned: Sequence[int],
    shows: Callable[[Outputs], bool] = bool,
    watch: str = "",
    extra: int | None = None,
) -> Case:
    def suits(model: Model) -> bool:
        outputs = draw.reference.greedy_decode(*build(model), max_len)
        alone = (source(model, row) for row in range(rows))
        return shows(outputs) and all(search_is_clear(own, 1, max_len) for own in alone)

    parts = draw.randint(0, 2) if extra is None else extra
    model = draw.until(lambda: rnn(draw, 5, banned, rows, parts), suits)
    return call("greedy_decode", *model, max_len, watch=watch)


def all_end_unevenly(outputs: Outputs) -> bool:
    return all(EOS in output for output in outputs) and len(set(map(len, outputs))) > 1


def some_end(outputs: Outputs) -> bool:
    return len({EOS in output for output in outputs}) > 1


def sizes(outputs: Outputs) -> list[int]:
    """The round in which each row ends, or 0 if it does not."""
    return [len(output) * (EOS in output) for output in outputs]


def at_once(outputs: Outputs) -> bool:
    return set(sizes(outputs)) == {1}


def first_row_leaves(outputs: Outputs) -> bool:
    first, *others = sizes(outputs)
    return first == 1 and min(others) > 1


@hidden_check
def test_one_row(draw: Draw) -> Cases:
    if draw.public:
        yield call("greedy_decode", given(garden_path), TableDecoder.start(), 5)
    yield decode(draw, rows=1, max_len=1, banned=[PAD, BOS, EOS])
    yield decode(
        draw,
        rows=1,
        max_len=draw.size(4, 15),
        banned=[EOS],
        shows=lambda outputs: len({*outputs[0]}) > 1,
    )
    yield decode(
        draw, rows=1, max_len=6, banned=[PAD, BOS], shows=lambda outputs: 2 < len(outputs[0]) < 6
    )
    yield decode(draw, rows=1, max_len=3, banned=[PAD, BOS], shows=at_once)
    yield decode(
        draw, rows=1, max_len=2, banned=[PAD, BOS], shows=lambda outputs: sizes(outputs) == [2]
    )
    yield call("greedy_decode", *bigram(draw, 5, [PAD, BOS, EOS]), draw.size(52, 130))


@hidden_check
def test_batch(draw: Draw) -> Cases:
    def varied(outputs: Outputs) -> bool:
        return outputs[0] != outputs[1] and {PAD, BOS} <= {*outputs[0], *outputs[1]}

    yield decode(
        draw,
        rows=2,
        max_len=3,
        banned=[PAD, BOS, EOS],
        shows=lambda outputs: outputs[0] != outputs[1],
        extra=1,
    )
    yield decode(draw, rows=draw.size(3, 6), max_len=4, banned=[EOS], shows=varied, extra=2)
    yield decode(
        draw,
        rows=2,
        max_len=1,
        banned=[EOS],
        shows=lambda outputs: outputs[0] != outputs[1],
        extra=0,
    )
    yield decode(
        draw,
        rows=5,
        max_len=2,
        banned=[EOS],
        shows=lambda outputs: outputs[0] != outputs[-1],
        extra=0,
    )
    step, _ = table(draw, [3, 4], 2)
    yield call("greedy_decode", step, TableDecoder.start(2), 2)


@hidden_check
def test_endings(draw: Draw) -> Cases:
    yield decode(draw, rows=2, max_len=5, banned=[PAD, BOS], shows=all_end_unevenly)
    yield decode(draw, rows=3, max_len=draw.size(4, 6), banned=[PAD, BOS], shows=some_end)
    yield decode(draw, rows=draw.size(3, 5), max_len=7, banned=[], shows=all_end_unevenly)
    yield decode(draw, rows=2, max_len=3, banned=[PAD, BOS], shows=at_once)
    yield decode(draw, rows=2, max_len=1, banned=[PAD, BOS], shows=some_end)
    yield decode(
        draw, rows=2, max_len=2, banned=[PAD, BOS], shows=lambda outputs: sizes(outputs) == [2, 1]
    )
    yield decode(
        draw,
        rows=2,
        max_len=5,
        banned=[PAD, BOS],
        shows=lambda outputs: sizes(outputs) == [1, 0],
        extra=2,
    )

    # Rows leave one after another, so that those left change places in a shrinking batch.
    def staggered(outputs: Outputs) -> bool:
        return len(outputs[0]) < len(outputs[1]) < len(outputs[2])

    def pad_before_eos(outputs: Outputs) -> bool:
        return any(output[-2:] == [PAD, EOS] for output in outputs)

    yield decode(draw, rows=3, max_len=5, banned=[PAD, BOS], shows=staggered, extra=1)
    yield decode(draw, rows=2, max_len=4, banned=[BOS], shows=pad_before_eos)
    yield decode(
        draw,
        rows=2,
        max_len=3,
        banned=[BOS],
        shows=lambda found: some_end(found) and PAD in found[0][-1:],
    )


@hidden_check
def test_calls(draw: Draw) -> Cases:
    for rows in (2, 3):
        yield decode(
            draw, rows, max_len=12, banned=[PAD, BOS], shows=all_end_unevenly, watch="calls"
        )
    yield decode(draw, rows=2, max_len=4, banned=[PAD, BOS], shows=at_once, watch="calls")
    yield decode(draw, rows=2, max_len=3, banned=[PAD, BOS], shows=some_end, watch="calls")
    yield decode(
        draw,
        rows=1,
        max_len=5,
        banned=[PAD, BOS],
        shows=lambda outputs: sizes(outputs) == [2],
        watch="calls",
    )


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield decode(draw, rows=2, max_len=draw.size(2, 4), banned=[PAD, BOS], watch="arguments")
    yield decode(
        draw,
        rows=2,
        max_len=4,
        banned=[PAD, BOS],
        shows=first_row_leaves,
        watch="arguments",
        extra=2,
    )
