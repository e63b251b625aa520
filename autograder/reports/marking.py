"""Written answers in a run: which labs count, the pages for their markers, and the marks."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from autograder.core.files import write_whole
from autograder.course.exercise import Exercise
from autograder.course.layout import LAB_PREFIX, Course
from autograder.gradebook.grade import Manual, Written
from autograder.gradebook.identity import Directory
from autograder.gradebook.marks import COLUMNS, FOLDER, Entry, Marks, answer_code
from autograder.gradebook.policy import Policy
from autograder.gradebook.written import Cell, HandedIn, LabReader
from autograder.grading.fingerprint import digest
from autograder.reports.gradefiles import as_csv
from autograder.reports.pages import render
from autograder.reports.safe import markdown_html, plain_outputs
from autograder.submissions.submission import Submission


class WrittenAnswers:
    """A lab counts if it is named, or goes with a graded assignment and was answered."""

    def __init__(
        self,
        course: Course,
        only: Sequence[str],
        exercises: Sequence[Exercise],
        students: Sequence[Submission],
        out: Path,
        warnings: list[str],
    ) -> None:
        self._course, self._out = course, out
        named = course.select_labs(only) if only else {}
        whole = [e for e in exercises if not only or e.assignment in only]
        self._homes = course.labs_completed_by(whole) if whole else {}
        self._reader = reader = LabReader(course, list({**named, **self._homes}))
        self._found = {student.id: reader.find(student) for student in students}
        answered = [lab for own in self._found.values() for lab in own if own[lab].answers]
        self._labs = [lab for lab in course.select_labs() if lab in named or lab in answered]
        for lab in self._labs:
            if lab not in named and 2 * answered.count(lab) < len(students):
                warnings.append(
                    f"Few answered {LAB_PREFIX}{lab}, but it counts for everyone. To leave it out, "
                    "give --only the names of the exercises, and of any labs that should count."
                )
        self._entries = [
            Entry(
                student, q, answer_code(course.settings.seed, student, q.name, own.digest(q.name))
            )
            for lab in self._labs
            for q in reader.questions(lab)
            for student in students
            if (own := self._found[student.id].get(lab)) and q.name in own.answers
        ]
        self._codes = {
            (entry.student.id, entry.question.name): entry.code for entry in self._entries
        }
        self._marks = Marks(out, warnings)
        self._marked = self._marks.read(self._entries, Directory(students))

    def manual(self, student: Submission, policy: Policy) -> Manual:
        manual = Manual()
        for lab in self._labs:
            own, assignment = self._found[student.id].get(lab), LAB_PREFIX + lab
            manual.flags += (
                own.flags
                if own
                else [f"No notebook for {assignment} was found."] * bool(student.uploads)
            )
            if not policy.due_dates([assignment]):  # it is then due with its week
                assignment = self._homes.get(lab) or assignment
            for question in self._reader.questions(lab):
                marked = self._marked.get(self._codes.get((student.id, question.name), ""))
                points, comment = (
                    (marked.points, marked.comment) if marked else (0.0, "No answer was found.")
                )
                manual.written.append(
                    Written(assignment, question.name, question.points, points, comment)
                )
                manual.flags += [marked.flag] if marked and marked.flag else []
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
        return {
            "code": entry.code,
            "who": "" if anonymous else entry.student.label,
            "marked": self._marked[entry.code],
            "parts": [
                part for cell in own.answers[entry.question.name] for part in self._parts(cell)
            ],
            "results": [part for cell in own.results for part in self._outputs(cell)],
        }

    def _parts(self, cell: Cell) -> list[Markup]:
        if cell.get("cell_type") != "code":
            return [Markup(markdown_html(cell["source"], cell.get("attachments")))]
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
                parts.append(Markup("<pre>{}</pre>").format(output["text"][-2000:]))
        return parts
