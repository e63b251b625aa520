"""The few words that stand beside a mark."""

from autograder.marking.results import Status

_NOT_RUN: dict[str, str] = {
    Status.NOT_STARTED: "not started",
    Status.MISSING: "not handed in",
    Status.REFUSED: "could not be read",
    Status.BROKEN: "does not load",
    Status.GRADER_ERROR: "not graded yet",
}


def standing(status: str, points: float | None, possible: float, by_hand: bool = False) -> str:
    """It goes by the mark, since an answer that fails every rule through one slip may earn 7."""
    if by_hand:
        return "marked by hand"
    if status == Status.PASSED or (points and points >= possible):
        return "full marks"
    if status in _NOT_RUN:
        return _NOT_RUN[status]
    return "partly right" if points else "not right yet"
