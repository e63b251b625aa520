"""A student's function beside a right one, as differences that can be taken one by one."""

import ast
import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from autograder.marking.changes import is_idle
from autograder.repair import tuning
from autograder.repair.borrowing.right_answers import similarity
from autograder.repair.borrowing.trees import BLOCKS, Proposal, cost_of, header_of
from autograder.repair.edits import changed


@dataclass(eq=False)
class Pair:
    """Statements that correspond. Without `own` it is an insertion, and without `lent` a drop."""

    own: ast.stmt | None
    lent: ast.stmt | None
    inside: dict[str, list["Pair"]] = field(default_factory=dict)


class Alignment:
    """With all of its `differences` taken, the student's function is the right one."""

    def __init__(self, own: ast.FunctionDef, lent: ast.FunctionDef) -> None:
        self.own = own
        self.differences: dict[Pair, float] = {}
        self._pairs = self._aligned(own.body, lent.body)
        self.cost = sum(self.differences.values())

    def taking(self, chosen: Collection[Pair]) -> ast.FunctionDef:
        result: ast.FunctionDef = changed(self.own, body=_built(self._pairs, chosen))
        return result

    def proposals(self) -> Iterator[Proposal]:
        """The cheapest sets of a few differences."""
        counts = range(1, tuning.MAX_DIFFERENCES_TAKEN + 1)
        cheapest = sorted(self.differences, key=self.differences.__getitem__)
        cheapest = cheapest[: tuning.MAX_DIFFERENCES_COMBINED]
        sets = [chosen for count in counts for chosen in itertools.combinations(cheapest, count)]
        costs = {chosen: sum(self.differences[pair] for pair in chosen) for chosen in sets}
        for chosen in sorted(sets, key=costs.__getitem__)[: tuning.SETS_PER_RIGHT_ANSWER]:
            cost = costs[chosen] - tuning.COST_OF_A_FURTHER_PLACE
            yield Proposal(cost, self.own, self.taking(chosen))

    def _aligned(self, own: Sequence[ast.stmt], lent: Sequence[ast.stmt]) -> list[Pair]:
        pairs = _best_pairs([s for s in own if not is_idle(s)], [s for s in lent if not is_idle(s)])
        for pair in pairs:
            old: Sequence[ast.AST] = [pair.own] if pair.own else []
            new: Sequence[ast.AST] = [pair.lent] if pair.lent else []
            if pair.own and pair.lent and hasattr(pair.own, "body"):
                for name in BLOCKS:
                    if hasattr(pair.own, name):
                        blocks = getattr(pair.own, name), getattr(pair.lent, name)
                        pair.inside[name] = self._aligned(*blocks)
                old, new = header_of(pair.own), header_of(pair.lent)
            if [*map(ast.dump, old)] != [*map(ast.dump, new)]:
                self.differences[pair] = cost_of(old, new) + tuning.COST_OF_A_FURTHER_PLACE
        return pairs


def _best_pairs(own: list[ast.stmt], lent: list[ast.stmt]) -> list[Pair]:
    """The pairing, in order, with the greatest total similarity."""
    ours, theirs = [*map(_words, own)], [*map(_words, lent)]

    @cache
    def best(i: int, j: int) -> tuple[float, tuple[Pair, ...]]:
        options = []
        if i < len(own) and j < len(lent) and _may_pair(own[i], lent[j]):
            score, rest = best(i + 1, j + 1)
            score += similarity(ours[i], theirs[j])
            options.append((score, (Pair(own[i], lent[j]), *rest)))
        if i < len(own):
            score, rest = best(i + 1, j)
            options.append((score, (Pair(own[i], None), *rest)))
        if j < len(lent):
            score, rest = best(i, j + 1)
            options.append((score, (Pair(None, lent[j]), *rest)))
        return max(options, key=lambda option: option[0], default=(0.0, ()))

    return list(best(0, 0)[1])


def _may_pair(own: ast.stmt, lent: ast.stmt) -> bool:
    must_be_alike = any(hasattr(s, "body") or isinstance(s, ast.Return) for s in (own, lent))
    return type(own) is type(lent) or not must_be_alike


def _words(statement: ast.stmt) -> Counter[str]:
    nodes = (node for node in ast.walk(statement) if not isinstance(node, ast.expr_context))
    return Counter(
        getattr(node, "id", "") or getattr(node, "attr", "") or type(node).__name__
        for node in nodes
    )


def _built(
    pairs: list[Pair], chosen: Collection[Pair], may_be_empty: bool = False
) -> list[ast.stmt]:
    block = []
    for pair in pairs:
        if statement := pair.lent if pair in chosen else pair.own:
            inside = {k: _built(part, chosen, k == "orelse") for k, part in pair.inside.items()}
            block.append(changed(statement, **inside))
    return block if block or may_be_empty else [ast.Pass()]
