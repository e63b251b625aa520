"""nbgrader's own dates, penalties, commands and pages, on a small course."""

import shutil
from contextlib import contextmanager

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from nbgrader.api import Gradebook

from tests.nbcourse import NbCourse, keep_screenshot
from tests.reviewing import ODD, Marker, serving
from tests.small_course import FILE, NAME, RIGHT, TYPO, answered, set_up, small_course
from tests.support import grade, linux_only, results, rows, s2s, without_tags, write

pytestmark = linux_only
ANSWER, LAB = f"{NAME}/{FILE}", "lab_think"
DUE = 'timezone = "UTC"\ndue = { core = "2021-02-15 23:59" }'


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nbgrader-policy")
    s2s("build", cwd=small_course(folder / "course"))
    nb = NbCourse(folder, folder / "course")
    for assignment in ("core", LAB):
        nb.nbgrader("generate_assignment", assignment)
    shutil.copytree(nb.root, folder / "fresh")
    return nb


@pytest.fixture
def nb(released):
    for used in (released.root, released.folder / "out"):
        shutil.rmtree(used, ignore_errors=True)
    shutil.copytree(released.folder / "fresh", released.root)
    set_up(released.course)
    return released


def on(day):
    return {"timestamp.txt": f"2021-02-{day} 12:00:00.000000 UTC"}


@contextmanager
def gradebook(nb):
    with Gradebook(f"sqlite:///{nb.root / 'gradebook.db'}", "cs5") as book:
        yield book
        book.db.commit()


def ours(nb, *options):
    return grade(nb.root, nb.folder / "out", *options, env=nb.environment)


def refusal(nb):
    return s2s("grade", nb.root, "--out", nb.folder / "out", env=nb.environment, code=2).output


@pytest.mark.slow
def test_its_dates_and_extensions_count_and_a_conflict_is_refused(nb):
    set_up(nb.course, "late = { percent_per_day = 10 }")
    for student in ("extended", "late"):
        nb.hand_in(student, "core", {ANSWER: RIGHT} | on(18))
    with gradebook(nb) as book:
        book.update_or_create_assignment("core", duedate="2021-02-15 23:59:00 UTC")
    assert [own["total"] for own in ours(nb).values()] == [7, 7]
    with gradebook(nb) as book:
        book.grant_extension("core", "extended", days=7)
    set_up(nb.course, DUE)
    assert [own["total"] for own in ours(nb).values()] == [10, 7]
    assert nb.exported() == {"extended": 10, "late": 7}
    write(nb.folder, {"out/extensions.csv": "student,assignment,due\nextended,core,2021-02-17"})
    assert "but 2021-02-22 23:59 UTC in nbgrader" in refusal(nb)
    set_up(nb.course, DUE.replace("02-15", "02-16"))
    assert "core is due 2021-02-16 23:59 UTC" in refusal(nb)


@pytest.mark.slow
def test_its_own_penalty_stands_unless_the_course_sets_one(nb):
    nb.hand_in("a", "core", {ANSWER: RIGHT} | on(17))
    with gradebook(nb) as book:
        book.update_or_create_assignment("core", duedate="2021-02-15 23:59:00 UTC")
    nb.nbgrader("autograde", "core", "--LateSubmissionPlugin.penalty_method=zero")
    assert nb.exported() == {"a": 0}
    assert [ours(nb)["a"]["total"] for _ in range(2)] == [0, 0]
    plugin = (
        "from nbgrader.plugins import BasePlugin\nclass Flat(BasePlugin):\n"
        "    def late_submission_penalty(self, student, score, seconds): return 1.5\n"
    )
    with (write(nb.root, {"flat.py": plugin}) / "nbgrader_config.py").open("a") as config:
        config.write("c.AssignLatePenalties.plugin_class = 'flat.Flat'\n")
    assert ours(nb)["a"]["total"] == 8.5
    set_up(nb.course, "late = { percent_per_day = 25 }")
    assert ours(nb)["a"]["total"] == 5


