"""Brightspace and Blackboard, there and back."""

from datetime import datetime

import pytest

from autograder.errors import KitError
from autograder.platforms.recognise import read_source
from tests.support import COURSE, write
from tests.test_identity import DUE, FILE, graded

NINTH, AT_NOON = datetime(2027, 2, 9, 21, 26), datetime(2027, 12, 5, 12, 5)
NAMES = {
    "41001-7007 - Ada Quill - Feb 9, 2027 926 PM/": ("Ada Quill", NINTH),
    "41001-7007 - Ada Quill - Feb 9, 2027 0926 PM - ": ("Ada Quill", NINTH),
    "41001-7007 - Ada Quill- Feb 9, 2027 926\u202fPM - ": ("Ada Quill", NINTH),
    "41001-7007 - aquill - Ada Quill - 9 February, 2027 2126 - ": ("Ada Quill", NINTH),
    "41001-7007 - N0123456 - Ada Quill-May - 9 févr. 2027 21 h 26 - ": ("Ada Quill-May", NINTH),
    "41001-7007_A00123456_Ada Quill_Dec 5, 2027 1205 PM_": ("Ada Quill", AT_NOON),
    "41001-7007_Ada_Quill_Dec_5,_2027_1205_AM_": ("Ada Quill", AT_NOON.replace(hour=0)),
    "41001-7007 - de la Cruz, May - 2027-02-09 2126/": ("de la Cruz, May", NINTH),
}


@pytest.mark.parametrize("prefix", NAMES)
def test_a_brightspace_name_gives_the_student_the_time_and_the_file(tmp_path, prefix):
    intake = read_source(write(tmp_path, {prefix + FILE: "", "index.html": ""}), COURSE.exercises)
    [student] = intake.submissions
    assert (student.id, student.name, student.upload.time) == ("41001", *NAMES[prefix])
    assert [str(file.path) for file in student.upload.files] == [FILE] and not intake.unmatched


BRIGHTSPACE = (
    "\ufeffOrgDefinedId,Username,Last Name,First Name,core Points Grade <Numeric MaxPoints:12 "
    "Weight:10>,Lab Points Grade <Numeric MaxPoints:5>,End-of-Line Indicator\r\n"
    "#0071,#aquill,Quill,Ada,{},3,#\r\n#0072,#broe,Roe,Ben,{},,#\r\n"
)
ATTEMPTS = {
    f"41001-7007 - Ada Quill - Feb 9, 2027 926 PM/{FILE}": "2",
    f"41001-7007 - Ada Quill - Feb 14, 2027 1105 AM/{FILE}": "6",
    f"41002-7007 - Ben Roe - Feb 17, 2027 801 AM - {FILE}": "5",
    "index.html": "",
}


def test_a_brightspace_download_fills_its_gradebook_with_no_flag(tmp_path):
    totals, doubts = graded(tmp_path, ATTEMPTS, DUE, sheet=BRIGHTSPACE.format("", ""))
    assert totals == {"0071": 6, "0072": 4}  # two days late
    assert doubts == "sheet.csv is out of 12, so totals were scaled to that."
    assert (tmp_path / "out/filled-sheet.csv").read_bytes() == BRIGHTSPACE.format(12, 8).encode()


def test_two_students_of_one_name_get_no_mark_by_guessing(tmp_path):
    sheet = BRIGHTSPACE.format("", "") + "#0073,#aq2,Quill,Ada,,,#\r\n"
    totals, _ = graded(tmp_path, ATTEMPTS, sheet=sheet)
    assert totals == {"0071": None, "0072": 5, "0073": None, "41001": 6}


BLACKBOARD = {
    "English": '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Total [Total Pts: up to 6 '
    'Score] |1"\t"core [Total Pts: 6 Score] |55"\n',
    "Spanish": '"Apellidos"\t"Nombre"\t"Nombre de usuario"\t"ID de estudiante"\t"Total [Puntos '
    'totales: hasta 6 Puntuación] |1"\t"core [Puntos totales: 6 Puntuación] |55"\n',
}
PEOPLE = '"Ash"\t"Ann"\t"a_ash"\t""\t"0"\t"{}"\n"Bo"\t"Bo"\t"bo"\t""\t""\t"{}"\n'


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
@pytest.mark.parametrize("language", BLACKBOARD)
def test_a_blackboard_gradebook_is_the_roster_and_the_sheet(tmp_path, language, encoding):
    word = {"English": "attempt", "Spanish": "intento"}[language]
    sheet = (BLACKBOARD[language] + PEOPLE.format("Needs Grading", "")).encode(encoding)
    files = {f"core_a_ash_{word}_2027-02-14-10-00-00_{FILE}": "4"}
    totals, doubts = graded(tmp_path, files, roster=sheet, sheet=sheet)
    assert (totals, doubts) == ({"a_ash": 4, "bo": 0}, "bo: Nothing was handed in.")
    filled = (BLACKBOARD[language] + PEOPLE.format(4, "")).encode(encoding)
    assert (tmp_path / "out/filled-sheet.csv").read_bytes() == filled


def test_a_column_that_does_not_take_points_is_refused(tmp_path):
    sheet = BLACKBOARD["English"].replace("6 Score] |55", "6 Percentage] |55") + PEOPLE.format(
        "", ""
    )
    with pytest.raises(KitError, match="primary display"):
        graded(tmp_path, {f"a_ash/{FILE}": "4"}, sheet=sheet)
