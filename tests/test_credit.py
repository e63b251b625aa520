"""The faulty line, and credit by cause."""

import json
import shutil
import sys

import pytest

from tests.nbcourse import keep_screenshot
from tests.support import copy_course, doubts, edit, grade, mistaken, reference, run, s2s, write


def changed(name, *pairs):
    source = reference(name)
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    return name, source


def wrapped(name, function, result):
    tail = f"\n\n_own = {function}\n\n\ndef {function}(*args):\n    r = _own(*args)\n"
    return name, f"import torch\n{reference(name)}{tail}    return {result}\n"


RETURN = "return h[0], c[0]"
SLIPS = {
    "axis_of_size_one": changed("masked_encode", RETURN, "return h, c"),
    "swapped_pair": changed("masked_encode", RETURN, "return c[0], h[0]"),
    "leading_token": wrapped("beam_search", "beam_search", "[([1, *t], p) for t, p in r]"),
    "wrong_container": wrapped("greedy_decode", "greedy_decode", "[*map(torch.tensor, r)]"),
    "wrong_dtype": wrapped("teacher_forcing", "shift_targets", "tuple(part.float() for part in r)"),
    "time_first": wrapped("scheduled_sampling", "scheduled_unroll", "r.transpose(0, 1)"),
    "times_100": wrapped("bleu", "corpus_bleu", "100 * r"),
}
# 20% of 10, unless the exercise knows the slip as a mistake with a cost of its own.
PRICES = dict.fromkeys(SLIPS, 8)
CRASH = changed("masked_encode", "(t < lengths).view(batch, 1)", "(t < lenghts).view(batch, 1)")
CLASS = SLIPS | {
    "padding": ("masked_encode", mistaken("masked_encode", "reads_padding")),
    "crash": CRASH,
    "two": changed("masked_encode", "t < lengths", "t <= lengths", "e.shape", "e.shape()"),
    "leftover": changed(
        "masked_encode", "    batch, s", "    raise NotImplementedError()\n    batch, s"
    ),
    "constant": ("length_norm", "normalized_score = rerank = choose_alpha = lambda *args: 0.0"),
    "puzzle": changed("masked_encode", RETURN, "return h[0].sin().cos() * 3 + 1, c[0].cos().sin()"),
    "library": wrapped("bleu", "corpus_bleu", "[__import__('sacrebleu').corpus_bleu(*args), r][1]"),
    "unused_import": ("bleu", "import sacrebleu\n" + reference("bleu")),
    "upstream": changed("bleu", ", found.total()", ", found"),
    "upstream_typo": changed("bleu", ", found.total()", ", fuond.total()"),
    "leak": changed(
        "length_norm",
        "    return logp /",
        "    SEEN.append(1)\n    return (len(SEEN) > 1) + logp /",
    ),
}
CLASS["leak"] = "length_norm", CLASS["leak"][1] + "\nSEEN = []\n"


def line_of(student, text):
    return next(n for n, line in enumerate(CLASS[student][1].split("\n"), 1) if text in line)


def marks(root, out="out", only=CLASS):
    for student in only:
        write(root / f"{out}-class" / student, {f"{CLASS[student][0]}.py": CLASS[student][1]})
    names = ",".join({CLASS[student][0] for student in only})
    students = grade(f"{out}-class", root / out, "--only", names, cwd=root)
    return {k: v["exercises"][CLASS[k][0]] | {"flags": doubts(v)} for k, v in students.items()}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = copy_course(tmp_path_factory.mktemp("credit"))
    edit(root / "solutions/course.toml", "seed =", 'due = { core = "2021-01-01 12:00Z" }\nseed =')
    return root


@pytest.fixture(scope="module")
def marked(root):
    return marks(root)


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_of_form_is_named_and_costs_little(marked, slip):
    assert marked[slip]["mistakes"] == [slip] and marked[slip]["points"] == PRICES[slip]


def test_missing_the_idea_costs_most_and_a_constant_earns_nothing(marked):
    assert marked["padding"]["points"] <= 4 and marked["padding"]["criteria"]["arguments"]
    assert marked["constant"]["points"] == 0 and not marked["constant"]["flags"]


