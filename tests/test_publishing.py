"""A published mark drops only if someone accepts that. The answers here are read, and not run."""

import json
import random

import pytest

from autograder.classroom.decisions import Decisions
from autograder.reports.published import Drop, publish
from tests.support import results, without_tags
from tests.test_identity import DUE, FILE, SMALL, graded


@pytest.mark.parametrize("seed", range(4))
def test_no_published_mark_drops_unless_it_was_accepted(tmp_path, seed):
    draw, out, floors = random.Random(seed), tmp_path / "out", {}
    for step in range(12):
        marks = {student: draw.randint(0, 6) for student in "abc"}
        late, total = draw.choice([14, 17]), draw.choice([None, None, 1, 5])
        tables = {
            "roster": "id,submitted\n" + "".join(f"{s},2027-02-{late} 12:00\n" for s in marks),
            "overrides": "student,exercise,points,reason\n"
            + f"c,total,{total},Why\n" * bool(total),
        }
        files = {f"{student}/{FILE}": str(mark) for student, mark in marks.items()}
        graded(tmp_path, files, DUE, **tables)
        drops = json.loads((out / "results.json").read_text())["drops"]
        if drops and draw.random() < 0.3:
            drop = Drop(**drops[student := min(drops)])
            Decisions(out).add("x", drop.task.subject, {"marks": drop.marks}, drop.task.version)
            graded(tmp_path, files, DUE, **tables)
            own = results(out)[student]
            assert own["exercises"]["length_norm"]["points"] == marks[student]
            floors[student] = tuple(map(min, floors[student], (marks[student], own["total"])))
        now = {
            k: (s["exercises"]["length_norm"]["points"], s["total"])
            for k, s in results(out).items()
        }
        for student, (points, final) in now.items():
            least = floors.get(student, (0, 0))
            assert points == max(marks[student], least[0]) and final >= least[1]
        if step == 0 or draw.random() < 0.4:
            publish(out, results(out), Decisions(out).latest)
            floors = now


def test_a_student_sees_what_changed_and_keeps_their_mark_under_a_new_id(tmp_path):
    graded(tmp_path, {f"a/{FILE}": "3", f"b/{FILE}": "5"}, SMALL)
    publish(out := tmp_path / "out", results(out), 0)
    roster = "id,username\n001,a\n002,b\n"
    totals, _ = graded(tmp_path, {f"a/{FILE}": "4", f"b/{FILE}": "1"}, SMALL, roster=roster)
    assert totals == {"001": 4, "002": 5}
    risen, held = (without_tags((out / f"feedback/{s}.html").read_text()) for s in totals)
    assert "Your total went from 3 of 6 to 4 of 6." in risen
    assert "You keep the mark that you were given" in held and "Changed since" not in held
