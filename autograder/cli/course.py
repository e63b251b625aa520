"""Commands for setting a course up and trying it out."""

import argparse
import json
from pathlib import Path
from typing import Any

from autograder.cli.common import Commands, Options, add_command, find_course


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, init, "my-course", course=False)
    parser.add_argument("folder", metavar="DIR", type=Path, help="where to write it")

    parser = add_command(commands, new, "log_sum_exp --assignment basics", only=False)
    parser.add_argument("name", metavar="NAME", help="the exercise, its module and its function")
    meaning = "the assignment that it belongs to (default: extra)"
    parser.add_argument("--assignment", default="extra", help=meaning)

    parser = add_command(commands, lab, "padding --quick", only=False)
    parser.add_argument("name", metavar="NAME", help="which lab")
    parser.add_argument("--quick", action="store_true", help="a tiny run, to see that it works")
    parser.add_argument("--device", default="cpu", help="where torch computes (default: cpu)")
    meaning = "a folder of <exercise>/<exercise>.py, run unconfined (default: the references)"
    parser.add_argument("--answers", metavar="DIR", type=Path, help=meaning)
    meaning = "for plots, models and the log (default: lab-results)"
    parser.add_argument(
        "--out", metavar="DIR", type=Path, default=Path("lab-results"), help=meaning
    )
    meaning = "change a setting of the lab's first cell; may be repeated"
    parser.add_argument(
        "--set", metavar="KEY=VALUE", type=_setting, action="append", default=[], help=meaning
    )

    add_command(commands, doctor, "", only=False)


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not like seed=1")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


def init(options: Options) -> int:
    """Write the whole course, solutions included, into a folder."""
    from autograder.authoring.scaffold import init_course

    init_course(options.folder)
    print(f"Wrote the course in {options.folder}. Keep it where students cannot read it.")
    print("Next, in that folder: s2s doctor, then s2s demo --only core")
    return 0


def new(options: Options) -> int:
    """Add a small exercise that already passes `s2s verify`, for you to rewrite."""
    from autograder.authoring.scaffold import new_exercise

    course = find_course(options)
    for path in new_exercise(course, options.name, options.assignment):
        print(f"Edit {path.relative_to(course.root)}")
    print(f"Then: s2s build --only {options.name} && s2s verify --only {options.name} --mutants")
    return 0


def lab(options: Options) -> int:
    """Run a lab notebook, and keep its plots, its results and the executed notebook."""
    from autograder.authoring.labs import run_lab

    course = find_course(options)
    settings = {"quick": options.quick, "device": options.device, **dict(options.set)}
    answers = options.answers or course.solutions
    print(f"Wrote {run_lab(course, options.name, answers, options.out, settings)}.")
    return 0


def doctor(options: Options) -> int:
    """Report the versions, the confinement in force, and anything missing."""
    from autograder.doctor import examine

    serious = False
    for finding in examine(Path(options.course or ".")):
        label = "PROBLEM" if finding.serious else "note" if finding.remedy else "ok"
        print(
            f"{label:<8}{finding.text}"
            + f"\n{'':<8}Remedy: {finding.remedy}" * bool(finding.remedy)
        )
        serious |= finding.serious
    return int(serious)
