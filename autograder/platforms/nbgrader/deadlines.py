"""nbgrader's own due dates, extensions and late penalties."""

import logging
import sys
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties

from autograder.classroom.submission import Submission
from autograder.errors import KitError
from autograder.platforms.nbgrader.submitted import folder_name


class Deadlines:
    def __init__(self, root: Path, config: Any, book: Any, assignments: Collection[str]) -> None:
        entries = [book.find_assignment(name) for name in assignments]
        self._due = {e.name: e.duedate.replace(tzinfo=UTC) for e in entries if e.duedate}
        self._extensions: dict[str, dict[str, timedelta]] = {}
        for entry in entries:
            for own in (own for own in entry.submissions if own.extension):
                self._extensions.setdefault(own.student_id, {})[entry.name] = own.extension
        self._rule = _late_rule(root, config)
        # By folder and assignment: the share that nbgrader has taken off, or now would.
        self.shares: dict[tuple[str, str], float] = {}

    def due_dates(self) -> dict[str, datetime]:
        return self._due

    def extensions(self, student: Submission) -> dict[str, timedelta]:
        return self._extensions.get(folder_name(student), {})

    def late_share(
        self, student: Submission, assignment: str, earned: float, overdue: timedelta
    ) -> float | None:
        if overdue <= timedelta(0):
            return None
        key = folder_name(student), assignment
        if self._rule:
            penalty = self._rule.late_submission_penalty(key[0], earned, overdue.total_seconds())
            self.shares[key] = min(max((penalty or 0) / earned, 0), 1) if earned else 0
        return self.shares.get(key)


def _late_rule(root: Path, config: Any) -> Any:
    """nbgrader's late penalty plugin, if one is set."""
    sys.path.append(str(root.resolve()))  # nbgrader's manual keeps such a plugin in the course
    try:
        plugin_class = AssignLatePenalties(config=config).plugin_class
        rule = plugin_class(config=config, log=logging.getLogger(__name__))
    except Exception as error:
        raise KitError(f"nbgrader's late penalty plugin does not load: {error!r}") from None
    finally:
        sys.path.pop()
    return None if plugin_class is LateSubmissionPlugin and rule.penalty_method == "none" else rule
