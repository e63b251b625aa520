"""Writing grades into nbgrader's gradebook, and reading what people entered there."""

import json
import re
import uuid
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook

from autograder.answers.ipynb import read_notebook
from autograder.classroom.batch import Graded
from autograder.classroom.grade import QUIZ, Manual, StudentGrade, Written
from autograder.classroom.overrides import PENALTY, TOTAL
from autograder.classroom.policy import zone_of
from autograder.classroom.submission import Upload
from autograder.classroom.written import HandedIn, LabReader
from autograder.course.layout import LAB_PREFIX, Course
from autograder.course.questions import page_questions
from autograder.errors import KitError
from autograder.feedback.wording import plural
from autograder.files import read_text, write_whole
from autograder.marking.results import Status
from autograder.platforms.nbgrader.config import course_folders, gradebook_address
from autograder.platforms.nbgrader.deadlines import Deadlines
from autograder.platforms.nbgrader.notebooks import grade_id
from autograder.platforms.nbgrader.page import Page
from autograder.platforms.nbgrader.submitted import folder_name
from autograder.reports.pages import student_page
from autograder.reports.plain import graded_text

# In a shown notebook's metadata: what each answer was, and any marking that it has outdated.
_SEEN = "seq2seq_kit_answers"
# There too: the late penalty that we wrote, and the share that nbgrader itself had taken off.
_LATE = "seq2seq_kit_penalty"


def generated_assignments(root: Path, config: Any) -> list[str]:
    """Those that `nbgrader generate_assignment` has entered in the gradebook."""
    with Gradebook(*gradebook_address(course_folders(root, config))) as book:
        return [assignment.name for assignment in book.assignments if assignment.notebooks]


