"""A term without nbgrader: weekly updates, a lab with two markers, an appeal, and the sheet."""

import csv
import json
import re
import shutil
import sys
import zipfile

import nbformat
import openpyxl
import pytest
from nbclient import NotebookClient

from autograder.grading.fingerprint import distinctive_fingerprint
from bench.marking import read_set
from tests.nbcourse import keep_screenshot
from tests.small_course import LAB, RUBRIC
from tests.support import (
    COURSE,
    PORTABLE,
    doubts,
    edit,
    grade,
    mistaken,
    reference,
    results,
    rows,
    run,
    s2s,
    write,
)  # fmt: skip

SETTINGS = """version = 1
title = "Term"
seed = 1
timezone = "UTC"
due = { week3 = "2027-03-01 23:59" }
[marking]
credit_by_cause = true
[labs]
think.needs = ["counting", "length_norm"]
think.counts = true
"""
WEEKS = {"counting": "week1", "reverse_source": "week2", "length_norm": "week3"}
SHEET = "Student,ID,week3 (7)\nPoints Possible,,15\nAsh,1001,{}\nBirch,1002,{}\nCedar,1003,{}\n"
INDEX = mistaken("length_norm", "returns_the_index")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root, settings = tmp_path_factory.mktemp("term") / "course", SETTINGS
    s2s("init", root)
    for name, week in WEEKS.items():
        weights = ", ".join(
            f"{k} = {v}" for k, v in COURSE.settings.exercises[name].criteria.items()
        )
        settings += f'[exercises.{name}]\nassignment = "{week}"\ncriteria = {{ {weights} }}\n'
    write(root, {"solutions/course.toml": settings, "assignments/labs/think.py": LAB})
    write(root, {"solutions/labs/think.md": RUBRIC})
    s2s("build", cwd=root)
    return root


def answered(path, *texts):
    notebook = nbformat.read(path, 4)
    blanks = [cell for cell in notebook.cells if cell.source == "YOUR ANSWER HERE"]
    for cell, text in zip(blanks, texts, strict=False):
        cell.source = text
    return nbformat.writes(notebook)


