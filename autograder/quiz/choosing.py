"""A quiz from the questions that a student's code has given."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from autograder.quiz.question import Kind, Listing, Question, Wanted

LENGTH = 6
LEAST_KINDS = 4
# Rows of code that one sheet has room for. More are taken only to make up the questions.
ROOM = 55
# Kinds that ask for the same skill.
_FAMILIES = {Kind.VALUE: Kind.SHAPE, Kind.BREAK: Kind.RULE, Kind.MISTAKE: Kind.EFFECT}


def choose(
    pool: Sequence[Question], draw: random.Random, is_on_paper: bool = True
) -> list[Question]:
    """As many kinds as can be, on little code. Those on one listing stay together.

    On paper a changed function cannot also be shown as it was. At home it is just asked first.
    """
    orders = [draw.sample(pool, len(pool)) for _ in range(4)]
    # A changed function shuts out other questions on it, so that kind is tried first and last.
    for order, comes_first in zip(orders, (True, True, False, False), strict=True):
        order.sort(key=lambda question: (question.kind == Kind.BUG) != comes_first)
    tries = [_one_try(order, is_on_paper) for order in orders]
    chosen = max(tries, key=lambda own: (len(own), _variety(own), -_rows(own)))
    chosen = [replace(question, listing=_widest(question.listing, chosen)) for question in chosen]
    listings = sorted(
        dict.fromkeys(q.listing for q in chosen), key=lambda x: x.is_changed == is_on_paper
    )
    return sorted(
        chosen, key=lambda q: (listings.index(q.listing), q.kind not in (Kind.SHAPE, Kind.VALUE))
    )


def is_complete(chosen: Sequence[Question]) -> bool:
    return len(chosen) >= LENGTH and len({question.kind for question in chosen}) >= LEAST_KINDS


def families(chosen: Sequence[Question]) -> set[str]:
    return {_FAMILIES.get(Kind(question.kind), question.kind) for question in chosen}


def still_wanted(chosen: Sequence[Question], seed: str) -> Wanted:
    """A quiz that is long enough needs only the skills that it lacks, on code that still fits."""
    lacking = [kind for kind in Kind if _FAMILIES.get(kind, kind) not in families(chosen)]
    if len(chosen) < LENGTH:
        return Wanted(seed, LENGTH)
    return Wanted(seed, 1, lacking, ROOM - _rows(chosen))


def _one_try(pool: list[Question], is_on_paper: bool) -> list[Question]:
    chosen: list[Question] = []

    def worth(question: Question) -> tuple[object, ...]:
        more = [*chosen, question]
        is_new_line = all((q.listing, q.line) != (question.listing, question.line) for q in chosen)
        return _rows(more) <= ROOM, _variety(more), is_new_line, _rows(more) == _rows(chosen)

    while len(chosen) < LENGTH:
        pool = [q for q in pool if not any(_clash(q, other, is_on_paper) for other in chosen)]
        if not pool:
            break
        chosen.append(max(pool, key=worth))
    return chosen


def _variety(chosen: Sequence[Question]) -> tuple[int, int]:
    return len(families(chosen)), len({question.kind for question in chosen})


def _rows(chosen: Sequence[Question]) -> int:
    return len(
        {(q.listing.exercise, q.listing.is_changed, row) for q in chosen for row in q.listing.rows}
    )


def _widest(listing: Listing, chosen: Sequence[Question]) -> Listing:
    """A caller's listing has its callee in it, which then need not be printed twice."""
    others = (q.listing for q in chosen if q.listing.exercise == listing.exercise)
    covering = [
        x for x in others if {*x.rows} >= {*listing.rows} and x.is_changed == listing.is_changed
    ]
    return max(covering, key=lambda other: len(other.rows))


def _clash(one: Question, other: Question, is_on_paper: bool) -> bool:
    """Whether one would give the other away, or they ask the same."""
    if one.kind == other.kind == Kind.BUG:  # one's copy may show the other's function as it was
        return True
    if not _overlap(one.listing, other.listing):
        return False
    if one.listing.is_changed or other.listing.is_changed:
        return is_on_paper
    if families([one, other]) == {Kind.SHAPE}:
        return one.line == other.line
    if one.line == other.line and Kind.RULE in families([one, other]):
        return True  # the other one names the line that this one asks for
    # The first sentence has the rule, or the change, that the question is about.
    return (
        re.split(r"[`\u201d]\.? [A-Z]", one.text)[0]
        == re.split(r"[`\u201d]\.? [A-Z]", other.text)[0]
    )


def _overlap(one: Listing, other: Listing) -> bool:
    return one.exercise == other.exercise and bool({*one.functions} & {*other.functions})