class NbgraderBook:
    """Only automatic scores and the late penalty are ever written."""

    def __init__(
        self, root: Path, config: Any, course: Course, assignments: Collection[str]
    ) -> None:
        self._root, self._course, self._labs = root, course, LabReader(course)
        # SQLAlchemy's remarks on nbgrader's own code read as if a grade had not been saved.
        warnings.filterwarnings("ignore", module=r"nbgrader\.api")
        self._folders = course_folders(root, config)
        self._book = Gradebook(*gradebook_address(self._folders))
        self.deadlines = Deadlines(root, config, self._book, assignments)
        self._exercises = {grade_id(name): name for name in course.exercises}
        self._records: dict[str, list[tuple[Any, Page]]] = {}
        self._questions: dict[str, dict[str, float]] = {}
        self._masters: dict[Path, Any] = {}
        self._reviewed: Mapping[str, Written] = {}
        asked = [
            question
            for lab in course.select_labs()
            if LAB_PREFIX + lab in assignments
            for question in self._labs.questions(lab)
        ]
        asked += [question for exercise in course.select() for question in page_questions(exercise)]
        self._rubrics = {question.name: question.rubric for question in asked}
        for assignment in assignments:
            notebooks = self._book.find_assignment(assignment).notebooks
            cells = [
                c for notebook in notebooks for c in (*notebook.grade_cells, *notebook.task_cells)
            ]
            ours = grade_id("")  # also of an exercise that the course has since dropped
            written = {c.name: c.max_score for c in cells if not c.name.startswith(ours)}
            self._questions[assignment] = dict(sorted(written.items()))

    def close(self) -> None:
        self._book.close()

    @property
    def labs(self) -> list[str]:
        return [lab for lab in self._course.select_labs() if LAB_PREFIX + lab in self._questions]

    def receive(self, graded: Graded, reviewed: Mapping[str, Written]) -> Manual:
        """Enter the submission, and return what has been marked by hand.

        The `reviewed` marks become automatic scores, so a manual one in formgrader comes first.
        """
        student, manual, self._reviewed = graded.submission, Manual(), reviewed
        failed = {name for name, r in graded.results.items() if r.status == Status.GRADER_ERROR}
        self._records = {}
        self._book.db.expire_all()  # someone may be marking in formgrader right now
        for assignment, questions in self._questions.items():
            written = {q: Written(assignment, q, most, 0.0) for q, most in questions.items()}
            upload = student.uploads.get(assignment)
            if upload and assignment.startswith(LAB_PREFIX):
                manual.uploads[assignment] = upload
            # nbgrader would show a grade that is absent as 0, so such a student is not entered.
            if upload and not failed:
                written |= self._enter(folder_name(student), assignment, upload, manual)
            manual.written += written.values()
        return manual

    def record(self, grade: StudentGrade) -> None:
        for notebook, page in (pair for pages in self._records.values() for pair in pages):
            self._write_scores(grade, notebook, page)
        penalties = self._settle(grade) if self._records else {}
        student = folder_name(grade.submission)
        for assignment, pages in self._records.items():
            folder = self._root / "autograded" / student / assignment
            late = [penalties[assignment], self.deadlines.shares.get((student, assignment))]
            for notebook, page in pages:
                page.explain(self._about_the_total(grade, assignment))
                page.notebook["metadata"][_LATE] = late
                notebook.late_submission_penalty = None
                write_whole(folder / f"{notebook.name}.ipynb", json.dumps(page.notebook))
                _require_manual_grading(notebook, grade, assignment)
            pages[0][0].late_submission_penalty = penalties[assignment] or None
            _copy_receipts(grade.submission.uploads[assignment], folder)
            for name, code in grade.code.items():
                if grade.exercises[name].exercise.assignment == assignment:
                    write_whole(folder / name / f"{name}.py", code)
        self._book.db.commit()

    def write_feedback(self, grade: StudentGrade, assignment: str) -> None:
        """Our own page, where `nbgrader release_feedback` looks for it."""
        folders, student = self._folders, folder_name(grade.submission)
        folder = Path(folders.format_path(folders.feedback_directory, student, assignment))
        page = student_page(self._course, grade.for_assignment(assignment), in_notebook=True)
        write_whole(folder / f"{assignment}.html", "<!doctype html>\n" + page)
        _copy_receipts(grade.submission.uploads[assignment], folder)

    def _enter(
        self, student: str, assignment: str, upload: Upload, manual: Manual
    ) -> dict[str, Written]:
        self._book.update_or_create_student(student)
        stamp = {"timestamp": upload.time} if upload.time else {}
        record = self._book.update_or_create_submission(assignment, student, **stamp)
        folder, work = self._root / "autograded" / student / assignment, None
        lab = assignment.removeprefix(LAB_PREFIX)
        if lab != assignment and lab in self._course.select_labs():
            work = self._labs.find(upload, [lab]).get(lab, HandedIn())
            self._labs.documents.save(upload, folder)
            manual.flags += work.flags
        written: dict[str, Written] = {}
        self._records[assignment] = []
        for notebook in record.notebooks:
            earlier = _metadata(folder / f"{notebook.name}.ipynb")
            if share := _nbgraders_share(notebook, earlier):
                self.deadlines.shares[student, assignment] = share
            page = self._page(assignment, notebook, upload, work)
            for question in (m.name for m in notebook.grades if m.name in self._rubrics):
                write_whole(folder / page.show_rubric(question), "\ufeff" + self._rubrics[question])
            self._records[assignment].append((notebook, page))
            changed = list(_changed_answers(notebook, page, earlier.get(_SEEN, {})))
            manual.flags += [f"The answer to {q} has changed since it was marked." for q in changed]
            written |= {q.name: q for q in self._read_marks(assignment, notebook, changed, manual)}
        return {name: q for name, q in written.items() if name in self._questions[assignment]}

    def _read_marks(
        self, assignment: str, notebook: Any, changed: list[str], manual: Manual
    ) -> Iterator[Written]:
        """Marks on exercises go into `manual`."""
        comments = {c.name: c.manual_comment for c in notebook.comments if c.manual_comment}
        for mark in notebook.grades:
            if exercise := self._exercises.get(mark.name):
                if mark.manual_score is not None:
                    manual.scores[exercise] = mark.manual_score
                if mark.extra_credit:
                    manual.extra_credit[exercise] = mark.extra_credit
                continue
            points = mark.auto_score if mark.manual_score is None else mark.manual_score
            comment = comments.pop(mark.name, "")
            if mark.manual_score is not None:
                manual.in_gradebook.append(mark.name)
            elif not comment and mark.name in self._reviewed:
                comment = self._reviewed[mark.name].comment
            mark.needs_manual_grade = points is None or mark.name in changed
            if mark.needs_manual_grade:
                yield Written(assignment, mark.name, mark.max_score, None)
            else:
                points += mark.extra_credit or 0
                yield Written(assignment, mark.name, mark.max_score, points, comment)
        manual.comments |= {re.sub("^(answer|grade)-", "", k): text for k, text in comments.items()}

    def _page(self, assignment: str, notebook: Any, upload: Upload, work: HandedIn | None) -> Page:
        path = self._root / "source" / assignment / f"{notebook.name}.ipynb"
        if path not in self._masters:
            self._masters[path] = read_notebook(read_text(path), str(path))
        released = {cell.name: cell.source for cell in notebook.notebook.source_cells}
        page = Page(self._masters[path], released, upload, path.name, work)
        for mark in notebook.grades:
            if (answer := page.answers.get(mark.name)) is not None:
                mark.auto_score = None if answer else 0
            if (reviewed := self._reviewed.get(mark.name)) and (answer != "" or reviewed.points):
                mark.auto_score = reviewed.points
        for comment in notebook.comments:
            if reviewed := self._reviewed.get(comment.name):
                comment.auto_comment = reviewed.comment or None
        return page

    def _write_scores(self, grade: StudentGrade, notebook: Any, page: Page) -> None:
        for mark in notebook.grades:
            if own := grade.exercises.get(name := self._exercises.get(mark.name, "")):
                extra = grade.manual.extra_credit.get(name, 0)
                points = own.raw if name in grade.manual.scores else (own.points or 0) - extra
                mark.auto_score, mark.needs_manual_grade = points, False
                source = grade.code.get(name, "")
                text = graded_text(
                    own.exercise,
                    own.result,
                    own.notes,
                    own.shows_edits,
                    source,
                    own.cells,
                    own.override,
                )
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
        # nbgrader has no cell for the quiz.
        gap = (
            grade.subtotal - grade.earned(QUIZ) - sum(map(grade.earned, late)) + sum(late.values())
        )
        notebooks = [notebook for pages in self._records.values() for notebook, _ in pages]
        for mark in (mark for notebook in notebooks for mark in notebook.grades):
            if abs(gap) > 1e-4 and mark.manual_score is None and mark.auto_score is not None:
                score = min(max(mark.auto_score + gap, 0), mark.max_score)
                gap, mark.auto_score = gap - (score - mark.auto_score), round(score, 4)
        late[last] -= gap
        return {assignment: round(penalty, 4) for assignment, penalty in late.items()}

    def _about_the_total(self, grade: StudentGrade, assignment: str) -> list[str]:
        texts, late, zone = [], grade.lateness[assignment], zone_of(self._course)
        if late.share and late.due and late.submitted:
            due, submitted = (t.astimezone(zone or t.tzinfo) for t in (late.due, late.submitted))
            texts.append(
                f"Due {due:%Y-%m-%d %H:%M %Z}, and handed in {submitted:%Y-%m-%d %H:%M %Z}. "
                f"That is {plural(late.days, 'day')} late, and costs {late.share:.0%}."
            )
        for name, what in ((PENALTY, "The late penalty"), (TOTAL, "The total")):
            if override := grade.overrides.get(name):
                moved = " The scores below were moved to match." if name == TOTAL else ""
                texts.append(f"{what} was set to {override.points:g}: {override.reason}.{moved}")
        return texts


