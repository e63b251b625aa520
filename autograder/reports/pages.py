"""The HTML pages: one for each student, and one for the class. Each is a single file."""

import statistics
import zipfile
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from anyascii import anyascii
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from pathvalidate import sanitize_filename

from autograder.classroom.grade import StudentGrade
from autograder.classroom.submission import Submission
from autograder.course.exercise import Exercise
from autograder.course.layout import Course
from autograder.feedback.arithmetic import shown
from autograder.feedback.causes import EDIT_TRIED, EDIT_WITHHELD, findings, place_of
from autograder.feedback.drawing import caption_of, stacked
from autograder.feedback.edits import edit_lines
from autograder.feedback.explain import NO_MATCH, explanation, is_a_mystery
from autograder.feedback.standing import standing
from autograder.feedback.wording import plural
from autograder.files import replacing, write_whole
from autograder.grading.digests import digest, engine_digest
from autograder.reports.returned import as_returned
from autograder.reports.summary import ClassSummary

TEMPLATES = Path(__file__).with_name("templates")
MAX_SHOWN = 100_000
# The first line of a page says what it was made from, so an unchanged one is not made again.
_STAMP = "<!doctype html><!-- {} -->\n"


class Pages:
    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        students: Sequence[Submission],
        out: Path,
        in_notebook: bool,
    ) -> None:
        self._course, self._out, self._in_notebook = course, out, in_notebook
        self.filenames = filenames([student.id for student in students])
        self._design = digest(
            [path.read_text("utf-8") for path in (Path(__file__), *sorted(TEMPLATES.iterdir()))],
            [(e.rule_points, e.checks.rules, e.checks.explanations) for e in exercises],
            [(e.costs, e.checks.costs, e.void) for e in exercises],
            [course.settings.title, course.settings.timezone, in_notebook, engine_digest()],
        )

    def write_student(self, grade: StudentGrade) -> None:
        path = self._out / "feedback" / self.filenames[grade.submission.id]
        student = grade.submission
        content = [
            (own.result, own.file, own.notes, own.stale, own.lateness, own.shows_edits, own.cells)
            for own in grade.exercises.values()
        ]
        policy = [grade.lateness, grade.overrides, grade.manual, grade.status, grade.news]
        stamp = _STAMP.format(
            digest(self._design, student.name, student.notes, content, policy, grade.code)
        )
        if path.is_file():
            with path.open(encoding="utf-8", errors="replace") as earlier:
                if earlier.readline() == stamp:
                    return
        write_whole(path, stamp + student_page(self._course, grade, self._in_notebook))

    def write_report(self, summary: ClassSummary) -> None:
        links = {student: f"feedback/{quote(name)}" for student, name in self.filenames.items()}
        median = statistics.median(summary.totals) if summary.totals else None
        settings = self._course.settings
        page = render("report.html", settings=settings, summary=summary, links=links, median=median)
        write_whole(self._out / "report.html", "<!doctype html>\n" + page)

    def write_archive(self, grades: Sequence[StudentGrade]) -> None:
        """The pages in one zip, named as the LMS wants them back."""
        with (
            replacing(self._out / "feedback.zip") as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for grade in grades:
                name = self.filenames[grade.submission.id]
                if grade.submission.uploads and grade.total is not None:
                    returned = grade.submission.return_as or name
                    if returned not in archive.NameToInfo:  # a team's members share one
                        page = (self._out / "feedback" / name).read_bytes()
                        archive.writestr(returned, as_returned(returned, page))


def student_page(course: Course, grade: StudentGrade, in_notebook: bool) -> str:
    context = {"grade": grade, "code": grade.code, "in_notebook": in_notebook}
    return render("student.html", settings=course.settings, **context)


def render(template: str, **context: Any) -> str:
    return environment().get_template(template).render(**context)


def filenames(students: Sequence[str]) -> dict[str, str]:
    """Safe on every system, and distinct even where case is ignored."""
    taken = Counter(student.casefold() for student in students)
    names = {}
    for student in students:
        name = sanitize_filename(f"{student[:50]}.html", "_").lstrip(".")
        if name != f"{student}.html" or taken[student.casefold()] > 1:
            name = f"{name.removesuffix('.html')}-{digest(student)[:8]}.html"
        names[student] = name
    return names


def folded(text: str) -> str:
    """For searching, so that a name is found as it is typed on any keyboard."""
    return anyascii(text).casefold()


@cache
def environment() -> Environment:
    made = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.filters |= {
        "folded": folded,
        "ticked": _ticked,
        "plural": plural,
        "points": shown,
        "prose": _prose,
        "python": _highlighted,
        "when": _when,
    }
    made.globals |= {
        "NO_MATCH": NO_MATCH,
        "EDIT_TRIED": EDIT_TRIED,
        "EDIT_WITHHELD": EDIT_WITHHELD,
    }
    functions = (
        caption_of,
        edit_lines,
        explanation,
        findings,
        is_a_mystery,
        place_of,
        stacked,
        standing,
    )
    made.globals |= {function.__name__: function for function in functions}
    return made


@cache
def _prose(text: str) -> Markup:
    """The course author's Markdown. Never a student's text."""
    return Markup(MarkdownIt("zero").enable(["backticks"]).renderInline(text))


def _ticked(text: str) -> Markup:
    """Any text, with what is between backticks as code."""
    parts = enumerate(text.split("`"))
    return Markup("").join(Markup("<code>{}</code>").format(x) if n % 2 else x for n, x in parts)


def _highlighted(source: str, faulty: Collection[int], coloured: bool) -> Markup:
    """Colouring is slow, and a right answer's code is folded away."""
    if len(source) > MAX_SHOWN:
        source = source[:MAX_SHOWN] + "\n[cut short]"
    marked = (_coloured(source) if coloured else str(escape(source))).rstrip()
    lines = (
        f"<mark><i></i>{line}</mark>" if number in faulty else f"<i></i>{line}"
        for number, line in enumerate(marked.split("\n"), 1)
    )
    return Markup("\n".join(lines))


def _coloured(source: str) -> str:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    return highlight(source, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))


def _when(time: Any, zone: str | None) -> str:
    return f"{time.astimezone(ZoneInfo(zone or 'UTC')):%Y-%m-%d %H:%M %Z}"
