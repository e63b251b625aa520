"""Values as plain data, their comparison, and the stored public checks."""

import json
import math
import random
from collections import Counter

import numpy
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.cases import public
from autograder.cases.case import Case, call
from autograder.cases.compare import first_difference
from autograder.cases.instances import Blueprint
from autograder.cases.public import PublicChecks, as_json_lines
from autograder.cases.sampling import Repeated, counted, outcomes, require_own_generator
from autograder.cases.source import as_source
from autograder.cases.values import MAX_ITEMS, TooLarge, decode, encode, is_result, opaque_in
from autograder.errors import KitError, RuleBroken

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.sampled_from(["", "it's", "é\n"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers(), inner, max_size=3)
    ),
    max_leaves=6,
)


def difference(got, expected, tolerance=0):
    return first_difference(encode(got), encode(expected), tolerance=tolerance)


def coins(heads, draws=1000):
    return counted([1] * heads + [0] * (draws - heads), bins=())


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        ((1, [2.5, None]), {"tuple": [1, [2.5, None]]}),
        ({3, 1}, {"set": [1, 3]}),
        ({(1,): "a"}, {"dict": [[{"tuple": [1]}, "a"]]}),
        (torch.tensor([[1, 2]]), {"tensor": [1, 2], "shape": [1, 2], "dtype": "int64"}),
        (numpy.array([0.5]), {"tensor": [0.5], "shape": [1], "dtype": "numpy.float64"}),
        (numpy.int32(7), 7),
    ],
)
def test_a_value_has_one_stored_form(value, plain):
    assert encode(value) == plain
    assert encode(decode(plain)) == plain


@settings(max_examples=60)
@given(VALUES)
def test_a_value_survives_json_and_being_pasted(value):
    plain = json.loads(json.dumps(encode(value)))
    assert is_result(plain)
    assert repr(decode(plain)) == repr(value)
    assert eval(as_source(plain)) == value


def test_an_object_is_only_named_so_its_own_equality_cannot_pass_it():
    class Agreeable:
        def __eq__(self, other):
            return True

    assert opaque_in(encode([1, (Agreeable(),)])) == "Agreeable"
    assert difference(Agreeable(), 1) == (
        "result has the wrong type: expected a number, got a Agreeable"
    )


def test_a_value_may_be_neither_huge_nor_endless():
    assert encode(torch.zeros(MAX_ITEMS))["shape"] == [MAX_ITEMS]
    endless = []
    endless.append(endless)
    for value in (torch.zeros(MAX_ITEMS + 1), endless):
        with pytest.raises(TooLarge):
            encode(value)


@pytest.mark.parametrize(
    "plain",
    [
        {"given": "builtins.list", "args": []},
        {"tensor": [1, 2], "shape": [3], "dtype": "int64"},
        {"dict": [[1]]},
        {"sample": [[1, 0]]},
        [{"sample": [[1, 5]]}],
    ],
)
def test_data_that_no_answer_could_return_is_not_a_result(plain):
    assert not is_result(plain)


@pytest.mark.parametrize(
    ("got", "expected", "sentence"),
    [
        ((1, 2), [1, 2], None),
        (torch.tensor(0.5), 0.5, None),
        (math.nan, math.nan, None),
        (-1e30, -math.inf, 'result: expected float("-inf"), got -1e+30'),
        (1_000_001, 1_000_000, "result: expected 1000000, got 1000001"),
        (None, [1], "result has the wrong type: expected a list, got None"),
        ([1], [1, 2], "result has the wrong length: expected 2, got 1"),
        ([[1], [3]], [[1], [2]], "result[1][0]: expected 2, got 3"),
        ({"a": 1}, {"b": 1}, "result lacks the key 'b'"),
        ({1: 1, 2: 2}, {1: 1}, "result has the wrong number of keys: expected 1, got 2"),
        (torch.ones(2), torch.ones(1, 2), "result has the wrong shape: expected (1, 2), got (2,)"),
        (
            torch.ones(1).double(),
            torch.ones(1),
            "result has the wrong dtype: expected float32, got float64",
        ),
        (torch.eye(2), torch.ones(2, 2).tril(), "result[1, 0]: expected 1.0, got 0.0"),
    ],
)
def test_the_first_difference_is_named(got, expected, sentence):
    assert difference(got, expected) == sentence


@pytest.mark.parametrize(
    ("kind", "expected", "tolerance", "allowed"),
    [
        (float, 0.0, 0, 1e-5),
        (float, 100.0, 0, 0.01001),
        (numpy.atleast_1d, 0.0, 0, 1e-4),
        (numpy.atleast_1d, -100.0, 0, 0.0101),
        (float, 3.0, 0.01, 0.04),
        (numpy.atleast_1d, 0.0, 1e-6, 1e-6),
    ],
)
def test_floats_agree_up_to_the_documented_limit(kind, expected, tolerance, allowed):
    for error in (allowed, -allowed):
        assert not difference(kind(expected + 0.9999 * error), kind(expected), tolerance)
        assert difference(kind(expected + 1.0001 * error), kind(expected), tolerance)


def test_a_case_keeps_seven_digits_so_a_finer_tolerance_is_refused():
    assert call("f", torch.tensor([1 / 3])).args[0]["tensor"] == [0.3333333]
    with pytest.raises(KitError, match="1e-06 or more"):
        call("f", tolerance=1e-7)


