from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from autograder.checks import Case, Cases, Draw, build, call, given, hidden_check
from case_tools import Model, bigram, nearly_impossible, rnn, search_is_clear, table, unlikely_end
from seq2seq import BOS, EOS, PAD, Hypothesis, LengthScore, TableDecoder, garden_path

WORDS_ONLY = [PAD, BOS, EOS]


def search(
    draw: Draw,
    model: Callable[[], Model],
    k: int,
    max_len: int,
    score: Any = None,
    shows: Callable[[list[Hypothesis]], bool] = bool,
    watch: str = "",
) -> Case:
    """A case with no near tie, whose right result has the property `shows`."""
    rest = [k, max_len, score] if score else [k, max_len]

    def suits(made: Model) -> bool:
        beam = draw.reference.beam_search(*build([*made, *rest]))
        return shows(beam) and search_is_clear(made, k, max_len, score)

    return call("beam_search", *draw.until(model, suits), *rest, watch=watch)


def ends_unevenly(beam: list[Hypothesis]) -> bool:
    return len({len(tokens) for tokens, _ in beam if tokens[-1] == EOS}) > 1


def partly_finished(beam: list[Hypothesis]) -> bool:
    return beam[0][0][-1] != EOS and any(tokens[-1] == EOS for tokens, _ in beam)


def long(beam: list[Hypothesis]) -> bool:
    return len(beam[0][0]) > 2


def ends_at_once(beam: list[Hypothesis]) -> bool:
    return beam[0][0] == [EOS]


def repeats(beam: list[Hypothesis]) -> bool:
    return any(len(set(pairwise(tokens))) < len(tokens) - 1 for tokens, _ in beam)


def paths_meet(beam: list[Hypothesis]) -> bool:
    """Two hypotheses with different pasts end in the same token, and both go on for two more."""
    return any(
        one[:-3] != other[:-3] and one[-3] == other[-3] for one, _ in beam for other, _ in beam
    )


@hidden_check
def test_width_one(draw: Draw) -> Cases:
    if draw.public:
        yield call("beam_search", given(garden_path), TableDecoder.start(), 1, 5)
    yield search(draw, partial(table, draw, [EOS, 3, 4], 3), k=1, max_len=5, shows=long)
    yield search(draw, partial(rnn, draw, 5, WORDS_ONLY), k=1, max_len=draw.size(3, 5))
    yield search(draw, partial(bigram, draw, 5, WORDS_ONLY), k=1, max_len=draw.size(52, 60))
    yield search(draw, partial(table, draw, [EOS, 3], 1), k=1, max_len=3, shows=ends_at_once)
    # EOS in the very last round
    yield search(draw, partial(table, draw, [3, 4], 1), k=1, max_len=2)


@hidden_check
def test_best_k(draw: Draw) -> Cases:
    words = partial(bigram, draw, 6, WORDS_ONLY)
    yield search(draw, words, k=2, max_len=1)
    yield search(draw, words, k=2, max_len=2)
    yield search(draw, words, k=3, max_len=draw.size(3, 4))
    yield search(draw, partial(bigram, draw, 5, WORDS_ONLY), k=2, max_len=4, shows=repeats)
    yield search(draw, partial(table, draw, range(3, 15), 1, 12), k=11, max_len=1)


@hidden_check
def test_state(draw: Draw) -> Cases:
    if draw.public:
        yield call("beam_search", given(garden_path), TableDecoder.start(), 2, 3)
    yield search(draw, partial(table, draw, [3, 4], 3), k=2, max_len=3)
    yield search(draw, partial(rnn, draw, 6, WORDS_ONLY, extra=1), k=2, max_len=4)
    yield search(draw, partial(rnn, draw, 6, WORDS_ONLY, extra=2), k=3, max_len=draw.size(3, 4))
    yield search(draw, partial(table, draw, [3, 4], 4), k=3, max_len=4, shows=paths_meet)
    yield search(draw, partial(rnn, draw, 5, WORDS_ONLY, extra=1), k=4, max_len=4, shows=paths_meet)


