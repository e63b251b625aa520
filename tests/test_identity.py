"""The right person, the right cell and the right deadline. No answer is run here."""

import csv
import io
import json
import os
import random
import zipfile

import openpyxl
import pytest

from autograder.classroom.identity import match_roster
from autograder.classroom.roster import Person
from autograder.classroom.submission import IdKind, Submission
from autograder.course.settings import ExerciseSettings
from autograder.errors import KitError
from autograder.marking.results import ExerciseResult, RuleResult
from autograder.pipeline import GradingRun, InstructorFiles
from tests.support import COURSE, rows, write, zip_of

FILE = "length_norm.py"
# Every rule is worth 1, so a file that says 4 earns 4.
RULES = list(COURSE.exercises["length_norm"].rule_points)
ENTRY = ExerciseSettings(assignment="core", points=6, criteria=dict.fromkeys(RULES, 1))
SMALL = COURSE.with_settings(exercises={"length_norm": ENTRY}, labs={}, timezone="Europe/Berlin")
DUE = SMALL.with_settings(due={"core": "2027-02-15 23:59"})


class Reader:
    """Stands in for running answers, which other tests do."""

    slots, machine, description = 1, "", ""

    def grade(self, answers):
        return {
            name: ExerciseResult(
                "partial", [RuleResult(r, i < int(a.source)) for i, r in enumerate(RULES)]
            )
            for name, a in answers.items()
        }

    def close(self):
        pass


def graded(folder, files, course=SMALL, source="class", column=None, only=(), **tables):
    write(folder / "class", files)
    write(folder, {f"{name}.csv": text for name, text in tables.items()})
    named = InstructorFiles(**{name: folder / f"{name}.csv" for name in tables}, column=column)
    GradingRun(course, course.select(only), folder / source, folder / "out", named).finish(
        Reader(), {}
    )
    results = json.loads((folder / "out/results.json").read_text())
    students = results["students"]
    doubts = [*results["warnings"], *(f"{k}: {f}" for k, s in students.items() for f in s["flags"])]
    return {k: s["total"] for k, s in students.items()}, " ".join(doubts)


def cells(folder, heading):
    return [row[heading] for row in rows(folder / "out/filled-sheet.csv")]


def moodle(name, number):
    return f"{name}_{number}_assignsubmission_file/{FILE}"


WORKSHEET = "Identifier,Full name,Group,Grade,Maximum Grade\n"
GRADEBOOK = "Student,ID,SIS User ID,{}\nPoints Possible,,,{}\n"
TEAMS = WORKSHEET + "Participant 41,Bo Blue,Team Blue,,6\nParticipant 42,Ro Red,Team Red,,6\n"


@pytest.mark.parametrize("as_roster", [False, True])
def test_a_moodle_team_is_not_the_participant_of_its_number(tmp_path, as_roster):
    files = {moodle("Team Red", 41): "5", moodle("Team Blue", 42): "2"}
    totals, doubts = graded(tmp_path, files, sheet=TEAMS, **{"roster": TEAMS} if as_roster else {})
    assert cells(tmp_path, "Grade") == ["2", "5"] and not doubts
    assert not as_roster or totals == {"41": 2, "42": 5}


def test_a_team_that_the_sheet_does_not_name_gets_no_cell(tmp_path):
    sheet = "Identifier,Full name,Grade,Maximum Grade\nParticipant 41,Bo Blue,,6\n"
    _, doubts = graded(tmp_path, {moodle("Team Red", 41): "5"}, sheet=sheet)
    assert cells(tmp_path, "Grade") == [""] and "the name is not" in doubts


@pytest.mark.parametrize("group", ["Default group", "-", "N/A", "Not a member of any group", "g1"])
def test_only_a_real_group_shares_a_grade(tmp_path, group):
    course, roster = SMALL.with_settings(teams=["core"]), f"id,group\na,{group}\nb,{group}"
    totals, doubts = graded(tmp_path, {f"a/{FILE}": "6"}, course, roster=roster)
    assert (totals["b"], doubts) == ((6, "") if group == "g1" else (0, "b: Nothing was handed in."))


def test_a_group_named_after_a_student_is_no_moodle_team(tmp_path):
    roster = WORKSHEET + "Participant 41,Ann Ash,Ann Ash,,6\nParticipant 42,Bo Bay,Ann Ash,,6\n"
    assert graded(tmp_path, {moodle("Ann Ash", 41): "5"}, roster=roster)[0] == {"41": 5, "42": 0}


