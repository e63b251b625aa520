"""Commands for preparing a course."""

from argparse import Namespace

from rich.console import Console
from rich.table import Table

from autograder.authoring.build import apply, pending_changes, require_built
from autograder.authoring.handout import handout_files
from autograder.authoring.labs import run_lab
from autograder.authoring.leaks import leaks
from autograder.authoring.scaffold import init_course, is_optional, new_exercise
from autograder.authoring.upgrade import plan_upgrade
from autograder.authoring.verify import Proof, advise, prove
from autograder.cli.common import find_course, selection
from autograder.feedback.wording import plural
from autograder.grading.grader import Grader
from autograder.sandbox.confinement.protection import available


def build(options: Namespace) -> int:
    course, exercises = selection(options)
    changes = pending_changes(course, exercises)
    if not options.check:
        apply(changes)
    changes = [change for change in changes if not change.quiet]
    for change in changes:
        path = change.path.relative_to(course.root)
        if change.filled_in:
            print(f"Left alone, as someone has worked on it: {path}. Delete it for a new stub.")
        else:
            print(f"Out of date: {path}" if options.check else f"Wrote {path}")
    if not changes:
        print("Everything is up to date.")
    return int(options.check and bool(changes))


def verify(options: Namespace) -> int:
    course, exercises = selection(options)
    require_built(course, exercises)
    protection = available()  # the course's own code may run unconfined
    proofs: dict[str, Proof] = {}
    advice: list[str] = []
    first = course.settings.seed
    console = Console(markup=False, highlight=False, width=max(Console().width, 120))
    with console.status("") as status:
        for seed in range(first, first + options.seeds):
            with Grader(course.with_settings(seed=seed), exercises, protection) as grader:
                for exercise in exercises:
                    status.update(f"Proving {exercise.name} with seed {seed}")
                    proof = prove(grader, exercise, options.mutants)
                    known = proofs.setdefault(exercise.name, proof).problems
                    known += [f"with seed {seed}, {p}" for p in proof.problems if p not in known]
                    if seed == first:
                        advice += advise(grader, exercise)

    table = Table("exercise", *next(iter(proofs.values())).cells, "holds", box=None)
    for name, proof in proofs.items():
        table.add_row(name, *proof.cells.values(), "NO" if proof.problems else "yes")
    console.print(table)
    for name, proof in proofs.items():
        for mutant, reason in proof.equivalent.items():
            print(f"equivalent mutant of {name}: {mutant}\n    {reason}")
    for text in advice:
        print(text)
    if advice:
        print("Advice is no failure. docs/authoring.md says how to follow it.")
    leaked = leaks(course, handout_files(course, exercises))
    problems = [f"{name}: {text}" for name, proof in proofs.items() for text in proof.problems]
    for problem in (*problems, *leaked):
        print(f"PROBLEM {problem}")
    if not leaked:
        print("No secret is in the handout.")
    if not (problems or leaked):
        print(f"The proof holds on {plural(options.seeds, 'seed')}.")
    return int(bool(problems or leaked))


def init(options: Namespace) -> None:
    init_course(options.folder, options.empty, options.title)
    print(f"Wrote the course in {options.folder}. Keep it where students cannot read it.")
    then = "s2s new NAME" if options.empty else "s2s demo --only core"
    print(f"Next, in that folder: s2s doctor, then {then}")


def upgrade(options: Namespace) -> int:
    with plan_upgrade(find_course(options)) as plan:
        print(plan.report)
        if plan.needed and not options.check:
            print(f"\nUpgraded. The earlier files and this report are in {plan.apply()}.")
    return plan.needed and options.check


def new(options: Namespace) -> None:
    course = find_course(options)
    for path in sorted(new_exercise(course, options.name, options.assignment), key=is_optional):
        print("Edit or delete" if is_optional(path) else "Edit", path.relative_to(course.root))
    print(f"Then: s2s build --only {options.name} && s2s verify --only {options.name} --mutants")


def lab(options: Namespace) -> None:
    course = find_course(options)
    settings = {"quick": options.quick, "device": options.device, **dict(options.set or ())}
    answers = options.answers or course.solutions
    print(f"Wrote {run_lab(course, options.name, answers, options.out, settings)}.")