def test_stock_autograde_runs_no_cell_and_its_feedback_is_our_page(nb, page):
    reference, ran = nb.course / "solutions" / ANSWER, nb.folder / "ran"
    notebook = nbformat.read(nb.root / "release/core/core.ipynb", 4)
    assert notebook.cells[-1].source.startswith(f'validate("{NAME}")')
    assert len(notebook.cells[-1].source.splitlines()) == 1
    peek = f"print(open({str(reference)!r}).read()); open({str(ran)!r}, 'w')"
    notebook.cells.insert(0, new_code_cell(peek))
    nb.nbgrader("release_assignment", "core")
    home = nb.folder / "home"
    nb.nbgrader("fetch_assignment", "core", cwd=write(home, {"notes": ""}))
    write(home / "core", {ANSWER: TYPO, "core.ipynb": nbformat.writes(notebook)})
    nb.nbgrader("submit", "core", "--student=a", cwd=home)
    nb.nbgrader("collect", "core")
    nb.hand_in("damaged", "core", {ANSWER: RIGHT, "core.ipynb": "{"})
    assert "Confinement" in nb.nbgrader("autograde", "core").output
    assert nb.exported() == {"a": 8, "damaged": 10} and not ran.exists()
    write(nb.folder, {"out/overrides.csv": f"student,exercise,add,reason\na,{NAME},1,Appeal"})
    assert ours(nb)["a"]["total"] == 9
    nb.nbgrader("autograde", "core", "--force")
    assert nb.exported()["a"] == 9
    nb.nbgrader("generate_feedback", "core")
    nb.nbgrader("release_feedback", "core")
    nb.nbgrader("fetch_feedback", "core", "--student=a", cwd=home)
    [fetched] = home.glob("core/feedback/*/core.html")
    assert "return logp /" not in without_tags(fetched.read_text())
    assert "think" not in fetched.read_text()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(fetched.as_uri())
    keep_screenshot(page, "fetched-feedback")
    total = page.locator(".total")
    assert total.inner_text() == "9 / 10" and total.bounding_box()["y"] < 200
    assert "logq" in page.inner_text("mark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_without_our_config_autograde_keeps_no_mark_and_no_output(nb):
    nb.hand_in("a", "core", {ANSWER: RIGHT})
    (nb.root / "nbgrader_config.py").write_text("")
    assert "s2s release" in nb.nbgrader("autograde", "core", code=1).output
    assert not (nb.root / "autograded/a/core").exists()


@pytest.mark.slow
def test_other_assignments_of_the_course_are_autograded_as_ever(nb):
    cell = new_code_cell("assert 1 + 1 == 2")
    flags = {"grade": True, "solution": False, "locked": True, "task": False}
    cell.metadata["nbgrader"] = flags | {"grade_id": "sum", "points": 3, "schema_version": 3}
    notebook = nbformat.read(nb.root / "release/core/core.ipynb", 4)
    notebook.cells = [cell]
    write(nb.root, {"source/own/own.ipynb": nbformat.writes(notebook)})
    nb.nbgrader("generate_assignment", "own")
    nb.hand_in("a", "own", {})
    nb.hand_in("a", "core", {ANSWER: RIGHT})
    nb.nbgrader("autograde", "*")
    assert nb.exported() == {"a": 13}


@pytest.mark.slow
def test_labs_are_found_charged_and_held_back_as_elsewhere(nb):
    assert not [*(nb.root / "release" / LAB).glob(f"*/{FILE}")]
    set_up(nb.course, DUE)
    blank = nbformat.read(nb.root / f"release/{LAB}/{LAB}.ipynb", 4)
    in_question = nbformat.reads(answered(blank), 4)
    in_question.cells[2].source += "\n\nIn the question's cell."
    nb.hand_in("none", "core", {ANSWER: RIGHT} | on(14))
    assert (ours(nb)["none"]["total"], ours(nb)["none"]["possible"]) == (10, 15)
    nb.hand_in("copy", LAB, {f"{LAB}-Copy1.ipynb": answered(blank, "In a copy.")} | on(17))
    nb.hand_in("cell", LAB, {f"{LAB}.ipynb": nbformat.writes(in_question)} | on(14))
    nb.hand_in("pdf", LAB, {"written.pdf": "%PDF"} | on(14))
    students = ours(nb)
    assert [name for name, own in students.items() if own["status"] != "pending"] == ["none"]
    assert (students["none"]["total"], students["none"]["possible"]) == (10, 15)
    for student, words in {
        "copy": "In a copy.",
        "cell": "question's",
        "pdf": "written.pdf",
    }.items():
        assert words in (nb.root / f"autograded/{student}/{LAB}/{LAB}.ipynb").read_text()
    nb.nbgrader("export")
    table = rows(nb.root / "grades.csv")
    scores = {row["student_id"]: row["score"] for row in table if row["assignment"] == LAB}
    assert scores == {"cell": "", "copy": "", "pdf": "", "none": "0.0"}
    with gradebook(nb) as book:
        book.find_grade("think-why", LAB, LAB, "copy").manual_score = 2
    assert ours(nb)["copy"]["total"] == 1.6 == nb.exported()["copy"]


@pytest.mark.slow
def test_marks_from_the_review_are_the_ones_in_formgrader(tmp_path, page):
    course = small_course(tmp_path / "course")
    with (course / f"assignments/{NAME}/README.md").open("a") as text:
        text.write("\n## Written questions\n\n- **short** (2 points): Why?\n")
    write(course, {f"solutions/{NAME}/rubric.md": "## short\nBecause."})
    s2s("build", cwd=course)
    nb = NbCourse(tmp_path, course)
    for assignment in ("core", LAB):
        nb.nbgrader("generate_assignment", assignment)
    blank = nbformat.read(nb.root / f"release/{LAB}/{LAB}.ipynb", 4)
    nb.hand_in("a", "core", {ANSWER: f'{ODD}answer_{NAME}_short = """So."""\n'})
    nb.hand_in("a", LAB, {f"{LAB}.ipynb": answered(blank, "|x|y|\n|-|-|\n|masked|98.6|", "Two.")})
    assert ours(nb)["a"]["status"] == "pending"
    with gradebook(nb) as book:
        book.find_grade("think-alpha", LAB, LAB, "a").manual_score = 3
        shown = book.find_submission_notebook(LAB, LAB, "a").id
    with serving(tmp_path / "out", course) as server:
        marker = Marker(server, "Ann")
        for link in marker.links("/", "(?:group|written)"):
            marker.submit(link, points="6" if "group" in link else "1", comment="From the review.")
    assert results(tmp_path / "out")["a"]["total"] == 6 + 1 + 1 + 3 == nb.exported()["a"]
    with nb.server(nb.root) as address:
        page.set_extra_http_headers({"Authorization": "token test"})
        page.goto(f"{address}/formgrader/submissions/{shown}/?index=0")
        rubric = page.frame_locator("iframe[src*=think-why]").locator("body")
        assert "Each token adds" in rubric.inner_text()
        assert page.locator("td", has_text="masked").last.evaluate(
            "cell => parseFloat(getComputedStyle(cell).paddingRight)"
        )
        keep_screenshot(page, "formgrader-rubric")


def test_another_directory_structure_is_refused(nb):
    nb.hand_in("a", "core", {ANSWER: RIGHT})
    with (nb.root / "nbgrader_config.py").open("a") as config:
        structure = "{student_id}/{nbgrader_step}/{assignment_id}"
        config.write(f"c.CourseDirectory.directory_structure = {structure!r}\n")
    assert "directory_structure" in refusal(nb)
    assert "directory_structure" in nb.release(code=2).output
