"""Exercises that are classes, draw samples, or have their own tolerance or assertions."""

import random
import re
from collections import Counter

import pytest

from autograder.cases.compare import first_difference
from tests.support import copy_course, edit, grade, reference, s2s, write

ONLY = ("--only", "noise")
PAGE = """# noise

## Graded rules

- **root**: The square root, to within 1%.
- **rows**: The same rows, in any order.
"""
REFERENCE = """
def root(x):
    ### BEGIN SOLUTION
    return x**0.5
    ### END SOLUTION


def shuffle_rows(x):
    ### BEGIN SOLUTION
    return x.flip(0)
    ### END SOLUTION
"""
HIDDEN = """
from autograder.checks import call, for_cases, hidden_check


@hidden_check
def test_root(draw):
    yield call("root", draw.number(4, 9), tolerance=0.01)


def rows(draw):
    yield call("shuffle_rows", draw.tensor(4, 2))


@for_cases(rows)
def test_rows(result, x):
    assert sorted(result.tolist()) == sorted(x.tolist())
"""
OWN = "import torch\ndef root(x): return x**0.5 * {}\ndef shuffle_rows(x): return x[{}]"


@pytest.fixture
def root(tmp_path):
    s2s("new", "noise", "--assignment", "basics", cwd=(root := copy_course(tmp_path)))
    files = {"noise.py": REFERENCE, "test_hidden.py": HIDDEN, "mistakes.py": "MISTAKES = []"}
    write(root / "solutions" / "noise", files)
    write(root, {"assignments/noise/README.md": PAGE})
    edit(root / "solutions" / "course.toml", "values = 7, errors = 3", "root = 6, rows = 4")
    return root


def test_a_check_has_its_own_tolerance_or_assertions_and_none_is_dropped(root):
    s2s("build", *ONLY, cwd=root)
    answers = {"a": (1.005, "torch.randperm(4)"), "b": (1.05, ":"), "c": (1, "[0, 1, 2, 2]")}
    write(root / "class", {f"{k}/noise.py": OWN.format(*parts) for k, parts in answers.items()})
    edit(root / "solutions" / "course.toml", "credit_by_cause = true", "credit_by_cause = false")
    students = grade("class", root / "out", *ONLY, cwd=root)
    assert [student["total"] for student in students.values()] == [10, 4, 6]

    public = root / "assignments" / "noise" / "test_noise.py"
    public.write_text(added := public.read_text() + "\n\ndef test_mine(): assert 1\n")
    assert "this is yours" in s2s("build", *ONLY, cwd=root, code=2).output
    assert public.read_text() == added


def test_building_refuses_what_it_cannot_compare_and_lists_every_stale_mistake(root):
    edit(root / "solutions/noise/noise.py", "x**0.5", "__import__('torch').nn.Linear(1, 1)")
    edit(root / "solutions/length_norm/length_norm.py", "return logp /", "return (logp) /")
    output = s2s("build", "--only", "noise,length_norm", cwd=root, code=2).output
    assert re.search("in test_root, .*Linear", output)
    assert len(output.partition("no longer fit the reference:")[2].splitlines()) > 3


@pytest.mark.slow
def test_verify_refuses_text_left_over_from_the_scaffold(root):
    s2s("build", *ONLY, cwd=root)
    output = s2s("verify", *ONLY, cwd=root, code=1).output
    assert "still has the scaffold's text" in output and "README.md still has" not in output


def changed(name, old, new):
    assert old in reference(name)
    return {f"{name}.py": reference(name).replace(old, new, 1)}


def test_a_class_and_a_sampler_get_their_line_and_pay_once(tmp_path):
    answers = {
        "a": changed("encoder_decoder", "top[:, 0]", "tops[:, 0]"),
        "b": changed("sampling", "generator=generator", "generator=generater"),
    }
    for student, files in answers.items():
        write(tmp_path / "class" / student, files)
    students = grade(tmp_path / "class", tmp_path / "out", "--only", "encoder_decoder,sampling")
    for student, files in answers.items():
        [(name, source)] = files.items()
        result = students[student]["exercises"][name.removesuffix(".py")]
        [line] = result["lines"]
        assert result["points"] >= 7 and re.search("tops|generater", source.split("\n")[line - 1])


@pytest.mark.parametrize("seed", range(5))
def test_samples_differ_only_if_their_distributions_do(seed):
    draw = random.Random(seed)

    def sample(weights):
        drawn = draw.choices(range(len(weights)), weights, k=1000)
        return {"sample": [list(row) for row in Counter(drawn).items()]}

    for _ in range(100):
        weights = [draw.random() ** 4 for _ in range(draw.randint(1, 30))]
        assert not first_difference(sample(weights), sample(weights))
    assert first_difference(sample([5, 5]), sample([7.2, 2.8]))
    assert first_difference(sample([96, 4]), sample([1]))
