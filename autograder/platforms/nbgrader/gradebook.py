"""Writing grades into nbgrader's gradebook, and reading what people entered there."""

import json
import uuid
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook, MissingEntry

from autograder.core.errors import KitError
from autograder.core.files import read_text, write_whole
from autograder.core.results import Status
from autograder.gradebook.grade import Manual, StudentGrade, Written
from autograder.gradebook.policy import PENALTY, TOTAL
from autograder.grading.batch import Graded
from autograder.platforms.nbgrader.config import gradebook_address
from autograder.platforms.nbgrader.link import Link
from autograder.platforms.nbgrader.notebooks import grade_id
from autograder.platforms.nbgrader.page import Page
from autograder.reports.plain import graded_text
from autograder.submissions.submission import Submission, Upload

# In a shown notebook's metadata: what each answer was, and any marking that it has outdated.
_SEEN = "seq2seq_kit_answers"


class NbgraderBook:
    """Only automatic scores and the late penalty are ever written."""

    def __init__(self, root: Path, link: Link, assignments: Collection[str]) -> None:
        self._root = root
        # SQLAlchemy's remarks on nbgrader's own code read as if a grade had not been saved.
        warnings.filterwarnings("ignore", module=r"nbgrader\.api")
        self._book = Gradebook(*gradebook_address(root.resolve()))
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
                self._book.update_or_create_student(own_id := _own_id(student))
                stamp = {"timestamp": upload.time} if upload.time else {}
                record = self._book.update_or_create_submission(assignment, own_id, **stamp)
                pages = [(nb, self._page(assignment, nb, upload)) for nb in record.notebooks]
                self._records[assignment] = pages
                for notebook, page in pages:
                    self._read_marks(notebook, manual, scores)
                    shown = (
                        self._root / "autograded" / own_id / assignment / f"{notebook.name}.ipynb"
                    )
                    manual.flags += self._rewritten(notebook, page, shown)
            manual.written += [Written(assignment, q, questions[q], scores[q]) for q in questions]
        return manual

    def record(self, grade: StudentGrade) -> None:
        for notebook, page in (pair for pages in self._records.values() for pair in pages):
            self._write_scores(grade, notebook, page)
        penalties = self._settle(grade) if self._records else {}
        for assignment, pages in self._records.items():
            folder = self._root / "autograded" / _own_id(grade.submission) / assignment
            for notebook, page in pages:
                page.explain(_about_the_total(grade, assignment))
                notebook.late_submission_penalty = None
                write_whole(folder / f"{notebook.name}.ipynb", json.dumps(page.notebook))
            pages[0][0].late_submission_penalty = penalties[assignment] or None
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

    def _page(self, assignment: str, notebook: Any, upload: Upload) -> Page:
        path = self._root / "source" / assignment / f"{notebook.name}.ipynb"
        if path not in self._masters:
            self._masters[path] = json.loads(read_text(path))
        released = {cell.name: cell.source for cell in notebook.notebook.source_cells}
        page = Page(self._masters[path], released, upload, path.name)
        for mark in notebook.grades:
            if (answer := page.answers.get(mark.name)) is not None:
                mark.auto_score = None if answer else 0
                mark.needs_manual_grade = bool(answer) and mark.manual_score is None
        return page

    def _rewritten(self, notebook: Any, page: Page, shown: Path) -> Iterator[str]:
        """Questions whose answer is not the one that was marked, until the marking changes."""
        earlier: dict[str, Any] = {}
        with suppress(KitError, ValueError, LookupError):
            earlier = json.loads(read_text(shown))["metadata"][_SEEN]
        comments = {comment.name: comment.manual_comment for comment in notebook.comments}
        seen = page.notebook["metadata"][_SEEN] = {}
        for mark in (mark for mark in notebook.grades if mark.name in page.answers):
            answer, marking = page.answers[mark.name], [mark.manual_score, comments.get(mark.name)]
            before, outdated = earlier.get(mark.name, (answer, None))
            stale = mark.manual_score is not None and (before != answer or outdated == marking)
            seen[mark.name] = answer, marking if stale else None
            if stale:
                yield f"The answer to {mark.name} has changed since it was marked."

    def _write_scores(self, grade: StudentGrade, notebook: Any, page: Page) -> None:
        for mark in notebook.grades:
            if own := grade.exercises.get(name := self._exercises.get(mark.name, "")):
                extra = grade.manual.extra_credit.get(name, 0)
                points = own.raw if name in grade.manual.scores else (own.points or 0) - extra
                mark.auto_score, mark.needs_manual_grade = points, False
                text = graded_text(own.exercise, own.result, own.notes, grade.shows_lines(name))
                if own.override:
                    change = f"Set to {own.override.points:g}, from {own.raw or 0:g}"
                    text = f"{change}: {own.override.reason}\n\n{text}"
                if name in grade.code:
                    text += f"\n\nThe code that was graded, from {own.file}:\n\n{grade.code[name]}"
                output = {"output_type": "stream", "name": "stdout", "text": text}
                page.cell(mark.name).update(source=f"# {name}", outputs=[output])

    def _settle(self, grade: StudentGrade) -> dict[str, float]:
        """Make nbgrader's export equal our total, and return each assignment's late penalty.

        An override moves the automatic scores, so that only lateness is called a late penalty.
        """
        late = {a: grade.earned(a) * grade.lateness[a].share for a in self._records}
        *_, last = self._records
        if PENALTY in grade.overrides:
            late = dict.fromkeys(late, 0.0) | {last: grade.penalty}
        gap = (grade.total or 0) - sum(map(grade.earned, late)) + sum(late.values())
        notebooks = [notebook for pages in self._records.values() for notebook, _ in pages]
        for mark in (mark for notebook in notebooks for mark in notebook.grades):
            if abs(gap) > 1e-4 and mark.manual_score is None and mark.auto_score is not None:
                score = min(max(mark.auto_score + gap, 0), mark.max_score)
                gap, mark.auto_score = gap - (score - mark.auto_score), round(score, 4)
        late[last] -= gap
        return {assignment: round(penalty, 4) for assignment, penalty in late.items()}


def _own_id(student: Submission) -> str:
    """The name of the folder in submitted/, whatever the roster calls its owner."""
    return student.ids[0][1]


def _about_the_total(grade: StudentGrade, assignment: str) -> list[str]:
    texts, late = [], grade.lateness[assignment]
    if late.days and late.due and late.submitted:
        texts.append(
            f"Due {late.due:%Y-%m-%d %H:%M %Z}, and handed in {late.submitted:%Y-%m-%d %H:%M %Z}. "
            f"That is {late.days} day{'s' * (late.days > 1)} late, which costs {late.share:.0%}."
        )
    for name, what in ((PENALTY, "The late penalty"), (TOTAL, "The total")):
        if override := grade.overrides.get(name):
            moved = " The scores below were moved to match." * (name == TOTAL)
            texts.append(f"{what} was set to {override.points:g}: {override.reason}.{moved}")
    return texts


def _copy_receipts(upload: Upload, folder: Path) -> None:
    """release_feedback fails without these two, and `zip_collect` writes no secret."""
    files = {str(file.path): file for file in upload.files if file.load and file.size < 1000}
    for name, stand_in in (("timestamp.txt", ""), ("submission_secret.txt", uuid.uuid4().hex)):
        if name in files:
            write_whole(folder / name, files[name].read(1))
        elif not (folder / name).exists():
            write_whole(folder / name, stand_in or "1970-01-01 00:00:00 UTC")
