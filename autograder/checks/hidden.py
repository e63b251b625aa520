"""The vocabulary of a test_hidden.py."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from autograder.cases.case import Case
from autograder.cases.values import GENERATOR, Given, build
from autograder.checks.cases import Instance, source_of
from autograder.errors import KitError

if TYPE_CHECKING:
    from torch import Tensor

Cases = Iterator[Case]
T = TypeVar("T")
MAX_ATTEMPTS = 5000


class Draw(random.Random):
    """Seeded randomness for one rule. `public` is true for cases that students see."""

    def __new__(cls, *args: Any) -> "Draw":
        return super().__new__(cls)

    def __init__(self, seed: str, public: bool, reference: ModuleType) -> None:
        super().__init__(seed)
        self.public = public
        self.reference = reference

    def size(self, public: int, hidden: int) -> int:
        """Exactly `public` where a person must trace the case, else anything up to `hidden`."""
        return public if self.public else self.randint(public, hidden)

    def number(self, low: float, high: float) -> float:
        """Short enough to read in a public case."""
        return round(self.uniform(low, high), 2 if self.public else 4)

    def tensor(self, *shape: int, scale: float = 1.0) -> "Tensor":
        """Uniform in [-scale, scale], and the same on every version of torch."""
        import torch

        values = [self.number(-scale, scale) for _ in range(math.prod(shape))]
        return torch.tensor(values).reshape(shape)

    def generator(self) -> Given:
        """A seeded torch.Generator, as an argument."""
        return Given(GENERATOR, (self.randrange(10**6),))

    def instance(self, name: str, *args: Any, scale: float = 1.0) -> Instance:
        """Of the class `name`, with drawn weights. Their attributes' names are then fixed."""
        ours = getattr(self.reference, name)(*build(args))
        named = ours.named_parameters() if hasattr(ours, "named_parameters") else ()
        return Instance(name, args, {key: self.tensor(*p.shape, scale=scale) for key, p in named})

    def until(self, make: Callable[[], T], holds: Callable[[T], object]) -> T:
        """Draw again until the result has the property that the case is meant to test."""
        for _ in range(MAX_ATTEMPTS):
            if holds(made := make()):
                return made
        raise KitError(f"draw.until: none of {MAX_ATTEMPTS} draws had the property asked for")


def hidden_check(cases: Callable[[Draw], Cases]) -> Callable[..., None]:
    """Turn `test_<rule>`, a generator of cases, into a pytest test.

    The test passes if the answer did as the reference did on every one of those cases.
    """

    def test(assert_rule_holds: Callable[[str], None]) -> None:
        assert_rule_holds(cases.__name__.removeprefix("test_"))

    test.__doc__ = cases.__doc__
    vars(test)["cases"] = cases
    return test


def for_cases(cases: Callable[[Draw], Cases]) -> Callable[[Callable[..., None]], Any]:
    """Run `test_<rule>(result, *arguments)` on the answer's result for each case.

    Its own assertions decide, in place of a comparison with the reference.
    """

    def decorate(test: Callable[..., None]) -> Any:
        source = source_of(test)

        def judged(draw: Draw) -> Cases:
            return (replace(case, assertion=source) for case in cases(draw))

        judged.__name__, judged.__doc__ = test.__name__, test.__doc__
        return hidden_check(judged)

    return decorate
