"""Cases for classes and for functions that draw samples, and checks with their own assertions."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autograder.cases.case import Case, call
from autograder.cases.values import INSTANCE, REPEATED, Given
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
    """An object of the answer's class `name`, made afresh for each case."""

    name: str
    args: Sequence[Any]
    weights: dict[str, Any]

    def call(
        self, method: str, *args: Any, using: Callable[..., Any] | None = None, **options: Any
    ) -> Case:
        """With `using`, the result is that of `using(model, *args)`, and counts as the method's."""
        blueprint = Given(INSTANCE, (list(self.args), self.weights))
        case = call(f"{self.name}.{method}", blueprint, *args, **options)
        return replace(case, driver=source_of(using) if using else "")

    def parameters(self) -> Case:
        """It can be made, has the fixed attributes, and has as many trainable numbers as ours."""
        return self.call("__init__")


def sample(case: Case, draws: int = 1000, bins: Sequence[float] = ()) -> Case:
    """The same call, graded on the distribution of its results."""
    if draws < LEAST_DRAWS or case.watch in ("gradients", "arguments"):
        raise KitError(
            f"a sample needs {LEAST_DRAWS} draws or more, and watches only its generator"
        )
    return replace(case, draws=draws, bins=sorted(map(float, bins)))


def repeated(batch: Any) -> Given:
    """In a sample: a tensor, or a tuple of them, whose rows are repeated once for each draw."""
    return Given(REPEATED, (batch,))
