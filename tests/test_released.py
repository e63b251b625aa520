"""A course, a handout, an nbgrader release and an output folder as release 1.0.0 made them."""

import json
import re
import shutil
import sys

import pytest

from tests.nbcourse import NbCourse
from tests.support import (
    PORTABLE,
    ROOT,
    edit,
    grade,
    linux_only,
    released_kit,
    results,
    run,
    s2s,
    write,
)

RELEASE = "cb6b9a6"
ONLY = ("--only", "length_norm")
PYTEST = [sys.executable, "-m", "pytest", "--disable-plugin-autoload"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Everything is made by the old code, taken from this repository's history."""
    root = tmp_path_factory.mktemp("released")
    released = released_kit(RELEASE, root / "kit")

    def old(*arguments, cwd=root / "course"):
        return released(*arguments, cwd=cwd)

    assert "1.0.0" in old("--version", cwd=root).stdout
    old("init", "course", cwd=root)
    old("handout", "--out", root / "handout", *ONLY)
    old("release", root / "cs5", *ONLY)
    right = (root / "course/solutions/length_norm/length_norm.py").read_text()
    wrong = right.replace("max(alphas", "max(alphas[::-1]")
    write(root / "class", {"right/length_norm.py": right, "wrong/length_norm.py": wrong})
    write(root, {"out/overrides.csv": "student,exercise,points,reason\nright,total,9,why not\n"})
    old("grade", root / "class", "--out", root / "out", *ONLY, *PORTABLE)
    return root


@pytest.fixture
def course(made, tmp_path):
    return shutil.copytree(made / "course", tmp_path / "course")


def test_the_old_course_needs_no_rebuilding_and_its_handout_gets_todays_requirements(course):
    assert "s2s upgrade" in s2s("doctor", cwd=course).output
    s2s("handout", *ONLY, cwd=course)
    assert "chardet" in (course / "handout/requirements.txt").read_text()
    assert "not started" in run(*PYTEST, "assignments", cwd=course / "handout", code=1).output


def test_the_old_handout_packs_a_zip_that_is_graded(made, tmp_path):
    shutil.copy(made / "class/right/length_norm.py", made / "handout/assignments/length_norm")
    run(sys.executable, "assignments", "pack", cwd=made / "handout")
    for course in (made / "course", ROOT):
        graded = grade(made / "handout/submission.zip", tmp_path / "out", *ONLY, cwd=course)
        assert graded["submission"]["total"] == 10


@pytest.mark.slow
def test_the_old_output_folder_opens_and_keeps_its_marks(made, course, tmp_path):
    out = shutil.copytree(made / "out", tmp_path / "out")
    before = {student: record["total"] for student, record in results(out).items()}
    edit(course / "solutions/length_norm/test_hidden.py", "import", "import nothing; import")
    stored = grade(made / "class", out, *ONLY, cwd=course, code=1)
    assert {(s["total"], s["status"]) for s in stored.values()} == {(9, "stale"), (8, "stale")}
    after = grade(made / "class", out, *ONLY, cwd=made / "course")
    assert {k: v["total"] for k, v in after.items()} == before == {"right": 9, "wrong": 8}


@linux_only
@pytest.mark.slow
def test_the_old_nbgrader_release_is_graded_both_ways(made):
    nb = NbCourse(made, made / "course", release=False)
    nb.nbgrader("generate_assignment", "core")
    answer = (made / "class/wrong/length_norm.py").read_text()
    nb.hand_in("a", "core", {"length_norm/length_norm.py": answer})
    nb.nbgrader("autograde", "core")
    assert nb.exported() == {"a": 9}
    assert grade(nb.root, made / "nb-out")["a"]["total"] == 9
    nb.release(*ONLY)


@pytest.mark.slow
def test_an_upgrade_keeps_an_edit_a_weight_and_an_exercise_of_ones_own(course):
    def snapshot():
        files = (p for p in course.rglob("*") if p.is_file() and p.suffix != ".pyc")
        return {path: path.read_bytes() for path in files}

    edit(course / "assignments/bleu/README.md", "\n\n", "\n\nSee my lecture.\n\n")
    edit(
        course / "solutions/course.toml",
        "points = 10\ncriteria = { clip",
        "points = 20\ncriteria = { clip",
    )
    text = (course / "solutions/course.toml").read_text()
    dropped = "masked_encode|beam_search|scheduled_sampling|batched_beam|constrained|counting"
    (course / "solutions/course.toml").write_text(
        re.sub(rf"(?s)\[exercises.({dropped})\].*?\n\n", "", text)
    )
    s2s("new", "mine", cwd=course)
    s2s("build", "--only", "bleu", cwd=course)
    before = snapshot()
    assert "Can move a grade" in s2s("upgrade", "--check", cwd=course, code=1).output
    assert snapshot() == before

    output = s2s("upgrade", cwd=course).output
    assert output.index("Can move a grade") < output.index("-See my lecture.")
    assert "Held back" not in output and "[exercises.counting]" not in output
    for path, content in before.items():
        if path.name == "course.toml" or ("mine" in path.parts and path.name != "checks.json"):
            assert path.read_bytes() == content
    page = (course / "assignments/bleu/README.md").read_text()
    assert "See my lecture." in page and "**clipping** (4 points)" in page
    shim = "assignments/selfcheck.py"
    assert (course / shim).read_bytes() == (ROOT / shim).read_bytes()
    [backup] = course.glob(f"solutions/.backups/*/{shim}")
    assert backup.read_bytes() == before[course / shim]
    assert "nothing to upgrade" in s2s("upgrade", "--check", cwd=course).output
    assert "s2s upgrade" not in s2s("doctor", cwd=course).output
    s2s("verify", "--only", "mine", cwd=course)


@pytest.mark.slow
def test_an_exercise_whose_new_files_do_not_fit_an_edit_is_held_back(tmp_path):
    s2s("init", tmp_path)
    text = (tmp_path / "solutions/course.toml").read_text()
    write(
        tmp_path,
        {"solutions/course.toml": re.sub(r"(?s)\[exercises.(?!length_n).*?\n\n", "", text)},
    )
    # As if an earlier kit had come with no mistakes, and its reference has since been edited.
    folder, record = tmp_path / "solutions/length_norm", tmp_path / "solutions/kit.json"
    (folder / "mistakes.py").unlink()
    data = json.loads(record.read_text())
    del data["files"]["solutions/length_norm/mistakes.py"]
    record.write_text(json.dumps(data))
    edit(folder / "length_norm.py", "logp / length", "logp * 1 / length")
    assert "length_norm: its new files do not build" in s2s("upgrade", cwd=tmp_path).output
    assert not (folder / "mistakes.py").exists()
    record.write_text(json.dumps(data | {"kit": "99.0"}))
    assert "from release 99.0" in s2s("upgrade", cwd=tmp_path, code=2).output
