"""Tells a score of 0 from one that is merely tiny."""

from collections.abc import Callable
from typing import Any

from autograder.errors import RuleBroken


def observe(function: Callable[..., Any], args: list[Any], watch: str) -> Any:
    result = function(*args)
    if watch == "zero" and isinstance(result, float) and 0 < abs(result) <= 1e-5:
        raise RuleBroken("returned a score that is tiny, but not exactly 0")
    return result
