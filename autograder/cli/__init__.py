"""The `s2s` command. A command's module is imported only to run it, for a quick start."""

import gc
import importlib
import sys
from argparse import Namespace
from collections.abc import Sequence

from autograder.cli.arguments import make_parser
from autograder.errors import KitError
from autograder.files import print_any_text
from autograder.sandbox.launcher import start_early


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0 if all is well, 1 if a check or a grade failed, and 2 on bad input."""
    gc.set_threshold(50_000)  # imports and syntax trees make many objects, and little garbage
    print_any_text()
    options = make_parser().parse_args(argv)
    try:
        if options.command == "grade" and _will_need_workers(options):
            start_early()
        module = importlib.import_module(f"autograder.cli.{options.module}")
        return int(getattr(module, options.command)(options) or 0)
    except (KitError, OSError) as error:
        print(f"s2s: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\ns2s: stopped. Finished work is kept.", file=sys.stderr)
        return 130


def _will_need_workers(options: Namespace) -> bool:
    """A folder that was graded before mostly needs none."""
    is_first_run = not (options.out / "results.sqlite").exists()
    return is_first_run and not (options.unconfined or options.scheduler)
