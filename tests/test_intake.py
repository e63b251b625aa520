"""Finding each student, and each answer, in files as they really arrive."""

import io
import stat
import tarfile
import zipfile

import pytest

from autograder.answers.archives import list_folder
from autograder.answers.finding import StudentFiles
from autograder.errors import KitError
from autograder.platforms.canvas import canvas_name
from autograder.platforms.recognise import read_source
from tests.support import COURSE, grade, mistaken, notebook, reference, stub, write, zip_of

RIGHT, STUB = reference("length_norm"), stub("length_norm")
WRONG = mistaken("length_norm", "returns_the_index")
ACCENTED = "# Zoë Müller, déjà vu\n" + RIGHT


def find(folder, files):
    student = StudentFiles(list(list_folder(write(folder, files))), COURSE.exercises, COURSE.given)
    found = student.find("length_norm", COURSE.exercises["length_norm"].checks.signatures)
    return found, student.refusals


def split(path, known=()):
    intake = read_source(path, COURSE.exercises, known)
    return intake, {student.id: student for student in intake.submissions}


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_encoding_gives_the_same_text(tmp_path, encoding, newline):
    found, _ = find(tmp_path, {"length_norm.py": ACCENTED.replace("\n", newline).encode(encoding)})
    assert found.answer.source == ACCENTED


@pytest.mark.parametrize(
    "name",
    [
        "Length_Norm (1).py", "length_norm.py.txt", "LENGTH_NORM.PY", "length-norm copy 2.py",
        "Copy of length_norm.py", "a/b/c/length_norm.py", "lengthnorm.py.py", "homework3.py",
    ],
)  # fmt: skip
def test_a_renamed_answer_is_found_beside_junk_and_a_stub(tmp_path, name):
    junk = {"__MACOSX/length_norm.py": "\0", ".ipynb_checkpoints/length_norm.py": WRONG}
    found, _ = find(tmp_path, {name: RIGHT, "old/length_norm.py": STUB, **junk})
    assert (found.answer.source, found.notes) == (RIGHT, [f"{name} counted."])


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ("length_norm (1).py", "length_norm.py"),
        ("length_norm (10).py", "length_norm (9).py"),
        ("assignments/length_norm/length_norm.py", "backup/length_norm.py"),
        ("length_norm.py", "a/length_norm.py"),
    ],
)
def test_of_two_answers_the_stated_one_counts(tmp_path, winner, loser):
    found, _ = find(tmp_path, {winner: RIGHT, loser: WRONG})
    assert (found.answer.source, found.notes) == (RIGHT, [f"{winner} counted. Not used: {loser}."])


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("10/length_norm.py", "9/length_norm.py"),
        ("v2/homework.py", "v1/length_norm.py"),
        ("Attempt 3/a/length_norm.py", "attempt 2/length_norm.py"),
        ("hw_v2/length_norm.py", "hw/length_norm.py"),
        ("2027-03-01/length_norm.py", "2027-02-14/length_norm.py"),
        ("length_norm_v2.py", "length_norm.py"),
        ("length_norm3.py", "length_norm2.py"),
        ("length_norm.py", "length_norm_old.py"),
        ("length_norm.py", "length_norm copy/length_norm.py"),
    ],
)
def test_names_that_say_which_is_later_leave_no_doubt(tmp_path, later, earlier):
    found, _ = find(tmp_path, {later: RIGHT, earlier: WRONG})
    assert (found.path, found.undecided, found.flags) == (later, False, [])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("one/length_norm.py", "two/length_norm.py"),
        ("week1/length_norm.py", "week2/length_norm.py"),
        ("length_norm.py", "2/length_norm.py"),
        ("length_norm.py", "length_norm_final.py"),
        ("length_norm/length_norm.py", "length_norm/length_norm (1).py"),
    ],
)
def test_different_answers_in_no_known_order_are_undecided(tmp_path, one, other):
    found, _ = find(tmp_path, {one: RIGHT, other: WRONG})
    assert found.undecided and one in found.flags[0] and other in found.flags[0]


