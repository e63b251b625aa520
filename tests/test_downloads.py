"""Teams, attempts, layouts and tables, through `s2s grade`."""

import ast
import io
import json
import tarfile
import zipfile
from datetime import datetime

import nbformat
import openpyxl
import pytest

from autograder.answers.finding import StudentFiles
from autograder.classroom.identity import match_roster
from autograder.errors import KitError
from autograder.platforms.recognise import read_roster, read_source
from autograder.reports.returned import as_returned
from tests.support import (
    COURSE,
    PORTABLE,
    copy_course,
    doubts,
    edit,
    grade,
    mistaken,
    notebook,
    reference,
    rows,
    s2s,
    stub,
    write,
    zip_of,
)

FILE, ONLY = "length_norm.py", ("--only", "length_norm")
RIGHT, STUB = reference("length_norm"), stub("length_norm")
WRONG = mistaken("length_norm", "returns_the_index")  # it earns 7.5
COUNTING = reference("counting")


def points(students, exercise="length_norm"):
    return {name: own["exercises"][exercise]["points"] for name, own in students.items()}


def refusal(source, *arguments):
    out = source.parent / "out"
    done = s2s("grade", source, "--out", out, *ONLY, *PORTABLE, *arguments, code=2)
    assert not (out / "grades.csv").exists()
    return " ".join(done.output.split())


def found_for(student):
    files = StudentFiles(student.upload_for("core").files, COURSE.exercises, COURSE.given)
    return files.find("length_norm", COURSE.exercises["length_norm"].checks.signatures)


def by_id(source):
    return {student.id: student for student in read_source(source, COURSE.exercises).submissions}


def attempt(user, day, files, word="attempt"):
    stem = f"Week 2_{user}_{word}_2027-02-{day}-10-00-00"
    named = {f"{stem}_{name}": text for name, text in files.items()}
    return named | {f"{stem}.txt": f"Name: Some One ({user})"}


def workbook(path, **tabs):
    book = openpyxl.Workbook()
    for title, lines in tabs.items():
        sheet = book.create_sheet(title)
        for line in lines:
            sheet.append(line)
    book.save(path)
    return path


def test_a_rosters_groups_share_only_the_assignments_that_are_declared(tmp_path):
    own = RIGHT.replace("logp / length", "1 + logp / length") + "# private to a\n"
    files = {f"a/{FILE}": own, "a/counting.py": COUNTING, f"c/{FILE}": own, "d/notes.pdf": "x"}
    roster = write(tmp_path, {"r.csv": "id,group\na,g\nb,g\nc,g\nd,g\n"}) / "r.csv"
    source, out = write(tmp_path / "class", files), tmp_path / "out"
    options = ("--only", "length_norm,counting", "--roster", roster)

    students = grade(source, out, *options)
    assert points(students) == {"a": 8, "b": 0, "c": 8, "d": 0}
    assert "private to a" not in (out / "feedback/b.html").read_text()
    assert any("code as that of a" in flag for flag in students["c"]["flags"])

    course = copy_course(tmp_path / "course")
    edit(course / "solutions/course.toml", "version = 1\n", 'version = 1\nteams = ["core"]\n')
    students = grade(source, out, *options, "--course", course)
    assert points(students) == dict.fromkeys("abcd", 8)
    assert points(students, "counting") == {"a": 10, "b": 0, "c": 0, "d": 0}
    assert not any("handed in for g" in flag or "copy" in flag for flag in students["b"]["flags"])
    assert "a and c handed in for g" in (out / "feedback/b.html").read_text()


