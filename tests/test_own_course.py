"""A course that starts empty, by an author who writes only references, pages and cases."""

import json
import re
import shutil
import sys

import pytest

from autograder.authoring.given_code import handed_out
from autograder.course.layout import Course
from autograder.course.markers import unmarked
from tests.support import COURSE, ROOT, copy_course, edit, grade, run, s2s, write

TITLE = 'Signals \\ "noise"'
REFERENCE = """import torch
from torch import nn


class Mixer(nn.Module):
    def __init__(self, width, pad=0, p=0.5):
        super().__init__()
        ### BEGIN SOLUTION
        self.layer, self.drop = nn.Linear(width, width), nn.Dropout(p)
        ### END SOLUTION

    def forward(self, q, k, power=1, mask=None):
        ### BEGIN SOLUTION
        scores = (self.layer(q) + q).tanh() @ k.T / 2
        scores = scores.exp() if mask is None else scores.exp() * mask
        return self.drop(scores**power)
        ### END SOLUTION
"""
PAGE = """# mixer: a part of a seq2seq model

## Graded rules

- **values**: It mixes.
- **masked**: It masks.
- **drops**: In training, it drops.
"""
CASES = """from autograder.checks import hidden_check, sample


def arguments(draw):
    t = draw.size(2, 5)
    return draw.instance("Mixer", 3, p=0.5), draw.tensor(t, 3), draw.tensor(t, 3)


@hidden_check
def test_values(draw):
    model, q, k = arguments(draw)
    yield model.call("forward", q, k)


@hidden_check
def test_masked(draw):
    model, q, k = arguments(draw)
    yield model.call("forward", q, k, mask=draw.mask(len(q), len(k)))


@hidden_check
def test_drops(draw):
    model, x = draw.instance("Mixer", 3), draw.tensor(1, 3)
    yield sample(model.call("forward", x, x), draws=400, bins=[1e-9])
    yield draw.instance("Mixer", 3, p=1.0).call("forward", x, x, training=True)
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("own")
    s2s("init", root, "--empty", "--title", TITLE)
    assert "s2s new NAME" in s2s("handout", cwd=root, code=2).output
    assert "nothing to upgrade" in s2s("upgrade", cwd=root).output
    for name in re.findall(r"Edit or delete (.*)", s2s("new", "mixer", cwd=root).output):
        (root / name).unlink()
    write(root / "solutions/mixer", {"mixer.py": REFERENCE, "test_hidden.py": CASES})
    write(root, {"assignments/mixer/README.md": PAGE})
    edit(root / "solutions/course.toml", "7, errors = 3", "5, masked = 4, drops = 1")
    s2s("build", cwd=root)
    return root


def test_verify_holds_and_advises(course):
    output = s2s("verify", cwd=course).output
    assert re.search("the rules are broad.* fails values, masked.* Split masked", output)
    assert (
        "sizes never vary in Mixer.forward: the constructor's width is always 3; "
        "q.shape[0] and k.shape[0] are always equal."
    ) in output


def test_only_the_cases_that_ask_for_training_see_dropout(course, tmp_path):
    right = unmarked(REFERENCE)
    answers = {"a/mixer.py": right, "b/mixer.py": right.replace("self.drop(", "(")}
    students = grade(write(tmp_path / "class", answers), tmp_path / "out", cwd=course)
    assert students["a"]["total"] == 10 and 9 <= students["b"]["total"] < 10


def test_the_handout_is_the_authors_alone_and_needs_no_hints(course, tmp_path):
    s2s("handout", "--out", tmp_path / "week", cwd=course)
    readme = (tmp_path / "week/README.md").read_text()
    assert readme.startswith(f"# {TITLE}\n") and not re.search("seq2seq|Labs|hint", readme)
    folders = {path.name for path in (tmp_path / "week/assignments").iterdir() if path.is_dir()}
    assert folders == {"_kit", "mixer"}
    hint = run(sys.executable, "assignments", "hint", "mixer", cwd=tmp_path / "week")
    assert "mixer has no hints" in hint.output


def test_an_upgrade_brings_none_of_our_exercises(course, tmp_path):
    root = shutil.copytree(course, tmp_path / "course")
    (root / "assignments/conftest.py").unlink()  # as if a later release had added it
    record = json.loads((root / "solutions/kit.json").read_text())
    del record["files"]["assignments/conftest.py"]
    write(root, {"solutions/kit.json": json.dumps(record)})
    assert "exercises." not in s2s("upgrade", cwd=root).output
    names = {path.name for path in (root / "assignments").iterdir()}
    assert "conftest.py" in names and not names & {*COURSE.exercises, "seq2seq", "labs"}


def test_our_given_code_goes_out_as_far_as_it_is_used(tmp_path):
    assert handed_out(COURSE, "") == list(COURSE.given_files())
    root = write(copy_course(tmp_path), {"assignments/mine/__init__.py": ""})
    text = (ROOT / "solutions/course.toml").read_text()

    def modules(name):
        [block] = re.findall(rf"\[exercises.{name}\]\n(?:.+\n)*", text)
        write(root, {"solutions/course.toml": text.partition("\n[exercises.")[0] + "\n" + block})
        return {f"{path.parent.name}.{path.stem}" for path in handed_out(Course.find(root), "")}

    assert modules("counting") == {"mine.__init__"}
    assert {"seq2seq.toys", "seq2seq.model"} <= modules("masked_encode")
    assert "seq2seq.translator" not in modules("masked_encode")