def test_the_same_code_in_a_notebook_and_a_module_is_one_answer(tmp_path):
    files = {"length_norm.py": RIGHT, "hw.ipynb": notebook("# mine\n" + RIGHT, "print(1)")}
    found, _ = find(tmp_path, files)
    assert (found.path, found.undecided, found.flags) == ("length_norm.py", False, [])
    assert find(tmp_path, {"hw.ipynb": notebook(WRONG)})[0].undecided


def test_a_numbered_answer_gets_the_helper_that_came_with_it(tmp_path):
    files = {
        "tools.py": "A = 1",
        "tools (1).py": "A = 2",
        "length_norm.py": "import tools\n" + WRONG,
    }
    assert find(tmp_path, files)[0].answer.helpers == {"tools": "A = 1"}
    found, _ = find(tmp_path, {"length_norm (1).py": "import tools\n" + RIGHT})
    assert found.answer.helpers == {"tools": "A = 2"}


def test_a_notebook_keeps_what_the_answer_needs_and_nothing_else(tmp_path):
    cells = [
        "!pip install what's-this\n%matplotlib inline\nPOWER = (7\n% 6); data = download()",
        "%%time\ndef normalized_score(logp: Number, n, a):\n    return logp / n ** (a * POWER)",
        "from numbers import Number\nimport not_installed",
        "this cell = does not parse",
        "def rerank(data, alpha): return 1\ndef rerank(data, alpha): return data\nrerank(data, 1)",
    ]
    module = {}
    exec(find(tmp_path, {"hw.ipynb": notebook(*cells)})[0].answer.source, module)
    assert (module["normalized_score"](-2, 4, 1), module["rerank"](5, 1)) == (-0.5, 5)


def link_zip():
    entry = zipfile.ZipInfo("length_norm.py")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zip_of({entry: "../../solutions/length_norm/length_norm.py"})


def tar_of(name, kind):
    buffer, entry = io.BytesIO(), tarfile.TarInfo(name)
    entry.type, entry.size = kind, len(RIGHT) * (kind == tarfile.REGTYPE)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(entry, io.BytesIO(RIGHT.encode()))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.zip", lambda: zip_of({"/tmp/length_norm.py": RIGHT}), "outside its archive"),
        ("a.zip", lambda: zip_of({"..\\length_norm.py": RIGHT}), "outside its archive"),
        ("a.zip", link_zip, "is a link"),
        ("a.tgz", lambda: tar_of("length_norm.py", tarfile.SYMTYPE), "is a link"),
        ("a.zip", lambda: zip_of({"zeros": bytes(101 * 2**20)}), "limit of 100 MB"),
        ("a.zip", lambda: zip_of({str(n): "" for n in range(20_001)}), "limit of 20,000 files"),
        (
            "a.zip",
            lambda: zip_of({"b.zip": zip_of({"c.zip": zip_of({"d.zip": ""})})}),
            "other archives",
        ),
        ("a.zip", lambda: b"PK not really", "not a zip"),
        ("a.rar", lambda: b"Rar!", "Use a zip"),
        ("length_norm.py", lambda: "#" * 2**21, "limit of 1 MB"),
        ("hw.ipynb", lambda: '{"cells": [', "not a notebook"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, make, cause):
    found, refusals = find(tmp_path, {name: make()})
    assert found.refused and not found.answer and cause in refusals[0]


def test_a_tar_is_read_and_a_link_is_not_followed(tmp_path):
    assert find(tmp_path / "a", {"a.tar.gz": tar_of("./length_norm.py", tarfile.REGTYPE)})[0].answer
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "length_norm.py").symlink_to(COURSE.exercises["length_norm"].reference)
    assert find(tmp_path / "b", {})[0].refused


@pytest.mark.parametrize(
    ("filename", "user", "file", "late"),
    [
        ("leejordan_1234_56789_bleu.py", "1234", "bleu.py", False),
        ("team_2_LATE_1234_56789_01_02_bleu.py", "1234", "01_02_bleu.py", True),
        ("team_2_1234_56789_bleu.py", "1234", "bleu.py", False),
        ("LATE_anon_1234_56789_bleu.py", "1234", "bleu.py", True),
        ("李雷_1234_56789_777777_888888_a.py", "1234", "777777_888888_a.py", False),
        ("leejordan_1234_text.html", "1234", "text.html", False),
    ],
)
def test_canvas_names(filename, user, file, late):
    read = canvas_name(filename)
    assert (read.user, read.filename, read.late) == (user, file, late)


