"""Rosters, due dates, overrides, LMS sheets, and the pages that show them."""

import re
import zipfile
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from autograder.classroom.overrides import OVERRIDE_COLUMNS
from autograder.classroom.parsing import read_number, read_time
from autograder.classroom.tables import read_table
from autograder.errors import KitError
from tests.support import (
    PORTABLE,
    copy_course,
    edit,
    grade,
    mistaken,
    reference,
    results,
    rows,
    s2s,
    write,
    zip_of,
)  # fmt: skip

NEW_YORK = ZoneInfo("America/New_York")
NAMES = {"007": "Lee, Jr.", "12": "=1+1", "13": "<script>", "14": "../x", "15": "李雷"}
ROSTER = "id,name,group\n" + "".join(f'{i},"{n}",{"g" * (i == "15")}\n' for i, n in NAMES.items())
ROSTER += "16,Group mate,g\n17,Absent,\n"
ODD = reference("length_norm").replace("logp / length", "1 + logp / length")
ANSWERS = {
    "007": ("15-23-59-40", reference("length_norm")),
    "12": ("16-00-01-00", reference("length_norm")),
    "13": (
        "17-09-00-00",
        mistaken("length_norm", "returns_the_index") + "# </pre><script>boom()</script>",
    ),
    "14": ("17-09-00-00", ODD),
    "15": ("15-09-00-00", ODD + "# another"),
    "=stranger": ("15-09-00-00", reference("length_norm")),
}
COMMAND = ["grade", "all.zip", "--out", "out", "--only", "length_norm", *PORTABLE]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = copy_course(tmp_path_factory.mktemp("classroom"))
    for setting in ("timezone", "due"):
        edit(root / "solutions" / "course.toml", f"# {setting} =", f"{setting} =")
    edit(root / "solutions" / "course.toml", "# teams =", "teams =")
    files = {f"HW_{i}_attempt_2027-02-{t}_length_norm.py": text for i, (t, text) in ANSWERS.items()}
    papers = {
        "out/roster.csv": ROSTER,
        "out/extensions.csv": "student,due,reason\n14,2027-02-18,ill\n",
        "out/overrides.csv": "student,exercise,points,reason\n13,length_norm,9,<b>appeal</b>\n",
    }
    s2s(*COMMAND, cwd=write(root, {"all.zip": zip_of(files), **papers}))
    return root


def test_policy_keeps_raw_penalty_and_override_apart(root):
    columns = ("raw", "override", "penalty", "total", "status")
    table = {row["student"]: [row[c] for c in columns] for row in rows(root / "out" / "grades.csv")}
    assert table == {
        "007": ["10", "0", "0", "10", "graded"],
        "12": ["10", "0", "1", "9", "graded"],
        "13": ["7.5", "1.5", "1.8", "7.2", "graded"],
        "14": ["8", "0", "0", "8", "graded"],
        "15": ["8", "0", "0", "8", "graded"],
        "16": ["8", "0", "0", "8", "graded"],
        "17": ["0", "0", "0", "0", "no_submission"],
        "'=stranger": ["10", "0", "0", "10", "graded"],
    }
    assert "matches nobody" in results(root / "out")["=stranger"]["flags"][0]


def test_names_stay_text_in_the_tables(root):
    names = {row["student"]: row["name"] for row in rows(root / "out" / "grades.csv")}
    assert {i: names[i].removeprefix("'") for i in NAMES} == NAMES and names["12"] == "'=1+1"
    cells = [c for row in openpyxl.load_workbook(root / "out" / "grades.xlsx").active for c in row]
    assert {c.value for c in cells if c.data_type == "s"} >= {*NAMES, *NAMES.values()}


def test_both_pages_in_a_browser(root, page):
    errors, requests = [], []
    page.on("pageerror", errors.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((root / "out" / "report.html").as_uri())
    assert page.locator("h2").first.inner_text() == "Needs a person"
    text = page.inner_text("body")
    for words in (
        *NAMES.values(),
        "Absent: Nothing was handed in",
        "returns the index",
        "same unlisted failure",
    ):
        assert words in text
    page.fill("#search", "returns_the_index")
    [row] = page.locator("#students tbody tr:visible").all()
    row.locator("a").click()
    text = page.inner_text("body")
    for words in (
        "<script>",
        "Diagnosis: returns the index",
        "2 days late",
        "<b>appeal</b>",
        "boom()",
    ):
        assert words in text
    assert page.locator(".code .k").count() > 5
    page.set_viewport_size({"width": 360, "height": 700})
    for _ in ("the student's page", "the report"):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.go_back()
    assert not errors and all(url.startswith("file:") for url in requests)


def test_awkward_ids_get_safe_and_distinct_pages(root, tmp_path):
    ids = ["Lee, Jr.", "<script>", "李雷", "CON", "amy", "Amy", "a?b", "a*b"]
    write(tmp_path, {"all.zip": zip_of({f"{i}/length_norm.py": ANSWERS["12"][1] for i in ids})})
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "results.sqlite").write_bytes(
        (root / "out" / "results.sqlite").read_bytes()
    )
    assert set(grade(tmp_path / "all.zip", tmp_path / "out", "--only", "length_norm")) == set(ids)
    names = zipfile.ZipFile(tmp_path / "out" / "feedback.zip").namelist()
    assert len({name.casefold() for name in names}) == len(ids)
    assert {"Lee, Jr..html", "李雷.html"} <= set(names) and not re.search(
        r"[<>?*/]|CON\.", "".join(names)
    )


