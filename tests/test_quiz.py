"""`s2s quiz` and the practice at home, through the real commands."""

import json
import re
import shutil
import sys

import pypdfium2
import pytest
import torch

from autograder.quiz.question import read_questions
from tests.nbcourse import keep_screenshot
from tests.reviewing import Marker, serving
from tests.small_course import set_up, small_course
from tests.support import (
    COURSE,
    PORTABLE,
    grade,
    mistaken,
    notebook,
    results,
    rows,
    run,
    s2s,
    stub,
    write,
)

EXERCISES = ("length_norm", "attention")
THEIRS = """import torch
def additive_scores(query, states, w_query, w_states, v):
    asked = query @ w_query.T  # the answer is B <script>
    mixed = torch.tanh(asked.unsqueeze(1) + states @ w_states.T)
    return mixed @ v
def attend(scores, states, lengths):
    positions = torch.arange(scores.shape[1]).unsqueeze(0)
    is_padding = positions >= lengths.unsqueeze(1)
    masked = scores.masked_fill(is_padding, float("-inf"))
    weights = masked.softmax(dim=1)
    weighted = weights.unsqueeze(2) * states
    context = weighted.sum(dim=1)
    return context, weights
"""
RIGHT = COURSE.exercises["length_norm"].alternatives[0].read_text()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = small_course(tmp_path_factory.mktemp("quiz") / "course", EXERCISES)
    own = {"attention.py": THEIRS, "length_norm.py": RIGHT}
    files = {f"{who}/{name}": text for who in ("ann", "bo") for name, text in own.items()}
    files |= {
        "cy/work.ipynb": notebook(THEIRS, mistaken("length_norm", "multiplies")),
        "di/attention.py": stub("attention"),
    }
    write(root / "class", files)
    grade("class", root / "out", "--only", "core", cwd=root)
    assert "they get given code: di." in s2s("quiz", "--out", "out", *PORTABLE, cwd=root).stdout
    return root


def quizzes(out):
    return json.loads((out / "quiz/quiz.json").read_text())["students"]


def test_each_student_has_their_own_questions_and_the_seed_fixes_them(root, tmp_path):
    given = quizzes(root / "out")
    assert results(root / "out")["ann"]["total"] == 20
    for student, questions in given.items():
        assert len(questions) == 6 and len({q["kind"] for q in questions}) >= 4
        assert {q["listing"]["exercise"] == "given code" for q in questions} == {student == "di"}
        shown = {(q["listing"]["is_changed"], *q["listing"]["functions"][:1]) for q in questions}
        assert len(shown) == len({name for _, name in shown})  # none is there changed and as it was
    assert given["ann"] != given["bo"]
    again = shutil.copytree(
        root / "out", tmp_path / "out", ignore=shutil.ignore_patterns("quiz", "review.*")
    )
    s2s("quiz", "--out", again, *PORTABLE, cwd=tmp_path)
    assert (again / "quiz/sheets.html").read_text() == (root / "out/quiz/sheets.html").read_text()


def test_a_shapes_key_is_what_the_line_gives(root):
    """Worked out again here, from nothing but the words on the sheet."""
    asked = [q for own in quizzes(root / "out").values() for q in own if q["kind"] == "shape"]
    assert asked
    for question in asked:
        names = {"torch": torch, "tensor": torch.tensor}
        for name, shape, value in re.findall(
            r"`(\w+)` (?:has shape (\(.*?\))|is `(.*?)`)", question["text"]
        ):
            names[name] = torch.rand(eval(shape)) if shape else eval(value, names)
        for line, text in question["listing"]["rows"][1:]:
            if line <= question["line"]:
                exec(text.strip(), names)
        variable = re.search(r"What shape has `(\w+)`", question["text"])[1]
        assert question["options"][question["right"]] == f"`{tuple(names[variable].shape)}`"


def test_the_sheets_print_one_student_to_a_page_with_no_comment_and_no_key(root, page):
    page.goto((root / "out/quiz/sheets.html").as_uri())
    pages = pypdfium2.PdfDocument(page.pdf(format="Letter"))
    assert [p.get_textpage().get_text_range().split()[0] for p in pages] == [
        "ann",
        "bo",
        "cy",
        "di",
    ]
    assert not re.search("the answer is B|BEGIN SOLUTION|Run on this input", page.content())
    keep_screenshot(page, "quiz")


def test_letters_from_a_table_or_the_review_are_marked_and_count_only_if_asked(root):
    key = {
        s: "".join(r["answer"] for r in rows(root / "out/quiz/key.csv") if r["student"] == s)
        for s in ("ann", "bo")
    }
    table = f"student,letters\nann,{' '.join(key['ann']).lower()}\ndi,absent\n"
    write(root, {"out/quiz/letters.csv": table + "bo,AB\n"})
    assert (
        "row 4: 'AB' is not 6 letters"
        in s2s("grade", "class", "--out", "out", *PORTABLE, cwd=root, code=2).output
    )
    write(root, {"out/quiz/letters.csv": table})
    with serving(root / "out", root) as server:
        marker = Marker(server, "Dee")
        [own] = [link for link in marker.links("/", "quiz") if ">bo<" in marker.get(link)]
        marker.submit(own, letters=key["bo"][:2] + "xxxx")
    students = results(root / "out")
    assert [(s["quiz"], s["total"]) for s in (students["ann"], students["bo"])] == [
        ([6, 6], 20),
        ([2, 6], 20),
    ]
    talk = (
        (root / "out/report.html")
        .read_text()
        .partition("Worth a conversation")[2]
        .partition("<h2>")[0]
    )
    assert re.findall(r"feedback/(\w+)", talk) == ["bo"]
    set_up(root, "quiz = { core = 3 }", exercises=EXERCISES)
    totals = [s["total"] for s in grade("class", root / "out", "--only", "core", cwd=root).values()]
    assert totals == [23, 21, None, 0]
    set_up(root, exercises=EXERCISES)


def test_a_student_practises_in_the_handout(root, tmp_path):
    s2s("handout", "--only", "attention", "--out", tmp_path / "handout", cwd=root)
    command = [sys.executable, "-I", "assignments", "quiz", "attention"]
    assert "does not run far enough" in run(*command, cwd=tmp_path / "handout", code=2).output
    write(tmp_path / "handout", {"assignments/attention/attention.py": THEIRS})
    said = run(*command, cwd=tmp_path / "handout", input="e\na\nb\n").stdout
    assert "Type A, B, C or D" in said and len(re.findall(r"Right\.|It is [A-D]\.", said)) == 6


@pytest.mark.parametrize("reply", [None, [], [7], ["{"], ['[{"kind": "shape"}]'], ["[[]]"], ["7"]])
def test_a_forged_reply_gives_no_question(reply):
    assert read_questions(reply) == []