METADATA = """\
---
submission_1:
  :submitters:
  - :name: A
    :sid: 007
  :created_at: 2027-02-15 20:00:00.000000000 Z
submission_2:
  :submitters:
  - :name: B
    :sid: '1002'
  - :name: C
    :sid:
    :email: c@example.org
  :created_at: 2027-02-16 20:00:00.000000000 Z
"""


def test_every_kind_of_source_gives_the_same_grades(tmp_path):
    file, attempt = "length_norm.py", "HW_1_{}_attempt_2027-02-{}-20-00-00{}".format
    sources = {
        "folder": {f"007/{file}": RIGHT, f"1002/deep/{file}": WRONG},
        "wrapped.zip": {f"all/007/{file}": RIGHT, "all/1002.zip": zip_of({file: WRONG})},
        "canvas.zip": {
            f"a_007_5001_{file}": WRONG,
            "a_007_5009_length_norm-1.py": RIGHT,
            "b_LATE_1002_5002_submission.zip": zip_of({file: WRONG}),
        },
        "moodle.zip": {
            f"Lee, Jr._007_assignsubmission_file/{file}": RIGHT,
            "Lee, Jr._007_assignsubmission_onlinetext/onlinetext.html": "hello",
            f"Participant_1002_assignsubmission_file_{file}": WRONG,
        },
        "blackboard.zip": {
            attempt("007", 14, f"_{file}"): WRONG,
            attempt("007", 15, f"_{file}"): RIGHT,
            attempt("007", 15, ".txt"): "Name: A (007)\nAssignment: HW_1",
            attempt("1002", 15, f"_{file}"): WRONG,
        },
        "gradescope.zip": {
            "export/submission_metadata.yml": METADATA,
            f"export/submission_1/{file}": RIGHT,
            f"export/submission_2/{file}": WRONG,
        },
    }
    out, only = tmp_path / "out", ("--only", "length_norm")
    for name, files in sources.items():
        write(*((tmp_path, {name: zip_of(files)}) if "." in name else (tmp_path / name, files)))
        totals = {k: v["total"] for k, v in grade(tmp_path / name, out, *only).items()}
        group = {"c@example.org": 7.5} if name == "gradescope.zip" else {}
        assert totals == {"007": 10, "1002": 7.5, **group}, name
        if name == "moodle.zip":
            returned = zipfile.ZipFile(out / "feedback.zip").namelist()
            assert "LeeJr_007_assignsubmission_file_feedback.html" in returned
    singles = {
        file: RIGHT,
        "hw.ipynb": notebook(RIGHT),
        "hw.zip": zip_of({f"length_norm/{file}": RIGHT}),
    }
    for name in singles:
        assert [
            s["total"] for s in grade(write(tmp_path, singles) / name, out, *only).values()
        ] == [10]


def test_what_belongs_to_nobody_is_reported(tmp_path):
    files = {"a/bleu.py": "", "b.ipynb": "", "notes.pdf": "", "out/grades.csv": ""}
    intake = read_source(write(tmp_path, files), COURSE.exercises, out=tmp_path / "out")
    assert ([s.id for s in intake.submissions], intake.unmatched) == (["a", "b"], ["notes.pdf"])


def test_an_escaping_path_in_a_class_zip_concerns_one_student(tmp_path):
    files = {"a/../../length_norm.py": RIGHT, "b/length_norm.py": RIGHT}
    _, students = split(write(tmp_path, {"all.zip": zip_of(files)}) / "all.zip")
    faults = {name: any(file.fault for file in s.upload.files) for name, s in students.items()}
    assert faults == {"a": True, "b": False}


def test_a_source_that_is_not_there_is_named(tmp_path):
    with pytest.raises(KitError, match="nowhere does not exist"):
        split(tmp_path / "nowhere")
