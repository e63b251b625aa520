"""Keyword arguments in a case. Answers are called by position, so each is put in its place."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from types import ModuleType
from typing import Any

from autograder.cases import case as cases
from autograder.cases.author_code import compiled
from autograder.cases.case import Case
from autograder.cases.values import Plain, encode, rounded
from autograder.errors import KitError


@dataclass(frozen=True)
class _WithKeywords(Case):
    keywords: dict[str, Plain] = field(default_factory=dict)


def call(function: str, *args: Any, watch: str = "", tolerance: float = 0, **keywords: Any) -> Case:
    """A case: the answer's `function` must do as the reference's does with these arguments.

    `watch` is "arguments", "gradients", or a word that the exercise's probe knows. With a
    `tolerance`, floats must agree within it, plus that share of their size. Any other keyword
    names a parameter of the reference.

    >>> case = call("double", [1, 2], watch="arguments")
    >>> case.function, case.args
    ('double', [[1, 2]])
    """
    case = cases.call(function, *args, watch=watch, tolerance=tolerance)
    if not keywords:
        return case
    return _WithKeywords(**vars(case), keywords={k: _plain(v) for k, v in keywords.items()})


def by_position(case: Case, reference: ModuleType) -> Case:
    if not isinstance(case, _WithKeywords):
        return case
    function = compiled(case.driver) if case.driver else attrgetter(case.function)(reference)
    args = list(in_order(function, case.args, case.keywords, _plain))
    plain = Case(**{part.name: getattr(case, part.name) for part in fields(Case)})
    return replace(plain, args=args)


def in_order(
    function: Callable[..., Any],
    args: Sequence[Any],
    keywords: dict[str, Any],
    convert: Callable[[Any], Any] = lambda default: default,
) -> tuple[Any, ...]:
    """All the arguments by position. A parameter that is skipped gets its default, converted."""
    signature, name = inspect.signature(function), function.__qualname__
    try:
        given = signature.bind(*args, **keywords).arguments
    except TypeError as error:
        raise KitError(f"a call of {name}: {error}") from None
    places = [p for p in signature.parameters.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    if lost := keywords.keys() - {place.name for place in places}:
        raise KitError(
            f"answers are called by position, so `{min(lost)}` must be a parameter of "
            f"{name} that comes before any `*`"
        )
    while places[-1].name not in given:
        places.pop()
    return tuple(given[p.name] if p.name in given else convert(p.default) for p in places)


def _plain(value: Any) -> Plain:
    return rounded(encode(value))