def test_a_huge_integer_is_compared_by_its_checksum():
    assert encode(2**998) == 2**998
    assert encode(2**999)["bits"] == 1000
    assert difference(10**5000, 10**5000) is None
    assert difference(10**5000 + 1, 10**5000).startswith("result: expected <integer of 16610 bits")


def test_a_huge_integer_stored_without_a_checksum_matches_any_huge_one():
    stored = {"other": "huge int"}
    assert first_difference(encode(10**5000), stored) is None
    assert first_difference(encode(5), stored)


def test_outcomes_are_counted_in_bins_with_the_commonest_first():
    drawn = [-3.0, 0.0, 0.5, 0.9, 1.0, 7.0]
    assert counted(drawn, bins=[0.0, 1.0]) == {"sample": [[0.0, 3], [1.0, 2], [-math.inf, 1]]}


def test_a_long_tail_is_one_outcome():
    assert counted(list(range(200)), bins=())["sample"][-1] == [199, 1]
    assert counted(list(range(205)), bins=())["sample"][-1] == ["something rare", 5]


def test_a_sample_tells_apart_the_shares_that_the_manual_promises():
    assert first_difference(coins(550), coins(500)) is None
    assert first_difference(coins(700), coins(500)) == (
        "The result is 0 in 30.0% of 1000 draws, and should be about 50.0%"
    )
    assert first_difference(coins(40), coins(0)) == (
        "The result is 1 in 4.0% of 1000 draws, and should be about 0.0%"
    )


def test_two_samples_of_one_distribution_agree():
    for seed in range(100):
        draw = random.Random(seed)
        weights = [draw.random() ** 3 for _ in range(draw.randint(2, 30))]
        one, other = (Counter(draw.choices(range(len(weights)), weights, k=500)) for _ in "ab")
        assert first_difference({"sample": [*one.items()]}, {"sample": [*other.items()]}) is None


def test_a_repeated_batch_makes_all_its_draws_in_one_call():
    batch = [Repeated(torch.tensor([10, 20]))]
    drawn = outcomes(lambda args: args[0] + torch.arange(6), batch, draws=3)
    assert [outcome["tensor"] for outcome in drawn] == [[10, 21], [12, 23], [14, 25]]
    with pytest.raises(RuleBroken, match="one result for each row"):
        outcomes(lambda args: args[0][:2], batch, draws=3)


def test_draws_must_follow_from_the_generator():
    one, other = [0, 1] * 50, [1, 0] * 50
    require_own_generator(one, again=one, reseeded=other)
    with pytest.raises(RuleBroken, match="do not come from its generator"):
        require_own_generator(one, again=other, reseeded=other)
    with pytest.raises(RuleBroken, match="whatever its generator's seed"):
        require_own_generator(one, again=one, reseeded=one)


def write_format_1(folder, version=1):
    seeded = {"given": "autograder.core.sampling.seeded", "args": [7]}
    args = [
        {"given": "autograder.core.instances.Blueprint", "args": [[3], {"dict": []}]},
        {"given": "autograder.core.sampling.Repeated", "args": [[1]]},
        {"tuple": [seeded]},
        {"given": "fractions.Fraction", "args": [1, 2]},
        "autograder.core.sampling.seeded",
    ]
    stored = {
        "version": version,
        "exercise": "coins",
        "stub": "",
        "signatures": {"flip": []},
        "rules": {"fair": "It is fair."},
        "points": {"fair": 10},
        "explanations": {},
        "cases": [{"function": "flip", "args": args, "watch": "", "criterion": "fair"}],
        "expected": [{"outcome": "returned", "value": 1}],
        "symptoms": [],
        "built_from": "abc",
    }
    (folder / public.FILENAME).write_text(json.dumps(stored))


def test_format_1_gets_tags_for_the_kits_factories_and_nothing_else(tmp_path):
    write_format_1(tmp_path)
    [case] = PublicChecks.read(tmp_path).cases
    args = [
        {"given": "instance", "args": [[3], {"dict": []}]},
        {"given": "repeated", "args": [[1]]},
        {"tuple": [{"given": "generator", "args": [7]}]},
        {"given": "fractions.Fraction", "args": [1, 2]},
        "autograder.core.sampling.seeded",
    ]
    assert case == Case("flip", args, rule="fair")
    blueprint, repeated, (generator,), half, _ = decode(case.args)
    assert (blueprint, repeated, half) == (Blueprint([3], {}), Repeated([1]), 0.5)
    assert generator.initial_seed() == 7


def test_format_1_is_written_back_as_format_2(tmp_path):
    write_format_1(tmp_path)
    checks, path = PublicChecks.read(tmp_path), tmp_path / public.FILENAME
    path.write_text(as_json_lines(checks.as_data()))
    assert json.loads(path.read_text())["version"] == 2
    assert '"given":"autograder' not in path.read_text()
    assert PublicChecks.read(tmp_path) == checks


def test_a_later_format_is_refused(tmp_path):
    write_format_1(tmp_path, version=3)
    with pytest.raises(KitError, match="is in format 3, and this release reads format 2"):
        PublicChecks.read(tmp_path)
