"""Training and scoring the translators of ledger.py."""

import random
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from seq2seq.ledger import ALIGNMENT, EMBEDDING, HIDDEN, POSITIONS, VERSIONS, Version
from seq2seq.tokens import BOS, EOS, PAD, pad

__all__ = ["ALIGNMENT", "EMBEDDING", "HIDDEN", "KINDS", "POSITIONS", "Translator", "fit"]

KINDS = ("independent", "handoff", "context", "attention")  # the recurrent ones
BATCH, CHUNK = 128, 192
SMOOTHING = 0.1
Example = tuple[list[int], list[int]]


def Translator(kind: str, source_size: int, target_size: int, yours: Any) -> Version:
    if kind not in VERSIONS:
        raise ValueError(f"No model is called {kind!r}. Known: {', '.join(VERSIONS)}.")
    return VERSIONS[kind](source_size, target_size, yours)


def fit(
    model: Version, examples: list[Example], epochs: int, report: Callable[[str], None]
) -> float:
    """Teacher forcing, with one cycle of the learning rate. Returns the seconds that it took."""
    draw, started = random.Random(0), time.monotonic()
    batches = [list(_length_sorted(examples, draw)) for _ in range(epochs)]
    steps = max(10, sum(map(len, batches)))
    optimizer = torch.optim.AdamW(
        model.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, model.rate, steps, pct_start=0.2, anneal_strategy="linear", cycle_momentum=False
    )
    # Dividing by this gives each token the same weight, in short batches and in long ones.
    tokens_per_batch = sum(len(target) + 1 for _, target in examples) / len(batches[0])
    model.train()
    for epoch, own in enumerate(batches, 1):
        total = 0.0
        for number, batch in enumerate(own, 1):
            optimizer.zero_grad()
            total += _backward(model, batch, 1 / tokens_per_batch)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            report(f"epoch {epoch}/{epochs}, batch {number}/{len(own)}, loss {total / number:.3f}")
    model.eval()
    return time.monotonic() - started


@torch.no_grad()
def token_scores(model: Version, examples: list[Example]) -> tuple[float, float]:
    """Under teacher forcing: the loss per token, and the percentage of tokens predicted."""
    loss = hits = count = 0.0
    for batch in _length_sorted(examples, random.Random(0)):
        features, labels = _features(model, batch)
        logits = model.logits(features)
        loss += nn.functional.cross_entropy(logits, labels, reduction="sum").item()
        hits, count = hits + (logits.argmax(1) == labels).sum().item(), count + len(labels)
    return loss / count, 100 * hits / count


def _length_sorted(examples: list[Example], draw: random.Random) -> Iterator[list[Example]]:
    """Sentences of a like length go together, so that little work is spent on padding."""
    ordered = sorted(examples, key=lambda e: len(e[1]) + len(e[0]) / 4 + draw.random())
    starts = range(0, len(ordered), BATCH)
    return (ordered[start : start + BATCH] for start in draw.sample(starts, len(starts)))


def _backward(model: Version, batch: list[Example], scale: float) -> float:
    """The output layer takes a few tokens at a time, so that its logits stay in the cache."""
    features, labels = _features(model, batch)
    total, gradients = 0.0, []
    for part, wanted in zip(features.detach().split(CHUNK), labels.split(CHUNK), strict=True):
        logits = model.logits(part.requires_grad_())
        loss = scale * nn.functional.cross_entropy(
            logits, wanted, reduction="sum", label_smoothing=SMOOTHING
        )
        loss.backward()
        total += loss.item()
        gradients.append(part.grad)
    features.backward(torch.cat(gradients))
    return total


def _features(model: Version, batch: list[Example]) -> tuple[Tensor, Tensor]:
    """Features (N, E) and labels (N,), of the real tokens alone."""
    targets = pad([[BOS, *target, EOS] for _, target in batch])[0].to(model.bias.device)
    features = model.features(*pad([source for source, _ in batch]), targets[:, :-1])
    real = targets[:, 1:] != PAD
    return features[real], targets[:, 1:][real]
