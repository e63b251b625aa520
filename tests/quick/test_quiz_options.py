"""Nothing about the options alone gives the right one away."""

import random
from collections import Counter

from autograder.quiz.options import with_wrong_options, with_wrong_values
from autograder.quiz.watching import in_outline

TRIES = 800


def near_a_quarter(count):
    return 0.19 < count / TRIES < 0.31


def test_the_right_option_takes_each_position_and_each_rank_of_length_as_often():
    draw, wrong = random.Random(0), ["x" * size for size in (1, 2, 3, 5, 6, 7)]
    found = [with_wrong_options("xxxx", wrong, draw) for _ in range(TRIES)]
    positions = Counter(right for _, right in found)
    ranks = Counter(sorted(options).index(options[right]) for options, right in found)
    assert len(positions) == len(ranks) == 4
    assert all(map(near_a_quarter, [*positions.values(), *ranks.values()]))


def test_a_value_that_lies_between_all_its_slips_is_seldom_asked_for():
    draw, right = random.Random(0), "[1, 2, 3]"
    around = ["[7, 2, 3]", "[1, 8, 3]", "[1, 2, 9]"]
    assert near_a_quarter(sum(bool(with_wrong_values(right, around, draw)) for _ in range(TRIES)))
    apart = ["[7, 8, 9]", "[7, 8, 3]", "[7, 2, 9]"]
    assert all(with_wrong_values(right, apart, draw) for _ in range(50))


def test_an_outline_keeps_a_tuple_of_one_and_cuts_no_list_short():
    tensor = {"tensor": [0.0, 0.0], "shape": [2], "dtype": "float32"}
    assert in_outline({"tuple": [tensor]}) == "(tensor of shape (2,),)"
    assert in_outline([[*range(99)], 1]) == "[a long list, 1]"
