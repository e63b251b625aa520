"""Passes `embed` and `output` as plain functions, which can only be called."""

from collections.abc import Callable
from typing import Any


def observe(function: Callable[..., Any], args: list[Any], watch: str) -> Any:
    if watch == "plain functions":
        embed, cell, output, *rest = args
        return function(lambda tokens: embed(tokens), cell, lambda h: output(h), *rest)
    return function(*args)