def test_each_cause_has_its_line_and_is_paid_for_once(marked):
    assert (marked["crash"]["lines"], marked["crash"]["points"]) == (
        [line_of("crash", "ghts")],
        8,
    )
    assert marked["leftover"]["lines"] == [line_of("leftover", "raise")]
    assert marked["two"]["lines"] == [line_of("two", "shape()"), line_of("two", "<=")]
    assert marked["two"]["mistakes"] == ["one_pad_too_many"]
    for own in marked.values():
        sums = own["arithmetic"]
        costs = sum(charge["cost"] for charge in sums["charges"])
        assert sums["rules"] <= own["points"] == sums["rules"] + sums["regained"] - costs


def test_a_caller_is_not_blamed_for_the_function_that_it_calls(marked):
    # No small edit repairs this one, though several to its callers would hide half of it.
    assert [cause["function"] for cause in marked["upstream"]["causes"]] == ["clipped_counts"]
    assert marked["upstream"]["lines"] == [line_of("upstream", ", found")]
    assert marked["upstream_typo"]["lines"] == [line_of("upstream_typo", "fuond")]


def test_what_no_small_edit_repairs_gets_its_line_from_a_right_answer_and_no_edit(marked):
    [cause] = marked["puzzle"]["causes"]
    assert (cause["lines"], cause["name"]) == ([line_of("puzzle", ".sin()")], "")
    assert cause["tier"] and not cause["change"] and not marked["puzzle"]["flags"]


def test_only_using_a_forbidden_package_costs_points(marked):
    assert marked["library"]["points"] < 10 == marked["unused_import"]["points"]


def test_the_page_marks_the_line_and_shows_the_edit_and_the_sum(root, marked, page):
    page.goto((root / "out/feedback/two.html").as_uri())
    assert ["shape()" in x or "<=" in x for x in page.locator("mark").all_inner_texts()] == [
        True
    ] * 2
    assert "t < lengths" in "".join(page.locator("ins").all_inner_texts())
    assert "Given back" in page.inner_text("body")
    page.locator("h2#masked_encode").scroll_into_view_if_needed()
    keep_screenshot(page, "lines")
    assert "does not match any mistake" not in page.inner_text("body")
    assert "state is leaking" in (root / "out/feedback/leak.html").read_text()


def test_a_new_cost_or_due_date_runs_nothing_and_no_edit_shows_before_it(root, marked, tmp_path):
    course = shutil.copytree(root, tmp_path / "course")
    settings = course / "solutions/course.toml"
    edit(
        settings,
        "[exercises.masked_encode]",
        "[exercises.masked_encode]\ncosts = { swapped_pair = 1 }",
    )
    edit(settings, "2021-01-01", "2999-01-01")
    assert marks(course)["swapped_pair"]["points"] == 9
    page = (course / "out/feedback/crash.html").read_text()
    assert "<mark>" in page and "<ins>" not in page and "Given back" in page
    edit(settings, "swapped_pair", "swaped_pair")
    assert "no mistake of masked_encode" in s2s("grade", "out-class", cwd=course, code=2).output


@pytest.mark.slow
def test_with_the_setting_off_the_rules_alone_give_the_mark(tmp_path):
    edit(copy_course(tmp_path) / "solutions/course.toml", "cause = true", "cause = false")
    s2s("build", "--only", "masked_encode", cwd=tmp_path)
    found = marks(tmp_path, only=["crash", "padding", "axis_of_size_one"])
    assert [found[k]["points"] for k in ("crash", "padding", "axis_of_size_one")] == [0, 1, 0]
    assert found["crash"]["lines"]


def test_the_self_check_shows_one_failure_then_the_line_and_never_the_fix(tmp_path):
    s2s("handout", "--out", handout := tmp_path / "handout", "--only", "masked_encode")
    write(handout, {"assignments/masked_encode/masked_encode.py": CRASH[1]})
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "assignments"]
    output = run(*command, cwd=handout, code=1).output
    pointer = f"masked_encode.py:{line_of('crash', 'ghts')}: "
    assert output.count("Rule:") == 1 and output.index("NameError") < output.index(pointer)
    assert output.count("\n") <= 60 and "t < lengths" not in output
    # As on macOS and Windows, which cannot fork.
    portable = (
        "import torch, sys, selfcheck; sys.platform = 'darwin'; selfcheck.api.main(selfcheck.ROOT)"
    )
    assert (
        pointer in run(sys.executable, "-c", portable, "check", cwd=handout / "assignments").output
    )
    manifest = handout / "assignments/course.json"
    manifest.write_text(
        json.dumps(json.loads(manifest.read_text()) | {"line_in_self_check": False})
    )
    assert pointer not in run(*command, cwd=handout, code=1).output
