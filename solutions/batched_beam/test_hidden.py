from collections.abc import Callable, Sequence
from typing import Any

from autograder.checks import Case, Cases, Draw, build, call, given, hidden_check
from case_tools import Model, nearly_impossible, rnn, search_is_clear, source, table, unlikely_end
from seq2seq import BOS, EOS, PAD, Hypothesis, LengthScore, TableDecoder, garden_path

Beams = list[list[Hypothesis]]
WORDS_ONLY, ENDING = [PAD, BOS, EOS], [PAD, BOS]


def search(
    draw: Draw,
    rows: int,
    banned: Sequence[int],
    *rest: Any,
    shows: Callable[[Beams], bool] = bool,
    watch: str = "",
) -> Case:
    """`rest` is k, max_len and perhaps a score."""

    def suits(model: Model) -> bool:
        beams = draw.reference.batched_beam(*build([*model, *rest]))
        return shows(beams) and all(search_is_clear(source(model, r), *rest) for r in range(rows))

    model = draw.until(lambda: rnn(draw, 5, banned, rows, draw.randint(0, 2)), suits)
    return call("batched_beam", *model, *rest, watch=watch)


def ends_unevenly(beams: Beams) -> bool:
    return len({len(tokens) for beam in beams for tokens, _ in beam if tokens[-1] == EOS}) > 1


def one_source_ends_early(beams: Beams) -> bool:
    longest = sorted(max(len(tokens) for tokens, _ in beam) for beam in beams)
    return longest[0] < longest[-1]


@hidden_check
def test_one_source(draw: Draw) -> Cases:
    if draw.public:
        yield call("batched_beam", given(garden_path), TableDecoder.start(), 2, 3)
    yield search(draw, 1, WORDS_ONLY, 1, 3)
    yield search(draw, 1, WORDS_ONLY, 2, draw.size(3, 5))


@hidden_check
def test_many_sources(draw: Draw) -> Cases:
    yield search(draw, 2, WORDS_ONLY, 2, 2)
    yield search(draw, 3, WORDS_ONLY, 2, draw.size(3, 4))
    yield search(draw, 2, [EOS], 3, 3)


@hidden_check
def test_finished(draw: Draw) -> Cases:
    yield search(draw, 2, ENDING, 2, 3, shows=ends_unevenly)
    yield search(draw, 2, ENDING, 2, 6, shows=one_source_ends_early)
    yield search(draw, draw.size(2, 3), [], 3, 4, shows=ends_unevenly)


@hidden_check
def test_score(draw: Draw) -> Cases:
    for score in (given(LengthScore, 1.0), given(LengthScore, 0.3, draw.number(0.4, 0.9))):
        yield search(draw, 2, ENDING, 3, draw.size(3, 4), score, shows=ends_unevenly)
    yield call("batched_beam", *unlikely_end(draw, 2), 2, 2, given(LengthScore, 0.0, -20.0))


@hidden_check
def test_edges(draw: Draw) -> Cases:
    yield search(draw, 2, WORDS_ONLY, draw.size(6, 8), 2)
    yield search(draw, 2, [EOS], 6, 2)
    yield search(draw, 2, WORDS_ONLY, 1, 1)
    step, _ = table(draw, [EOS, 3], 1, 1)
    yield call("batched_beam", step, TableDecoder.start(2), 3, 3)
    for k, max_len in ((0, 2), (2, 0)):
        yield call("batched_beam", step, TableDecoder.start(2), k, max_len)
    yield call("batched_beam", *nearly_impossible(draw, 2), 4, 1)


@hidden_check
def test_calls(draw: Draw) -> Cases:
    yield search(draw, 2, WORDS_ONLY, 2, draw.size(2, 4), watch="calls")


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield search(draw, 2, WORDS_ONLY, 2, 2, watch="arguments")
