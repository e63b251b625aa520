"""Four translators with one encoder. They differ in how the source reaches the decoder."""

import itertools
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from seq2seq.interface import State
from seq2seq.tokens import BOS, EOS, PAD, pad

KINDS = ("independent", "handoff", "context", "attention")
EMBEDDING, HIDDEN, ALIGNMENT, POSITIONS = 128, 256, 64, 64
Example = tuple[list[int], list[int]]


class Translator(nn.Module):
    """`yours` has your context_start, context_step, additive_scores and attend."""

    def __init__(self, kind: str, source_size: int, target_size: int, yours: Any) -> None:
        super().__init__()
        if kind not in KINDS:
            raise ValueError(f"No model is called {kind!r}. Known: {', '.join(KINDS)}.")
        self.kind, self.yours = kind, yours
        self.source_embedding = nn.Embedding(source_size, EMBEDDING)
        self.target_embedding = nn.Embedding(target_size, EMBEDDING)
        for table in (self.source_embedding, self.target_embedding):
            nn.init.normal_(table.weight, std=0.1)
        self.encoder = nn.LSTM(EMBEDDING, HIDDEN // 2, batch_first=True, bidirectional=True)
        self.narrow = nn.Linear(HIDDEN, EMBEDDING)
        self.bias = nn.Parameter(torch.zeros(target_size))
        self.dropout = nn.Dropout(0.2)
        if kind == "independent":
            self.position = nn.Embedding(POSITIONS, HIDDEN)
            self.mix = nn.Linear(HIDDEN, HIDDEN)
        else:
            self.cell = nn.LSTMCell(EMBEDDING + HIDDEN * (kind != "handoff"), HIDDEN)
        if kind == "attention":
            shapes = [(ALIGNMENT, HIDDEN), (ALIGNMENT, HIDDEN), (ALIGNMENT,)]
            self.alignment = nn.ParameterList(torch.randn(s) * s[-1] ** -0.5 for s in shapes)

    def start(self, sources: Tensor, lengths: Tensor) -> State:
        e = self.dropout(self.source_embedding(sources.to(self.bias.device)))
        states, last = self.encoder(pack_padded_sequence(e, lengths, True, enforce_sorted=False))
        h, c = (torch.cat(list(directions), dim=1) for directions in last)
        if self.kind == "independent":
            return self.mix(h), h.new_zeros(len(h), dtype=torch.int64)
        if self.kind == "attention":
            return h, c, pad_packed_sequence(states, batch_first=True)[0], lengths.to(h.device)
        return (h, c) if self.kind == "handoff" else tuple(self.yours.context_start(h, c))

    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        tokens = tokens.to(self.bias.device)
        if self.kind == "independent":  # it never sees what it has said
            summary, t = state
            h = (summary + self.position(t.clamp(max=POSITIONS - 1))).tanh()
            return self._logits(h).log_softmax(-1), (summary, t + 1)
        if self.kind == "handoff":
            h, c = self.cell(self._embed(tokens), (state[0], state[1]))
            return self._logits(h).log_softmax(-1), (h, c)
        layers = self._embed, self.cell, self._logits
        if self.kind == "context":
            return self.yours.context_step(*layers, tokens, state)
        # Attention is the context-fed decoder, with a context that is made afresh at each step.
        h, c, states, lengths = state
        scores = self.yours.additive_scores(h, states, *self.alignment)
        context = self.yours.attend(scores, states, lengths)[0]
        log_probs, (h, c, _) = self.yours.context_step(*layers, tokens, (h, c, context))
        return log_probs, (h, c, states, lengths)

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.dropout(self.target_embedding(tokens))

    def _logits(self, h: Tensor) -> Tensor:
        """The output layer is the target embedding, used backwards."""
        return nn.functional.linear(
            self.narrow(self.dropout(h)), self.target_embedding.weight, self.bias
        )


def fit(
    model: Translator, examples: list[Example], epochs: int, report: Callable[[str], None]
) -> float:
    """Teacher forcing, with one cycle of the learning rate. Returns the seconds that it took."""
    draw, started = random.Random(0), time.monotonic()
    batches = [list(_length_sorted(examples, draw)) for _ in range(epochs)]
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        6e-3,
        total_steps=max(10, sum(map(len, batches))),
        pct_start=0.2,
        anneal_strategy="linear",
    )
    model.train()
    for epoch, own in enumerate(batches, 1):
        total = 0.0
        for number, batch in enumerate(own, 1):
            loss = _loss(model, batch)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            total += loss.item()
            report(f"epoch {epoch}/{epochs}, batch {number}/{len(own)}, loss {total / number:.3f}")
    model.eval()
    return time.monotonic() - started


def _length_sorted(examples: list[Example], draw: random.Random) -> Iterator[list[Example]]:
    """Sentences of a like length go together, so that little work is spent on padding."""
    ordered = sorted(examples, key=lambda example: len(example[1]) + 2 * draw.random())
    starts = range(0, len(ordered), 128)
    return (ordered[start : start + 128] for start in draw.sample(starts, len(starts)))


def _loss(model: Translator, batch: list[Example]) -> Tensor:
    """Summed a position at a time, since (B, T, V) is large with a real vocabulary."""
    state = model.start(*pad([source for source, _ in batch]))
    columns, lengths = pad([[BOS, *target, EOS] for _, target in batch])
    total = model.bias.new_zeros(())
    for read, wanted in itertools.pairwise(columns.to(total.device).T):
        log_probs, state = model.step(read, state)
        total = total + nn.functional.nll_loss(log_probs, wanted, ignore_index=PAD, reduction="sum")
    # Dividing by a constant gives each token the same weight, in short batches and in long ones.
    return total / (14 * len(lengths))
