"""Commands for preparing a course."""

from autograder.cli.common import Commands, Options, add_command, positive, selection


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, build, "--check")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if out of date")

    parser = add_command(commands, verify, "--mutants --seeds 3")
    parser.add_argument("--mutants", action="store_true", help="also mutate the references")
    meaning = "prove it on N seeds, counting up from the course's (default: 1)"
    parser.add_argument("--seeds", metavar="N", type=positive, default=1, help=meaning)


def build(options: Options) -> int:
    """Regenerate the stubs and public checks from solutions/."""
    from autograder.authoring.build import apply, pending_changes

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


def verify(options: Options) -> int:
    """Prove that right answers get full marks and wrong ones are caught."""
    from rich.console import Console
    from rich.table import Table

    from autograder.authoring.build import require_built
    from autograder.authoring.handout import handout_files, leaks
    from autograder.authoring.verify import Proof, merged, prove
    from autograder.grading.grader import Grader
    from autograder.running.protection import available

    course, exercises = selection(options)
    require_built(course, exercises)
    protection = available()  # the course's own code may run unconfined
    proofs: dict[str, Proof] = {}
    first = course.settings.seed
    console = Console(markup=False, highlight=False, width=max(Console().width, 120))
    with console.status("") as status:
        for seed in range(first, first + options.seeds):
            with Grader(course.with_seed(seed), exercises, protection) as grader:
                for exercise in exercises:
                    status.update(f"Proving {exercise.name} with seed {seed}")
                    proof = prove(grader, exercise, options.mutants)
                    proofs[exercise.name] = merged(proofs.get(exercise.name, proof), proof, seed)

    table = Table("exercise", *next(iter(proofs.values())).cells, "holds", box=None)
    for name, proof in proofs.items():
        table.add_row(name, *proof.cells.values(), "NO" if proof.problems else "yes")
    console.print(table)
    for name, proof in proofs.items():
        for mutant, reason in proof.equivalent.items():
            print(f"equivalent mutant of {name}: {mutant}\n    {reason}")
    leaked = leaks(course, handout_files(course, exercises))
    problems = [f"{name}: {text}" for name, proof in proofs.items() for text in proof.problems]
    for problem in (*problems, *leaked):
        print(f"PROBLEM {problem}")
    if not leaked:
        print("No secret is in the handout.")
    if not (problems or leaked):
        print(f"The proof holds on {options.seeds} seed{'s' * (options.seeds > 1)}.")
    return int(bool(problems or leaked))
