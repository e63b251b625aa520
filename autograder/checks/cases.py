"""Cases for classes and for functions that draw samples, and checks with their own assertions."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autograder.cases.case import Case
from autograder.cases.values import INSTANCE, REPEATED, Given
from autograder.checks.keywords import call
from autograder.errors import KitError

LEAST_DRAWS = 100


def source_of(function: Callable[..., Any]) -> str:
    """Without decorators and types, which would need the author's imports."""
    node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    if not isinstance(node, ast.FunctionDef):
        raise KitError("write this function with `def`, as its source goes to the students")
    node.decorator_list, node.returns = [], None
    for argument in node.args.args:
        argument.annotation = None
    return ast.unparse(node)


@dataclass(frozen=True)
class Instance:
    """An object of the answer's class `name`, made afresh for each case and given `weights`.

    `draw.instance` makes one with drawn weights. Give none, to check how an answer's own start:

    >>> Instance("Gate", args=(3,), weights={}).call("forward", torch.zeros(1, 3)).function
    'Gate.forward'
    """

    name: str
    args: Sequence[Any]
    weights: dict[str, Any]
    # The mode of the calls that name none.
    training: bool | None = None

    def call(
        self,
        method: str,
        *args: Any,
        using: Callable[..., Any] | None = None,
        training: bool | None = None,
        **options: Any,
    ) -> Case:
        """A case that calls one of the object's methods. `options` are those of `call`.

        >>> gate = draw.instance("Gate", 3)
        >>> gate.call("forward", draw.tensor(2, 3), watch="gradients").function
        'Gate.forward'

        The object is in eval mode, unless `training` is true or the case goes into a `sample`.

        With `using`, the result is that of `using(model, *args)`, and feedback blames `method`.
        That function's source goes to the students.

        >>> def twice(model, x):
        ...     return model(model(x))
        >>> print(gate.call("forward", draw.tensor(2, 3), using=twice).driver)
        def twice(model, x):
            return model(model(x))
        """
        training = self.training if training is None else training
        mode = () if training is None else (training,)
        blueprint = Given(INSTANCE, (list(self.args), self.weights, *mode))
        case = call(f"{self.name}.{method}", blueprint, *args, **options)
        return replace(case, driver=source_of(using) if using else "")

    def parameters(self) -> Case:
        """A case for the constructor: it needs the reference's attributes and parameter count.

        >>> draw.instance("Gate", 3).parameters().function
        'Gate.__init__'
        """
        return self.call("__init__")


def sample(case: Case, draws: int = 1000, bins: Sequence[float] = ()) -> Case:
    """Make a call `draws` times, and grade it on how often each result comes up.

    With `bins`, floats are counted by the interval that they fall in.

    >>> sample(call("flip", 0.2, draw.generator()), draws=500).draws
    500
    >>> sample(call("noise", draw.generator()), bins=[-1, 0, 1]).bins
    [-1.0, 0.0, 1.0]
    """
    if draws < LEAST_DRAWS or case.watch in ("gradients", "arguments"):
        raise KitError(
            f"a sample needs {LEAST_DRAWS} draws or more, and watches only its generator"
        )
    return replace(case, draws=draws, bins=sorted(map(float, bins)))


def repeated(batch: Any) -> Given:
    """In a `sample`, an argument whose rows are repeated so that one call makes all the draws.

    `batch` is a tensor or a tuple of them. Here `flip_each` is called once, with 2,000 rows:

    >>> chances = repeated(torch.tensor([0.2, 0.9]))
    >>> sample(call("flip_each", chances, draw.generator())).draws
    1000
    """
    return Given(REPEATED, (batch,))
