"""The date task: from dates as people write them to ISO 8601, one token per character."""

import random
from dataclasses import dataclass

from seq2seq.tokens import Vocabulary

MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
DAYS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
Pair = tuple[str, str]


@dataclass(frozen=True)
class DateTask:
    train: list[Pair]
    validation: list[Pair]
    test: list[Pair]
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary

    @classmethod
    def of(cls, pairs: list[Pair]) -> "DateTask":
        """Split 9,000 pairs in order, 8,000 / 500 / 500."""
        sources, targets = ("".join(side) for side in zip(*pairs, strict=True))
        splits = pairs[:8000], pairs[8000:8500], pairs[8500:]
        return cls(*splits, Vocabulary(sources), Vocabulary(targets))


def date_task(seed: int = 6050) -> DateTask:
    draw = random.Random(seed)
    pairs: dict[str, str] = {}
    while len(pairs) < 9000:
        pairs.setdefault(*_draw_date(draw))
    return DateTask.of(list(pairs.items()))


def is_unambiguous(source: str) -> bool:
    """03/05/2021 may be in March or in May. 03/25/2021 can be read in only one way."""
    return "/" not in source or any(int(number) > 12 for number in source.split("/")[:2])


def _draw_date(draw: random.Random) -> Pair:
    index = draw.randrange(12)
    month, day = index + 1, draw.randrange(1, DAYS[index] + 1)
    year, style = draw.randrange(1950, 2026), draw.random()
    if style < 0.35:
        source = f"{MONTHS[index]} {day}, {year}"
    elif style < 0.6:
        source = f"{day} {MONTHS[index]} {year}"
    elif draw.random() < 0.7:
        source = f"{month:02}/{day:02}/{year}"
    else:
        source = f"{day:02}/{month:02}/{year}"
    return source, f"{year}-{month:02}-{day:02}"
