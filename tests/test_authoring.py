"""Writing an exercise, and being told what is wrong with one."""

import json
import re

import pytest

from tests.support import ROOT, copy_course, edit, grade, s2s, write

NAME = "log_sum_exp"
ONLY = ("--only", NAME)
SETTINGS = "solutions/course.toml"


def page_files():
    """The files that docs/authoring.md tells its reader to write."""
    page = (ROOT / "docs" / "authoring.md").read_text()
    return dict(re.findall(r"(?s)`([\w/]+\.(?:py|md))`:\n\n```\w+\n(.*?)```", page))


@pytest.fixture
def root(tmp_path):
    return copy_course(tmp_path)


@pytest.mark.slow
def test_the_authoring_page_works_word_for_word(root):
    s2s("new", NAME, "--assignment", "basics", cwd=root)
    s2s("verify", *ONLY, "--mutants", cwd=root)
    files = page_files()
    assert len(files) == 6 and sum(text.count("\n") for text in files.values()) <= 100
    write(root, files)
    [rules] = re.findall(r"criteria = .*stable.*", (ROOT / "docs" / "authoring.md").read_text())
    edit(root / SETTINGS, "criteria = { values = 7, errors = 3 }", rules)
    assert "Run: s2s build" in s2s("verify", *ONLY, cwd=root, code=2).output
    s2s("build", *ONLY, cwd=root)
    assert (
        "The proof holds on 2 seeds"
        in s2s("verify", *ONLY, "--mutants", "--seeds", "2", cwd=root).output
    )
    write(root, {"class/a/log_sum_exp.py": "def log_sum_exp(x): return x.exp().sum(1).log()"})
    result = grade("class", root / "out", *ONLY, cwd=root)["a"]["exercises"][NAME]
    assert (result["points"], result["mistakes"]) == (7, ["overflows"])


@pytest.mark.slow
def test_verify_finds_weak_checks_and_leaks_and_build_spares_work(root):
    folder = root / "solutions" / "reverse_source"
    (folder / "mistakes.py").unlink()
    edit(
        folder / "reverse_source.py",
        "    ends =",
        "    if len(sources) > 50:\n        return sources\n    ends =",
    )
    edit(folder / "reverse_source.py", "returns:", "gives:")
    write(folder, {"alternatives/wrong.py": "def reverse_source(s, n): return s.flip(1)"})
    secret = "origins = torch.where(positions < ends, ends - 1 - positions, positions)"
    write(
        root / "assignments" / "reverse_source", {"hints.md": secret, "reverse_source.py": "mine"}
    )
    only = ("--only", "reverse_source")
    assert "Out of date" in s2s("build", "--check", *only, cwd=root, code=1).output
    assert "Left alone" in s2s("build", *only, cwd=root).output
    assert (root / "assignments" / "reverse_source" / "reverse_source.py").read_text() == "mine"
    output = s2s("verify", "--mutants", *only, cwd=root, code=1).output
    for problem in ("mutant survives", "wrong.py loses points", "hints.md contains a line"):
        assert problem in output
    assert "give away a secret" in s2s("handout", *only, cwd=root, code=2).output


@pytest.mark.parametrize(("shift", "stale"), [(2e-7, False), (1e-4, True)])
def test_a_case_is_out_of_date_only_past_the_digits_that_processors_differ_in(root, shift, stale):
    path = root / "assignments" / "sampling" / "checks.json"
    stored = json.loads(path.read_text())
    logits = stored["cases"][0]["args"][0]
    logits["tensor"] = [value * (1 + shift) for value in logits["tensor"]]
    path.write_text(json.dumps(stored))
    output = s2s("build", "--check", "--only", "sampling", cwd=root, code=int(stale)).output
    assert ("Out of date" in output) == stale


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed = 6050", "seed = ", "course.toml is not valid TOML"),
        ("seed = 6050", "seed =\xa06050", "no-break space"),
        ('assignment = "basics"', 'assignment = "Basics"', "differ only in case"),
        ("seed = 6050", "sead = 1", "sead: no such setting"),
        ("points = 10", "points = -1", "exercises.counting.points"),
        ("version = 1", "version = 2", "version"),
        ('# timezone = "America/New_York"', 'timezone = "Boston"', "not a time zone"),
        ("[exercises.bleu]", "[exercises.blue]", "blue.py is missing"),
        ("{ lstm = 2,", "{ ltsm = 2,", "counting/README.md lists the rules"),
    ],
)
def test_a_mistake_in_the_settings_is_named(root, old, new, message):
    edit(root / SETTINGS, old, new)
    assert message in s2s("handout", cwd=root, code=2).output


@pytest.mark.slow
def test_exercises_can_be_dropped_with_the_labs_that_need_them(root):
    text = (root / SETTINGS).read_text()
    dropped = "reinforce|batched_beam|constrained|encoder_decoder|sampling|transformer_decoder"
    (root / SETTINGS).write_text(re.sub(rf"(?s)\[exercises.({dropped})\].*?(\n\n|\Z)", "", text))
    s2s("build", cwd=root)
    s2s("handout", cwd=root)
    names = {path.stem for path in (root / "handout").rglob("*")}
    assert {"attention", "padding"} <= names and not {"reinforce", "reward"} & names


def test_every_command_has_an_example():
    commands = re.findall(r"(?m)^    (\w+)", s2s("--help").stdout)
    assert len(commands) >= 11
    for command in commands:
        assert f"example:\n  s2s {command}" in s2s(command, "--help").stdout
