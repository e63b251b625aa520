"""A decoder that is only a table, small enough to search on paper."""

import math

import torch
from torch import Tensor

from seq2seq.interface import State, check_step_arguments
from seq2seq.tokens import BOS, EOS

Table = dict[tuple[int, ...], dict[int, float]]


class TableDecoder:
    """`table[prefix][token]` is the probability of `token` after BOS and then `prefix`.

    After a prefix that is not in the table, EOS is certain. The state is one number per row,
    which says where in the table that row is. It starts at 0.
    """

    def __init__(self, table: Table, vocabulary_size: int) -> None:
        self.table = table
        read = [(), *((BOS, *prefix) for prefix in table)]
        place = {tokens: index for index, tokens in enumerate(read)}
        outside = len(read)
        rows = [{EOS: 1.0}, *table.values(), {EOS: 1.0}]
        vocabulary = range(vocabulary_size)
        self._log_probs = torch.tensor(
            [[math.log(row[v]) if row.get(v) else -math.inf for v in vocabulary] for row in rows]
        )
        moves = [[place.get((*tokens, v), outside) for v in vocabulary] for tokens in read]
        self._moves = torch.tensor([*moves, [outside] * vocabulary_size])

    @staticmethod
    def start(batch: int = 1) -> State:
        return (torch.zeros(batch, dtype=torch.int64),)

    def __call__(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        check_step_arguments(tokens, state)
        place = self._moves[state[0], tokens]
        return self._log_probs[place], (place,)


GARDEN_PATH_SYMBOLS = ["<pad>", "<bos>", "<eos>", "A", "B", "x", "y", "other"]


def garden_path() -> TableDecoder:
    """The best first token, A, does not start the best output, B y."""
    a, b, x, y, other = range(3, 8)
    table: Table = {
        (): {a: 0.60, b: 0.40},
        (a,): {x: 0.55, other: 0.45},
        (b,): {y: 0.95, other: 0.05},
        (a, x): {EOS: 0.80, other: 0.20},
        (b, y): {EOS: 0.95, other: 0.05},
    }
    return TableDecoder(table, len(GARDEN_PATH_SYMBOLS))