@pytest.mark.parametrize("word", ["attempt", "poging", "lần thử"])
def test_each_exercises_latest_answer_counts_with_its_own_time(tmp_path, word):
    uses_tools = "import tools\n" + RIGHT
    attempts = {
        "split": [{FILE: RIGHT}, {"counting.py": COUNTING}],
        "pdf": [{FILE: RIGHT}, {"written.pdf": "%PDF"}],
        "stub": [{FILE: RIGHT}, {FILE: STUB}],
        "again": [{FILE: RIGHT}, {"work.zip": zip_of({FILE: RIGHT})}],
        "renamed": [{FILE: WRONG}, {"Length norm final.py": RIGHT}],
        "b_notebook": [{FILE: WRONG}, {"hw.ipynb": notebook(RIGHT)}],
        "helper": [{FILE: uses_tools, "tools.py": "1 / 0"}, {"tools.py": ""}],
        "worse": [{FILE: RIGHT}, {FILE: WRONG}],
    }
    source = tmp_path / "class"
    for user, (first, second) in attempts.items():
        write(source, attempt(user, 14, first, word) | attempt(user, 17, second, word))
    students = by_id(source)
    days = {name: found_for(student).time.day for name, student in students.items()}
    assert days == dict.fromkeys(attempts, 17) | dict.fromkeys(
        ["split", "pdf", "stub", "again"], 14
    )
    assert {student.upload.time.day for student in students.values()} == {17}
    assert {str(f.path): f.time.day for f in students["pdf"].upload.files}["written.pdf"] == 17
    if word == "poging":
        graded = grade(source, tmp_path / "out", "--only", "length_norm,counting")
        assert points(graded) == dict.fromkeys(attempts, 10) | {"worse": 7.5}
        assert graded["split"]["total"] == 20 and not any(map(doubts, graded.values()))


def test_two_submissions_of_one_person_are_attempts_and_the_roster_may_date_them(tmp_path):
    files = attempt("ann", 14, {FILE: RIGHT}) | attempt("7001", 17, {"counting.py": COUNTING})
    files |= attempt("bo", 14, {FILE: WRONG}) | attempt("bo", 17, {FILE: RIGHT})
    text = "id,username,submitted\n7001,ann,\n7002,bo,2027-02-01 09:00+00:00\n"
    source, roster = write(tmp_path / "class", files), write(tmp_path, {"r.csv": text}) / "r.csv"
    graded = grade(source, tmp_path / "out", "--only", "length_norm,counting", "--roster", roster)
    assert {name: own["total"] for name, own in graded.items()} == {"7001": 20, "7002": 10}
    ann, bo = match_roster([*by_id(source).values()], read_roster(roster, None, []))
    assert (ann.ids[0][1], found_for(ann).time) == ("7001", datetime(2027, 2, 14, 10))
    assert found_for(bo).time.day == 1


def export_entry(number, day):
    return (
        f"submission_{number}:\n  :submitters:\n  - :name: A\n    :sid: ann\n"
        f"  :created_at: 2027-02-{day} 10:00:00 Z\n"
    )


def submitty(user, active, *versions):
    times = [f"2027-02-1{n} 10:00:00-0500" for n in range(1, len(versions) + 1)]
    history = [{"version": n, "time": time} for n, time in enumerate(times, 1)]
    settings = json.dumps({"active_version": active, "history": history})
    files = {f"submissions/{user}/{n}/{FILE}": text for n, text in enumerate(versions, 1)}
    return files | {f"submissions/{user}/user_assignment_settings.json": settings}


ORDINARY = {
    f"student_1/1/{FILE}": WRONG,
    f"student_1/2/{FILE}": RIGHT,
    f"student_2/{FILE}": WRONG,
    "student_2/length_norm (2).py": RIGHT,
    "2027-001 - Ann Ash/work.zip": zip_of({FILE: WRONG}),
    "2027-001 - Ann Ash/work (1).zip": zip_of({FILE: RIGHT}),
    f"Lee (1)/{FILE}": RIGHT,
    "Lee (1)/run_128_1000_a.py": "",
    "Lee (1)/run_256_1000_a.py": "",
    "Lee (1)/user_assignment_settings.json": "",
    f"Lee (2)/{FILE}": RIGHT,
    f"cs_224_2027_bo/{FILE}": RIGHT,
}
READ = {
    "folders": (ORDINARY, {path.partition("/")[0]: 10 for path in ORDINARY}),
    "gradescope": (
        {
            "submission_metadata.yml": export_entry(2, 14) + export_entry(1, 17),
            f"submission_2/{FILE}": RIGHT,
            "submission_1/counting.py": COUNTING,
        },
        {"ann": 10},
    ),
    "autolab": (
        {f"a_b@example.org_9_{FILE}": WRONG, "a_b@example.org_10_hw.zip": zip_of({FILE: RIGHT})},
        {"a_b@example.org": 10},
    ),
    "submitty": (
        submitty("ann", 2, WRONG, RIGHT) | submitty("bo", 1, WRONG, RIGHT),
        {"ann": 10, "bo": 7.5},
    ),
    "zips": (
        {f"cs_224_2027_{name}.zip": zip_of({FILE: RIGHT}) for name in ("ann", "bo")},
        {"cs_224_2027_ann": 10, "cs_224_2027_bo": 10},
    ),
}


