from collections.abc import Callable

from autograder.checks import Case, Cases, Draw, call, hidden_check
from case_tools import well_apart
from seq2seq import BOS, EOS, PAD, Hypothesis


def output(draw: Draw, length: int, finished: bool = True) -> list[int]:
    words = draw.choices(range(3, 10), k=length)
    return [*words[1:], EOS] if finished else words


def beam(draw: Draw, count: int, alphas: list[float], finished: float = 1.0) -> list[Hypothesis]:
    """Outputs of different lengths, close enough at alphas[0] for the length to decide."""

    def make() -> list[Hypothesis]:
        lengths = draw.sample(range(1, count + draw.size(2, 6)), count)
        tokens = [output(draw, length, draw.random() < finished) for length in lengths]
        return [(t, round(-draw.number(0.7, 1.1) * len(t) ** alphas[0], 2)) for t in tokens]

    def is_clear(found: list[Hypothesis]) -> bool:
        return all(well_apart(logp / len(t) ** alpha for t, logp in found) for alpha in alphas)

    return draw.until(make, is_clear)


def tuning(
    draw: Draw,
    alphas: list[float],
    sources: int,
    shows: Callable[[list[int]], bool],
    watch: str = "",
) -> Case:
    """`shows` is asked about the number of hits for each alpha."""

    def make() -> tuple[list[list[Hypothesis]], list[list[int]]]:
        centre = sum(alphas) / len(alphas)
        nbest = [beam(draw, draw.size(2, 3), [centre, *alphas]) for _ in range(sources)]
        references = [list(draw.choice(hypotheses)[0]) for hypotheses in nbest]
        if sources > 3:
            # Nearly right is wrong, and the right output is not always in the list.
            references[0] = [*references[0][:-1], 3, EOS]
        return nbest, references

    def suits(made: tuple[list[list[Hypothesis]], list[list[int]]]) -> bool:
        pairs = list(zip(*made, strict=True))
        ranked = draw.reference.rerank
        return shows([sum(ranked(h, a)[0][0] == right for h, right in pairs) for a in alphas])

    return call("choose_alpha", *draw.until(make, suits), alphas, watch=watch)


def votes(draw: Draw, winners: list[int]) -> tuple[list[list[Hypothesis]], list[list[int]]]:
    """Source i is right only at the alpha [0, 0.5, 1][winners[i]]."""
    shapes = ((1, -1.0), (2, -1.25), (4, -2.1))
    nbest = [[(output(draw, length), logp) for length, logp in shapes] for _ in winners]
    return nbest, [list(beam[place][0]) for beam, place in zip(nbest, winners, strict=True)]


def only_best(place: int) -> Callable[[list[int]], bool]:
    return lambda hits: hits[place] == max(hits) > sorted(hits)[-2]


@hidden_check
def test_formula(draw: Draw) -> Cases:
    for alpha in (1.0, 0.0, 0.5, draw.number(0.6, 0.9), draw.number(1.2, 2)):
        yield call("normalized_score", -draw.number(1, 9), draw.size(4, 30), alpha)
    yield call("normalized_score", -draw.number(1, 9), 1, 0.7)
    yield call("normalized_score", 0.0, draw.size(3, 9), 0.7)
    yield call("normalized_score", -draw.number(1, 9), 2, 3.0)
    yield call("normalized_score", -draw.number(2000, 3000), draw.size(300, 900), 1.0)


@hidden_check
def test_rerank(draw: Draw) -> Cases:
    if draw.public:
        yield call("rerank", [([3, EOS], -1.0), ([4, 5, 6, EOS], -1.8)], 1.0)
        yield call("rerank", [([4, 5, 6, EOS], -2.4), ([3, EOS], -1.0)], 1.0)
    for alpha in (0.0, 1.0, 0.7, draw.number(0.3, 1.6)):
        yield call("rerank", beam(draw, draw.size(3, 6), [alpha]), alpha)
    for alpha in (1.0, 0.6):
        yield call("rerank", beam(draw, draw.size(3, 6), [alpha], finished=0.5), alpha)
    yield call("rerank", beam(draw, 1, [1.0]), 1.0)
    # PAD and BOS are tokens like any other, and a small lead or a huge sum still counts.
    for special in (PAD, BOS):
        yield call("rerank", [([3, EOS], -1.0), ([4, special, EOS], -draw.number(1.1, 1.4))], 1.0)
    close = -draw.number(0.01, 0.03)
    yield call("rerank", [([3, EOS], close - 4e-5), ([4, EOS], close)], 0.0)
    yield call("rerank", [([3, EOS], -2400.0), ([4, 5, EOS], -draw.number(2500, 3500))], 1.0)
    if not draw.public:
        yield call("rerank", beam(draw, 12, [0.8], finished=0.7), 0.8)
    # A certain output, one that is only EOS, and an EOS that is not the last token.
    yield call("rerank", [([3, EOS], -draw.number(1, 2)), ([EOS], 0.0)], 1.0)
    yield call("rerank", [([EOS], -1.0), ([3, EOS], -draw.number(1.6, 1.9))], 1.0)
    yield call("rerank", [([3, EOS], -1.0), ([4, EOS, 4], -draw.number(1.1, 1.4))], 1.0)
    yield call("rerank", [([3, EOS], -1.0), ([4, 4, EOS], -draw.number(1.6, 2.1))], 2.0)