@pytest.mark.slow
def test_a_term(course, tmp_path, page):
    course, out, home = (
        shutil.copytree(course, tmp_path / "course"),
        tmp_path / "out",
        tmp_path / "me",
    )

    def student(*arguments):
        return run(sys.executable, "assignments", *arguments, cwd=home).output

    def week(name):
        s2s("handout", "--only", name, "--out", tmp_path / name, cwd=course)
        return tmp_path / f"{name}.zip"

    def regrade(*more):
        command = ["grade", tmp_path / "canvas", "--only", "week3", "--out", out, *PORTABLE, *more]
        return s2s(*command, "--sheet", tmp_path / "sheet.csv", cwd=course).output

    shutil.unpack_archive(week("week1"), tmp_path / "unzipped")
    (tmp_path / "unzipped/week1").rename(home)
    work = {"assignments/counting/counting.py": reference("counting")}
    write(home, work)
    assert "Added reverse_source." in student("update", week("week2"))
    work["assignments/reverse_source/reverse_source.py"] = reference("reverse_source")
    write(home, work)
    assert not (home / "assignments/labs").exists()
    assert "Added the lab think.ipynb" in student("update", week("week3"))
    lab = home / "assignments/labs/think.ipynb"
    work["assignments/length_norm/length_norm.py"] = INDEX
    work["assignments/labs/think.ipynb"] = answered(
        lab, "Since $\\log p_t<0$. <script>x</script>", "Longer."
    )
    write(home, work)
    ran = NotebookClient(
        nbformat.read(lab, 4), resources={"metadata": {"path": lab.parent}}
    ).execute()
    assert re.search(
        r"(?s)length_norm does not pass.*-0\.5", "".join(o.text for o in ran.cells[1].outputs)
    )

    edit(
        course / "assignments/length_norm/README.md",
        "- **arguments** (1 point): ",
        "- **arguments**: New. ",
    )
    edit(course / "assignments/labs/think.py", "# # Thinking", "# # Thinking again")
    s2s("build", cwd=course)
    said = student("update", week("week3"))
    assert "the rule arguments is now: New." in said and "think-new.ipynb" in said
    assert "all of that already" in student("update", tmp_path / "week3.zip")
    assert {name: (home / name).read_text() for name in work} == work
    assert re.search(r"(?s)week1: 1 of 1 done.*week2: 1 of 1.*week3: 0 of 1", student("pack"))
    student("pack", "week3")
    packed = zipfile.ZipFile(home / "submission.zip").namelist()
    assert packed == ["length_norm/length_norm.py", "labs/think.ipynb"]

    fresh = tmp_path / "week3/assignments/labs/think.ipynb"
    files = {
        "canvas/ash_1001_5001_submission.zip": (home / "submission.zip").read_bytes(),
        "canvas/birch_LATE_1002_5002_length_norm.py": reference("length_norm"),
        "canvas/birch_LATE_1002_5003_think.ipynb": answered(fresh, "Sums.", "Wordy."),
        "canvas/cedar_1003_5004_length_norm.py": reference("length_norm").replace(
            "logp /", "logp // 1 /"
        ),
        "canvas/cedar_1003_5005_think.ipynb": answered(fresh, "No idea."),
        "out/roster.csv": "id,submitted\n1001,\n1002,2027-03-03 09:00\n1003,\n",
        "sheet.csv": SHEET.format("", "", ""),
    }
    write(tmp_path, files)
    assert "is unchanged for those with no grade yet" in regrade("--anonymous")
    page.goto((out / "marking/think-why.html").as_uri())
    text = page.inner_text("body")
    assert "<script>x</script>" in text and page.locator("math").count() == 2 and "1001" not in text
    keep_screenshot(page, "marking")

    # The markers split the sheet by question, and one of them saves a workbook.
    given = {"Since": 2, "Sums.": 1, "No idea.": 0.5, "Longer.": 2, "Wordy.": 3}
    texts = {}
    for question in ("why", "alpha"):
        page.goto((out / f"marking/think-{question}.html").as_uri())
        texts |= {c.get_attribute("id"): c.inner_text() for c in page.locator("div.card").all()}
    todo = list(csv.DictReader((out / "marking/marks.csv").read_text("utf-8-sig").splitlines()))
    book, lines = openpyxl.Workbook(), ["answer;points;comment"]
    book.active.append(["answer", "points"])
    for row in todo:
        [points] = [v for words, v in given.items() if words in texts[row["answer"]]]
        if row["question"] == "think-why":
            lines.append(f"{row['answer']};{str(points).replace('.', ',')};Good <b>start</b>")
        else:
            book.active.append([row["answer"], points])
    book.save(out / "marking/second.xlsx")
    write(out, {"marking/first.csv": "\n".join(lines)})
    sheets = {path: path.read_bytes() for path in (out / "marking").glob("*.[cx]*")}
    assert (
        "Changed: 1001: from no mark to 11.5. The written marks went from no mark to 4."
        in regrade()
    )
    assert "Good &lt;b&gt;start" in (out / "feedback/1001.html").read_text()

    story = s2s(
        "explain",
        "1001",
        "--full",
        "--out",
        out,
        "--save",
        tmp_path / "appeal",
        *PORTABLE,
        cwd=tmp_path,
    ).output
    for words in (
        "Failing hidden case",
        "returns_the_index",
        "-2.5",
        "11.5 of 15",
        "from no mark to 11.5",
    ):
        assert words in story
    summary = s2s("explain", "1001", "--out", out, cwd=tmp_path).output
    assert "returns_the_index" in summary and "11.5 of 15" in summary
    assert "Failing hidden case" not in summary and summary.count("\n") <= 40
    pytest_run = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]
    assert "returns_the_index" in run(*pytest_run, cwd=tmp_path / "appeal", code=1).output

    cedar = results(out)["1003"]["exercises"]["length_norm"]
    write(out, {"overrides.csv": "student,exercise,points,reason\n1003,length_norm,+0.5,Appeal\n"})
    with (course / "solutions/course.toml").open("a") as settings:
        settings.write("costs = { returns_the_index = 1 }\n")
    write(
        tmp_path, {"canvas/birch_LATE_1002_5009_think-1.ipynb": answered(fresh, "Sums.", "Other.")}
    )
    said = regrade()
    assert "from 7.5 to 9: the cost of a mistake changed" in said and "Answers run: 0." in said
    assert "think-alpha has changed since it was marked" in said
    assert [row["student"] for row in rows(out / "marking/marks-2.csv")] == ["1002"]
    assert results(out)["1002"]["status"] == "pending"
    [again] = csv.DictReader((out / "marking/marks-2.csv").read_text("utf-8-sig").splitlines())
    write(out, {"marking/third.csv": f"answer,points\n{again['answer']},3"})
    regrade()
    totals = [10 - 1 + 2 + 2, round((10 + 1 + 3) * 0.8, 2), 10 - 2 + 0.5 + 0.5]
    assert [charge["cost"] for charge in cedar["arithmetic"]["charges"]] == [2]  # a slip
    assert (out / "filled-sheet.csv").read_text() == SHEET.format(*(f"{t:g}" for t in totals))
    assert sheets == {path: path.read_bytes() for path in sheets}

    edit(
        course / "solutions/course.toml",
        "costs = { returns_the_index = 1 }",
        'void = ["choose_alpha", "alpha_ties"]',
    )
    write(out, {"overrides.csv": "student,exercise,points,reason\n1001,length_norm,9,Appeal\n"})
    assert "An override holds length_norm at 9, below its automatic 10" in regrade()