@pytest.fixture(scope="module")
def shared_out(tmp_path_factory):
    """Its stored results spare grading the same answers again."""
    return tmp_path_factory.mktemp("out")


@pytest.mark.parametrize("layout", READ)
def test_a_known_layout_is_read_rightly(tmp_path, shared_out, layout):
    files, expected = READ[layout]
    students = grade(write(tmp_path, {"all.zip": zip_of(files)}) / "all.zip", shared_out, *ONLY)
    assert points(students) == expected and not any(map(doubts, students.values()))


def within(folders, names):
    return {f"{folder}/{name}": RIGHT for folder in folders for name in names}


BRIGHTSPACE = [
    "41001-7007 - Ann Ash - Feb 9, 2027 926 PM",
    "41002-7007 - Bo - Feb 14, 2027 1105 AM",
]
REFUSED = {
    "whole Brightspace download": [within(["x", "y"], [f"{name}/{FILE}" for name in BRIGHTSPACE])],
    "cannot be read": [within(["41001-7007 - Ann - 9 helmikuuta 2027 2126"], [FILE])],
    "whole Canvas download": [within("xyz", [f"a_1001_5001_{FILE}", f"b_1002_5002_{FILE}"])],
    "whole Moodle download": [within("xy", [f"Ann_41_assignsubmission_file/{FILE}"])],
    "whole Blackboard download": [
        within(["x/inner", "y"], attempt("a", 14, {FILE: ""}) | attempt("b", 14, {FILE: ""}))
    ],
    "different assignments": [
        {f"{week}_ann_attempt_2027-02-14-10-00-00_{FILE}": RIGHT for week in ("One", "Two")},
        within([BRIGHTSPACE[0], BRIGHTSPACE[1].replace("7007", "7008")], [FILE]),
    ],
    "several students": [
        within(["monday", "friday"], [f"ann/{FILE}", f"bo/{FILE}"]),
        within(["all"], [f"7001/{FILE}", f"7002/{FILE}"]),
    ],
    "parts of a course": [within(["week1", "week2"], ["ann.py", "bo.py"])],
    "one student's files or attempts": [
        dict.fromkeys(["ann_length_norm.py", "ann_counting.py", "bo_length_norm.py"], RIGHT),
        dict.fromkeys(["ann - length_norm.py", "ann - tools.py"], RIGHT),
        dict.fromkeys(["ann.py", "ann (1).py", "bo.py"], RIGHT),
        within(["ann_attempt1", "ann_attempt2", "bo_attempt1"], [FILE]),
        within(["ann 2027-02-14 1030", "ann 2027-02-15 0900"], [FILE]),
    ],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_an_unknown_layout_is_refused_by_name(tmp_path, cause):
    sources = [write(tmp_path / str(n), files) for n, files in enumerate(REFUSED[cause])]
    assert cause in refusal(sources[0])
    for source in sources[1:]:
        with pytest.raises(KitError, match=cause):
            by_id(source)


def test_a_roster_settles_whether_folders_are_students(tmp_path):
    source = write(tmp_path / "class", within(["week1", "week2"], [FILE]))
    assert len(read_source(source, COURSE.exercises, {"week1", "week2"}).submissions) == 2
    source = write(tmp_path / "odd", within(["x~1~ann", "x~2~ann"], [FILE]))
    roster = write(tmp_path, {"r.csv": "id\nann\n"}) / "r.csv"
    assert "No submission matches anyone on the roster" in refusal(source, "--roster", roster)


def test_every_tab_of_a_workbook_is_read_or_refused(tmp_path):
    source = write(tmp_path / "class", within(["11", "12"], [FILE]))
    titles = ["student", "exercise", "points", "reason"]
    first, second = ["11", "length_norm", 3, "why"], ["12", "length_norm", 4, "why"]
    path = workbook(tmp_path / "o.xlsx", One=[titles, first], Two=[second])
    assert "tab 'Two' needs a row of headings" in refusal(source, "--overrides", path)
    workbook(path, One=[titles, first], Two=[titles, second], Help=[["Ask before editing."]])
    people = {"A": [["id"], ["11.0"], ["Total"]], "B": [["name", "id"], ["Bo", 12]]}
    roster = workbook(tmp_path / "r.xlsx", **people)
    students = grade(source, tmp_path / "out", *ONLY, "--overrides", path, "--roster", roster)
    assert {name: (own["name"], own["total"]) for name, own in students.items()} == {
        "11": ("", 3),
        "12": ("Bo", 4),
    }
    assert "tab 'Help' was taken for notes" in (tmp_path / "out/results.json").read_text()


CANVAS = "Student,ID,core (1)\nPoints Possible,,20\nAnn,11,\n"
MOODLE = "Identifier,Full name,Grade,Maximum Grade\nParticipant 11,Ann,,20\n"


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (CANVAS.replace("Points Possible,,20\n", ""), "no Points Possible"),
        (MOODLE.replace(",20", ","), "no Maximum Grade"),
        (CANVAS.replace("11", "11.0"), "saved an id as the number 11.0"),
    ],
)
def test_a_damaged_sheet_is_refused_with_its_cause(tmp_path, sheet, cause):
    write(tmp_path, {f"class/11/{FILE}": RIGHT, "sheet.csv": sheet})
    assert cause in refusal(tmp_path / "class", "--sheet", tmp_path / "sheet.csv")


