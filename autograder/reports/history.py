"""What has changed between two runs, from their records in results.json."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from autograder.classroom.store import Store
from autograder.feedback.arithmetic import shown

Record = dict[str, Any]
_TOPIC = "history"


def changes(earlier: dict[str, Record], now: dict[str, Record]) -> dict[str, str]:
    return {
        student: " ".join(
            [f"{_from_to(before['total'], record['total'])}.", *reasons(before, record)]
        )
        for student, record in now.items()
        if (before := earlier.get(student)) and before["total"] != record["total"]
    }


def keep(store: Store, changed: dict[str, str]) -> None:
    if changed:
        store.note(_TOPIC, {datetime.now(UTC).isoformat(): changed})


def histories(store: Store) -> dict[str, list[str]]:
    """By student, oldest first."""
    found: dict[str, list[str]] = {}
    for when, run in store.notes(_TOPIC).items():
        for student, change in run.items():
            found.setdefault(student, []).append(f"{when[:16].replace('T', ' ')} UTC: {change}")
    return found


def _from_to(old: float | None, new: float | None) -> str:
    return f"from {shown(old) or 'no mark'} to {shown(new) or 'no mark'}"


def reasons(before: Record, now: Record) -> Iterator[str]:
    if before["exercises"].keys() != now["exercises"].keys():
        yield "Other exercises were graded."
    for name, new in now["exercises"].items():
        if (old := before["exercises"].get(name)) and old["raw"] != new["raw"]:
            yield f"{name} went {_from_to(old['raw'], new['raw'])}: {_why(old, new)}."
    for name in dict.fromkeys([*before["overrides"], *now["overrides"]]):
        old, new = (record["overrides"].get(name, {}) for record in (before, now))
        if new.get("held") or (not new and old.get("held")):
            continue
        if not new:
            yield f"The override of {name} is gone."
        elif old.get("points") != new["points"]:
            yield f"An override sets {name} to {shown(new['points'])}: {new['reason'].rstrip('.')}."
    for key, what in (("written", "The written marks"), ("penalty", "The late penalty")):
        if before[key] != now[key]:
            yield f"{what} went {_from_to(before[key], now[key])}."


def _why(old: Record, new: Record) -> str:
    if "answer" not in old:  # from release 1.0.0
        return "the answer, the checks or the kit changed"
    if old["answer"] != new["answer"]:
        return "the answer changed"
    if None in (old["raw"], new["raw"]):
        return "the grader failed in one of the runs"
    if old["arithmetic"]["void"] != new["arithmetic"]["void"]:
        return "the voided rules changed"
    if old["criteria"] == new["criteria"] and old.get("unexplained") and not new["unexplained"]:
        return "a known mistake now explains it"
    if (old["criteria"], old["causes"]) != (new["criteria"], new["causes"]):
        return "the checks, the kit or the installed packages changed"
    same_rules = old["arithmetic"]["rules"] == new["arithmetic"]["rules"]
    return (
        "the cost of a mistake changed"
        if same_rules and old["possible"] == new["possible"]
        else "the points changed"
    )
