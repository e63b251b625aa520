"""With no setting changed, no grade rests on a guess, and unfinished marking is not final."""

import csv
import random
import shutil
import zipfile

import nbformat
import openpyxl
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from tests.nbcourse import keep_screenshot
from tests.small_course import FILE, NAME, RIGHT, TYPO, answered, blank_lab, set_up, small_course
from tests.support import (
    PORTABLE,
    doubts,
    grade,
    notebook,
    reference,
    rows,
    s2s,
    stub,
    without_tags,
    write,
    zip_of,
)

COUNTS = "think.counts = true"
PAST, FUTURE = (f'timezone = "UTC"\ndue = {{ core = "{y}-02-15 23:59" }}' for y in (2021, 2999))


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    """Its store holds the answers that the tests share."""
    root = small_course(tmp_path_factory.mktemp("defaults") / "course")
    write(root / "first", {f"a/{FILE}": RIGHT, f"b/{FILE}": TYPO})
    grade("first", root / "first-out", cwd=root)
    return root


@pytest.fixture
def root(graded_once, tmp_path):
    root = shutil.copytree(graded_once, tmp_path / "course")
    return write(root, {"out/results.sqlite": (root / "first-out/results.sqlite").read_bytes()})


def run(root, files=(), *options):
    write(root / "class", dict(files))
    return grade("class", root / "out", "--only", "core", *options, cwd=root)


def refusal(root, *options):
    return s2s("grade", "class", "--out", "out", *PORTABLE, *options, cwd=root, code=2).output


def totals(students):
    return {name: (own["total"], own["possible"]) for name, own in students.items()}


def codes(root, sheet="marks.csv"):
    lines = (root / "out/marking" / sheet).read_text("utf-8-sig").splitlines()
    return {(row["student"], row["question"]): row["answer"] for row in csv.DictReader(lines)}


def test_the_course_says_whether_a_lab_counts(root):
    lab = blank_lab(root)
    lab.cells.append(new_code_cell("print(1)"))
    files = {f"a/{FILE}": RIGHT, f"b/{FILE}": RIGHT, "b/think.ipynb": nbformat.writes(lab)}
    assert totals(run(root, files)) == {"a": (10, 10), "b": (10, 10)}
    assert "think.counts = true" in (root / "out/report.html").read_text()
    assert totals(run(set_up(root, lab="think.counts = false"))) == {"a": (10, 10), "b": (10, 10)}
    assert "think.counts" not in (root / "out/report.html").read_text()
    assert totals(run(set_up(root, lab=COUNTS))) == {"a": (10, 15), "b": (None, 15)}


def test_unmarked_or_disputed_work_has_no_total_anywhere(root):
    sheet = "Student,ID,core (7)\nPoints Possible,,15\nAsh,a,{}\n"
    write(set_up(root, lab=COUNTS), {"sheet.csv": sheet.format("")})

    def assert_pending(student):
        assert (student["status"], student["total"], student["written"]) == ("pending", None, None)
        [row] = rows(root / "out/grades.csv")
        assert (row["total"], row["written"], row["status"]) == ("", "", "pending")
        assert openpyxl.load_workbook(root / "out/grades.xlsx").active["C2"].value is None
        assert (root / "out/filled-sheet.csv").read_text() == sheet.format("")
        assert not zipfile.ZipFile(root / "out/feedback.zip").namelist()
        page = (root / "out/feedback/a.html").read_text()
        assert "no total yet" in page and 'class="total"' not in page
        assert "Fine" not in page and "Weak" not in page
        assert "Median" not in (root / "out/report.html").read_text()

    def hand_in(text):
        files = {f"a/{FILE}": RIGHT, "a/think.ipynb": answered(blank_lab(root), text)}
        return run(root, files, "--sheet", "sheet.csv")["a"]

    def mark(sheet, code, points, comment):
        write(root, {f"out/marking/{sheet}": f"answer,points,comment\n{code},{points},{comment}\n"})

    assert_pending(hand_in("Sums."))
    first = codes(root)["a", "think-why"]
    mark("one.csv", first, 2, "Fine")
    mark("two.csv", first, 1, "Weak")
    assert_pending(disputed := hand_in("Sums."))
    assert "marks that differ" in " ".join(disputed["flags"])
    assert_pending(changed := hand_in("Products."))
    assert "has changed since it was marked" in " ".join(changed["flags"])
    mark("three.csv", codes(root, "marks-2.csv")["a", "think-why"], 1.5, "Settled")
    settled = hand_in("Products.")
    assert (settled["total"], settled["questions"]["think-why"]["comment"]) == (11.5, "Settled")
    assert (root / "out/filled-sheet.csv").read_text() == sheet.format("11.5")


