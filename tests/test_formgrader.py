"""Validate tells the truth, and a marker sees what was handed in."""

import base64
import io
import json
import math
import shutil
import site
import venv

import nbformat
import pytest
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from nbgrader.api import Gradebook

from tests.nbcourse import NbCourse, keep_screenshot
from tests.support import ROOT, doubts, grade, linux_only, reference, run, write

pytestmark = linux_only
OVERRIDES = "student,exercise,points,reason\nbo,total,7,Shared code\nann,length_norm,5,Appeal"
LAB = "lab_padding"


@pytest.fixture(scope="module")
def nb(tmp_path_factory):
    nb = NbCourse(tmp_path_factory.mktemp("formgrader"), ROOT, release=False)
    with (nb.folder / "config/nbgrader_config.py").open("a") as config:
        config.write(
            "c.CourseDirectory.course_id = 'ml'\nc.CourseDirectory.db_url = 'sqlite:///own.db'\n"
        )
    nb.release("--only", f"length_norm,{LAB}")
    for assignment in ("core", LAB):
        nb.nbgrader("generate_assignment", assignment)
    return nb


@pytest.mark.slow
def test_validate_fails_on_a_stub_and_passes_on_a_right_answer(nb, page):
    home = shutil.copytree(nb.root / "release/core", nb.folder / "home")
    with nb.server(home) as address:
        page.goto(f"{address}/lab/tree/core.ipynb?token=test")
        page.wait_for_selector("text=| Idle")
        for words in ("not started", "Success!"):
            page.click("text=Validate")
            page.wait_for_selector(f".jp-Dialog >> text={words}")
            keep_screenshot(page, f"validate-{words[:3]}")
            page.click(".jp-Dialog button")
            write(home, {"length_norm/length_norm.py": reference("length_norm")})


@pytest.mark.slow
def test_the_students_side_works_without_the_kit_installed(nb, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    python = tmp_path / "env/bin/python"
    spec = {
        "argv": [str(python), "-m", "ipykernel", "-f", "{connection_file}"],
        "language": "python",
    }
    write(tmp_path, {"kernels/python3/kernel.json": json.dumps(spec | {"display_name": "bare"})})
    environment = {k: v for k, v in nb.environment.items() if k != "PYTHONPATH"}
    environment |= {"JUPYTER_PATH": str(tmp_path)}
    run(python, "-c", "import autograder", cwd=tmp_path, env=environment, code=1)
    home = shutil.copytree(nb.root / "release/core", tmp_path / "core")
    write(home, {"length_norm/length_norm.py": reference("length_norm")})
    assert (
        "Success!"
        in run(python, "-m", "nbgrader", "validate", "core.ipynb", cwd=home, env=environment).output
    )
    warned = reference("length_norm") + "\nopen(__file__ + '.log', 'a').close()\n"
    write(home, {"length_norm/length_norm.py": warned})
    said = run(python, "-m", "nbgrader", "validate", "core.ipynb", cwd=home, env=environment).output
    assert "which the grader cannot" in " ".join(said.split()) and "Success!" not in said
    # nbgrader itself needs no kit either, so it may come from the students' environment.
    root = shutil.copytree(nb.root, tmp_path / "cs5")
    shutil.copytree(home, root / "submitted/cy/core")
    said = run(python, "-m", "nbgrader", "autograde", "core", cwd=root, env=environment).output
    assert "cy: 10 of 10" in said


def worked_lab(nb, answer):
    figure, buffer = Figure(figsize=(2, 1)), io.BytesIO()
    figure.subplots().plot([1, 3, 2])
    figure.savefig(buffer)
    picture = {"image/png": base64.b64encode(buffer.getvalue()).decode()}
    notebook = nbformat.read(nb.root / f"release/{LAB}/{LAB}.ipynb", 4)
    notebook.cells[1].source = notebook.cells[1].source.replace("6050", "1234567")
    first, second = (
        i for i, cell in enumerate(notebook.cells) if cell.source == "YOUR ANSWER HERE"
    )
    notebook.cells[
        first
    ].source = f"{answer} $h_t^2 < 1$ ![x](attachment:a.png)\n\n<script>window.ran = 1</script>"
    notebook.cells[first].attachments = {"a.png": picture}
    html = new_output("display_data", {"text/html": "<script>window.ran = 1</script>"})
    plot = new_code_cell("my_plot()", outputs=[new_output("display_data", picture), html])
    notebook.cells[second + 1 : second + 1] = [new_markdown_cell("Written in a new cell."), plot]
    return {f"{LAB}.ipynb": nbformat.writes(notebook)}


@pytest.mark.slow
def test_a_marker_sees_the_notebook_that_was_handed_in(nb, page):
    out = write(
        nb.folder / "out", {"roster.csv": 'id,username,name\n010,ann,"García, Ann"\n2010,bo,Bo'}
    )
    nb.hand_in("ann", LAB, worked_lab(nb, "The biases."))
    for student in ("ann", "bo"):
        nb.hand_in(student, "core", {"length_norm/length_norm.py": reference("length_norm")})
    students = grade(nb.root, out, env=nb.environment)
    assert doubts(students["010"]) == ["2 written answers still to mark."]
    assert doubts(students["2010"]) == [f"Nothing was handed in for {LAB}."]
    with Gradebook(f"sqlite:///{nb.root / 'own.db'}", "ml") as book:
        assert sorted(student.id for student in book.students) == ["ann", "bo"]
        shown = book.find_submission_notebook(LAB, LAB, "ann")
        for mark in shown.grades:
            mark.manual_score = 1
        book.db.commit()
        number = shown.id
    with nb.server(nb.root) as address:
        page.set_extra_http_headers({"Authorization": "token test"})
        page.goto(f"{address}/formgrader/submissions/{number}/?index=0")
        for words in ("1234567", "<script>window.ran", "Written in a new cell.", "my_plot"):
            assert words in page.inner_text("body")
        assert page.locator("img[src^='data:image/png']").count() == 2
        assert page.evaluate("window.ran") is None
        page.locator("text=The biases.").first.scroll_into_view_if_needed()
        keep_screenshot(page, "formgrader-lab")

    nb.hand_in("ann", LAB, worked_lab(nb, "Something else."))
    write(
        out,
        {"overrides.csv": OVERRIDES},
    )
    for _ in range(2):
        assert (
            "has changed since it was marked"
            in grade(nb.root, out, env=nb.environment)["010"]["flags"][0]
        )
    assert math.isnan(nb.exported()["ann"])
    with Gradebook(f"sqlite:///{nb.root / 'own.db'}", "ml") as book:
        book.find_comment("padding-drift", LAB, LAB, "ann").manual_comment = "Still right."
        book.db.commit()
    grade(nb.root, out, env=nb.environment)
    assert nb.exported() == {"ann": 7, "bo": 7}
    for assignment in ("core", LAB):
        nb.nbgrader("generate_feedback", assignment)
    feedback = {s: (nb.root / f"feedback/{s}/core/core.html").read_text() for s in ("ann", "bo")}
    assert "Shared code" in feedback["bo"] and "Late submission" not in feedback["bo"]
    assert "Why it was marked by hand: Appeal" in feedback["ann"]

    page.goto((out / "report.html").as_uri())
    assert "written" in page.inner_text("#students thead")
    for wanted in ("garcia", "Ann Garcia", "010"):
        page.fill("#search", wanted)
        assert [
            "García" in row for row in page.locator("#students tbody tr:visible").all_inner_texts()
        ] == [True]