@hidden_check
def test_ties(draw: Draw) -> Cases:
    logp, (low, middle, high) = -draw.number(1, 3), sorted(draw.sample(range(3, 20), 3))
    tied = [([word, EOS], logp) for word in (middle, high, low)]
    yield call("rerank", tied, 1.0)
    yield call("rerank", [tied[0], ([3, EOS], -0.5), tied[1], ([4, EOS], -5.0), tied[2]], 0.7)
    yield call("rerank", [(output(draw, length), logp) for length in (2, 3, 1)], 0.0)
    yield call("rerank", [tied[0], tied[1], tied[0]], 0.5)
    # The scores are equal, though neither the lengths nor the sums are.
    unit = -draw.randint(2, 9) / 4
    yield call("rerank", [(output(draw, length), unit * length) for length in (2, 4, 1)], 1.0)
    yield call("rerank", [tied[0], (tied[0][0], logp - 1), tied[1]], 1.0)
    # Some sorts are stable only on short lists.
    yield call("rerank", [([word], logp - word % 2) for word in range(3, 23)], 1.0)


@hidden_check
def test_choose_alpha(draw: Draw) -> Cases:
    yield tuning(draw, [0.0, 1.0], draw.size(1, 2), only_best(1))
    yield tuning(draw, [0.0, 0.6, 1.2], draw.size(3, 6), only_best(1))
    yield tuning(draw, [0.9, 1.5, 0.2], draw.size(4, 6), only_best(2))
    yield tuning(draw, [0.4, 1.1, 0.0], draw.size(4, 6), only_best(0))
    yield tuning(draw, [0.0, 1.5], draw.size(1, 3), only_best(0))
    yield tuning(draw, [1.6, 0.0, 1.2], draw.size(2, 3), only_best(1))
    yield tuning(draw, [draw.number(0.2, 1.4)], 2, bool)
    # The short output is a prefix of the right one, and shares more of it than the other does.
    word, other = draw.sample(range(3, 9), 2)
    hypotheses = [([word], -1.0), ([word, other, EOS], -2.0)]
    yield call("choose_alpha", [hypotheses], [[word, other, EOS]], [0.0, 1.0])
    hypotheses = [([word, other], -1.6), ([word, other, EOS], -2.0)]
    yield call("choose_alpha", [hypotheses], [[word, other, EOS]], [0.0, 1.0])
    # The number of hits falls and rises again, and neither end source decides alone.
    for winners in ([0, 2, 0], [2, 2, 0], [0, 1, 1, 2]):
        yield call("choose_alpha", *votes(draw, winners), [0.0, 0.5, 1.0])
    # At alpha 0 the top is nearly the reference: in its length, its tokens, or its start.
    right = [word, other, EOS]
    for near in ([word, word, EOS], [other, word, EOS], [*right, PAD]):
        longest = ([9] * 5 + [EOS], -1.2)
        nbest = [[(near, -1.0), longest], [([EOS], -1.0), longest]]
        yield call("choose_alpha", nbest, [right, longest[0]], [0.0, 1.0])
    # At alpha 0 each source's top is the other's reference.
    one, two = [word, EOS], [other, EOS]
    nbest = [
        [(two, -1.0), (right, -1.2)],
        [(one, -1.0), (right, -1.2)],
        [(one, -1.0), (right, -1.2)],
    ]
    yield call("choose_alpha", nbest, [one, two, right], [0.0, 1.0])
    # Two sources with the same reference are two hits.
    hypotheses = [(one, -1.0), (right, -1.2)]
    yield call("choose_alpha", [hypotheses] * 3, [one, right, right], [0.0, 1.0])


@hidden_check
def test_alpha_ties(draw: Draw) -> Cases:
    low, middle, high = (draw.number(start, start + 0.3) for start in (0.0, 0.5, 1.0))
    only = beam(draw, 1, [1.0])
    yield call("choose_alpha", [only], [only[0][0]], [middle, high, low])
    yield call("choose_alpha", [only], [[11, EOS]], [middle, low, high])
    yield call("choose_alpha", [only], [only[0][0]], [0.0, high])
    yield tuning(
        draw, [0.0, 1.0, 1.4, 0.9], 2, lambda hits: hits[0] < hits[1] == hits[2] == hits[3]
    )
    # With alpha 0, the first of two tied hypotheses is on top.
    logp, short, longer = -draw.number(1, 3), output(draw, 2), output(draw, 3)
    yield call("choose_alpha", [[(short, logp), (longer, logp)]], [short], [1.0, 0.0])
    yield call("choose_alpha", [[(short, logp), (longer, logp)]], [longer], [0.0, 1.0])
    yield call("choose_alpha", [[(longer, logp), (short, logp)]], [short], [1.0, 0.0])
    for first, second in ((3, 4), (4, 3)):
        hypotheses = [([first, EOS], logp), ([second, EOS], logp), (longer, logp - 0.2)]
        yield call("choose_alpha", [hypotheses], [[first, EOS]], [1.0, 0.0])
    # Two alphas are each right on a different source.
    yield call("choose_alpha", *votes(draw, [0, 2]), [0.5, 1.0, 0.0])


@hidden_check
def test_arguments(draw: Draw) -> Cases:
    for logps in ((-3.0, -1.0), (-1.0, -3.0)):
        yield call("rerank", [(output(draw, 3), logp) for logp in logps], 1.0, watch="arguments")
    worst_first = [(output(draw, 3), -draw.number(3, 4)), (output(draw, 3), -draw.number(1, 2))]
    alphas = [draw.number(0.6, 0.9), 1.0, 0.0]
    yield call("choose_alpha", [worst_first], [worst_first[1][0]], alphas, watch="arguments")
    yield call("rerank", worst_first[:1], 1.0, watch="arguments")
    yield call("rerank", worst_first[::-1], 0.0, watch="arguments")
