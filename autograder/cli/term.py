"""Commands for the marks of a term."""

import getpass
from argparse import Namespace
from typing import Any

from autograder.classroom.decisions import Decisions
from autograder.classroom.identity import Directory
from autograder.classroom.policy import zone_of
from autograder.classroom.store import open_store
from autograder.classroom.submission import Submission
from autograder.cli.common import course_of
from autograder.cli.regrade import regrade
from autograder.errors import KitError
from autograder.feedback.wording import plural
from autograder.files import write_whole
from autograder.platforms.recognise import read_roster
from autograder.reports import published
from autograder.reports.folder import table_in
from autograder.reports.terminal import MAX_FLAGS, printable
from autograder.term import output
from autograder.term.gradebook import Gradebook
from autograder.term.weeks import read_results, read_weeks


def publish(options: Namespace) -> None:
    out = options.out
    results, log = read_results(out), Decisions(out)
    for drop in _accepted(results, options.accept):
        log.add(getpass.getuser(), drop.task.subject, {"marks": drop.marks}, drop.task.version)
    if log.latest > results.get("decided", 0):
        regrade(out)
    with open_store(out):  # so that no run is writing
        results = read_results(out)
        new = published.publish(out, results["students"], results.get("decided", 0))
    print(
        f"Published the marks of {plural(len(new), 'student')}. No regrade will lower them unasked."
    )
    if waiting := [k for k, record in results["students"].items() if record["total"] is None]:
        print(printable(f"Not final, so not published: {', '.join(waiting)}."))
    for student, drop in results.get("drops", {}).items():
        print(printable(f"Still held back: {student}: {published.Drop(**drop).text}"))


def _accepted(results: dict[str, Any], typed: list[str]) -> list[published.Drop]:
    drops = {student: published.Drop(**drop) for student, drop in results.get("drops", {}).items()}
    if typed == ["all"] and "all" not in results["students"]:
        return list(drops.values())
    directory = Directory([Submission(student) for student in results["students"]])
    if unknown := [text for text in typed if directory.find(text) not in drops]:
        raise KitError(f"No drop is held back for {unknown[0]!r}, so nothing was published.")
    return [drops[directory.find(text)] for text in typed]


def term(options: Namespace) -> None:
    out, warnings = options.out, list[str]()
    if out.is_file() or (out / "results.json").exists():
        raise KitError(f"{out} is a file, or a week's own folder. Name another with --out.")
    course = course_of(options, options.folders)
    weeks = read_weeks(options.folders, course)
    roster = options.roster or table_in(out, "roster")
    book = Gradebook(
        course, weeks, read_roster(roster, zone_of(course), warnings) if roster else []
    )
    if options.sheet:
        filled = out / f"filled-{options.sheet.name}"
        write_whole(filled, output.filled_sheet(book, options.sheet, warnings))
    warnings = list(dict.fromkeys(warnings))
    output.write_tables(book, out)
    output.write_pages(book, warnings, out)
    names = ", ".join(week.name for week in weeks)
    print(printable(f"{plural(len(book.grades), 'student')}, over {names}."))
    flags = warnings + [f"{g.student.id}: {' '.join(g.flags)}" for g in book.grades if g.flags]
    for flag in flags[:MAX_FLAGS]:
        print(printable(f"Needs a person: {flag}"))
    if flags[MAX_FLAGS:]:
        print(f"{len(flags) - MAX_FLAGS} more are at the top of the report.")
    print(f"Grades:       {out / 'term.csv'}, and term.xlsx")
    print(f"Report:       {out / 'report.html'}")
    print(f"For students: {out / 'students'}")
    if options.sheet:
        print(f"To upload:    {filled}")
