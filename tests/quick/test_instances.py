"""The mode of an instance, and keywords in a case."""

from types import SimpleNamespace

import pytest
from torch import nn

from autograder.cases.values import decode
from autograder.checks import Draw, call
from autograder.checks.keywords import by_position
from autograder.errors import KitError


@pytest.mark.parametrize(
    ("layers", "asked", "training"),
    [
        ([nn.Dropout()], None, False),
        ([nn.Dropout()], True, True),
        ([nn.BatchNorm1d(2)], None, True),
        ([nn.BatchNorm1d(2)], False, False),
        ([nn.BatchNorm1d(2), nn.Dropout()], None, False),
    ],
)
def test_the_mode_of_an_instance(layers, asked, training):
    def make():
        return nn.ModuleDict({f"layer{index}": layer for index, layer in enumerate(layers)})

    case = Draw("", True, SimpleNamespace(Net=make)).instance("Net").call("f", training=asked)
    assert decode(case.args[0]).build(make)[0].training == training


def test_keywords_take_their_places_or_are_refused():
    reference = SimpleNamespace(f=lambda x, y=(2,), z=3, last=4, *, only=5: None)
    assert by_position(call("f", z=0, x=1), reference) == call("f", 1, (2,), 0)
    for keyword in ("only", "typo", "x"):
        with pytest.raises(KitError, match=keyword):
            by_position(call("f", 1, **{keyword: 0}), reference)
