"""Stock nbgrader, from release to export, beside `s2s grade`."""

import shutil
import zipfile

import pytest

from tests.nbcourse import NbCourse, keep_screenshot
from tests.support import (
    CORE,
    copy_course,
    edit,
    grade,
    linux_only,
    mistaken,
    reference,
    s2s,
    write,
)

pytestmark = linux_only
MARKERS = ("PLANTED_IN_A_REFERENCE", "PLANTED_IN_A_CHECK")
ANSWERS = {
    "blank": {},
    "partly": {"bleu": mistaken("bleu", "length_tie"), "beam_search": "import os; os._exit(0)"},
    "perfect": {name: reference(name) for name in CORE},
}
POINTS = {"blank": 0, "partly": 8.5, "perfect": 50}


@pytest.fixture(scope="module")
def nb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nbgrader")
    course = copy_course(folder / "course")
    edit(course / "solutions/bleu/bleu.py", "    found = ", f"    # {MARKERS[0]}\n    found = ")
    edit(
        course / "solutions/bleu/test_hidden.py",
        "    n = draw",
        f"    # {MARKERS[1]}\n    n = draw",
    )
    nb = NbCourse(folder, course, "--only", "core")
    nb.nbgrader("generate_assignment", "core")
    nb.nbgrader("release_assignment", "core")
    (folder / "fetched").mkdir()
    nb.nbgrader("fetch_assignment", "core", cwd=folder / "fetched")
    for student, answers in ANSWERS.items():
        home = shutil.copytree(folder / "fetched", folder / student)
        write(home / "core", {f"{name}/{name}.py": source for name, source in answers.items()})
        nb.nbgrader("submit", "core", f"--student={student}", cwd=home)
    nb.nbgrader("collect", "core")
    return nb


def texts(folder):
    for path in folder.rglob("*"):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                yield from (archive.read(x).decode(errors="replace") for x in archive.namelist())
        elif path.is_file():
            yield path.read_bytes().decode(errors="replace")


def test_stock_nbgrader_gives_our_points_and_leaks_nothing(nb):
    nb.nbgrader("autograde", "core")
    nb.nbgrader("generate_feedback", "core")
    assert nb.exported() == POINTS
    assert "Diagnosis: length tie" in (nb.root / "feedback/partly/core/core.html").read_text()
    assert "found & allowed" in (nb.root / "autograded/perfect/core/bleu/bleu.py").read_text()
    ours = grade(nb.root, nb.folder / "ours" / "grades")
    assert {student: record["total"] for student, record in ours.items()} == POINTS
    s2s("handout", "--out", nb.folder / "ours" / "handout", "--only", "core", cwd=nb.course)
    for folder in (nb.root, nb.folder / "exchange", nb.folder / "ours"):
        assert not any(marker in text for text in texts(folder) for marker in MARKERS)


@pytest.mark.slow
def test_formgrader_shows_our_grades_and_a_manual_one_survives(nb, page):
    out = nb.folder / "ours" / "grades"
    for done in ("autograded", "feedback"):
        shutil.rmtree(nb.root / done, ignore_errors=True)
    (nb.root / "gradebook.db").unlink()
    nb.nbgrader("generate_assignment", "core", "--force")
    grade(nb.root, out)
    with nb.server(nb.root) as address:
        page.set_extra_http_headers({"Authorization": "token test"})
        page.goto(f"{address}/formgrader/gradebook/core/core")
        page.wait_for_selector("text=50 / 50")
        keep_screenshot(page, "formgrader-list")
        link = page.locator("tr", has_text="8.5 / 50").locator("a[href*='submissions']").first
        page.goto(address + link.get_attribute("href"))
        score = page.locator("input#grade-bleu")
        page.wait_for_selector("input#grade-bleu[placeholder='8.5']")
        score.fill("9.5")
        with page.expect_response(lambda response: response.request.method == "PUT"):
            score.press("Tab")
        keep_screenshot(page, "formgrader-submission")

    # A corrected check is released again, and a late answer comes in.
    edit(nb.course / "solutions/bleu/test_hidden.py", "(n, 3 * n)", "(n, 4 * n)")
    s2s("build", "--only", "bleu", cwd=nb.course)
    nb.release("--only", "core")
    nb.nbgrader("generate_assignment", "core", "--force")
    write(
        nb.root / "submitted/partly/core/length_norm", {"length_norm.py": reference("length_norm")}
    )
    write(out, {"overrides.csv": "student,exercise,points,reason\nblank,total,3,effort\n"})
    partly = grade(nb.root, out)["partly"]
    assert (partly["raw"], partly["total"]) == (18.5, 19.5)
    assert nb.exported() == {"blank": 3, "partly": 19.5, "perfect": 50}
    nb.nbgrader("generate_feedback", "core")
    nb.nbgrader("release_feedback", "core")
    assert len(list((nb.folder / "exchange/cs5/feedback").glob("*.html"))) == 3
    assert "lets no cell be added" in nb.release("--only", "core", "--inline", code=2).output


@pytest.mark.slow
def test_the_released_notebook_runs_its_self_check_in_jupyterlab(nb, page):
    with nb.server(nb.folder / "partly" / "core") as address:
        page.goto(f"{address}/lab/tree/core.ipynb?token=test")
        page.wait_for_selector("text=| Idle")
        page.click(".lm-MenuBar-itemLabel:text-is('Run')")
        page.click(".lm-Menu-itemLabel:text-is('Run All Cells')")
        page.locator(
            ".jp-OutputArea-output", has_text="Diagnosis: length_tie"
        ).scroll_into_view_if_needed()
        keep_screenshot(page, "jupyterlab")


def test_a_grader_failure_stops_nbgrader_instead_of_giving_zero(nb):
    edit(nb.course / "solutions/bleu/test_hidden.py", "(n, n + 1)", "(n, typo)")
    nb.hand_in("newcomer", "core", {"bleu/bleu.py": reference("bleu")})
    assert "typo" in nb.nbgrader("autograde", "core", "--student=newcomer", code=1).output
    assert not (nb.root / "autograded/newcomer/core").exists()
