"""The student's commands: check, watch, hint, quiz, reset, pack and update."""

import argparse
import itertools
import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from autograder.answers.answer import Answer
from autograder.cases.public import PublicChecks
from autograder.errors import KitError
from autograder.feedback.text import result_text
from autograder.files import print_any_text, read_text, write_whole
from autograder.marking.results import Status
from autograder.student.keeping import protect_work, stop_restoring
from autograder.student.manifest import Manifest
from autograder.student.packing import pack
from autograder.student.places import shown_path
from autograder.student.practice import practise
from autograder.student.progress import in_notebook, pointers, progress_lines
from autograder.student.selfcheck import SelfCheck
from autograder.student.updating import update

POLL_SECONDS = 0.05


def check(root: Path, names: Sequence[str], answer: Answer | None = None) -> bool:
    """Print the self-check of some exercises, and say whether all of it passed."""
    results, checks = {}, {name: SelfCheck(root, name, answer=answer) for name in names}
    for name, selfcheck in checks.items():
        result = selfcheck.result()
        results[name] = selfcheck.checks, result
        if text := result_text(selfcheck.checks, result, "S2S_FIGURES" in os.environ):
            print(text, end="\n\n", flush=True)
    for pointer in pointers(checks.values()):
        print(pointer, end="\n\n", flush=True)
    print(*progress_lines(results, Manifest.read(root), shown_path(root)), sep="\n", flush=True)
    return all(result.status == Status.PASSED for _, result in results.values())


def watch(root: Path, names: Sequence[str]) -> None:
    """Check each exercise again whenever a file in its folder is saved."""
    import autograder.student.host  # noqa: F401  (pay for torch once, before the first save)

    def stamps() -> dict[str, set[tuple[str, int, int]]]:
        return {name: _stamps(root / name) | _stamps(root) for name in names}

    seen = stamps()
    changed = list(names)
    while True:
        if changed:
            print("\033[2J\033[H" if sys.stdout.isatty() else "", end="")
            _protect(root)
            check(root, changed)
            print("Watching for saves. Ctrl-C stops.", flush=True)
        time.sleep(POLL_SECONDS)
        now = stamps()
        if now != seen:
            time.sleep(POLL_SECONDS)  # an editor may empty the file before it writes
            now = stamps()
        changed = [name for name in names if now[name] != seen[name]]
        seen = now


def _protect(root: Path) -> None:
    if news := protect_work(root):
        print(*news, sep="\n", end="\n\n", flush=True)


def _stamps(folder: Path) -> set[tuple[str, int, int]]:
    try:
        return {(p.name, (s := p.stat()).st_mtime_ns, s.st_size) for p in folder.glob("*.py")}
    except FileNotFoundError:  # caught in the middle of a save
        return set()


def hint(root: Path, name: str, step: int) -> None:
    path = root / name / "hints.md"
    text = read_text(path).strip() if path.is_file() else ""
    if not text:
        check = f'check("{name}")' if in_notebook() else f"python {shown_path(root)} check {name}"
        print(f"{name} has no hints. For a small example of what is wrong, run: {check}")
        return
    hints = re.split(r"(?m)^## ", text)[1:] or [text]
    if not 1 <= step <= len(hints):
        raise KitError(
            f"{name} has hints 1 to {len(hints)}." if hints[1:] else f"{name} has 1 hint."
        )
    print(f"Hint {step} of {len(hints)} for {name}: {hints[step - 1].strip()}\n")
    if step < len(hints) and in_notebook():
        print(f'Still stuck? hint("{name}", {step + 1})')
    elif step < len(hints):
        print(f"Still stuck? python {shown_path(root)} hint {name} {step + 1}")
    else:
        print("That was the last hint.")


def reset(root: Path, name: str) -> None:
    path, stub = root / name / f"{name}.py", PublicChecks.read(root / name).stub
    if path.is_file() and path.read_bytes() != stub.encode():
        backups = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
        backup = next(candidate for candidate in backups if not candidate.exists())
        write_whole(backup, path.read_bytes())
        print(f"Your version is kept as {shown_path(backup)}.")
    stop_restoring(root, [name])
    write_whole(path, stub)
    print(f"{shown_path(path)} is a fresh stub.")


def main(root: Path, argv: Sequence[str] | None = None) -> int:
    """Run a command of `python assignments`, and return its exit status.

    Example:
        raise SystemExit(api.main(ROOT, ["check", "bleu"]))
    """
    print_any_text()
    program = f"python {shown_path(root)}"
    parser = argparse.ArgumentParser(prog=program, description="Tools for working the exercises.")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, example: str, *, many: bool) -> argparse.ArgumentParser:
        epilog = f"example: {program} {name} {example}"
        sub = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
        meaning = "exercises or assignments (default: all)" if many else "which exercise"
        sub.add_argument("exercise", nargs="*" if many else 1, help=meaning)
        return sub

    try:
        _protect(root)
        manifest = Manifest.read(root)
        first = manifest.exercises[0]
        command("check", "run the public checks without pytest", first, many=True)
        command("watch", "check again on every save", first, many=True)
        hints = command("hint", "show a hint, from a nudge to an outline", f"{first} 2", many=False)
        hints.add_argument("step", nargs="?", type=int, default=1, help="which hint (default: 1)")
        command("quiz", "practise on questions about your own code", first, many=False)
        command("reset", "bring a stub back, keeping a backup of your version", first, many=False)
        packing = command("pack", "make the zip to hand in", "--out week1.zip", many=True)
        packing.add_argument("--out", type=Path, default=Path("submission.zip"), help="the zip")
        summary = "add a later week or a correction, keeping your work"
        updating = commands.add_parser("update", help=summary, description=summary)
        updating.add_argument("zip", type=Path, help="the new handout")
        options = parser.parse_args(argv)
        if options.command == "update":
            print(*update(root, options.zip), sep="\n")
            return 0
        many = options.command in ("check", "watch", "pack")
        names = manifest.select(options.exercise) if many else [manifest.find(options.exercise[0])]
        if options.command == "check":
            return 0 if check(root, names) else 1
        if options.command == "watch":
            watch(root, names)
        elif options.command == "hint":
            hint(root, names[0], options.step)
        elif options.command == "quiz":
            practise(root, names[0])
        elif options.command == "reset":
            reset(root, names[0])
        else:
            pack(root, names, options.out)
    except (KitError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
