"""Recurses over rounds, with hypotheses as nodes that point at their parents."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from seq2seq import BOS, EOS, Hypothesis, Score, State, Step


class BadSize(ValueError):
    pass


@dataclass
class Node:
    parent: Node | None
    word: int
    cost: float
    state: State

    def words(self) -> list[int]:
        return [*self.parent.words(), self.word] if self.parent else []


def beam_search(
    step: Step, state: State, k: int, max_len: int, score: Score | None = None
) -> list[Hypothesis]:
    def children(node: Node) -> list[Node]:
        if node.word == EOS:
            return [node]
        output, after = step(torch.LongTensor([node.word]), node.state)
        options = torch.nonzero(~output[0].isinf()).flatten()
        return [Node(node, int(v), node.cost - output[0, v].item(), after) for v in options]

    def badness(node: Node) -> float:
        return -score(-node.cost, len(node.words())) if score else node.cost

    def advance(nodes: list[Node], left: int) -> list[Node]:
        if left == 0 or {node.word for node in nodes} == {EOS}:
            return nodes
        return advance(sorted((c for n in nodes for c in children(n)), key=badness)[:k], left - 1)

    if k <= 0 or max_len <= 0:
        raise BadSize
    return [(node.words(), -node.cost) for node in advance([Node(None, BOS, 0, state)], max_len)]
