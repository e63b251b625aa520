"""Checks that `rerank` hands back a list of its own."""

from collections.abc import Callable
from typing import Any

from autograder.errors import RuleBroken


def observe(function: Callable[..., Any], args: list[Any], watch: str) -> Any:
    result = function(*args)
    if watch == "arguments" and result is args[0]:
        raise RuleBroken("returned the list that it was given, not a new one")
    return result
