"""Four options, in which neither length nor position gives the right one away."""

import random
from collections.abc import Iterable
from difflib import SequenceMatcher

from autograder.quiz.question import LETTERS

_WRONG = len(LETTERS) - 1
_ATTEMPTS = 12


def with_wrong_options(
    right: str, wrong: Iterable[str], draw: random.Random
) -> tuple[tuple[str, ...], int] | None:
    """The options and the index of the right one. None if there are too few wrong ones."""
    pool = [text for text in dict.fromkeys(wrong) if text != right]
    if len(pool) < _WRONG:
        return None
    shorter = [text for text in pool if (len(text), text) < (len(right), right)]
    longer = [text for text in pool if text not in shorter]
    # The right one is as likely to be the shortest as the longest, as far as the pool allows.
    count = draw.randint(max(0, _WRONG - len(longer)), min(_WRONG, len(shorter)))
    options = [right, *draw.sample(shorter, count), *draw.sample(longer, _WRONG - count)]
    draw.shuffle(options)
    return tuple(options), options.index(right)


def with_wrong_values(
    right: str, wrong: Iterable[str], draw: random.Random
) -> tuple[tuple[str, ...], int] | None:
    """Slips lie around the right value, so the option most like the others is a good guess.

    That may be the right one only as often as by chance. None if the slips do not allow it.
    """
    pool, may_be_central = list(wrong), draw.randrange(len(LETTERS)) == 0
    for _ in range(_ATTEMPTS):
        if not (found := with_wrong_options(right, pool, draw)):
            return None
        options = found[0]
        likeness = [sum(SequenceMatcher(None, a, b).ratio() for b in options) for a in options]
        if may_be_central or likeness[found[1]] < max(likeness):
            return found
    return None


def with_wrong_lines(
    right: int, wrong: Iterable[int], draw: random.Random
) -> tuple[tuple[str, ...], int] | None:
    """They are shuffled too. In order, the first would seldom be right."""
    found = with_wrong_options(f"{right:04}", (f"{line:04}" for line in sorted(wrong)), draw)
    return found and (tuple(f"Line {int(text)}" for text in found[0]), found[1])