def test_a_namesake_neither_gives_nor_takes_a_grade(tmp_path):
    roster = "canvas id,name\n1201,Ann Ash\n"
    totals, _ = graded(tmp_path / "a", {f"ashann_1999_5001_{FILE}": "5"}, roster=roster)
    assert totals == {"1201": 0, "1999": 5}
    files, roster = {moodle("Ann Ash", 41): "5"}, "id,name\n7,Ann Ash\n42,Ann Ash-Bay\n"
    files[moodle("Ann Ash", 42)] = "2"
    assert graded(tmp_path / "b", files, roster=roster)[0] == {"7": 5, "42": 2}


def test_two_submissions_with_one_persons_name_leave_them_undecided():
    found = [Submission(number, "Ann Ash") for number in ("41", "42")]
    ann, *strangers = match_roster(found, [Person([(IdKind.UNSTATED, "7")], "Ann Ash")])
    assert ann.undecided and "41 and 42" in ann.flags[0] and len(strangers) == 2


def test_a_blackboard_user_name_does_not_depend_on_who_else_handed_in(tmp_path):
    files = {f"HW_1_b_{user}_attempt_2027-02-15-10-00-00_{FILE}": "5" for user in ("roe", "lee")}
    assert graded(tmp_path / "a", files, roster="id\nb_roe\nb_lee") == (
        {"b_roe": 5, "b_lee": 5},
        "",
    )
    assert "is a guess" in graded(tmp_path / "b", files)[1]


def test_canvas_quiz_and_anonymous_files_are_one_student_each(tmp_path):
    quiz = {f"ash_ann120{n}_question_815185_473850{n}_{FILE}": str(n) for n in (1, 2)}
    assert graded(tmp_path / "quiz", quiz) == ({"1201": 1, "1202": 2}, "")
    hidden = {f"anon_aB3xZ_88001_{FILE}": "1", "anon_aB3xZ_88002_a.txt": ""}
    totals, doubts = graded(tmp_path, hidden | {f"LATE_anon_Qq9Zz_88003_{FILE}": "2"})
    assert totals == {"aB3xZ": 1, "Qq9Zz": 2} and doubts.startswith("Qq9Zz: Canvas marks this late")


def test_a_canvas_id_is_never_a_sis_id(tmp_path):
    sheet = GRADEBOOK.format("core (1)", 6) + '"Bay, Bo",1300,1202,\n'
    _, doubts = graded(tmp_path, {f"ashann_1202_5001_{FILE}": "6"}, sheet=sheet)
    assert cells(tmp_path, "core (1)") == ["6", ""] and "no row for 1202" in doubts


def test_a_column_is_filled_only_if_it_is_certain_and_replaced_marks_are_named(tmp_path):
    files, row = {f"ashann_1202_5001_{FILE}": "6"}, '"Ash, Ann",1202,,4\n'
    with pytest.raises(KitError, match="--column"):
        graded(tmp_path, files, sheet=GRADEBOOK.format("Midterm (12)", 6) + row)
    with pytest.raises(KitError, match="worth 0 points"):
        graded(tmp_path, files, sheet=GRADEBOOK.format("core (1)", 0) + row)
    sheet = "LastName,FirstName,ID,Midterm (12)\nPoints Possible,,,6\nAsh,Ann,1202,4\n"
    _, doubts = graded(tmp_path, files, sheet=sheet, roster=sheet, column="Midterm")
    assert doubts == "Marks in Midterm (12) were replaced: Ash, Ann from 4 to 6."


def test_a_translated_worksheet_is_a_roster(tmp_path):
    roster = 'ID,Vollständiger Name,Kommentar\nTeilnehmer/in41,Ann Ash,"gut\n"\n'
    assert graded(tmp_path, {moodle("Ann Ash", 41): "3"}, roster=roster) == ({"41": 3}, "")
    with pytest.raises(KitError, match="never closed"):
        graded(tmp_path, {}, roster=roster.replace('\n"', "\n"))


ENTRY_YAML = """{}:
  :submitters:
  - :name: Ann Ash
    :sid: '7001'
  :created_at: 2027-02-15 10:00:00 Z
"""
SOURCES = {
    "folder": {f"7001/{FILE}": "4"},
    "canvas": {f"ashann_7001_5001_{FILE}": "4"},
    "moodle": {moodle("Ann Ash", 7001): "4"},
    "blind": {moodle("Participant", 7001): "4"},
    "blackboard": {
        f"HW_7001_attempt_2027-02-15-10-00-00_{FILE}": "4",
        "HW_7001_attempt_2027-02-15-10-00-00.txt": "Name: Ann Ash (7001)",
    },
    "gradescope": {
        "submission_metadata.yml": ENTRY_YAML.format("submission_9"),
        f"submission_9/{FILE}": "4",
    },
    "flat": {"submission_metadata.yml": ENTRY_YAML.format("9.zip"), "9.zip": zip_of({FILE: "4"})},
}