@hidden_check
def test_finished(draw: Draw) -> Cases:
    small = partial(table, draw, [EOS, 3, 4], 3)
    full = partial(table, draw, [EOS, 3, 4], draw.size(2, 3), 3)
    yield search(draw, small, k=2, max_len=5, shows=ends_unevenly)
    yield search(draw, full, k=3, max_len=6, shows=ends_unevenly)
    yield search(draw, full, k=2, max_len=2, shows=partly_finished)
    yield search(draw, partial(rnn, draw, 5, [PAD, BOS]), k=3, max_len=3, shows=partly_finished)
    # A finished hypothesis can be pushed out later only if longer ones can overtake it.
    yield search(draw, partial(table, draw, [EOS, 3, 4], 3, 3), k=2, max_len=4, shows=long)
    # The earliest endings: beside others, with no round to follow, and as the only hypothesis.
    yield search(draw, full, k=2, max_len=3, shows=ends_at_once)
    yield search(
        draw, partial(table, draw, [EOS, 3, 4], 1, 3), k=3, max_len=1, shows=partly_finished
    )
    yield call("beam_search", given(TableDecoder, {(): {EOS: 1.0}}, 3), TableDecoder.start(), 2, 3)
    # The hypotheses behind a finished one still need their own states.
    yield search(
        draw, partial(rnn, draw, 5, [PAD, BOS], extra=1), k=3, max_len=4, shows=ends_at_once
    )
    if not draw.public:
        yield search(
            draw, partial(rnn, draw, 6, [PAD, BOS], extra=1), k=4, max_len=7, shows=ends_unevenly
        )


@hidden_check
def test_score(draw: Draw) -> Cases:
    mean = given(LengthScore, 1.0)
    small = partial(table, draw, [EOS, 3, 4], 3)
    full = partial(table, draw, [EOS, 3, 4], draw.size(2, 3), 3)
    yield search(draw, small, k=2, max_len=5, score=mean, shows=ends_unevenly)
    yield search(draw, full, k=2, max_len=4, score=mean, shows=long)
    yield search(
        draw,
        full,
        k=3,
        max_len=4,
        score=given(LengthScore, draw.number(0.3, 0.8)),
        shows=ends_unevenly,
    )
    # Scores above 0, which grow with length: a short finished hypothesis is soon overtaken.
    bonus = given(LengthScore, 0.0, draw.number(0.8, 1.5))
    yield search(draw, partial(rnn, draw, 5, [PAD, BOS]), k=2, max_len=draw.size(3, 4), score=bonus)
    yield search(
        draw,
        full,
        k=3,
        max_len=3,
        score=given(LengthScore, 0.0, -draw.number(0.3, 0.6)),
        shows=ends_unevenly,
    )
    yield call("beam_search", *unlikely_end(draw), 2, 2, given(LengthScore, 0.0, -20.0))
    # Nothing is pruned here, but the order is still the score's.
    yield search(
        draw, partial(table, draw, [EOS, 3], 2), k=5, max_len=3, score=given(LengthScore, 0.0, 5.0)
    )
    yield search(
        draw,
        partial(table, draw, [PAD, BOS, EOS], 2, 3),
        k=3,
        max_len=3,
        score=mean,
        shows=ends_unevenly,
    )
    if not draw.public:
        yield search(
            draw, partial(rnn, draw, 5, [PAD, BOS]), k=3, max_len=6, score=mean, shows=ends_unevenly
        )


@hidden_check
def test_vocabulary(draw: Draw) -> Cases:
    def has_specials(beam: list[Hypothesis]) -> bool:
        return {PAD, BOS} <= {token for tokens, _ in beam for token in tokens[:-1]}

    yield search(draw, partial(table, draw, [3, 4], 2, 1), k=3, max_len=4)
    yield search(draw, partial(table, draw, [EOS, 3], 2), k=draw.size(6, 9), max_len=4)
    yield search(draw, partial(table, draw, [PAD, BOS, 3], 2), k=3, max_len=3, shows=has_specials)
    yield search(draw, partial(rnn, draw, 4), k=draw.size(5, 6), max_len=2)
    yield call("beam_search", *nearly_impossible(draw), 4, 1)
    yield call("beam_search", *nearly_impossible(draw), 2, 2)


@hidden_check
def test_errors(draw: Draw) -> Cases:
    allowed = search(draw, partial(table, draw, [3, 4, 5], 1), k=1, max_len=1)
    yield allowed
    below = -1 if draw.public else -draw.randint(2, 4)  # so that no seed repeats the public ones
    for k, max_len in ((0, 3), (2, 0), (0, 0), (below, 2), (2, below)):
        yield call("beam_search", *table(draw, [3, 4], 1), k, max_len)


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    for k in (1, 2):
        yield search(
            draw, partial(rnn, draw, 5, WORDS_ONLY, extra=1), k, max_len=2, watch="arguments"
        )
    ending = partial(table, draw, [EOS, 3, 4], 2, 3)
    yield search(draw, ending, k=2, max_len=3, shows=ends_at_once, watch="arguments")
