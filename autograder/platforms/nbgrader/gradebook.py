"""Writing grades into nbgrader's gradebook, and reading what people entered there."""

import copy
import json
import re
import uuid
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook, MissingEntry
from nbgrader.coursedir import CourseDirectory
from traitlets.config.loader import Config, PyFileConfigLoader

from autograder.core.errors import KitError
from autograder.core.files import decode_text, read_text, write_whole
from autograder.core.results import Status
from autograder.gradebook.grade import Manual, StudentGrade, Written
from autograder.grading.batch import Graded
from autograder.platforms.nbgrader.link import Link
from autograder.platforms.nbgrader.notebooks import grade_id
from autograder.platforms.nbgrader.release import CONFIG
from autograder.reports.plain import graded_text
from autograder.submissions.answers import MAX_NOTEBOOK_MB
from autograder.submissions.submission import Upload

_DEFAULTS = ("source", "submitted", "autograded")


class NbgraderBook:
    """Only automatic scores and the late penalty are ever written."""

    def __init__(self, root: Path, link: Link, assignments: Collection[str]) -> None:
        self._root = root
        # SQLAlchemy's remarks on nbgrader's own code read as if a grade had not been saved.
        warnings.filterwarnings("ignore", module=r"nbgrader\.api")
        folders = _directories(root.resolve())
        file = folders.db_url.removeprefix("sqlite:///")
        if file != folders.db_url and not Path(file).is_file():
            raise KitError(
                f"{root} has no gradebook. First run there: nbgrader generate_assignment"
            )
        self._book = Gradebook(folders.db_url, folders.course_id or "default_course")
        self._exercises = {grade_id(e): e for names in link.assignments.values() for e in names}
        self._records: dict[str, Any] = {}
        self._questions: dict[str, dict[str, float]] = {}
        self._masters: dict[Path, Any] = {}
        for assignment in assignments:
            try:
                notebooks = self._book.find_assignment(assignment).notebooks
            except MissingEntry:
                notebooks = []
            if not notebooks:
                raise KitError(f"First run, in {root}: nbgrader generate_assignment {assignment}")
            cells = [
                c for notebook in notebooks for c in (*notebook.grade_cells, *notebook.task_cells)
            ]
            written = {c.name: c.max_score for c in cells if c.name not in self._exercises}
            self._questions[assignment] = dict(sorted(written.items()))

    def close(self) -> None:
        self._book.close()

    def receive(self, graded: Graded) -> Manual:
        """Enter the submission, and return what has been marked by hand."""
        student, manual = graded.submission, Manual()
        failed = {name for name, r in graded.results.items() if r.status == Status.GRADER_ERROR}
        self._records = {}
        self._book.db.expire_all()  # someone may be marking in formgrader right now
        for assignment, questions in self._questions.items():
            scores: dict[str, float | None] = dict.fromkeys(questions, 0.0)
            # nbgrader would export a grade that is absent as 0, so such a student is not entered.
            if (upload := student.uploads.get(assignment)) and not failed:
                self._book.update_or_create_student(student.id)
                stamp = {"timestamp": upload.time} if upload.time else {}
                record = self._book.update_or_create_submission(assignment, student.id, **stamp)
                pages = [(nb, self._merged(assignment, nb, upload)) for nb in record.notebooks]
                self._records[assignment] = pages
                for notebook in record.notebooks:
                    self._read_marks(notebook, manual, scores)
            manual.written += [Written(assignment, q, questions[q], scores[q]) for q in questions]
        return manual

    def record(self, grade: StudentGrade) -> None:
        for assignment, pages in self._records.items():
            folder = self._root / "autograded" / grade.submission.id / assignment
            for notebook, page in pages:
                self._write_scores(grade, notebook, page)
                notebook.late_submission_penalty = None
                write_whole(folder / f"{notebook.name}.ipynb", json.dumps(page))
            pages[0][0].late_submission_penalty = self._penalty(grade, assignment) or None
            _copy_receipts(grade.submission.uploads[assignment], folder)
            for name, code in grade.code.items():
                if grade.exercises[name].exercise.assignment == assignment:
                    write_whole(folder / name / f"{name}.py", code)
        self._book.db.commit()

    def _read_marks(self, notebook: Any, manual: Manual, scores: dict[str, float | None]) -> None:
        for mark in notebook.grades:
            if (exercise := self._exercises.get(mark.name)) is None:
                unmarked = mark.manual_score is None and mark.auto_score is None
                own = mark.auto_score if mark.manual_score is None else mark.manual_score
                scores[mark.name] = None if unmarked else own + (mark.extra_credit or 0)
                continue
            if mark.manual_score is not None:
                manual.scores[exercise] = mark.manual_score
            if mark.extra_credit:
                manual.extra_credit[exercise] = mark.extra_credit
        manual.comments += [c.manual_comment for c in notebook.comments if c.manual_comment]

    def _merged(self, assignment: str, notebook: Any, upload: Upload) -> Any:
        """Our own notebook with the student's cells put in, so damaged metadata harms nothing."""
        path = self._root / "source" / assignment / f"{notebook.name}.ipynb"
        if path not in self._masters:
            self._masters[path] = json.loads(read_text(path))
        page = copy.deepcopy(self._masters[path])
        theirs = dict(_student_cells(upload, path.name))
        marks = {mark.name: mark for mark in notebook.grades}
        released = {cell.name: cell.source for cell in notebook.notebook.source_cells}
        for cell in page["cells"]:
            settings = cell["metadata"].get("nbgrader", {})
            name = settings.get("grade_id")
            own = theirs.get(name) or theirs.get(cell.get("id"), {})
            if own.get("cell_type") == cell["cell_type"] == "code" and not settings.get("grade"):
                cell["outputs"] = list(_plain_outputs(own))
            if settings.get("solution"):
                # The master may hold a model answer, which must not reach the feedback.
                cell["source"] = own.get("source", released.get(name, ""))
                if name in marks:
                    blank = cell["source"].strip() in (released.get(name, "").strip(), "")
                    marks[name].auto_score = 0 if blank else None
                    marks[name].needs_manual_grade = not blank and marks[name].manual_score is None
        return page

    def _write_scores(self, grade: StudentGrade, notebook: Any, page: Any) -> None:
        cells = {
            cell["metadata"].get("nbgrader", {}).get("grade_id"): cell for cell in page["cells"]
        }
        for mark in notebook.grades:
            if own := grade.exercises.get(name := self._exercises.get(mark.name, "")):
                extra = grade.manual.extra_credit.get(name, 0)
                points = own.raw if name in grade.manual.scores else (own.points or 0) - extra
                mark.auto_score, mark.needs_manual_grade = points, False
                text = graded_text(own.exercise, own.result, own.notes, grade.shows_lines(name))
                if name in grade.code:
                    text += f"\n\nThe code that was graded, from {own.file}:\n\n{grade.code[name]}"
                cells[mark.name]["source"] = f"# {name}"
                cells[mark.name]["outputs"] = [
                    {"output_type": "stream", "name": "stdout", "text": text}
                ]

    def _penalty(self, grade: StudentGrade, assignment: str) -> float:
        """What makes nbgrader's export equal our total. An override of it lands on the last one."""

        def late(name: str) -> float:
            return grade.earned(name) * grade.lateness[name].share if name in grade.lateness else 0

        *others, last = self._records
        if assignment != last:
            return round(late(assignment), 4)
        return round(
            sum(map(grade.earned, self._records)) - sum(map(late, others)) - (grade.total or 0), 4
        )


