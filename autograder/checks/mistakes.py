"""Known mistakes, each a small edit to the reference."""

import textwrap
from collections.abc import Iterator

from autograder.errors import KitError

_VARIANT = "A textbook or a library does it your way, but this exercise does not. "


class Mistake:
    """A common wrong answer, so that feedback can name it and charge for it once.

    `loses` is the rule that it must fail, and `explanation` is for the student. Each form maps
    pieces of the reference to what replaces them, or is the source of functions that replace the
    reference's. Give several forms when people make the mistake in ways that behave differently.
    `cost` is the share of the exercise's points that it costs. A `variant` is how a textbook or a
    library does it.

    >>> squares = Mistake("squares", "values", "You square x.", {"2 * x": "x * x"}, cost=0.3)
    >>> list(squares.sources("def double(x): return 2 * x"))
    ['def double(x): return x * x']
    """

    def __init__(
        self,
        name: str,
        loses: str,
        explanation: str,
        *forms: dict[str, str] | str,
        cost: float | None = None,
        variant: bool = False,
    ) -> None:
        if not forms:
            raise KitError(f"the mistake {name} has no edit")
        if cost is not None and not 0 < cost <= 1:
            raise KitError(f"the cost of {name} is a share of the points: above 0, and at most 1")
        self.name, self.loses, self.forms, self.cost = name, loses, forms, cost
        self.explanation = _VARIANT + explanation if variant else explanation

    def sources(self, reference: str) -> Iterator[str]:
        return (self.applied(form, reference) for form in self.forms)

    def stale(self, reference: str) -> Iterator[str]:
        for form in self.forms:
            try:
                self.applied(form, reference)
            except KitError as error:
                yield str(error)

    def applied(self, form: dict[str, str] | str, source: str) -> str:
        if isinstance(form, str):
            return f"{source}\n\n{textwrap.dedent(form)}"
        for old, new in form.items():
            if (count := source.count(old)) != 1:
                raise KitError(
                    f"the mistake {self.name} replaces {old!r}, "
                    f"which is in the reference {count} times instead of once"
                )
            source = source.replace(old, new)
        return source