def test_work_that_cannot_be_opened_or_timed_is_held_back_until_someone_decides(root):
    files = {
        "a_1001_5001_work.rar": "Rar!",
        f"b_LATE_1002_5002_{FILE}": RIGHT,
        f"c_1003_5003_{FILE}": RIGHT,
    }
    students = run(set_up(root, PAST), files)
    found = [(own["status"], own["total"]) for own in students.values()]
    assert found == [("refused", None), ("pending", None), ("graded", 10)]
    table = f"student,exercise,points,reason\n1001,{NAME},6,Opened by hand\n1002,penalty,1,A day\n"
    students = run(write(root, {"out/overrides.csv": table}))
    assert [own["total"] for own in students.values()] == [6, 9, 10]


def test_adding_points_has_its_own_column_and_a_lost_sign_is_noticed(root):
    assert run(root, {f"a/{FILE}": TYPO})["a"]["total"] == 8
    headings = (root / "out/overrides.csv").read_text()

    def with_row(points, add):
        return write(root, {"out/overrides.csv": f"{headings}a,{NAME},{points},Unclear,{add}\n"})

    assert run(with_row("", "-1"))["a"]["total"] == 7
    assert run(with_row("", "1.5"))["a"]["total"] == 9.5
    assert run(with_row("+1.5", ""))["a"]["total"] == 9.5
    assert "spreadsheets drop a +" in refusal(with_row("1.5", ""))
    assert "either `points`" in refusal(with_row("2", "2"))


def test_the_marking_table_changes_no_default(root):
    without = run(root, {f"a/{FILE}": TYPO})["a"]["total"]
    assert without == run(set_up(root, "[marking]\nline_in_feedback = true"))["a"]["total"] == 8


@pytest.mark.parametrize(("settings", "shown"), [("", False), (FUTURE, False), (PAST, True)])
def test_the_line_is_always_marked_and_the_edit_waits_for_the_due_date(root, settings, shown):
    write(
        set_up(root, settings),
        {"out/extensions.csv": "student,assignment,due\nb,core,2999-03-01 12:00Z"},
    )
    run(root, {f"a/{FILE}": TYPO, f"b/{FILE}": TYPO})
    pages = [(root / f"out/feedback/{student}.html").read_text() for student in "ab"]
    assert ["<mark>" in page for page in pages] == [True, True]
    assert ["return logp /" in without_tags(page) for page in pages] == [shown, False]


def test_each_answer_is_as_late_as_its_own_attempt(tmp_path):
    root = small_course(tmp_path, (NAME, "counting"), top=PAST)
    attempt = "HW_a_attempt_2021-02-{}-10-00-00_{}".format
    files = {attempt(14, FILE): RIGHT, attempt(17, "counting.py"): reference("counting")}
    files |= {attempt(20, "notes.bin"): "x", attempt(14, FILE).replace("_a_", "_b_"): RIGHT}
    assert run(root, files)["a"]["total"] == 10 + 8
    assert "counting: 2 days late" in (root / "out/feedback/a.html").read_text()


