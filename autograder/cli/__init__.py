"""The `s2s` command."""

import argparse
import sys
from collections.abc import Sequence

from autograder import __version__
from autograder.cli import authoring, course, grading, publishing
from autograder.core.errors import KitError
from autograder.core.files import print_any_text


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0 if all is well, 1 if a check or a grade failed, and 2 on bad input."""
    parser = argparse.ArgumentParser(
        prog="s2s",
        description="Build, prove, release and grade a course of PyTorch exercises.",
        epilog="example: s2s grade submissions --out grades",
    )
    parser.add_argument("--version", action="version", version=f"seq2seq-kit {__version__}")
    parser.add_argument("--course", metavar="DIR", help=argparse.SUPPRESS)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for group in (grading, publishing, authoring, course):
        group.add_commands(commands)
    print_any_text()
    options = parser.parse_args(argv)
    try:
        return int(options.run(options))
    except (KitError, OSError) as error:
        print(f"s2s: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\ns2s: stopped. Finished work is kept.", file=sys.stderr)
        return 130