def _directories(root: Path) -> Any:
    config = Config()
    if (root / CONFIG).is_file():
        try:
            config = PyFileConfigLoader(CONFIG, str(root)).load_config()
        except Exception as error:
            raise KitError(f"{root / CONFIG} does not run: {error!r}") from None
    folders = CourseDirectory(config=config, root=str(root))
    if any(getattr(folders, f"{name}_directory") != name for name in _DEFAULTS):
        raise KitError(f"{root / CONFIG} renames a folder. We need: {', '.join(_DEFAULTS)}.")
    return folders


def _student_cells(upload: Upload, filename: str) -> Iterator[tuple[str, Any]]:
    """Each cell under its ids. The notebook of the right name comes last, and so wins."""
    notebooks = [file for file in upload.files if file.path.suffix == ".ipynb"]
    for file in sorted(notebooks, key=lambda file: str(file.path) == filename):
        with suppress(KitError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            for cell in json.loads(decode_text(file.read(MAX_NOTEBOOK_MB), filename))["cells"]:
                cell["source"] = "".join(cell["source"])
                for name in (cell.get("id"), cell["metadata"].get("nbgrader", {}).get("grade_id")):
                    if isinstance(name, str):
                        yield name, cell


def _plain_outputs(cell: Any) -> Iterator[Any]:
    """Text and pictures only: a student's HTML or script must not run in formgrader."""
    with suppress(LookupError, TypeError, AttributeError):
        for output in cell["outputs"][:50]:
            picture = "".join(output.get("data", {}).get("image/png", "")).replace("\n", "")
            text = "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
            if re.fullmatch(r"[A-Za-z0-9+/=]+", picture):
                data = {"image/png": picture}
                yield {"output_type": "display_data", "metadata": {}, "data": data}
            elif text:
                yield {"output_type": "stream", "name": "stdout", "text": text[:20_000]}


def _copy_receipts(upload: Upload, folder: Path) -> None:
    """release_feedback fails without these two, and `zip_collect` writes no secret."""
    files = {str(file.path): file for file in upload.files if file.load and file.size < 1000}
    for name, stand_in in (("timestamp.txt", ""), ("submission_secret.txt", uuid.uuid4().hex)):
        if name in files:
            write_whole(folder / name, files[name].read(1))
        elif not (folder / name).exists():
            write_whole(folder / name, stand_in or "1970-01-01 00:00:00 UTC")
