"""Makes nbgrader's own commands use seq2seq-kit for the kit's assignments.

`s2s release` copies this file into the nbgrader course, whose config loads it. It imports nothing
of the kit, which holds the solutions and so lives in an environment that students cannot read.
"""

import json
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.converters import Autograde, GenerateFeedback, NbGraderException
from nbgrader.plugins import CsvExportPlugin


def install(config: Any) -> None:
    # Preprocessors come too late: nbgrader gives 0, or stops, at a renamed or damaged notebook.
    _hand_over(Autograde, "autograde")
    _hand_over(GenerateFeedback, "feedback")
    config.ExportApp.setdefault("plugin_class", FinalScoresOnly)


def _link(root: str) -> dict[str, Any]:
    path = Path(root, "s2s.json")
    return json.loads(path.read_bytes()) if path.is_file() else {"assignments": {}}


def _hand_over(converter: Any, step: str) -> None:
    """Other assignments of the course are converted as ever."""
    # A server loads the config again for each request.
    if "stock_methods" not in vars(converter):
        converter.stock_methods = converter.start, converter.init_destination
    stock_start, stock_init_destination = converter.stock_methods

    def start(self: Any) -> None:
        link, wanted = _link(self.coursedir.root), self.coursedir.assignment_id
        for assignment in link["assignments"]:
            if fnmatchcase(assignment, wanted):
                _run_kit(self, link["python"], step, assignment)
        if wanted not in link["assignments"]:
            stock_start(self)

    def init_destination(self: Any, assignment: str, student: str) -> bool:
        is_ours = assignment in _link(self.coursedir.root)["assignments"]
        return not is_ours and stock_init_destination(self, assignment, student)

    converter.start, converter.init_destination = start, init_destination


def _run_kit(converter: Any, python: str, step: str, assignment: str) -> None:
    folders = converter.coursedir
    job = {
        "step": step,
        "root": folders.root,
        "assignment": assignment,
        "required": assignment == folders.assignment_id,
        "students": folders.student_id,
        "excluded": folders.student_id_exclude.split(","),
        "penalty_method": converter.config.LateSubmissionPlugin.get("penalty_method"),
    }
    command = [python, "-P", "-m", "autograder.cli.nbgrader"]
    try:
        done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True)
    except OSError as error:
        problem = f"Cannot start seq2seq-kit: {error}. If it has moved, run `s2s release` again."
    else:
        for line in done.stdout.splitlines():
            converter.log.info("%s", line)
        if not done.returncode:
            return
        problem = done.stderr.strip()
    converter.log.error("%s", problem)
    raise NbGraderException(problem)


class FinalScoresOnly(CsvExportPlugin):  # type: ignore[misc]
    """nbgrader's table, with no score for work that is still to be marked or graded."""

    def export(self, gradebook: Any) -> None:
        super().export(gradebook)
        path, root = Path(self.to or "grades.csv"), self.parent.coursedir.root
        ours, lines = _link(root)["assignments"], path.read_text().split("\n")
        for number, line in enumerate(lines):
            cells = line.split(",")  # nbgrader quotes nothing
            if cells[0] in ours and _is_pending(gradebook, root, cells[0], cells[3]):
                lines[number] = ",".join([*cells[:-4], "", "", "", cells[-1]])
        path.write_text("\n".join(lines))


def _is_pending(gradebook: Any, root: str, assignment: str, student: str) -> bool:
    try:
        return bool(gradebook.find_submission(assignment, student).needs_manual_grade)
    except MissingEntry:
        return Path(root, "submitted", student, assignment).is_dir()