def test_a_row_of_totals_in_a_sheet_is_left_alone(tmp_path, shared_out):
    write(tmp_path, {f"class/11/{FILE}": RIGHT, "sheet.csv": MOODLE + "Total,,0,20\n"})
    grade(tmp_path / "class", shared_out, *ONLY, "--sheet", tmp_path / "sheet.csv")
    assert [row["Grade"] for row in rows(shared_out / "filled-sheet.csv")] == ["20", "0"]


def test_a_huge_integer_that_is_off_by_one_is_wrong(tmp_path):
    power = "vocabulary**length"
    off = COUNTING.replace(f"return {power}", f"return {power} + ({power} > 2**1000)")
    source = write(tmp_path / "class", {"right/counting.py": COUNTING, "off/counting.py": off})
    earned = points(grade(source, tmp_path / "out", "--only", "counting"), "counting")
    assert earned["off"] < earned["right"] == 10


def test_canvas_feedback_is_the_kind_of_file_that_the_student_handed_in(tmp_path, shared_out):
    files = {
        "a_1001_5001_submission.zip": zip_of({FILE: WRONG}),
        "a_1001_5002_written.pdf": "%PDF",
        f"b_1002_5003_{FILE}": WRONG,
        "c_1003_5004_hw.ipynb": notebook(WRONG),
        "d_1004_5005_written.pdf": "%PDF",
    }
    grade(write(tmp_path / "class", files), shared_out, *ONLY)
    assert sorted(zipfile.ZipFile(shared_out / "feedback.zip").namelist()) == [
        "1004.html",
        "a_1001_5001_feedback.zip",
        "b_1002_5003_feedback.py",
        "c_1003_5004_feedback.ipynb",
    ]
    page = (shared_out / "feedback/1001.html").read_bytes()
    assert zipfile.ZipFile(io.BytesIO(as_returned("a.zip", page))).read("feedback.html") == page
    with tarfile.open(fileobj=io.BytesIO(as_returned("a.tgz", page)), mode="r:gz") as archive:
        assert archive.extractfile("feedback.html").read() == page
    module = as_returned("a.py", page).decode()
    book = nbformat.reads(as_returned("a.ipynb", page).decode(), 4)
    nbformat.validate(book)
    assert not ast.parse(module).body
    for text in (module, book.cells[0].source):
        assert "returns the index" in text and "<div" not in text and "font-" not in text
