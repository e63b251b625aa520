"""The vocabulary of a test_hidden.py."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import pytest

from autograder.core.cases import Case, Trial
from autograder.core.compare import first_difference
from autograder.core.errors import KitError

if TYPE_CHECKING:
    from torch import Tensor

Cases = Iterator[Case]
T = TypeVar("T")
MAX_ATTEMPTS = 5000


class Draw(random.Random):
    """Seeded randomness for one criterion. `public` is true for cases that students see."""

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

    def until(self, make: Callable[[], T], holds: Callable[[T], object]) -> T:
        """Draw again until the result has the property that the case is meant to test."""
        for _ in range(MAX_ATTEMPTS):
            if holds(made := make()):
                return made
        raise KitError(f"draw.until: none of {MAX_ATTEMPTS} draws had the property asked for")


def assert_same(trial: Trial) -> None:
    got, expected = trial.got, trial.expected
    if got.outcome != expected.outcome:
        raise AssertionError(f"{trial.case.function} {got.describe()}")
    if difference := first_difference(got.value, expected.value):
        raise AssertionError(f"{trial.case.function}: {difference}")


def hidden_check(cases: Callable[[Draw], Cases]) -> Callable[[Sequence[Trial]], None]:
    """Turn `test_<criterion>`, a generator of cases, into a pytest test.

    The test passes if the answer did as the reference did on every one of those cases.
    """

    @pytest.mark.criterion(cases.__name__.removeprefix("test_"))
    def test(trials: Sequence[Trial]) -> None:
        assert trials, "there were no cases"
        for trial in trials:
            assert_same(trial)

    test.__doc__ = cases.__doc__
    vars(test)["cases"] = cases
    return test
