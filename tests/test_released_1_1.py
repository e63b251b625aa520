"""A course, a handout, an nbgrader release and an output folder as release 1.1.0 made them."""

import csv
import os
import re
import shutil
import sys

import nbformat
import pytest
from nbgrader.api import Gradebook

from tests.nbcourse import NbCourse
from tests.small_course import FILE, LAB, NAME, RIGHT, RUBRIC, answered, set_up
from tests.support import (
    PORTABLE,
    grade,
    linux_only,
    mistaken,
    released_kit,
    results,
    rows,
    run,
    s2s,
    write,
)

WRONG = mistaken(NAME, "returns_the_index")  # it earns 7.5
MARKING = "[marking]\ncredit_by_cause = true"
PYTEST = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]
OVERRIDES = f"student,exercise,points,reason\na,{NAME},+2,Unclear\nc,total,4,Effort\n"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("released-1-1")
    old, course = released_kit("c8224cf", root / "kit"), root / "course"
    assert "1.1.0" in old("--version", cwd=root).stdout
    old("init", course, cwd=root)
    write(course, {"assignments/labs/think.py": LAB, "solutions/labs/think.md": RUBRIC})
    old("build", cwd=set_up(course, MARKING))
    old("handout", "--out", root / "handout", cwd=course)
    old("release", root / "cs5", cwd=course)
    lab = nbformat.read(root / "handout/assignments/labs/think.ipynb", 4)
    files = {f"a/{FILE}": WRONG, "a/think.ipynb": answered(lab, "One.", "Two."), f"c/{FILE}": WRONG}
    write(root / "class", files)
    write(root / "out", {"roster.csv": "id,group\na,g\nb,g\nc,\n", "overrides.csv": OVERRIDES})
    command = ["grade", root / "class", "--out", root / "out", *PORTABLE]
    old(*command, cwd=course)
    sheet = csv.DictReader((root / "out/marking/marks.csv").read_text("utf-8-sig").splitlines())
    marks = "".join(f"{row['answer']},1.5,Good\n" for row in sheet)
    write(root / "out", {"marking/mine.csv": "answer,points,comment\n" + marks})
    old(*command, cwd=course)
    return root


def totals(students):
    return {name: (own["total"], own["possible"]) for name, own in students.items()}


def test_the_output_folder_keeps_its_totals_until_the_course_declares_otherwise(made, tmp_path):
    out, course = (shutil.copytree(made / name, tmp_path / name) for name in ("out", "course"))
    before = totals(results(out))
    assert before == {"a": (12.5, 15), "b": (10.5, 15), "c": (4, 15)}
    s2s("term", out, "--out", tmp_path / "term", cwd=course)
    assert [row["total"] for row in rows(tmp_path / "term/term.csv")] == ["12.5", "10.5", "4"]
    assert "marks of 3 students" in s2s("publish", "--out", out, cwd=tmp_path).output
    assert "12.5 of 15" in s2s("explain", "a", "--out", out, *PORTABLE, cwd=course).output
    for _ in range(2):
        assert totals(grade(made / "class", out, cwd=course)) == before
    set_up(course, f"teams = []\n{MARKING}", lab="think.counts = false")
    assert grade(made / "class", out, cwd=course)["b"]["exercises"][NAME]["points"] == 7.5
    s2s("publish", "--out", out, "--accept", "all", cwd=course)
    after = totals(results(out))
    assert after == {"a": (9.5, 10), "b": (0, 10), "c": (4, 10)}


@pytest.mark.slow
def test_the_course_works_as_it_is_and_its_upgrade_prints_the_changelog(made, tmp_path):
    course = shutil.copytree(made / "course", tmp_path / "course")
    s2s("handout", cwd=course)
    assert "6 passed" in run(*PYTEST, f"solutions/{NAME}", cwd=course).output
    write(course, {f"assignments/{NAME}/{FILE}": RIGHT})
    assert "10/10" in run(*PYTEST, f"assignments/{NAME}", cwd=course).output
    output = s2s("upgrade", cwd=course).output
    assert re.search(r"(?s)Can move a grade.*counts = true.*To do.*s2s release", output)
    assert "Ids match only within their kind" not in output


def test_the_handout_takes_todays_zip_and_keeps_its_work(made, tmp_path):
    home = shutil.copytree(made / "handout", tmp_path / "home")
    write(home, {f"assignments/{NAME}/{FILE}": RIGHT})
    s2s("handout", "--only", f"{NAME},bleu", "--out", tmp_path / "week2")
    run(sys.executable, "assignments", "update", tmp_path / "week2.zip", cwd=home)
    output = run(*PYTEST, "assignments", cwd=home, code=1).output
    assert re.search(rf"(?s){NAME} .*10/10.*bleu .*not started", output)


@linux_only
@pytest.mark.slow
def test_the_nbgrader_release_is_graded_and_keeps_its_manual_marks(made):
    nb, old = NbCourse(made, made / "course", release=False), released_kit("c8224cf", made / "kit")
    for assignment in ("core", "lab_think"):
        nb.nbgrader("generate_assignment", assignment)
    nb.hand_in("a", "core", {f"{NAME}/{FILE}": WRONG})
    nb.nbgrader("autograde", "core")
    assert nb.exported() == {"a": 7.5}
    lab = nbformat.read(nb.root / "release/lab_think/lab_think.ipynb", 4)
    nb.hand_in("a", "lab_think", {"lab_think.ipynb": answered(lab, "One.")})
    path = {key: nb.environment[key] for key in nb.environment.keys() - os.environ.keys()}
    old("grade", nb.root, "--out", made / "nb-out", cwd=made, **path)
    with Gradebook(f"sqlite:///{nb.root / 'gradebook.db'}", "cs5") as book:
        book.find_grade("think-why", "lab_think", "lab_think", "a").manual_score = 2
        book.db.commit()
    assert totals(grade(nb.root, made / "nb-out", env=nb.environment)) == {"a": (9.5, 15)}
    assert "Confinement" in nb.nbgrader("autograde", "core").output
    nb.release()
    nb.nbgrader("generate_assignment", "core", "--force")
    assert nb.exported() == {"a": 9.5}