def _metadata(shown: Path) -> dict[str, Any]:
    with suppress(KitError):
        return read_notebook(read_text(shown))["metadata"]
    return {}


def _nbgraders_share(notebook: Any, earlier: dict[str, Any]) -> float | None:
    """Of the late penalty in the gradebook, unless we wrote that ourselves."""
    stored = notebook.late_submission_penalty or 0
    ours, share = earlier.get(_LATE, (stored if _SEEN in earlier else None, None))
    if stored == ours:
        return share
    return min(stored / notebook.score, 1.0) if notebook.score else None


def _changed_answers(notebook: Any, page: Page, earlier: dict[str, Any]) -> Iterator[str]:
    """Questions whose answer is not the one that was marked, until the marking changes."""
    comments = {comment.name: comment.manual_comment for comment in notebook.comments}
    seen = page.notebook["metadata"][_SEEN] = {}
    for mark in (mark for mark in notebook.grades if mark.name in page.answers):
        answer, marking = page.answers[mark.name], [mark.manual_score, comments.get(mark.name)]
        before, outdated = earlier.get(mark.name, (answer, None))
        stale = mark.manual_score is not None and (before != answer or outdated == marking)
        seen[mark.name] = answer, marking if stale else None
        if stale:
            yield mark.name


def _require_manual_grading(notebook: Any, grade: StudentGrade, assignment: str) -> None:
    """Formgrader lists such a notebook as needing a manual grade, and the export has no score."""
    waits = assignment in grade.waiting and grade.total is None
    if not (waits and any(mark.needs_manual_grade for mark in notebook.grades)):
        for mark in notebook.grades:
            mark.needs_manual_grade = waits


def _copy_receipts(upload: Upload, folder: Path) -> None:
    """release_feedback fails without these two, and `zip_collect` writes no secret."""
    files = {str(file.path): file for file in upload.files if file.load and file.size < 1000}
    for name, stand_in in (("timestamp.txt", ""), ("submission_secret.txt", uuid.uuid4().hex)):
        if name in files:
            write_whole(folder / name, files[name].read(1))
        elif not (folder / name).exists():
            write_whole(folder / name, stand_in or "1970-01-01 00:00:00 UTC")
