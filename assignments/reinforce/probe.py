"""Checks that the baseline holds on to no gradient."""

from collections.abc import Callable
from typing import Any

from autograder.errors import RuleBroken


def observe(function: Callable[..., Any], args: list[Any], watch: str) -> Any:
    if watch == "history":
        args[1].requires_grad_()
    result = function(*args)
    if watch == "history" and getattr(result, "requires_grad", False):
        raise RuleBroken("returned a baseline that carries a gradient")
    return result
