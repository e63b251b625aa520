"""python -m bench.golden [--write]: the mark, causes and lines of every answer in bench/answers.

They are recorded in golden.json. A change that is not meant to move a mark must leave them so.
"""

import json
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from bench.accuracy import ANSWERS, read_set
from bench.measure import S2S, measure

GOLDEN = ANSWERS / "golden.json"
_SETS = ("tuning", "unseen")


def recorded() -> dict[str, Any]:
    """By `<set>/<exercise>/<answer>`."""
    return json.loads(GOLDEN.read_text())


def marks(scratch: Path, only: Collection[str] | None = None) -> dict[str, Any]:
    """Grade all the answers, or those with these keys."""
    sources = {f"{name}/{k}": a["source"] for name in _SETS for k, a in read_set(name).items()}
    exercises = {key: key.split("/")[1] for key in sources if only is None or key in only}
    for number, (key, exercise) in enumerate(exercises.items()):
        (folder := scratch / "class" / f"s{number}").mkdir(parents=True)
        (folder / f"{exercise}.py").write_text(sources[key])
    measure(*S2S, "grade", scratch / "class", "--out", scratch / "out", cwd=ANSWERS)
    students = json.loads((scratch / "out" / "results.json").read_text())["students"]
    return {
        key: _summary(students[f"s{number}"]["exercises"][exercise])
        for number, (key, exercise) in enumerate(exercises.items())
    }


def _summary(result: dict[str, Any]) -> dict[str, Any]:
    causes = [[cause["name"], cause["kind"], cause["lines"]] for cause in result["causes"]]
    return {"points": result["points"], "causes": causes, "lines": result["lines"]}


def main(write: bool) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        now = marks(Path(scratch))
    if write:
        rows = (f"{json.dumps(key)}: {json.dumps(row)}" for key, row in now.items())
        GOLDEN.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    before = recorded()
    moved = [key for key in now if now[key] != before.get(key)]
    for key in moved:
        print(f"{key}\n  was {before.get(key)}\n  is  {now[key]}")
    print(f"{len(now) - len(moved)} of {len(now)} answers have their recorded marks.")
    return int(bool(moved))


if __name__ == "__main__":
    sys.exit(main("--write" in sys.argv))
