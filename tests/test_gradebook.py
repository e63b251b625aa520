"""A term of three weeks, through the real commands."""

import itertools
import shutil

import openpyxl

from autograder.cli import main
from tests.nbcourse import keep_screenshot
from tests.reviewing import Marker, serving
from tests.support import edit, grade, results, rows, s2s, without_tags, write

PAGE = "# {0}\n\n## Graded rules\n\n- **small**: up to 3.\n- **large**: beyond that.\n"
QUESTION = "\n## Written questions\n\n- **why** (2 points): Why does it grow?\n"
SOLUTION = "def {0}(n):\n    ### BEGIN SOLUTION\n    return n * {1}\n    ### END SOLUTION\n"
CHECKS = """from autograder.checks import call, hidden_check


@hidden_check
def test_small(draw):
    yield from (call("{0}", n) for n in (1, 2, 3))


@hidden_check
def test_large(draw):
    yield from (call("{0}", n) for n in (10, 20, 30))
"""
FACTORS = {"double": 2, "triple": 3, "tenfold": 10}
SETTINGS = """version = 1
title = "Three weeks"
seed = 1
timezone = "UTC"
due = { week1 = "2021-02-01", week2 = "2021-02-08", week3 = "2021-02-15" }
marking.credit_by_cause = false
marking.line_in_feedback = false
"""
TERM = """
[term]
slip_days = 2
weights = { week1 = 20, week2 = 30, w3 = 50 }
excused = { cy = ["week1"] }
"""
SHEET = """Student,ID,SIS Login ID,week1 (1),week2 (2),Third (3),Term (4)
Points Possible,,,10,12,10,100
Ann,1,ann,,,,
Bo,2,bo,,,,
Cy,3,cy,,,,
"""


def answer(name, wrong_from=999):
    return f"def {name}(n):\n    return n * {FACTORS[name]} if n < {wrong_from} else -n\n"


def make_course(root):
    settings = SETTINGS
    for week, (name, factor) in enumerate(FACTORS.items(), 1):
        settings += f'[exercises.{name}]\nassignment = "week{week}"\n'
        settings += "criteria = { small = 3, large = 2 }\n"
        files = {
            f"assignments/{name}/README.md": PAGE.format(name) + QUESTION * (week == 2),
            f"solutions/{name}/{name}.py": SOLUTION.format(name, factor),
            f"solutions/{name}/test_hidden.py": CHECKS.format(name),
        }
        write(root, files)
    write(
        root, {"solutions/course.toml": settings, "solutions/triple/rubric.md": "## why\nIt does."}
    )
    s2s("build", cwd=root)
    return root


def hand_in(root, week, work):
    """`work` has each student's day in February, and their code."""
    name = list(FACTORS)[week - 1]
    write(root / f"in{week}", {f"{who}/{name}.py": code for who, (_, code) in work.items()})
    times = "".join(f"{who},2021-02-{day:02} 12:00\n" for who, (day, _) in work.items())
    write(root, {f"w{week}/roster.csv": "id,submitted\n" + times})
    return regrade(root, week)


def regrade(root, week):
    return grade(f"in{week}", root / f"w{week}", "--only", f"week{week}", cwd=root)


def term(root, *arguments, code=0):
    command = ["term", *(str(root / a) if a[0] != "-" else a for a in arguments)]
    assert main([*command, "--course", str(root), "--out", str(root / "term")]) == code
    return code or {row["student"]: row["total"] for row in rows(root / "term/term.csv")}


def test_three_weeks(tmp_path, page, capsys):
    root = make_course(tmp_path / "course")
    said = '\nanswer_triple_why = """{}"""\n'.format
    hand_in(root, 1, {"ann": (3, answer("double")), "bo": (1, answer("double", 10))})
    second = {
        "ann": (9, answer("triple") + said("Because.")),
        "bo": (8, answer("triple") + said("")),
        "cy": (11, answer("triple", 10) + said("")),
    }
    hand_in(root, 2, second)
    third = {"ann": answer("tenfold"), "bo": answer("tenfold", 40), "cy": answer("tenfold", 40)}
    hand_in(root, 3, {who: (15, code) for who, code in third.items()})
    assert term(root, "w1", "w2", "w3") == {"ann": "", "bo": "26", "cy": "14.2"}
    assert "They may have joined late" in capsys.readouterr().out
    write(root, {"w2/marking/mine.csv": "student,question,points\nann,triple-why,1.5\n"})
    regrade(root, 2)
    # Ann has 10 less 20%, then 11.5 less 10%, then 10.
    assert term(root, "w1", "w2", "w3")["ann"] == "28.35"

    s2s("publish", "--out", "w3", cwd=root)
    edit(root / "solutions/tenfold/test_hidden.py", "(10, 20, 30)", "(10, 20, 50)")
    s2s("build", "--only", "tenfold", cwd=root)
    said = s2s("grade", "in3", "--out", "w3", "--only", "week3", cwd=root).stdout
    assert "Held back:    bo: A regrade would lower tenfold from 10 to 6" in said
    assert [own["total"] for own in results(root / "w3").values()] == [10, 10, 10]
    with serving(root / "w3", root) as server:
        marker = Marker(server, "Dee")
        [drop] = [link for link in marker.links("/", "drop") if ">bo<" in marker.get(link)]
        marker.submit(drop, action="keep")
    s2s("publish", "--out", "w3", "--accept", "cy", cwd=root)
    assert [own["total"] for own in results(root / "w3").values()] == [10, 10, 6]
    assert "went from 10 of 10 to 6 of 10" in without_tags(
        (root / "w3/feedback/cy.html").read_text()
    )

    settings = root / "solutions/course.toml"
    settings.write_text(settings.read_text() + TERM + 'columns = { w3 = "Third" }\n')
    write(root, {"export.csv": SHEET})
    # Ann: a day is worth 2 in week 1, and 2.875 in week 2. So 9/10 x 20 + 11.5/12 x 30 + 50.
    # Bo: 6/10 x 20 + 10/12 x 30 + 50.
    # Cy: two of three late days are forgiven. (5.4/12 x 30 + 6/10 x 50) / 80 x 100.
    expected = {"ann": "96.75", "bo": "87", "cy": "54.38"}
    files = set()
    for order in itertools.permutations(["w1", "w2", "w3"]):
        assert term(root, *order, "--sheet", "export.csv") == expected
        files.add(
            tuple(
                p.read_bytes() for p in sorted((root / "term").rglob("*.*")) if p.suffix != ".xlsx"
            )
        )
    assert len(files) == 1
    assert (root / "term/filled-export.csv").read_text().splitlines()[2:] == [
        "Ann,1,ann,9,11.5,10,96.75",
        "Bo,2,bo,6,10,10,87",
        "Cy,3,cy,,5.4,6,54.38",
    ]
    assert openpyxl.load_workbook(root / "term/term.xlsx").active["E2"].value == 96.75

    page.goto((root / "term/report.html").as_uri())
    assert "large" in page.inner_text("table") and "Falling behind" in page.content()
    keep_screenshot(page, "term")
    page.locator("#students").get_by_role("link", name="cy").click()
    assert "43.5 / 80 \u00d7 100 = 54.38" in page.inner_text("body")
    keep_screenshot(page, "term-student")

    shutil.copytree(root / "w1", root / "w1-again")
    for folder, cause in (("w2/../w1", "given twice"), ("w1-again", "count twice")):
        term(root, "w1", folder, code=2)
        assert cause in capsys.readouterr().err
