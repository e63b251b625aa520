"""Special tokens, vocabularies and padding."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

PAD, BOS, EOS = 0, 1, 2
UNKNOWN = "<unk>"


class Vocabulary:
    """The three special tokens, then the distinct symbols in sorted order."""

    def __init__(self, symbols: Iterable[str]) -> None:
        self.symbols = ["<pad>", "<bos>", "<eos>", *sorted(set(symbols))]
        self.ids = {symbol: index for index, symbol in enumerate(self.symbols)}

    def __len__(self) -> int:
        return len(self.symbols)

    def encode(self, symbols: Iterable[str]) -> list[int]:
        """A symbol that is not listed becomes UNKNOWN, if that is listed."""
        fallback = UNKNOWN in self.ids
        return [self.ids[UNKNOWN if fallback and s not in self.ids else s] for s in symbols]

    def decode(self, tokens: Sequence[int]) -> list[str]:
        """The symbols before the first EOS."""
        end = tokens.index(EOS) if EOS in tokens else len(tokens)
        return [self.symbols[token] for token in tokens[:end]]


def pad(rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
    """The rows as one (B, T) tensor with PAD on the right, and their lengths (B,)."""
    width = max(map(len, rows))
    padded = [[*row, *[PAD] * (width - len(row))] for row in rows]
    return torch.tensor(padded, dtype=torch.int64), torch.tensor([len(row) for row in rows])
