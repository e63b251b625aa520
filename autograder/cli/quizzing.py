"""`s2s quiz`."""

from argparse import Namespace

from autograder.classroom.quizzes import FOLDER
from autograder.cli.common import course_of
from autograder.cli.regrade import regrade
from autograder.errors import KitError
from autograder.feedback.wording import plural
from autograder.quizzing import make_sheets, write_quiz
from autograder.reports.terminal import printable
from autograder.sandbox.confinement.protection import required
from autograder.term.weeks import read_results


def quiz(options: Namespace) -> None:
    out = options.out
    records, course = read_results(out)["students"], course_of(options, [out])
    protection = required([course.solutions, out], options.unconfined)
    sheets = make_sheets(course, records, out, protection)
    write_quiz(course, sheets, out)
    print(f"Wrote a quiz for {plural(len(sheets), 'student')}.")
    if listed := [sheet.student for sheet in sheets if sheet.has_given_code]:
        print(
            printable(
                f"Too little of their own code runs, so they get given code: {', '.join(listed)}."
            )
        )
    print(f"To print:     {out / FOLDER / 'sheets.html'}")
    print(f"The key:      {out / FOLDER / 'key.csv'}, and reasons.html for an oral check")
    print(
        f"Afterwards:   type the letters into `s2s review`, or into {out / FOLDER / 'letters.csv'}"
    )
    try:
        regrade(out)  # so that the review's queue has the quiz
    except KitError as error:
        print(printable(f"Run `s2s grade` again before you enter the letters. {error}"))
