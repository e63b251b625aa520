"""Hidden checks. An exercise's author imports everything from here.

A check yields cases, so its return type is `Cases`:

>>> @hidden_check
... def test_values(draw: Draw) -> Cases:
...     yield call("log_sum_exp", draw.tensor(2, 3))

The examples in this package take these names and `torch` as imported. Their `draw` makes public
cases for a reference with a function `double(x)`, and a class `Gate(size)` whose one attribute is
`layer = nn.Linear(size, size)`.
"""

from autograder.cases.case import Case
from autograder.cases.values import build, given
from autograder.checks.cases import Instance, repeated, sample
from autograder.checks.hidden import Cases, Draw, for_cases, hidden_check
from autograder.checks.keywords import call
from autograder.checks.mistakes import Mistake
from autograder.errors import RuleBroken

__all__ = [
    "Case",
    "Cases",
    "Draw",
    "Instance",
    "Mistake",
    "RuleBroken",
    "build",
    "call",
    "for_cases",
    "given",
    "hidden_check",
    "repeated",
    "sample",
]