def test_two_answers_in_no_known_order_wait_for_a_person_and_cells_are_named(root):
    files = {f"a/one/{FILE}": RIGHT, f"a/two/{FILE}": TYPO, "b/hw.ipynb": notebook("1", TYPO)}
    assert [own["status"] for own in run(root, files).values()] == ["pending", "graded"]
    line = TYPO[: TYPO.index("logq")].count("\n") + 1
    page = (root / "out/feedback/b.html").read_text()
    assert f"Cell 2, line {line} of your code:" in page and f"File &#34;{FILE}" not in page


def test_the_marker_sees_every_answer_whole_wherever_it_is(root, page):
    lab = blank_lab(set_up(root, lab=COUNTS))
    table = "| a | b |\n|---|---|\n| $P(y|x)$ | KEPT |\n\n| c |\n|---|\n| 1 | EXTRA |"
    moved = nbformat.reads(answered(lab), 4)
    moved.cells[2:4] = [new_markdown_cell("In a new cell.")]
    files = {
        "table/think.ipynb": answered(lab, table, "word " * 5000 + "ENDING"),
        "moved/think.ipynb": nbformat.writes(moved),
        "pdf/work.zip": zip_of({"written.pdf": "%PDF-1.4 mine", FILE: RIGHT}),
        "blank/think.ipynb": answered(lab),
        "blank/README.md": "From the handout.",
    }
    students = run(root, files)
    assert [name for name, own in students.items() if own["status"] != "pending"] == ["blank"]
    assert {("moved", "think-why"), ("pdf", "think-why"), ("pdf", "think-alpha")} <= {*codes(root)}
    page.goto((root / "out/marking/think-why.html").as_uri())
    keep_screenshot(page, "marking-anywhere")
    for words in ("KEPT", "EXTRA", "In a new cell.", "was deleted"):
        assert words in page.inner_text("body")
    link = page.locator("a", has_text="written.pdf").get_attribute("href")
    assert (root / "out/marking" / link).read_text() == "%PDF-1.4 mine"
    page.goto((root / "out/marking/think-alpha.html").as_uri())
    assert "ENDING" in page.inner_text("body")


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_one_students_work_moves_nobody_elses_grade(root, seed):
    draw, lab = random.Random(seed), blank_lab(root)
    set_up(root, PAST, lab=draw.choice(["", COUNTS]) if seed else "")
    roster = "id,group\n" + "".join(f"{1000 + n},tutorial {n % 2}\n" for n in range(6))
    write(root, {"out/roster.csv": roster})
    layout = [
        lambda n, name: f"{n}/{name}",
        lambda n, name: f"x_{n}_9{n}_{name}",
        lambda n, name: f"HW_{n}_attempt_2021-02-{draw.randint(14, 18)}-10-00-00_{name}",
        lambda n, name: f"P_{n}_assignsubmission_file/{name}",
    ][seed]

    def work(number):
        options = {FILE: draw.choice([RIGHT, TYPO, stub(NAME)])}
        if draw.random() < 0.4:
            options["think.ipynb"] = answered(lab, "Because.")
        if draw.random() < 0.2:
            options["written.pdf"] = "%PDF"
        return {layout(number, name): content for name, content in options.items()}

    def regrade():
        shutil.rmtree(root / "class", ignore_errors=True)
        return totals(run(root, {k: v for own in handed_in.values() for k, v in own.items()}))

    handed_in = {number: work(number) for number in (1000, 1001, 1002)}
    before = regrade()
    for number in (1003, 1001, 1002, 1999):
        handed_in[number] = {} if number == 1002 else work(number)
        after = regrade()
        assert {**after, str(number): None} == {**before, str(number): None}
        before = after


def test_a_clean_class_with_a_marked_lab_has_no_flags(root):
    files = {f"a/{FILE}": RIGHT, "a/think.ipynb": answered(blank_lab(root), "One.", "Two.")}
    run(set_up(root, lab=COUNTS), files)
    marks = "".join(f"{code},2\n" for code in codes(root).values())
    student = run(write(root, {"out/marking/mine.csv": "answer,points\n" + marks}))["a"]
    assert (student["total"], doubts(student)) == (14, [])
