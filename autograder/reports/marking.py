"""Written answers in a run: the pages for their markers, and the marks."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from markupsafe import Markup

from autograder.answers.ipynb import Cell
from autograder.classroom.declared import Declared, how_to_declare
from autograder.classroom.grade import Manual, Written
from autograder.classroom.identity import Directory
from autograder.classroom.marks import COLUMNS, FOLDER, Entry, Marked, Marks, answer_code
from autograder.classroom.submission import Submission, Upload
from autograder.classroom.written import HandedIn, LabReader
from autograder.course.layout import LAB_PREFIX, Course
from autograder.files import write_whole
from autograder.grading.digests import digest
from autograder.reports.gradefiles import as_csv
from autograder.reports.pages import render
from autograder.reports.safe import answer_html, markdown_html, plain_outputs

_NOT_ANSWERED = Marked(0.0, "No answer was found.")


class WrittenAnswers:
    def __init__(
        self,
        course: Course,
        declared: Declared,
        students: Sequence[Submission],
        out: Path,
        warnings: list[str],
    ) -> None:
        self._out, self._labs, self._reader = out, declared.labs, LabReader(course)
        self._homes = course.labs_completed_by(course.select())
        looked_for = [*declared.labs, *declared.undeclared_labs]
        self._found = {student.id: self._find(student, looked_for) for student in students}
        for lab in declared.undeclared_labs:
            if count := sum(bool(lab in own and own[lab].answers) for own in self._found.values()):
                warnings.append(
                    f"{count} of {len(students)} handed in writing that may be for "
                    f"{LAB_PREFIX}{lab}, which does not count. {how_to_declare(lab)}"
                )
        self._entries = [
            Entry(student, q, answer_code(course.settings.seed, student, q.name, answer.digest))
            for lab in self._labs
            for q in self._reader.questions(lab)
            for student in students
            if (own := self._found[student.id].get(lab)) and (answer := own.answers.get(q.name))
        ]
        self._marks = Marks(out, warnings)
        self._marked = self._marks.read(self._entries, Directory(students))
        self._by_question = {
            (entry.student.id, entry.question.name): self._marked[entry.code]
            for entry in self._entries
        }

    def _upload(self, student: Submission, lab: str) -> Upload | None:
        return student.upload_for(self._homes.get(lab, ""))

    def _find(self, student: Submission, labs: Sequence[str]) -> dict[str, HandedIn]:
        found: dict[str, HandedIn] = {}
        for upload in student.uploads.values():
            if own := [lab for lab in labs if self._upload(student, lab) is upload]:
                found |= self._reader.find(upload, own)
        return found

    def manual(self, student: Submission) -> Manual:
        manual = Manual()
        for lab in self._labs:
            own, assignment = self._found[student.id].get(lab), LAB_PREFIX + lab
            if upload := self._upload(student, lab):
                time = own.time if own else None
                manual.uploads[assignment] = replace(upload, time=time or upload.time)
                manual.flags += own.flags if own else [f"No notebook for {assignment} was found."]
            for question in self._reader.questions(lab):
                marked = self._by_question.get((student.id, question.name), _NOT_ANSWERED)
                manual.written.append(
                    Written(
                        assignment, question.name, question.points, marked.points, marked.comment
                    )
                )
                if marked.flag:
                    manual.flags.append(marked.flag)
        return manual

    def write(self, anonymous: bool) -> Path | None:
        """The pages, and a sheet for the answers that are on none. Returns their folder."""
        if not self._labs:
            return None
        # In the order of their codes, which gives no name away.
        entries = sorted(self._entries, key=lambda e: e.code if anonymous else e.student.id)
        questions = [question for lab in self._labs for question in self._reader.questions(lab)]
        for question in questions:
            own = {entry.code: entry for entry in entries if entry.question is question}
            page = render(
                "marking.html",
                question=question,
                questions=questions,
                texts=[Markup(markdown_html(text)) for text in (question.text, question.rubric)],
                answers=[self._shown(entry, anonymous) for entry in own.values()],
            )
            write_whole(self._out / FOLDER / f"{question.name}.html", "<!doctype html>\n" + page)
        entries.sort(key=lambda entry: questions.index(entry.question))
        if due := self._marks.unlisted(entries, self._marked):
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

    def _shown(self, entry: Entry, anonymous: bool) -> dict[str, Any]:
        own: HandedIn = self._found[entry.student.id][entry.question.lab]
        answer = own.answers[entry.question.name]
        if own.documents and (upload := self._upload(entry.student, entry.question.lab)):
            self._reader.documents.save(upload, self._out / FOLDER / "files")
        return {
            "notice": answer.notice,
            "documents": own.documents,
            "code": entry.code,
            "who": "" if anonymous else entry.student.label,
            "marked": self._marked[entry.code],
            "parts": [part for cell in answer.cells for part in self._parts(cell)],
            "results": [part for cell in own.results for part in self._outputs(cell)],
        }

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
