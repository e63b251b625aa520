from collections.abc import Callable, Sequence
from typing import Any

import torch

from autograder.checks import Case, Cases, Draw, build, call, given, hidden_check
from case_tools import Model, nearly_impossible, rnn, search_is_clear, source, table, unlikely_end
from seq2seq import BOS, EOS, PAD, Hypothesis, LengthScore, TableDecoder, garden_path

Beams = list[list[Hypothesis]]
WORDS_ONLY, ENDING = [PAD, BOS, EOS], [PAD, BOS]


def search(
    draw: Draw,
    rows: int,
    banned: Sequence[int],
    k: int,
    max_len: int,
    score: Any = None,
    shows: Callable[[Beams], bool] = bool,
    watch: str = "",
    extra: int | None = None,
) -> Case:
    rest: list[Any] = [k, max_len, score] if score else [k, max_len]

    def suits(model: Model) -> bool:
        beams = draw.reference.batched_beam(*build([*model, *rest]))
        return shows(beams) and all(search_is_clear(source(model, r), *rest) for r in range(rows))

    parts = draw.randint(0, 2) if extra is None else extra
    model = draw.until(lambda: rnn(draw, 5, banned, rows, parts), suits)
    return call("batched_beam", *model, *rest, watch=watch)


def ends_unevenly(beams: Beams) -> bool:
    return len({len(tokens) for beam in beams for tokens, _ in beam if tokens[-1] == EOS}) > 1


def one_source_ends_early(beams: Beams) -> bool:
    longest = sorted(max(len(tokens) for tokens, _ in beam) for beam in beams)
    return longest[0] < longest[-1]


def ends_at_once(beams: Beams) -> bool:
    return beams[0][0][0] == [EOS] and beams[-1][0][0] != [EOS]


def all_go_on(beams: Beams) -> bool:
    """Every source has an unfinished hypothesis in the end, and there is a finished one too."""
    ended = [[tokens[-1] == EOS for tokens, _ in beam] for beam in beams]
    return not any(map(all, ended)) and any(map(any, ended))


def paths_meet(beams: Beams) -> bool:
    """Two hypotheses with different pasts end in the same token, and both go on for two more."""
    paths = [tokens for tokens, _ in beams[0]]
    return any(one[:-3] != other[:-3] and one[-3] == other[-3] for one in paths for other in paths)


def has_specials(beams: Beams) -> bool:
    ended = [tokens for beam in beams for tokens, _ in beam if tokens[-1] == EOS]
    return {PAD, BOS} <= {token for tokens in ended for token in tokens}


def lopsided(draw: Draw, k: int, max_len: int, score: Any = None) -> Case:
    """The first source starts outside the table, so EOS is its only hypothesis."""
    rest: list[Any] = [k, max_len, score] if score else [k, max_len]
    model = draw.until(
        lambda: table(draw, [EOS, 3, 4], 2, 3), lambda made: search_is_clear(made, *rest)
    )
    outside = len(build(model[0]).table) + 1
    return call("batched_beam", model[0], (torch.tensor([outside, 0]),), *rest)


@hidden_check
def test_one_source(draw: Draw) -> Cases:
    if draw.public:
        yield call("batched_beam", given(garden_path), TableDecoder.start(), 2, 3)
    yield search(draw, rows=1, banned=WORDS_ONLY, k=1, max_len=3)
    yield search(draw, rows=1, banned=WORDS_ONLY, k=2, max_len=draw.size(3, 5), extra=2)
    yield search(draw, rows=1, banned=WORDS_ONLY, k=4, max_len=4, shows=paths_meet, extra=1)


@hidden_check
def test_many_sources(draw: Draw) -> Cases:
    yield search(draw, rows=2, banned=WORDS_ONLY, k=2, max_len=2, extra=0)
    yield search(draw, rows=3, banned=WORDS_ONLY, k=2, max_len=draw.size(3, 4), extra=2)
    yield search(draw, rows=2, banned=[EOS], k=3, max_len=3)
    yield search(draw, rows=3, banned=WORDS_ONLY, k=1, max_len=2, extra=1)


@hidden_check
def test_finished(draw: Draw) -> Cases:
    yield search(draw, rows=2, banned=ENDING, k=2, max_len=3, shows=ends_unevenly)
    yield search(draw, rows=2, banned=ENDING, k=2, max_len=6, shows=one_source_ends_early)
    yield search(draw, rows=draw.size(2, 3), banned=[], k=3, max_len=4, shows=ends_unevenly)
    yield search(draw, rows=2, banned=ENDING, k=1, max_len=3, shows=ends_at_once)
    yield search(draw, rows=2, banned=ENDING, k=2, max_len=1, shows=ends_at_once)
    yield search(draw, rows=2, banned=ENDING, k=3, max_len=3, shows=ends_at_once, extra=1)
    yield search(draw, rows=2, banned=[], k=3, max_len=3, shows=has_specials)


@hidden_check
def test_score(draw: Draw) -> Cases:
    for score in (given(LengthScore, 1.0), given(LengthScore, 0.3, draw.number(0.4, 0.9))):
        yield search(
            draw,
            rows=2,
            banned=ENDING,
            k=3,
            max_len=draw.size(3, 4),
            score=score,
            shows=ends_unevenly,
        )
    yield call("batched_beam", *unlikely_end(draw, 2), 2, 2, given(LengthScore, 0.0, -20.0))
    # Scores above 0, which grow with length: a short finished hypothesis is soon overtaken.
    yield search(
        draw,
        rows=2,
        banned=ENDING,
        k=2,
        max_len=3,
        score=given(LengthScore, 0.0, draw.number(0.8, 1.5)),
    )
    yield search(
        draw, rows=1, banned=[], k=3, max_len=3, score=given(LengthScore, 1.0), shows=has_specials
    )


@hidden_check
def test_edges(draw: Draw) -> Cases:
    yield search(draw, rows=2, banned=WORDS_ONLY, k=draw.size(6, 8), max_len=2)
    yield search(draw, rows=2, banned=[EOS], k=6, max_len=2)
    yield search(draw, rows=2, banned=WORDS_ONLY, k=1, max_len=1)
    step, _ = table(draw, [EOS, 3], 1, 1)
    yield call("batched_beam", step, TableDecoder.start(2), 3, 3)
    for k, max_len in ((0, 2), (2, 0), (-1, 2), (2, -1)):
        yield call("batched_beam", step, TableDecoder.start(2), k, max_len)
    yield call("batched_beam", *nearly_impossible(draw, 2), 4, 1)
    yield lopsided(draw, k=2, max_len=3)
    yield lopsided(draw, k=8, max_len=2, score=given(LengthScore, 0.0, 5.0))


@hidden_check
def test_calls(draw: Draw) -> Cases:
    yield search(draw, rows=2, banned=WORDS_ONLY, k=2, max_len=draw.size(2, 4), watch="calls")
    yield search(
        draw,
        rows=2,
        banned=ENDING,
        k=2,
        max_len=3,
        score=given(LengthScore, 1.0),
        shows=all_go_on,
        watch="calls",
    )


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    yield search(draw, rows=2, banned=WORDS_ONLY, k=2, max_len=2, watch="arguments")
    yield search(
        draw, rows=2, banned=ENDING, k=1, max_len=2, shows=ends_at_once, watch="arguments", extra=1
    )
