"""Builds the layers, and counts what is in them."""

from torch import nn


def _size(*layers: nn.Module) -> int:
    return sum(parameter.numel() for layer in layers for parameter in layer.parameters())


def lstm_parameters(e: int, h: int) -> int:
    return _size(nn.LSTM(e, h))


def model_parameters(source: int, target: int, e: int, h: int) -> int:
    tables = nn.Embedding(source, e), nn.Embedding(target, e)
    return _size(*tables, nn.LSTM(e, h), nn.LSTMCell(e, h), nn.Linear(h, target))


def exhaustive_sequences(v: int, t: int) -> int:
    return v * exhaustive_sequences(v, t - 1) if t else 1


def greedy_expansions(v: int, t: int) -> int:
    return beam_expansions(v, t, 1)


def beam_expansions(v: int, t: int, k: int) -> int:
    return v * min(k, v ** (t - 1)) + beam_expansions(v, t - 1, k) if t else 0
