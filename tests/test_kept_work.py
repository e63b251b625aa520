"""No way of unpacking a handout loses work that a self-check has seen."""

import os
import shutil
import sys
import zipfile

import pytest

from tests.support import edit, notebook, reference, run, s2s, stub, write

ANSWER = "assignments/counting/counting.py"
LAB = "assignments/labs/padding.ipynb"
WORK = {
    ANSWER: "import tools, shared\n" + reference("counting"),
    "assignments/counting/tools.py": "x = 1",
    "assignments/shared.py": "y = 2",
}


@pytest.fixture(scope="module")
def zips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zips")
    s2s("handout", "--only", "basics,core", "--out", folder / "first/handout")
    s2s("handout", "--only", "attention", "--out", folder / "later/handout")
    assert [path.name for path in folder.glob("first/*.zip")] == ["handout.zip"]
    return folder / "first/handout.zip", folder / "later/handout.zip"


def student(home, *arguments, **options):
    return run(sys.executable, "assignments", *arguments, cwd=home, **options).output


def texts(home, names):
    return {name: (home / name).read_text() for name in names}


@pytest.fixture
def home(zips, tmp_path):
    """A handout with work in it, which a command has seen."""
    shutil.unpack_archive(zips[0], tmp_path)
    home = write(tmp_path / "handout", WORK)
    edit(home / LAB, "YOUR ANSWER HERE", "My thoughts.")
    assert "restored" not in student(home, "hint", "counting")
    return home


@pytest.mark.parametrize(("replaced", "which"), [(None, 0), ("assignments", 1), (".", 0)])
def test_work_comes_back_before_it_is_packed(zips, home, replaced, which):
    if replaced:
        shutil.rmtree(home / replaced)
    shutil.unpack_archive(zips[which], home.parent)
    assert "your work was restored" in student(home, "pack", "counting")
    assert texts(home, WORK) == WORK and "My thoughts." in (home / LAB).read_text()
    assert zipfile.ZipFile(home / "submission.zip").read("counting/shared.py") == b"y = 2"
    assert "restored" not in student(home, "hint", "counting")


def test_pytest_restores_in_a_folder_that_was_moved(zips, home, tmp_path):
    (tmp_path / "moved").mkdir()
    moved = home.rename(tmp_path / "moved/handout")
    shutil.unpack_archive(zips[0], moved.parent)
    pytest_run = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    output = run(*pytest_run, "assignments/counting", cwd=moved).output
    assert "counting.py had turned back into the stub" in output and "10/10" in output


def test_another_folder_and_another_course_start_from_their_stubs(zips, home, tmp_path):
    shutil.unpack_archive(zips[0], tmp_path / "elsewhere")
    shutil.rmtree(home)
    shutil.unpack_archive(zips[0], tmp_path)
    edit(home / "assignments/course.json", '"title": "', '"title": "Other ')
    for folder in (home, tmp_path / "elsewhere/handout"):
        assert "not started" in student(folder, "check", "counting", code=1)


def test_a_reset_and_a_deleted_lab_stay_as_the_student_wanted(zips, home):
    (home / LAB).unlink()
    student(home, "reset", "counting")
    assert "restored" not in student(home, "hint", "counting") and not (home / LAB).exists()
    shutil.rmtree(home)
    shutil.unpack_archive(zips[0], home.parent)
    assert "not started" in student(home, "check", "counting", code=1)


def test_new_work_on_a_stub_stays_and_the_earlier_work_is_named(zips, home):
    shutil.unpack_archive(zips[0], home.parent)
    write(home, {ANSWER: (begun := stub("counting") + "# second try\n")})
    said = student(home, "hint", "counting")
    [copy] = [word.rstrip(".") for word in said.split() if word.endswith(".bak.")]
    assert texts(home, [ANSWER, copy]) == {ANSWER: begun, copy: WORK[ANSWER]}


def test_trouble_with_the_copies_never_fails_a_check(home):
    for path in home.glob(".kept-work/latest/*"):
        path.write_text("{")
    assert "10/10" in student(home, "check", "counting")
    shutil.rmtree(home / ".kept-work")
    write(home, {".kept-work": "not a folder"})
    nowhere = os.environ | {"XDG_DATA_HOME": str(home / ".kept-work")}
    assert "No spare copy" in student(home, "check", "counting", env=nowhere)


def test_pack_takes_documents_from_the_labs_folder(home):
    write(home / "assignments/labs", {"written.pdf": b"%PDF", "~$draft.docx": "", "model.pt": ""})
    student(home, "pack", "counting")
    packed = zipfile.ZipFile(home / "submission.zip").namelist()
    assert [name for name in packed if name.startswith("labs/")] == ["labs/written.pdf"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    course = tmp_path_factory.mktemp("nbgrader")
    s2s("release", course, "--only", "basics,lab_padding")
    return course / "source"


def in_notebook(folder, call, **options):
    return run(sys.executable, "-c", f"from selfcheck import *; {call}", cwd=folder, **options)


def test_an_nbgrader_assignment_that_is_fetched_again_gets_its_work_back(source, tmp_path):
    work = {"counting/counting.py": reference("counting")}
    folder = write(shutil.copytree(source / "basics", tmp_path / "basics"), work)
    in_notebook(folder, "validate('counting')", env=os.environ | {"NBGRADER_EXECUTION": "validate"})
    shutil.rmtree(folder)
    shutil.copytree(source / "basics", folder)
    assert "your work was restored" in in_notebook(folder, "check('counting')").output
    assert texts(folder, work) == work


def test_an_instructors_answer_never_comes_back_into_a_release(source, tmp_path):
    folder = shutil.copytree(source.parent, tmp_path / "course") / "source/basics"
    for text in (reference("counting"), stub("counting")):
        write(folder, {"counting/counting.py": text})
        in_notebook(folder, "hint('counting')")
        assert (folder / "counting/counting.py").read_text() == text


def test_a_lab_under_nbgrader_names_the_place_that_is_graded(source, tmp_path):
    lab = shutil.copytree(source / "lab_padding", tmp_path / "lab_padding")
    (lab / "teacher_forcing/teacher_forcing.py").unlink(missing_ok=True)

    def said():
        return in_notebook(lab, "open_lab('padding')", code=1).output

    assert "work in the assignment basics" in said()
    write(tmp_path, {"basics/basics.ipynb": notebook(stub("teacher_forcing"))})
    assert "work in its cell in basics/basics.ipynb." in said()
    shutil.copytree(source / "basics", tmp_path / "basics", dirs_exist_ok=True)
    assert "work in basics/teacher_forcing/teacher_forcing.py." in said()
    write(lab, {"teacher_forcing/teacher_forcing.py": reference("teacher_forcing")})
    assert "Copy your answer to basics/teacher_forcing/teacher_forcing.py." in said()
