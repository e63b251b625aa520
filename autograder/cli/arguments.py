"""Every command of `s2s`, with its arguments."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from autograder import __version__

_Add = Callable[..., None]
_UNCONFINED = "run learner code with no protection, as macOS and Windows must"
_VISIBILITIES = ["after_published", "after_due_date", "visible", "hidden"]


def make_parser() -> argparse.ArgumentParser:
    about = "Build, prove, release and grade a course of PyTorch exercises."
    parser = argparse.ArgumentParser("s2s", None, about, "example: s2s grade submissions")
    parser.add_argument("--version", action="version", version=f"seq2seq-kit {__version__}")
    parser.add_argument("--course", help=argparse.SUPPRESS)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(module: str, example: str, summary: str, takes: str = "course only") -> _Add:
        """Returns a function that adds an argument. One without a `metavar` is a switch."""
        own = commands.add_parser(example.split()[0], help=summary, description=summary)
        own.epilog = f"example:\n  s2s {example}"
        own.formatter_class = argparse.RawDescriptionHelpFormatter
        own.set_defaults(module=module)

        def add(name: str, metavar: str, meaning: str, **more: Any) -> None:
            if metavar in ("DIR", "FILE", "SOURCE"):
                more["type"] = Path
            if more.get("default") not in (None, [], argparse.SUPPRESS):
                meaning += " (default: %(default)s)"
            more |= {"metavar": metavar} if metavar else {"action": "store_true"}
            own.add_argument(name, help=meaning, **more)

        if "course" in takes:
            add("--course", "DIR", "the course, if you are not in it", default=argparse.SUPPRESS)
        if "only" in takes:
            add("--only", "A,B", "exercises or assignments (default: all)", type=_names, default=[])
        return add

    add = command("grading", "grade all.zip --only core", "Grade what is new, and report.")
    add("source", "SOURCE", "a folder per student, an LMS download, an nbgrader course, or a file")
    add("--out", "DIR", "the output folder", default="grades")
    add("--jobs", "N", "answers to run at once (default: one more than the cores)", type=_positive)
    add("--roster", "FILE", "who is in the class (default: roster.csv in the output folder)")
    add("--extensions", "FILE", "later due dates (default: extensions.csv there)")
    add("--overrides", "FILE", "points set by hand (default: overrides.csv there)")
    add("--sheet", "FILE", "your LMS's gradebook or worksheet; a filled-in copy is written")
    add("--column", "HEADING", "which column of the sheet to fill")
    add("--scheduler", "ADDRESS", "grade on this Dask cluster")
    add("--anonymous", "", "leave names off the pages and sheets for marking written answers")
    add("--unconfined", "", _UNCONFINED)
    add = command(
        "grading", "explain 007 bleu", "Show how one student's grade came about.", "course"
    )
    add("student", "STUDENT", "their id")
    add("exercise", "EXERCISE", "which exercise (default: all)", nargs="?")
    add("--out", "DIR", "the folder that `s2s grade` wrote", default="grades")
    add("--full", "", "also run the answer, and print its code and every failing hidden case")
    add("--save", "DIR", "write a folder in which pytest runs the hidden cases on their answer")
    add("--unconfined", "", _UNCONFINED)
    add = command("reviewing", "review --out grades", "Mark what needs a person, in a browser.", "")
    add("--out", "DIR", "the folder that `s2s grade` wrote", default="grades")
    add("--no-browser", "", "only print the address")
    add = command(
        "quizzing", "quiz --out grades", "Write each student a quiz on their code.", "course"
    )
    add("--out", "DIR", "the folder that `s2s grade` wrote", default="grades")
    add("--unconfined", "", _UNCONFINED)
    add = command("term", "publish --out grades", "Record the marks that students were given.", "")
    add("--out", "DIR", "the folder that `s2s grade` wrote", default="grades")
    add(
        "--accept",
        "A,B",
        "let these students' marks drop; `all` for everyone",
        type=_ids,
        default=[],
    )
    add = command("term", "term week1 week2 --out term", "Add up the weeks of a term.", "course")
    add("folders", "DIR", "the folders that `s2s grade` wrote", nargs="+")
    add("--out", "DIR", "the folder for the term's files", default="term")
    add("--roster", "FILE", "who is in the class (default: roster.csv in the term's folder)")
    add("--sheet", "FILE", "your LMS's gradebook; a copy is written with every week filled in")
    add = command("grading", "demo --only core", "Generate a small example class, and grade it.")
    add("--out", "DIR", "where to put it", default="demo")
    add = command("grading", "cell EXERCISE", "Grade one answer, for nbgrader's grade cells.", "")
    add("exercise", "EXERCISE", "whose points and feedback to print, as JSON")

    add = command("publishing", "handout --only core", "Write the students' folder, and its zip.")
    add("--out", "DIR", "the folder", default="handout")
    add("--notebook", "", "write notebooks that work alone, as on Colab")
    add = command("publishing", "release ../cs5", "Create or update an nbgrader course.")
    add("target", "DIR", "the nbgrader course")
    add("--inline", "", "put the stubs in cells, in a notebook that works alone")
    add = command("publishing", "gradescope --only core", "Build Gradescope's autograder zip.")
    add("--out", "FILE", "the zip, which holds the solutions", default="autograder.zip")
    add("--visibility", "WHEN", "%(choices)s", choices=_VISIBILITIES, default=_VISIBILITIES[0])

    add = command("authoring", "build --check", "Regenerate the stubs and public checks.")
    add("--check", "", "change nothing; fail if out of date")
    add = command("authoring", "verify --mutants", "Prove that the checks grade rightly.")
    add("--mutants", "", "also mutate the references")
    add("--seeds", "N", "how many seeds, counting up from the course's", type=_positive, default=1)
    add = command("authoring", "init my-course", "Start a course, from ours or from nothing.", "")
    add("folder", "DIR", "where to write it")
    add("--empty", "", "leave out our exercises, labs and given code")
    add("--title", "TEXT", "its title (default: ours, or with --empty the folder's name)")
    add = command("authoring", "new log_sum_exp", "Add a small exercise, to rewrite.", "course")
    add("name", "NAME", "the exercise, its module and its function")
    add("--assignment", "NAME", "the assignment that it belongs to", default="extra")
    add = command("authoring", "lab padding --quick", "Run a lab, and keep its results.", "course")
    add("name", "NAME", "which lab")
    add("--quick", "", "a tiny run, to see that it works")
    add("--device", "DEVICE", "where torch computes", default="cpu")
    add("--answers", "DIR", "<exercise>/<exercise>.py, run unconfined (default: the references)")
    add("--out", "DIR", "for plots, models and the log", default="lab-results")
    add("--set", "KEY=VALUE", "change a setting of the first cell", type=_setting, action="append")
    add = command("authoring", "upgrade --check", "Bring the course up to this kit.", "course")
    add("--check", "", "change nothing; fail if there is something to do")
    command("doctor", "doctor", "Report the versions, the guards, and anything missing.", "course")
    return parser


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _ids(text: str) -> list[str]:
    """An id may have a space in it."""
    return [part.strip() for part in text.split(",") if part.strip()]


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not like seed=1")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value