CANVAS = (
    "\ufeffStudent,ID,SIS User ID,Section,Quiz (11),core (12),Current Score\r\n"
    "    Points Possible,,,,5.00,20.00,(read only)\r\n"
    '"Lee, Jr.",901,007,"A ""1""",4.50,{},90\r\n'
    "=1+1,12,,A,EX,{},\r\n李雷,15,,A,,EX,\r\nAbsent,17,,A,,,"
)
MOODLE = (
    'Identifier;"Full name";Status;Grade;"Maximum Grade";"Last modified (grade)"\n'
    '"Participant 007";"Zoë";"two\nlines";{};10,00;-\n"Participant 12";B;;{};10,00;-\n'
)


@pytest.mark.parametrize(
    ("sheet", "encoding", "filled"),
    [
        (CANVAS, "utf-8", ("20", "18")),
        (MOODLE, "cp1252", ("10", "9")),
        (MOODLE, "utf-16", ("10", "9")),
    ],
    ids=["canvas", "moodle", "moodle-utf16"],
)
def test_a_sheet_comes_back_identical_but_for_the_grades(root, sheet, encoding, filled):
    write(root, {"sheet.csv": sheet.format("", "3").encode(encoding)})
    output = s2s(*COMMAND, "--sheet", "sheet.csv", cwd=root).output
    assert (root / "out" / "filled-sheet.csv").read_bytes() == sheet.format(*filled).encode(
        encoding
    )
    assert "has no row for 13" in output and "Answers run: 0." in output
    assert re.search(r"override +penalty +total(?s:.*)\n12 \(=1\+1\) +10 +1 +9/10", output)


@pytest.mark.parametrize(
    ("flag", "content", "message"),
    [
        ("--overrides", "student,exercise,points,reason\n7,bleu,1,x", "Did you mean 007"),
        (
            "--overrides",
            "student,exercise,points,reason\n007,bleu,1,",
            "row 2: an override needs a reason",
        ),
        ("--overrides", "student,exercise,points,reason\n007,bleu,11,x", "worth 10"),
        ("--overrides", "student,exercise,points,reason\n007,blue,1,x", "no exercise is called"),
        (
            "--overrides",
            "student,exercise,points,reason\n007,bleu,7,5,x",
            "more cells than headings",
        ),
        ("--extensions", "student,due\n007,03/04/2027", "row 2: '03/04/2027' is ambiguous"),
        ("--extensions", "who,when\n007,2027-03-04", "needs a row of headings"),
        ("--roster", "id,name\n1,A\n1,B", "on an earlier row"),
        ("--sheet", "a,b,c\n1,2,3", "neither a gradebook from Canvas"),
    ],
)
def test_a_mistake_in_a_table_is_named(root, flag, content, message):
    assert (
        message
        in s2s(*COMMAND, flag, "bad.csv", cwd=write(root, {"bad.csv": content}), code=2).output
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffsep=;\r\nOverrides, week 3\r\n\r\n Student "
        ";Exercise;POINTS;Reason;\r\n007;bleu;7,5;a, b;\r\n;;;\r\n",
        'reason\tpoints\texercise\tstudent\n"a, b"\t7.50\tbleu\t="007"\n',
        'student,exercise,points,reason\n007,bleu,7.5E+00,"a, b"',
        'student,exercise,points,reason\n007,bleu,\uff17\uff0e\uff15,"a, b"',
    ],
)
def test_tables_are_read_as_spreadsheets_save_them(tmp_path, text):
    [row] = read_table(write(tmp_path, {"t": text}) / "t", OVERRIDE_COLUMNS, ["student points"], [])
    assert (row["student"], read_number(row["points"]), row["reason"]) == ("007", 7.5, "a, b")


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-15 17:00", "3/15/2027 5:00 PM", "15.03.2027 17:00", "March 15, 2027 5pm",
        "2027-03-15T21:00:00Z", "2027-03-15 23:00 UTC+2", "2027-03-15 17:00:00-04:00",
    ],
)  # fmt: skip
def test_times_as_people_type_them(text):
    assert read_time(text, NEW_YORK) == datetime(2027, 3, 15, 21, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["1/2/2027", "3/15/27", "March 2027", "46461", "2027-03-15 17:00 CST", "2027-02-30"]
)
def test_a_doubtful_time_is_refused(text):
    with pytest.raises(KitError, match=re.escape(text)):
        read_time(text, NEW_YORK)


@pytest.mark.parametrize(
    ("encoding", "warned"), [("cp1250", True), ("utf-16", False), ("utf-8", False)]
)
def test_a_table_that_is_not_unicode_gets_a_warning(tmp_path, encoding, warned):
    path, warnings = write(tmp_path, {"t": "id,name\n1,Łukasz Wałęsa\n".encode(encoding)}) / "t", []
    [row] = read_table(path, {"name": ["name"]}, ["name"], warnings)
    assert (
        row["name"] == "Łukasz Wałęsa" and ["1250" in text for text in warnings] == [True] * warned
    )
