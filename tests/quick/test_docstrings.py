"""Each public name has a docstring with an example, and the authors' examples run."""

import doctest
import inspect
from types import ModuleType

import pytest
import torch

from autograder import api, checks

AUTHORS = {name: getattr(checks, name) for name in checks.__all__}
METHODS = {
    f"{owner.__name__}.{name}": method
    for owner in (checks.Draw, checks.Instance)
    for name, method in vars(owner).items()
    if inspect.isfunction(method) and not name.startswith("_")
}
# A type alias cannot have a docstring, so the package's shows it.
DOCUMENTED = AUTHORS | METHODS | {"Cases": checks}
API_FUNCTIONS = [
    name
    for name, value in vars(api).items()
    if inspect.isfunction(value)
    if name in api.__all__ or (value.__module__ == api.__name__ and not name.startswith("_"))
]


class Gate(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.layer = torch.nn.Linear(size, size)


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_name_for_authors_has_an_example_that_runs(name):
    reference = ModuleType("reference")
    vars(reference).update(Gate=Gate, double=lambda x: 2 * x)
    draw = checks.Draw("examples", public=True, reference=reference)
    names = AUTHORS | {"torch": torch, "draw": draw, "__name__": "example"}
    text = DOCUMENTED[name].__doc__ or ""
    test = doctest.DocTestParser().get_doctest(text, names, name, filename=None, lineno=None)

    assert text.partition(">>>")[0].strip(), "say what it is for"
    code = "".join(example.source for example in test.examples)
    assert name.split(".")[-1].lower() in code.lower(), "give an example that uses it"
    report = []
    failed, _ = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    assert not failed, "".join(report)


@pytest.mark.parametrize("name", API_FUNCTIONS)
def test_a_function_of_the_api_has_an_example_that_parses(name):
    purpose, _, example = (inspect.getdoc(getattr(api, name)) or "").partition("\nExample:\n")
    assert purpose.strip()
    assert name.removesuffix("_if_asked") + "(" in example
    compile(inspect.cleandoc("\n" + example), name, "exec")
