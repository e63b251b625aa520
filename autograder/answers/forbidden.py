"""Packages and functions that an exercise forbids.

Only using one inside a graded call breaks the rule, so a student's own experiments may.
"""

import functools
import pkgutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from autograder.errors import KitError, RuleBroken

_enforced: list[str] = []
_wrapped: set[str] = set()


@contextmanager
def enforcing(names: Collection[str]) -> Iterator[None]:
    _enforced[:] = names
    try:
        yield
    finally:
        _enforced.clear()


def _trip(name: str) -> None:
    if name in _enforced:
        raise RuleBroken(f"uses `{name}`, which the problem forbids")


class StandIn:
    """What importing a forbidden package gives, whether or not it is installed."""

    def __init__(self, package: str) -> None:
        self._package = package

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__dict__":
            raise AttributeError(name)
        return self

    def __call__(self, *args: object, **options: object) -> "StandIn":
        _trip(self._package)
        return self


def watch_function(name: str) -> None:
    """Wrap it for good, so that it is seen under whatever name an answer imports it."""
    if name in _wrapped:
        return
    home, _, attribute = name.rpartition(".")
    try:
        owner = pkgutil.resolve_name(home)
        if isinstance(original := getattr(owner, attribute), type):
            owner, attribute = original, "__init__"
        original = getattr(owner, attribute)
        if not callable(original):
            raise TypeError

        @functools.wraps(original)
        def watched(*args: Any, **options: Any) -> Any:
            _trip(name)
            return original(*args, **options)

        setattr(owner, attribute, watched)
    except (ImportError, AttributeError, ValueError, TypeError):
        raise KitError(f"cannot forbid {name}: name a package, a function or a class") from None
    _wrapped.add(name)