@pytest.mark.parametrize("kind", SOURCES)
def test_an_ordinary_class_has_no_flags(tmp_path, kind):
    course = SMALL if kind in ("folder", "moodle", "blind") else DUE
    assert graded(tmp_path, SOURCES[kind], course, roster="id,name\n7001,Ann Ash") == (
        {"7001": 4},
        "",
    )


@pytest.mark.parametrize("seed", range(40))
def test_with_clashing_ids_each_person_gets_their_own_grade_or_a_flag(tmp_path, seed):
    draw = random.Random(seed)
    names = draw.sample(["Ann Ash", "Bo Birch", "Cy Cedar", "Di Dune", "Ed Elm", "Flo Fir"], 5)
    own, other = (draw.sample(range(1201, 1207), 5) for _ in range(2))
    marks = dict(zip(names, draw.sample(range(1, 7), 5), strict=True))
    people = list(zip(names, own, other, strict=True))
    layout, active = (
        draw.choice(["canvas", "moodle", "teams", "folder"]),
        people[: draw.randint(2, 5)],
    )
    groups = {
        name: f"Team {'XY'[i % 2]}" if layout == "teams" else "" for i, name in enumerate(names)
    }
    if layout == "teams":
        files = {moodle(groups[name], b): str(marks[name]) for name, _, b in people[:2]}
        marks, active = {name: marks[names[i % 2]] for i, name in enumerate(names)}, people
    else:
        path = {
            "canvas": lambda name, n: f"{name.replace(' ', '').lower()}_{n}_9{n}_{FILE}",
            "moodle": moodle,
            "folder": lambda name, n: f"{n}/{FILE}",
        }[layout]
        files = {path(name, a): str(marks[name]) for name, a, _ in active}
    listed = draw.sample(people, 4)
    if layout in ("moodle", "teams"):
        sheet = WORKSHEET + "".join(f"Participant {a},{n},{groups[n]},,6\n" for n, a, _ in listed)
    else:
        listed = people if layout == "folder" else listed
        sheet = GRADEBOOK.format("core (1)", 6) + "".join(f"{n},{a},{b},\n" for n, a, b in listed)
    rosters = [{}, {"roster": sheet}]
    if layout == "canvas":  # its ids are of another kind, and it does not say so
        rosters.append({"roster": "id,name\n" + "".join(f"{b},{n}\n" for n, _, b in people)})
    _, doubts = graded(tmp_path, files, sheet=sheet, **draw.choice(rosters))
    for row in csv.DictReader(io.StringIO((tmp_path / "out/filled-sheet.csv").read_text())):
        name, cell = row.get("Student") or row["Full name"], row.get("core (1)", row.get("Grade"))
        if name in marks:
            right = str(marks[name]) if name in [person[0] for person in active] else ""
            assert cell == right or (cell == "" and doubts)


def test_a_folder_of_downloads_is_refused_and_odd_names_are_kept_apart(tmp_path):
    week = zip_of({f"a_100{n}_500{n}_{FILE}": "1" for n in (1, 2)})
    with pytest.raises(KitError, match="whole Canvas download"):
        graded(tmp_path / "weeks", {"week1.zip": week, "week2.zip": week})
    files = {f"{os.fsdecode(name)}/{FILE}": "1" for name in (b"caf\xe9", b"caf\xe8")}
    assert len(graded(tmp_path, files | {f"x\uffff/{FILE}": "2"})[0]) == 3


def at(day, student="7001"):
    stem = f"HW_{student}_attempt_2027-02-{day}-10-00-00"
    return {f"{stem}_{FILE}": "5", f"{stem}.txt": f"Name: A ({student})"}


def test_an_extension_never_brings_a_deadline_forward(tmp_path):
    extensions = "student,due\n7001,2027-02-18\n*,2027-02-22\n"
    assert graded(tmp_path, at(21), DUE, extensions=extensions) == ({"7001": 5}, "")


@pytest.mark.parametrize(
    ("stamp", "total", "flagged"),
    [
        ("02-15 23:30:00.123456 CET", 5, False),
        ("02-15 23:30:00 UTC", 4.5, False),
        ("02-15 23:30:00 +0100", 5, False),
        ("02-15 23:30:00 PDT", None, True),
    ],
)
def test_nbgraders_timestamp_is_read_in_its_zone(tmp_path, stamp, total, flagged):
    files = {"nbgrader_config.py": "", "source/x": "", f"submitted/a/core/{FILE}": "5"}
    totals, doubts = graded(
        tmp_path, files | {"submitted/a/core/timestamp.txt": f"2027-{stamp}"}, DUE
    )
    assert (totals["a"], bool(doubts)) == (total, flagged)


