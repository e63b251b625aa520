"""Written answers in a run: the pages for their markers, and the marks."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from markupsafe import Markup

from autograder.answers.finding import StudentFiles
from autograder.answers.ipynb import Cell
from autograder.classroom.decisions import Decisions
from autograder.classroom.declared import Declared, how_to_declare
from autograder.classroom.grade import Manual, Written
from autograder.classroom.identity import Directory
from autograder.classroom.marks import COLUMNS, FOLDER, Entry, Marks, answer_code
from autograder.classroom.reviewed import key_of
from autograder.classroom.submission import Submission, Upload
from autograder.classroom.verdicts import Queued, Task, Verdict, verdict_on
from autograder.classroom.written import HandedIn, LabReader, with_documents, written_in_code
from autograder.course.exercise import Exercise
from autograder.course.layout import LAB_PREFIX, Course
from autograder.course.questions import Question, page_questions
from autograder.files import write_whole
from autograder.grading.digests import digest
from autograder.reports.gradefiles import as_csv
from autograder.reports.pages import render
from autograder.reports.safe import answer_html, markdown_html, plain_outputs

_NOT_ANSWERED = "No answer was found."


class WrittenAnswers:
    """A part of the work is a lab, under its assignment's name, or an exercise with questions."""

    def __init__(
        self,
        course: Course,
        declared: Declared,
        exercises: Sequence[Exercise],
        students: Sequence[Submission],
        log: Decisions,
        out: Path,
        warnings: list[str],
    ) -> None:
        self._course, self._out, self._log, self._reader = course, out, log, LabReader(course)
        homes = course.labs_completed_by(course.select())
        self._homes = {LAB_PREFIX + lab: home for lab, home in homes.items()}
        self._on_pages = {e.name: asked for e in exercises if (asked := page_questions(e))}
        labs = {LAB_PREFIX + lab: self._reader.questions(lab) for lab in declared.labs}
        self._asked = self._on_pages | labs
        self.questions = [question for asked in self._asked.values() for question in asked]
        looked_for = [*declared.labs, *declared.undeclared_labs]
        self._found = {student.id: self._find(student, looked_for) for student in students}
        for lab in declared.undeclared_labs:
            handed_in = (own.get(LAB_PREFIX + lab) for own in self._found.values())
            if count := sum(bool(own and own.answers) for own in handed_in):
                warnings.append(
                    f"{count} of {len(students)} handed in writing that may be for "
                    f"{LAB_PREFIX}{lab}, which does not count. {how_to_declare(lab)}"
                )
        self._entries = {
            (student.id, q.name): Entry(
                student, q, answer_code(course.settings.seed, student, q.name, answer.digest)
            )
            for part, asked in self._asked.items()
            for q in asked
            for student in students
            if (own := self._found[student.id].get(part)) and (answer := own.answers.get(q.name))
        }
        self._marks = Marks(out, warnings)
        self._sheets = self._marks.read(list(self._entries.values()), Directory(students))
        self._shown: dict[str, dict[str, Any]] = {}

    def _upload(self, student: Submission, part: str) -> Upload | None:
        if part in self._on_pages:
            return student.upload_for(self._course.exercises[part].assignment)
        # Under nbgrader, a lab is handed in by itself.
        return student.uploads.get(part) or student.upload_for(self._homes.get(part, ""))

    def _find(self, student: Submission, labs: Sequence[str]) -> dict[str, HandedIn]:
        found: dict[str, HandedIn] = {}
        for upload in student.uploads.values():
            if own := [lab for lab in labs if self._upload(student, LAB_PREFIX + lab) is upload]:
                found |= {LAB_PREFIX + k: v for k, v in self._reader.find(upload, own).items()}
        for name, questions in self._on_pages.items():
            if sent := self._upload(student, name):
                with suppress(OSError):  # reported where the code is graded
                    found[name] = self._find_in_code(sent, name, questions)
        return found

    def _find_in_code(self, upload: Upload, name: str, questions: Sequence[Question]) -> HandedIn:
        files = StudentFiles(upload.files, self._course.exercises, self._course.given)
        answer = files.find(name, self._course.exercises[name].checks.signatures).answer
        own = written_in_code(answer.source, questions) if answer else HandedIn()
        return with_documents(own, questions, self._reader.documents.find(upload))

    def _part_of(self, question: Question) -> str:
        is_lab = question.assignment in self._homes
        return question.assignment if is_lab else question.name.rpartition("-")[0]

    def _work_of(self, entry: Entry) -> HandedIn:
        return self._found[entry.student.id][self._part_of(entry.question)]

    def tasks_of(self, student: Submission) -> Iterator[tuple[Task, dict[str, Any] | None]]:
        """Each question, with the answer as it is shown. One that was left blank has None."""
        for question in self.questions:
            entry = self._entries.get((student.id, question.name))
            yield self._task(student, question), self._shown_answer(entry) if entry else None

    def _task(self, student: Submission, question: Question) -> Task:
        """The members of a team share one."""
        subject = f"written.{question.name}.{key_of(student.ids[0][1])}"
        task = Task(subject, question.name, "", question.points, question.ticks)
        if not (entry := self._entries.get((student.id, question.name))):
            return task
        version = self._work_of(entry).answers[question.name].digest[:16]
        return replace(task, version=version, rows=self._sheets[entry.code].marks)

    def _verdict(self, entry: Entry) -> tuple[Verdict, str]:
        """With a flag if there is one."""
        name, verdict = (
            entry.question.name,
            verdict_on(self._task(entry.student, entry.question), self._log),
        )
        if verdict.is_disputed:
            return verdict, verdict.dispute_flag(name)
        if not verdict.scored and (verdict.outdated or self._sheets[entry.code].outdated):
            return verdict, Queued(f"The answer to {name} has changed since it was marked.")
        return verdict, ""

    def manual(self, student: Submission) -> Manual:
        manual = Manual()
        for part, questions in self._asked.items():
            own = self._found[student.id].get(part)
            if part not in self._on_pages and (upload := self._upload(student, part)):
                time = own.time if own else None
                manual.uploads[part] = replace(upload, time=time or upload.time)
                manual.flags += own.flags if own else [f"No notebook for {part} was found."]
            for question in questions:
                written = Written(
                    question.assignment, question.name, question.points, 0.0, _NOT_ANSWERED
                )
                if entry := self._entries.get((student.id, question.name)):
                    verdict, flag = self._verdict(entry)
                    written = replace(written, points=verdict.points, comment=verdict.comment)
                    manual.flags += filter(None, [flag])
                elif (verdict := verdict_on(self._task(student, question), self._log)).scored:
                    written = replace(written, points=verdict.points, comment=verdict.comment)
                manual.written.append(written)
        return manual

    def for_gradebook(self, student: Submission) -> dict[str, Written]:
        """By question. Whether a lab's answer is blank is for nbgrader's own cells to say."""
        return {
            written.name: written
            for written in self.manual(student).written
            if (student.id, written.name) in self._entries
            or written.assignment not in self._homes
            or written.comment != _NOT_ANSWERED
        }

    def write(self, anonymous: bool) -> Path | None:
        """The pages, and a sheet for the answers that are on none. Returns their folder."""
        if not (questions := self.questions):
            return None
        # In the order of their codes, which gives no name away.
        entries = sorted(
            self._entries.values(), key=lambda e: e.code if anonymous else e.student.id
        )
        verdicts = {entry.code: self._verdict(entry) for entry in entries}
        for question in questions:
            own = {entry.code: entry for entry in entries if entry.question is question}
            answers = [
                (
                    code,
                    "" if anonymous else entry.student.label,
                    *verdicts[code],
                    self._shown_answer(entry),
                )
                for code, entry in own.items()
            ]
            texts = [markdown_html(text) for text in (question.text, question.rubric)]
            page = render(
                "marking.html", question=question, questions=questions, texts=texts, answers=answers
            )
            write_whole(self._out / FOLDER / f"{question.name}.html", "<!doctype html>\n" + page)
        entries.sort(key=lambda entry: questions.index(entry.question))
        if due := self._marks.unlisted([e for e in entries if verdicts[e.code][0].points is None]):
            rows: list[Any] = [
                [
                    e.code,
                    "" if anonymous else e.student.id,
                    e.question.name,
                    e.question.points,
                    "",
                    "",
                ]
                for e in due
            ]
            write_whole(self._marks.new_sheet(), "\ufeff" + as_csv([list(COLUMNS), *rows]))
        return self._out / FOLDER

    def _shown_answer(self, entry: Entry) -> dict[str, Any]:
        """The answer as safe HTML. Its plots and documents are saved in the marking folder."""
        if entry.code not in self._shown:
            own, part = self._work_of(entry), self._part_of(entry.question)
            answer = own.answers[entry.question.name]
            if own.documents and (upload := self._upload(entry.student, part)):
                self._reader.documents.save(upload, self._out / FOLDER / "files")
            self._shown[entry.code] = {
                "notice": answer.notice,
                "documents": [vars(document) | {"time": None} for document in own.documents],
                "html": "".join(html for cell in answer.cells for html in self._parts(cell)),
                "results": "".join(html for cell in own.results for html in self._outputs(cell)),
            }
        return self._shown[entry.code]

    def _parts(self, cell: Cell) -> list[Markup]:
        if cell.get("cell_type") != "code":
            return [Markup(answer_html(cell["source"], cell.get("attachments")))]
        return [Markup("<pre>{}</pre>").format(cell["source"]), *self._outputs(cell)]

    def _outputs(self, cell: Cell) -> list[Markup]:
        parts = []
        for output in plain_outputs(cell):
            for kind, data in output.get("data", {}).items():
                name = f"plots/{digest(data)[:16]}.{kind.removeprefix('image/')}"
                if not (self._out / FOLDER / name).exists():
                    write_whole(self._out / FOLDER / name, base64.b64decode(data))
                parts.append(Markup('<img loading="lazy" alt="A plot" src="{}">').format(name))
            if "text" in output:
                parts.append(Markup("<pre>{}</pre>").format(output["text"]))
        return parts
