"""`s2s term` on twelve weeks. Each is a graded class's results, renamed, with some work late."""

import json
import random
from pathlib import Path

from autograder.files import write_whole
from bench.measure import S2S, Cost, measure, report

WEEKS, SIZES = 12, (300, 3000)
_SETTINGS = 'version = 1\ntitle = "Bench"\nseed = 1\nterm = { drop_lowest = 2, slip_days = 3 }\n'


def run(graded: Path, scratch: Path) -> None:
    few, many = (_time(graded, scratch / f"term-{size}", size) for size in SIZES)
    figures = f"{many.wall:.1f} s, against {few.wall:.1f} s; peak {many.peak_mb:.0f} MB"
    report(f"{WEEKS} weeks of {SIZES[1]}", figures, many.wall / few.wall, "11, 1,000 MB")


def _time(graded: Path, root: Path, size: int) -> Cost:
    """The folders hold no code at all, so none can be run."""
    results, draw = json.loads((graded / "results.json").read_text()), random.Random(0)
    records, folders = list(results["students"].values()), [f"week{n}" for n in range(WEEKS)]
    write_whole(root / "solutions" / "course.toml", _SETTINGS)
    for week in folders:
        students = {}
        for student in (f"s{number:04}" for number in range(size)):
            own, days = draw.choice(records), draw.choice([0, 0, 0, 1, 2])
            cost = own["total"] * days / 10
            late = {"assignment": week, "days": days, "earned": own["total"], "cost": cost}
            students[student] = own | {
                "exercises": {f"{name}_{week}": part for name, part in own["exercises"].items()},
                "ids": [["", student]],
                "total": own["total"] - cost,
                "penalty": cost,
                "late": [late] if cost else [],
            }
        write_whole(
            root / week / "results.json", json.dumps(results | {"students": students, "decided": 0})
        )
    columns = ",".join(f"{week} ({n})" for n, week in enumerate(folders))
    people = "".join(f"S,{n},s{n:04}{',' * WEEKS}\n" for n in range(size))
    sheet = f"Student,ID,SIS Login ID,{columns}\nPoints Possible,,{',50' * WEEKS}\n{people}"
    write_whole(root / "export.csv", sheet)
    return measure(*S2S, "term", *folders, "--sheet", "export.csv", cwd=root, memory=True)