def test_times_for_the_late_students_are_enough_for_canvas(tmp_path):
    files = {f"a_1001_5001_{FILE}": "5", f"b_LATE_1002_5002_{FILE}": "5"}
    roster = "id,submitted\n1001,\n1002,2027-02-16 10:00\n"
    assert graded(tmp_path, files, DUE, roster=roster) == ({"1001": 5, "1002": 4.5}, "")


TWO = DUE.with_settings(
    exercises={"length_norm": ENTRY, "counting": COURSE.settings.exercises["counting"]},
    due={"core": "2027-02-15", "basics": "2027-02-01"},
)


def test_one_time_is_not_set_against_two_deadlines(tmp_path):
    with pytest.raises(KitError, match="different due dates"):
        graded(tmp_path, {f"a/{FILE}": "5"}, TWO, roster="id,submitted\na,2027-02-16 10:00")


OVERRIDE = "student,exercise,points,reason\na,total,2,why\n"


@pytest.mark.parametrize("name", ["Overrides.csv", "overrides (1).csv", "overrides.ods"])
def test_a_table_under_another_name_is_read_or_refused(tmp_path, name):
    graded(tmp_path, {f"a/{FILE}": "5"})
    write(tmp_path / "out", {name: OVERRIDE})
    if name.endswith(".ods"):
        with pytest.raises(KitError, match=r"overrides\.ods cannot be read"):
            graded(tmp_path, {})
    else:
        assert graded(tmp_path, {})[0] == {"a": 2}


def test_an_override_of_a_total_stays_with_its_work(tmp_path):
    course = TWO.with_settings(due={})
    assert (
        graded(tmp_path, {f"a/{FILE}": "5"}, course, only=["core"], overrides=OVERRIDE)[0]["a"] == 2
    )
    totals, doubts = graded(tmp_path, {}, course, only=["basics"], overrides=OVERRIDE)
    assert totals["a"] == 0 and "was for length_norm" in doubts
    assert graded(tmp_path, {}, course, only=["core"], overrides=OVERRIDE)[0]["a"] == 2


def test_nobody_vanishes_and_no_edit_is_lost(tmp_path):
    graded(tmp_path, {f"a/{FILE}": "5", f"b/{FILE}": "4"})
    book = openpyxl.load_workbook(tmp_path / "out/grades.xlsx")
    book.active["B2"] = 99
    book.save(tmp_path / "out/grades.xlsx")
    _, doubts = graded(tmp_path, {}, source="class/a")
    assert "The last run had b" in doubts and "overrides.csv" in doubts
    assert openpyxl.load_workbook(tmp_path / "out/grades-edited-1.xlsx").active["B2"].value == 99
    assert len(rows(tmp_path / "out/grades-earlier-1.csv")) == 2
    assert graded(tmp_path, {}, source="class/a")[1] == ""


@pytest.mark.parametrize("damage", [b'"passed": tru\xff', b'"passed":false'])
def test_a_damaged_row_is_graded_again(tmp_path, damage):
    graded(tmp_path, {f"a/{FILE}": "5"})
    store = tmp_path / "out/results.sqlite"
    assert b'"passed": true' in store.read_bytes()
    store.write_bytes(store.read_bytes().replace(b'"passed": true', damage, 1))
    assert graded(tmp_path, {}) == ({"a": 5}, "")


def test_what_is_never_read_refuses_nobody(tmp_path):
    link, packed = zipfile.ZipInfo(".venv/lib64"), zipfile.ZipInfo("notes.txt")
    link.external_attr, packed.compress_type = 0o120777 << 16, zipfile.ZIP_LZMA
    files = {
        "a/work.zip": zip_of({link: "lib", FILE: "6"}),
        "b/work.zip": zip_of({"model.pt": bytes(120 * 2**20), FILE: "6"}),
        "c/work.zip": zip_of({packed: "x", FILE: "6"}),
        f"d/assignments copy/length_norm/{FILE}": "1",
        f"d/assignments/length_norm/{FILE}": "6",
    }
    assert graded(tmp_path, files) == (dict.fromkeys("abcd", 6), "")
    _, doubts = graded(tmp_path, {f"e/one/{FILE}": "1", f"e/two/{FILE}": "6"})
    assert doubts.startswith("e: length_norm: there are answers that differ")
