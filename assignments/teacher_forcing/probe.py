"""Passes the labels as a slice of wider targets, as `shift_targets` may return them."""

from collections.abc import Callable
from typing import Any

import torch

from seq2seq import BOS


def observe(function: Callable[..., Any], args: list[Any], watch: str) -> Any:
    if watch == "sliced labels":
        logits, labels = args
        targets = torch.cat([torch.full_like(labels[:, :1], BOS), labels], dim=1)
        return function(logits, targets[:, 1:])
    return function(*args)