@pytest.mark.slow
def test_notebooks_for_colab_work_alone_and_are_graded_as_they_come_back(course, tmp_path):
    s2s("handout", "--notebook", "--out", tmp_path, cwd=course)
    names = {path.stem for path in tmp_path.glob("*.ipynb")}
    assert names == {*WEEKS.values(), "lab_think"}
    assert not re.search(
        'HIDDEN TESTS|BEGIN SOLUTION|nbgrader"', (tmp_path / "week3.ipynb").read_text()
    )
    week, lab = (nbformat.read(tmp_path / f"{name}.ipynb", 4) for name in ("week3", "lab_think"))
    week.cells[3].source = reference("length_norm")
    lab.cells[3].source = reference("counting")
    lab.cells.append(nbformat.v4.new_markdown_cell("In a cell of its own."))
    home = write(tmp_path / "class/a", {"week3.ipynb": nbformat.writes(week)})
    NotebookClient(lab, resources={"metadata": {"path": home}}).execute()
    assert "-0.5" in lab.cells[4].outputs[-1].text
    as_colab_saves = json.loads(nbformat.writes(lab))
    for cell in as_colab_saves["cells"]:
        cell["metadata"] = {"id": cell.pop("id")[::-1]}
    write(home, {"Copy of lab_think.ipynb": json.dumps(as_colab_saves)})
    student = grade(home.parent, tmp_path / "out", "--only", "week3", cwd=course)["a"]
    assert (student["total"], doubts(student)) == (None, ["1 written answer still to mark."])
    write(tmp_path, {"week3.ipynb": nbformat.writes(week)})
    assert (
        "would be lost"
        in s2s("handout", "--notebook", "--out", tmp_path, cwd=course, code=2).output
    )


def test_copies_are_flagged_and_exported_and_no_mark_changes(tmp_path, page):
    answers = read_set("tuning")
    own = [
        a["source"]
        for key, a in answers.items()
        if key.startswith("beam_search/") and a["kind"] == "right"
    ]
    renamed = "# mine\n" + re.sub(r"\b(step|state|k|max_len)\b(?!=)", r"my_\1", own[0]).replace(
        "\n\n", "\n\n\n"
    )
    texts = {
        "a": own[0],
        "b": renamed,
        "c": own[1],
        "d": COURSE.exercises["beam_search"].reference.read_text(),
    }
    write(
        tmp_path / "class", {f"{student}/beam_search.py": text for student, text in texts.items()}
    )
    students = grade(tmp_path / "class", tmp_path / "out", "--only", "beam_search")
    assert [bool(s["flags"]) for s in students.values()] == [True, True, False, True]
    assert {s["total"] for s in students.values()} == {10} and "our own" in students["d"]["flags"][
        0
    ]
    assert (tmp_path / "out/answers/beam_search/b/beam_search.py").read_text() == renamed
    page.goto((tmp_path / "out/copies.html").as_uri())
    assert page.locator("pre").count() == 3  # ours is named, and not shown
    keep_screenshot(page, "copies")


@pytest.mark.parametrize("name", ["tuning", "unseen"])
def test_answers_that_were_written_apart_are_not_alike(name):
    sources = {
        f"{e.name}/{p}": ("passed", p.read_text())
        for e in COURSE.select()
        for p in (e.reference, *e.alternatives)
    }
    for key, answer in read_set(name).items():
        sources[key] = "passed" if answer["kind"] == "right" else "partial", answer["source"]
    seen = {}
    for key, (status, source) in sources.items():
        exercise = key.split("/")[0]
        checks = COURSE.exercises[exercise].checks
        if fingerprint := distinctive_fingerprint(checks, source, status, reference(exercise)):
            seen.setdefault(fingerprint, []).append(key)
    assert len(seen) > 150 and [keys for keys in seen.values() if keys[1:]] == []
