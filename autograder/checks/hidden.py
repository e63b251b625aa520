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
from autograder.checks.keywords import by_position, in_order
from autograder.errors import KitError

if TYPE_CHECKING:
    from torch import Tensor

Cases = Iterator[Case]
T = TypeVar("T")
MAX_ATTEMPTS = 5000


class Draw(random.Random):
    """The seeded `random.Random` that each hidden check is given, to make its cases with.

    `public` is true for the cases that students see. `reference` has the reference's functions.

    >>> draw.public, draw.reference.double(4)
    (True, 8)
    >>> draw.randint(1, 6) in range(1, 7)
    True
    """

    def __new__(cls, *args: Any, **options: Any) -> "Draw":
        return super().__new__(cls)

    def __init__(self, seed: str, public: bool, reference: ModuleType) -> None:
        super().__init__(seed)
        self.public = public
        self.reference = reference

    def size(self, public: int, hidden: int) -> int:
        """A size that keeps public cases small enough to trace by hand, and varies in hidden ones.

        >>> draw.size(3, 8)  # in a hidden case, anything from 3 to 8
        3
        """
        return public if self.public else self.randint(public, hidden)

    def number(self, low: float, high: float) -> float:
        """A float from `low` to `high`, with two decimals in a public case, and else four.

        >>> alpha = draw.number(0.5, 1)
        >>> 0.5 <= alpha <= 1 and alpha == round(alpha, 2)
        True
        """
        return round(self.uniform(low, high), 2 if self.public else 4)

    def tensor(self, *shape: int, scale: float = 1.0) -> "Tensor":
        """A float32 tensor, uniform in [-scale, scale] and the same on every version of torch.

        >>> logits = draw.tensor(2, 3, scale=5)
        >>> logits.shape, bool(logits.abs().max() <= 5)
        (torch.Size([2, 3]), True)
        """
        import torch

        values = [self.number(-scale, scale) for _ in range(math.prod(shape))]
        return torch.tensor(values).reshape(shape)

    def tokens(self, *shape: int, vocabulary: int, first: int = 0) -> "Tensor":
        """An int64 tensor of ids from `first` to `vocabulary` - 1.

        >>> ids = draw.tokens(2, 3, vocabulary=6, first=1)  # 0 is left for padding
        >>> ids.shape, bool(((1 <= ids) & (ids < 6)).all())
        (torch.Size([2, 3]), True)
        """
        import torch

        values = [self.randrange(first, vocabulary) for _ in range(math.prod(shape))]
        return torch.tensor(values, dtype=torch.int64).reshape(shape)

    def mask(self, *shape: int, padding: bool = False) -> "Tensor":
        """A bool tensor with a True in each row, since a softmax over nothing is NaN.

        If rows are longer than 1, something is False. With `padding`, each row's Trues come first.

        >>> mask = draw.mask(2, 3)
        >>> bool(mask.any(dim=-1).all()), bool(mask.all())
        (True, False)
        >>> draw.mask(1, 2, padding=True)
        tensor([[ True, False]])
        """
        import torch

        count, width = math.prod(shape[:-1]), shape[-1]
        lengths = self.until(
            lambda: [self.randint(1, width) for _ in range(count)],
            lambda drawn: width == 1 or min(drawn, default=0) < width,
        )
        rows = [[place < length for place in range(width)] for length in lengths]
        if not padding:
            rows = [self.sample(row, width) for row in rows]
        return torch.tensor(rows, dtype=torch.bool).reshape(shape)

    def generator(self) -> Given:
        """An argument that becomes a freshly seeded `torch.Generator` each time the case runs.

        >>> generator = draw.generator()
        >>> build(generator).initial_seed() == build(generator).initial_seed()
        True
        """
        return Given(GENERATOR, (self.randrange(10**6),))

    def instance(self, name: str, *args: Any, scale: float = 1.0, **keywords: Any) -> Instance:
        """An `Instance` of the class `name`, with a drawn weight for each of the reference's.

        `args` and `keywords` go to the constructor. The answer must keep its parameters in
        attributes of the same names as the reference does, so give those names on the problem page.

        >>> sorted(draw.instance("Gate", 3).weights)
        ['layer.bias', 'layer.weight']
        """
        from autograder.cases.instances import needs_training

        cls = getattr(self.reference, name)
        args = in_order(cls, args, keywords) if keywords else args
        ours = cls(*build(args))
        named = ours.named_parameters() if hasattr(ours, "named_parameters") else ()
        weights = {key: self.tensor(*p.shape, scale=scale) for key, p in named}
        return Instance(name, args, weights, needs_training(ours) or None)

    def until(self, make: Callable[[], T], holds: Callable[[T], object]) -> T:
        """Call `make` until its result has the property that the case is meant to test.

        >>> draw.until(lambda: draw.randint(1, 9), lambda n: draw.reference.double(n) > 16)
        9
        """
        for _ in range(MAX_ATTEMPTS):
            if holds(made := make()):
                return made
        raise KitError(f"draw.until: none of {MAX_ATTEMPTS} draws had the property asked for")


def hidden_check(cases: Callable[[Draw], Cases]) -> Callable[..., None]:
    """Turn `test_<rule>`, a generator of cases, into the pytest test of that rule.

    The test passes if the answer does as the reference does on every one of those cases.

    >>> @hidden_check
    ... def test_negative(draw: Draw) -> Cases:
    ...     yield call("double", -draw.size(3, 99))
    >>> [case.args for case in test_negative.cases(draw)]
    [[-3]]
    """

    def test(assert_rule_holds: Callable[[str], None]) -> None:
        assert_rule_holds(cases.__name__.removeprefix("test_"))

    test.__doc__ = cases.__doc__
    vars(test)["cases"] = lambda draw: (by_position(case, draw.reference) for case in cases(draw))
    return test


def for_cases(cases: Callable[[Draw], Cases]) -> Callable[[Callable[..., None]], Any]:
    """Judge a rule by your own assertions, where many results are right.

    `test_<rule>(result, *arguments)` runs on the answer's result for each case. Students see its
    source, and it can use only its arguments, `torch`, `numpy`, `math` and `pytest`.

    >>> def lists(draw: Draw) -> Cases:
    ...     yield call("shuffle", [1, 2, 3])
    >>> @for_cases(lists)
    ... def test_same_items(result, items):
    ...     assert sorted(result) == sorted(items)
    >>> [case.function for case in test_same_items.cases(draw)]
    ['shuffle']
    """

    def decorate(test: Callable[..., None]) -> Any:
        source = source_of(test)

        def judged(draw: Draw) -> Cases:
            return (replace(case, assertion=source) for case in cases(draw))

        judged.__name__, judged.__doc__ = test.__name__, test.__doc__
        return hidden_check(judged)

    return decorate
